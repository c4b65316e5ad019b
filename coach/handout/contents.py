"""The files of a hand-out: a course that runs on bare Python."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from coach.course import FIRST, Course, Kata, Problem, read_text
from coach.files import Files, holds, put
from coach.handout import leaks, pages, unused
from coach.handout.record import SETTINGS, in_order
from coach.handout.scenarios import Mix

ALWAYS = ("conftest.py", "fake_model.py", "specialists.py", "harness", "katas/README.md")
FIRST_PLAYBOOK = Path("harness/loop/playbook.py")
LEARNERS_DOCS = ("coach", "glossary", "scenarios")
INSTRUCTORS_DOCS = ("adding-a-kata", "frameworks", "teaching")  # These give answers away.
DESK_NEEDS = {FIRST, "routing", "evaluation", "sessions", "context", "failures", "teamwork"}
DESK_NEEDS |= {"approvals", "endpoint", "agents_sdk"}

PYPROJECT = """\
[tool.coach]
# The course, in order. "control" is the top-level kata; every other lives in katas/<name>/.
katas = {katas}

[tool.pytest.ini_options]
testpaths = ["{first_checks}"]
consider_namespace_packages = true
pythonpath = ["."]
"""


def _under(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files without hidden ones and without compiled code."""
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        parts = file.relative_to(path).parts
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield file


def _read(root: Path, *names: str | Path) -> Files:
    files = (file for name in names for file in _under(root / name))
    return {file.relative_to(root): file.read_bytes() for file in files}


def check_files(course: Course, katas: list[Kata], others: Sequence[str] = ()) -> Files:
    """All that the katas' checks need but scenarios/, with each learner's file at its start.

    `others` are katas that an earlier hand-out has and this course lacks. They stay listed.
    """
    shared = [file.relative_to(course.root) for file in course.root.glob("katas/*.py")]
    files = _read(course.root, *ALWAYS, *shared)
    listed = json.dumps([*(kata.name for kata in katas), *others])
    settings = PYPROJECT.format(katas=listed, first_checks=katas[0].checks.as_posix())
    files[SETTINGS] = settings.encode()
    for kata in katas:
        own = [kata.checks, kata.solution] if kata.name == FIRST else [kata.learner.parent]
        files |= _read(course.root, *own)
        files[kata.learner] = kata.starter().encode()
    return files


def hand_out(
    course: Course, katas: list[Kata], solutions: bool, mixed: Mix, others: Sequence[str] = ()
) -> tuple[Files, list[Path]]:
    """The files, and those that were left out because they may give an answer away."""
    files = check_files(course, katas, others) | mixed.files
    for kata in katas:
        if not solutions:
            files.pop(kata.solution, None)
        if kata.solution not in files:
            files[kata.clean_copy] = files[kata.learner]
    _add_pages(files, course, katas, solutions, mixed)
    unneeded = set() if others else set(unused.among(files))
    if FIRST_PLAYBOOK in unneeded:  # Then no kata plays kata 1's scenarios.
        unneeded |= {path for path, kata in mixed.owners.items() if kata == FIRST} - mixed.earlier
    files = {path: content for path, content in files.items() if path not in unneeded}
    left_out = [] if solutions else leaks.among(files, course)
    for path in left_out:
        if any(path in (kata.checks, kata.readme) for kata in katas):
            raise Problem(
                f"Nothing was written, as {path} holds an answer. Take it out. In a page, you "
                "can put it between the lines <!-- with solutions --> and <!-- end -->."
            )
        del files[path]
    return files, left_out


def _add_pages(
    files: Files, course: Course, katas: list[Kata], solutions: bool, mixed: Mix
) -> None:
    docs = {*LEARNERS_DOCS, *(INSTRUCTORS_DOCS if solutions else ())}
    names = [kata.name for kata in katas]
    if DESK_NEEDS.issubset(names):
        files |= _read(course.root, "desk", "docs/desk.md")
    if "evaluation" in names:
        docs.add("evaluation")
    if solutions or {"tool_calls", "capstone"}.intersection(names):
        docs.add("judge")
    if FIRST in names or any(path.name == "live.py" for path in files):
        docs.add("live")
    files |= _read(course.root, "CHANGELOG.md")
    files |= _read(course.root, *(f"docs/{name}.md" for name in sorted(docs)))
    if FIRST in names:
        readme = read_text(course.root / "README.md")
        examples = [path.as_posix() for path in mixed.files if mixed.owners[path] == FIRST]
        for example in set(re.findall(r"(?<!/)scenarios/\w+\.toml", readme)) - set(examples):
            readme = readme.replace(example, f'"{examples[0]}"') if examples else readme
    else:
        readme = "# supervisor-kata\n\nStart with [the list of katas](katas/README.md).\n"
    files[Path("README.md")] = readme.encode()
    for path in files:
        if path.suffix == ".md":
            files[path] = pages.fitted(path, files, solutions).encode()


def write(files: Files, folder: Path) -> None:
    """All of the files, or none of them if one is in the way or can't be written."""
    parents = {parent for path in files for parent in (folder / path).parents}
    taken = [folder / path for path in files if os.path.lexists(folder / path)]
    if not (folder / SETTINGS).exists():  # These may be left by a run that was killed.
        taken = [path for path in taken if not holds(path, files[path.relative_to(folder)])]
    taken += [path for path in parents if path.is_file()]
    if taken:
        more = f" and {len(taken) - 1} more" if len(taken) > 1 else ""
        advice = ". To add to a hand-out, use --update" * (folder / "harness").is_dir()
        raise Problem(f"Nothing was written, because this is in the way: {taken[0]}{more}{advice}")
    new_folders = sorted((path for path in parents if not path.exists()), reverse=True)
    new_files = [path for path in in_order(files) if not (folder / path).exists()]
    try:
        for path in new_files:
            put(folder / path, files[path])
    except BaseException:
        for path in new_files:
            with suppress(OSError):
                (folder / path).unlink()
        for path in new_folders:
            with suppress(OSError):
                path.rmdir()
        raise
