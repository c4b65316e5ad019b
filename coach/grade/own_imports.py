"""Finds the learner's other files that a graded file imports.

With these files, the graded file runs as it did on the learner's computer.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from coach.course import Kata, Problem
from coach.grade.source import imports, parse, text_of
from coach.lms.downloads import Entry
from coach.lms.owners import is_katas_file

MAX_FILES = 20


def among(
    files: list[Entry], graded: Entry, kata: Kata, course: Sequence[Kata]
) -> dict[Path, Entry]:
    """The `files` that `graded` needs, by the path in the course that its imports expect."""
    found: dict[Path, Entry] = {}
    unread = [(kata.learner, graded)] if files else []
    while unread:
        for path in _imported_paths(*unread.pop()):
            if path in found or path == kata.learner or len(found) == MAX_FILES:
                continue
            if entry := _file_for(path, files, course):
                found[path] = entry
                unread.append((path, entry))
    return found


def _imported_paths(file: Path, entry: Entry) -> Iterator[Path]:
    """The paths that the file's imports may mean. `from a import b` gives a.py and a/b.py."""
    with suppress(Problem):  # Grading reports a file that can't be read.
        for name, _, _ in imports(parse(text_of(entry.read())), file):
            parts = name.split(".")
            if parts[0] not in sys.stdlib_module_names:
                for module in filter(None, (parts[:-1], parts)):
                    yield Path(*module).with_suffix(".py")


def _file_for(path: Path, files: list[Entry], course: Sequence[Kata]) -> Entry | None:
    """The learner's file for this path.

    A course site removes folders, so only the file name is compared. If several files have that
    name, the file in the matching folder is chosen.
    """
    if kata := next((kata for kata in course if kata.learner == path), None):
        fitting = [file for file in files if is_katas_file(file.name, kata)]
    elif (course[0].root / path).exists() or (course[0].root / path.with_suffix("")).exists():
        return None  # A learner's file never replaces a file that the course gives.
    else:
        fitting = [file for file in files if file.name == path.name]
    if len(fitting) > 1:
        fitting = [file for file in fitting if file.parts[-len(path.parts) :] == path.parts]
    return fitting[0] if len(fitting) == 1 else None
