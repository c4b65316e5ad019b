"""Finds each learner's file in a folder or a zip. A zip is read in place, never unpacked."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from coach.course import Kata, Problem

MOST_ZIP_BYTES = 500_000_000
MOST_ZIP_ENTRIES = 100_000
MOST_FILE_BYTES = 1_000_000
CLUTTER = ("__pycache__", "__MACOSX", "site-packages", "node_modules")

# A course site such as Canvas exports name_userid_fileid_original.py, with _LATE after the name.
EXPORTED = re.compile(r"(.+?)(?:_LATE|_late)?(_\d+)_\d+_(.+)")


class Entry(NamedTuple):
    """A file, or a folder if it can't be opened."""

    parts: tuple[str, ...]
    open: Callable[[], IO[bytes]] | None


class Submission(NamedTuple):
    learner: str
    candidates: list[Entry]

    def read(self) -> bytes:
        """The one candidate's content."""
        if len(self.candidates) > 1:
            names = ", ".join(sorted("/".join(entry.parts) for entry in self.candidates)[:5])
            raise Problem(f"Not graded, as more than one file could be the submission: {names}")
        opener = self.candidates[0].open
        assert opener
        try:
            with opener() as file:
                content = file.read(MOST_FILE_BYTES + 1)
        except Exception as error:  # Each of a zip's compression methods has errors of its own.
            raise Problem(f"The file can't be read: {error}") from None
        if len(content) > MOST_FILE_BYTES:
            raise Problem("The file is over the limit of 1 MB.")
        return content


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def _folder_entries(top: Path) -> Iterator[Entry]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not _is_clutter(name)]
        here = Path(folder).relative_to(top).parts
        if len(here) == 1:
            yield Entry(here, None)
        for name in names:
            path = Path(folder, name)
            wanted = not _is_clutter(name) and (not here or name.lower().endswith(".py"))
            # A link could point at the instructor's solution.
            if wanted and path.is_file() and not path.is_symlink():
                yield Entry((*here, name), partial(io.FileIO, path))


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    members = archive.infolist()
    if len(members) > MOST_ZIP_ENTRIES:
        raise Problem(f"The zip is over the limit of {MOST_ZIP_ENTRIES:,} entries.")
    if sum(member.file_size for member in members) > MOST_ZIP_BYTES:
        raise Problem("The zip's content is over the limit of 500 MB.")
    for member in members:
        parts = tuple(part for part in re.split(r"[/\\]", member.filename) if part not in ("", "."))
        if parts and not any(map(_is_clutter, parts)):
            yield Entry(parts, None if member.is_dir() else partial(archive.open, member))


def _without_wrapper(entries: list[Entry], kata: Kata) -> list[Entry]:
    """Zipping a folder puts everything inside it. But one folder may also be one learner."""
    inner = [Entry(entry.parts[1:], entry.open) for entry in entries if len(entry.parts) > 1]
    wrapped = len({entry.parts[0] for entry in entries}) == 1 and inner
    own_file = any(entry.parts in (kata.learner.parts, (kata.learner.name,)) for entry in inner)
    return inner if wrapped and not own_file else entries


def _is_lone_file(path: Path) -> bool:
    return path.suffix.lower() == ".py" and not path.is_dir()


@contextmanager
def entries_of(path: Path, kata: Kata) -> Iterator[list[Entry]]:
    if path.is_dir():
        yield list(_folder_entries(path))
    elif path.stat().st_size > MOST_ZIP_BYTES:
        raise Problem(f"{path} is over the limit of 500 MB.")
    elif _is_lone_file(path):
        yield [Entry((path.name,), partial(io.FileIO, path))]
    else:
        try:
            archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
            raise Problem(f"{path} is not a folder, a .py file or a sound zip: {error}") from None
        with archive:
            yield _without_wrapper(list(_zip_entries(archive)), kata)


def _file_name(kata: Kata) -> str:
    """A regex for the learner's file, also as a second download: "supervisor (1).py"."""
    return rf"(?i:{re.escape(kata.learner.stem)}(?:[-_ ]?\(?\d+\)?)?\.py)"


def _named(entries: list[Entry], kata: Kata) -> list[Entry]:
    files = [entry for entry in entries if entry.open]
    return [entry for entry in files if re.fullmatch(_file_name(kata), entry.parts[-1])]


def one_learner(path: Path, entries: list[Entry], kata: Kata) -> Submission:
    """A lone file is the submission whatever its name."""
    candidates = entries if _is_lone_file(path) else _named(entries, kata)
    return Submission(path.resolve().name, candidates)


def whole_class(entries: list[Entry], kata: Kata) -> tuple[list[Submission], list[str]]:
    """A submission for each learner, and the names of loose files that belong to none."""
    found: dict[str, list[Entry]] = {}
    loose: dict[str, dict[str, list[Entry]]] = {}
    left_out = []
    for entry in entries:
        name = entry.parts[0]
        if len(entry.parts) > 1 or not entry.open:
            found.setdefault(name, []).extend(_named([entry], kata))
        elif not name.lower().endswith(".py"):
            left_out.append(name)
        else:
            learner, original = _split(name, kata)
            kind = "named" if re.fullmatch(_file_name(kata), original) else "other"
            loose.setdefault(learner, {}).setdefault(kind, []).append(entry)
    for learner, kinds in loose.items():
        found.setdefault(learner, []).extend(kinds.get("named") or kinds["other"])
    return [Submission(*item) for item in sorted(found.items())], left_out


def _split(name: str, kata: Kata) -> tuple[str, str]:
    """A loose file's learner, and the name that the learner gave it."""
    if exported := EXPORTED.fullmatch(name):
        return exported[1] + exported[2], exported[3]
    if prefixed := re.fullmatch(rf"(.+?)[-_ ]+((?:test_)?{_file_name(kata)})", name):
        return prefixed[1], prefixed[2]
    return name[:-3], name
