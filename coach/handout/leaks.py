"""Finds the files that would give an answer away, in a hand-out that is to have none."""

import re
from pathlib import Path

from coach import answers
from coach.course import Course, defined_names, read_text
from coach.files import Files

MARKS = (b"BEGINSOLUTION", b"ENDSOLUTION")
SHORTEST = 40  # Any code may hold a shorter answer, such as `return False`, by chance.
UNREADABLE = r"(?i)\.(pyc|pyz|swp|zip|gz|tgz|bz2|xz|7z|rar|docx|odt|pdf)"


def _letters(content: bytes) -> bytes:
    """The same for a text in UTF-8, in UTF-16 or in a notebook, however it is indented."""
    return re.sub(rb"\\n|\W", b"", content)


def among(files: Files, course: Course) -> list[Path]:
    """Solutions, copies of a learner's file, and whatever quotes an answer or could hide one."""
    secrets = list(MARKS)
    for kata in course.katas:
        if (kata.root / kata.solution).is_file():
            for answer in answers.answers(read_text(kata.root / kata.solution)).values():
                code = _letters(answer.encode())
                secrets += [code] if len(code) >= SHORTEST else []
    starters = course.starters()
    learner_files = {kata.learner: starters.get(kata.name, "") for kata in course.katas}

    def leaks(path: Path) -> bool:
        if re.search(r"(?i)(?<![a-z])solution", path.name) and path.suffix != ".toml":
            return True
        letters = _letters(files[path])
        if re.fullmatch(UNREADABLE, path.suffix) or any(code in letters for code in secrets):
            return True
        text = files[path].decode("utf-8-sig", "replace")
        return any(
            _is_copy(path, text, file, starter)
            for file, starter in learner_files.items()
            if file.parent in path.parents
        )

    clean = {*learner_files, *(kata.clean_copy for kata in course.katas)}
    return [path for path in files if path not in clean and leaks(path)]


def _is_copy(path: Path, text: str, learner_file: Path, starter: str) -> bool:
    """It may hold the instructor's own answers, which are not the marked ones."""
    if path.name.startswith(learner_file.name):  # An editor's routing.py~ or routing.py.bak.
        return True
    if path.suffix == ".md":  # A hint may quote a part of the starter.
        return False
    names = defined_names(starter)
    todos = re.findall(r"# TODO \d+.{10,}", starter)
    has_names = bool(names) and names <= defined_names(text)
    return has_names or any(todo in text for todo in todos)
