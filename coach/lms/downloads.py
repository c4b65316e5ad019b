"""Lists the files of a folder or a zip of submissions. A zip is read in place, never unpacked."""

import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import IO, NamedTuple

from coach.course import Kata, Problem
from coach.lms import sites

MAX_ZIP_BYTES = 500_000_000
MAX_ZIP_ENTRIES = 100_000
MAX_FILE_BYTES = 1_000_000
CLUTTER = ("__pycache__", "__MACOSX", "site-packages", "node_modules", "Thumbs.db", "desktop.ini")
# The suffix of the records folder that an earlier grading wrote next to its CSV.
RECORDS_SUFFIX = ".records"
COURSE_FOLDERS = ("desk", "docs", "harness", "katas", "scenarios")
UTF8_NAME = 0x800  # A zip entry's flag.
LINK = "a symbolic link"  # Links are not followed, because a link could point to the solution.


class Entry(NamedTuple):
    """A file, or a folder if it has neither `open` nor a `fault`."""

    parts: tuple[str, ...]
    open: Callable[[], IO[bytes]] | None
    fault: str = ""  # Why the file can't be opened.
    own_name: str = ""  # The name that the learner gave it, if a course site changed that.

    @property
    def name(self) -> str:
        return self.own_name or self.parts[-1]

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_folder(self) -> bool:
        return not (self.open or self.fault)

    def read(self) -> bytes:
        assert self.open
        try:
            with self.open() as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except Exception as error:  # Each of a zip's compression methods has errors of its own.
            raise Problem(f"The file can't be read: {error}") from None
        if len(content) > MAX_FILE_BYTES:
            raise Problem("The file is over the limit of 1 MB.")
        return content


def _is_clutter(name: str) -> bool:
    # On Moodle, a learner who has only one name often has "." as the other.
    hidden = name.startswith("._") or (name.startswith(".") and not sites.read_name(name))
    return hidden or name in CLUTTER or name.endswith(RECORDS_SUFFIX)


@cache
def _given(course: Path) -> frozenset[tuple[str, ...]]:
    """The folder and the name of each file that the course gives, except the learner's files."""
    files = (file for folder in COURSE_FOLDERS for file in (course / folder).rglob("*.*"))
    return frozenset(file.parts[-2:] for file in files if file.stem != file.parent.name)


def _folder_entries(top: Path, course: Path) -> Iterator[Entry]:
    def unreadable(error: OSError) -> None:
        raise Problem(f"{error.filename} can't be read: {error.strerror}.")

    for folder, inner, names in os.walk(top, onerror=unreadable):
        inner[:] = sorted(name for name in inner if not _is_clutter(name))
        here = Path(folder).relative_to(top).parts
        if len(here) == 1:
            yield Entry(here, None)
        for name in sorted(names + inner):
            path, parts = os.path.join(folder, name), (*here, name)
            if _is_clutter(name) or parts[-2:] in _given(course):
                continue
            if os.path.islink(path):
                yield Entry(parts, None, LINK)
            elif os.path.isfile(path):
                yield Entry(parts, partial(io.FileIO, path))


def _parts(member: zipfile.ZipInfo) -> tuple[str, ...]:
    name = member.filename
    if not member.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):  # `zip -r` and macOS write UTF-8 without saying so.
            name = name.encode("cp437").decode("utf-8")
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    return tuple(part for part in parts if part not in ("", "."))


def _zip_entries(
    archive: zipfile.ZipFile, course: Path, opener: Callable[[zipfile.ZipInfo], IO[bytes]]
) -> Iterator[Entry]:
    members = archive.infolist()
    if len(members) > MAX_ZIP_ENTRIES:
        raise Problem(f"The zip is over the limit of {MAX_ZIP_ENTRIES:,} entries.")
    if sum(member.file_size for member in members) > MAX_ZIP_BYTES:
        raise Problem("The zip's content is over the limit of 500 MB.")
    for member in members:
        parts = _parts(member)
        if not parts or any(map(_is_clutter, parts)) or parts[-2:] in _given(course):
            continue
        if member.filename.endswith(("/", "\\")):
            yield Entry(parts, None)
        elif stat.S_ISLNK(member.external_attr >> 16):
            yield Entry(parts, None, LINK)
        else:
            yield Entry(parts, partial(opener, member))


def is_zip(entry: Entry) -> bool:
    return entry.name.lower().endswith(".zip")


def inside(entry: Entry, course: Path) -> list[Entry]:
    """The files in a learner's zip.

    If the zip is empty or can't be opened, returns the zip itself with the cause.
    """
    open_zip = entry.open
    assert open_zip

    def opener(member: zipfile.ZipInfo) -> IO[bytes]:
        # Opened again for each read, so that a large class holds no zip open or in memory.
        with open_zip() as file, zipfile.ZipFile(file) as archive, archive.open(member) as inner:
            return io.BytesIO(inner.read(MAX_FILE_BYTES + 1))

    try:
        with open_zip() as file:
            if isinstance(file, io.FileIO) and os.fstat(file.fileno()).st_size > MAX_ZIP_BYTES:
                raise Problem("The zip is over the limit of 500 MB.")
            with zipfile.ZipFile(file) as archive:
                found = [one for one in _zip_entries(archive, course, opener) if not one.is_folder]
    except Exception as error:  # As in Entry.read.
        return [entry._replace(open=None, fault=f"can't be opened: {str(error).rstrip('.')}")]
    files = [one._replace(parts=(*entry.parts, *one.parts)) for one in found]
    return files or [entry._replace(open=None, fault="an empty zip")]


def _without_wrapper(entries: list[Entry], kata: Kata, zipped: bool) -> list[Entry]:
    """Remove an outer folder that zipping or unzipping has added.

    Keep the outer folder if it is the folder of a single learner.
    """
    tops = {entry.parts[0] for entry in entries}
    inner = [entry._replace(parts=entry.parts[1:]) for entry in entries if len(entry.parts) > 1]
    if len(tops) != 1 or not inner or sites.is_certainly_a_learners(tops.pop()):
        return entries
    if any(entry.parts in (kata.learner.parts, (kata.learner.name,)) for entry in inner):
        return entries
    from_a_site = any(sites.read_name(entry.parts[0]) for entry in inner)
    return inner if zipped or from_a_site else entries


def is_single_file(path: Path) -> bool:
    return path.suffix.lower() == ".py" and not path.is_dir()


@contextmanager
def entries_of(path: Path, kata: Kata) -> Iterator[list[Entry]]:
    if path.is_dir():
        yield _without_wrapper(list(_folder_entries(path, kata.root)), kata, zipped=False)
    elif not path.exists():
        raise Problem(f"There is no file or folder {path}.")
    elif path.stat().st_size > MAX_ZIP_BYTES:
        raise Problem(f"{path} is over the limit of 500 MB.")
    elif is_single_file(path):
        yield [Entry((path.name,), partial(io.FileIO, path))]
    else:
        try:
            archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
            raise Problem(f"{path} is not a folder, a .py file or a valid zip: {error}") from None
        with archive:
            entries = list(_zip_entries(archive, kata.root, archive.open))
            yield _without_wrapper(entries, kata, zipped=True)
