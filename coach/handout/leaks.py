"""Finds an answer that was pasted into a file which a kata needs, such as its README."""

import re
from pathlib import Path

from coach import answers
from coach.course import Course, read_text
from coach.files import Files

MARKS = (b"BEGINSOLUTION", b"ENDSOLUTION")
SHORTEST = 40  # Any code may hold a shorter answer, such as `return False`, by chance.


def _letters(content: bytes) -> bytes:
    """The same for a text in UTF-8, in UTF-16 or in a notebook, however it is indented."""
    return re.sub(rb"\\n|\W", b"", content)


def among(files: Files, course: Course) -> list[Path]:
    """The files that quote an answer to any of the course's katas, or have a solution's marks."""
    secrets = list(MARKS)
    for kata in course.katas:
        if (kata.root / kata.solution).is_file():
            for answer in answers.answers(read_text(kata.root / kata.solution)).values():
                code = _letters(answer.encode())
                secrets += [code] if len(code) >= SHORTEST else []
    starters = {path for kata in course.katas for path in (kata.learner, kata.clean_copy)}
    letters = {path: _letters(files[path]) for path in files if path not in starters}
    return [path for path in letters if any(code in letters[path] for code in secrets)]
