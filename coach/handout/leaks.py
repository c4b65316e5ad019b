"""Finds answers that were pasted into a file of a hand-out, such as a kata's README."""

import re
from pathlib import Path

from coach import answers
from coach.course import Course, read_text
from coach.files import Files

MARKS = (b"BEGINSOLUTION", b"ENDSOLUTION")
# In characters. Any code may contain a shorter answer, such as `return False`, by chance.
SHORTEST = 40


def _letters(content: bytes) -> bytes:
    """Only the letters, digits and underscores of the content.

    The result is the same for UTF-8, UTF-16 and a notebook, and for any indentation.
    """
    return re.sub(rb"\\n|\W", b"", content)


def among(files: Files, course: Course) -> list[Path]:
    """The files that contain an answer to any kata of the course, or a solution's markers."""
    secrets = list(MARKS)
    for kata in course.katas:
        if (kata.root / kata.solution).is_file():
            for answer in answers.answers(read_text(kata.root / kata.solution)).values():
                code = _letters(answer.encode())
                secrets += [code] if len(code) >= SHORTEST else []
    starters = {path for kata in course.katas for path in (kata.learner, kata.starter_copy)}
    letters = {path: _letters(files[path]) for path in files if path not in starters}
    return [path for path in letters if any(code in letters[path] for code in secrets)]
