"""Adds katas and fixed checks to a course folder. It never changes a learner's file.

This file is also the program in update.pyz, which learners run with nothing installed. So it
imports only the standard library.
"""

from __future__ import annotations

import argparse
import hashlib
import io
import json
import os
import re
import sys
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import count
from pathlib import Path

Files = dict[Path, bytes]  # By their path in the course.

RECORD = Path(".handout.json")
SETTINGS = Path("pyproject.toml")
PAYLOAD = "course/"  # The folder of the files in update.pyz.


@dataclass
class Record:
    """What was handed out, so that an edit can be told from an old file. Paths have "/"."""

    solutions: bool | None = None
    learner_files: list[str] = field(default_factory=list)
    sha256: dict[str, str] = field(default_factory=dict)
    made: float = 0  # When, in seconds. It puts updates in order.
    # The course that made it: its folder's name, and the path to it from the hand-out.
    # Empty for the coach's own copy, and None if it is not known.
    course: dict[str, str] | None = None
    extra_scenarios: list[str] | None = None  # Those that are not the course's own.
    retired: list[str] = field(default_factory=list)  # Handed out once, and no longer.

    @classmethod
    def read(cls, content: bytes) -> Record:
        known = {one.name for one in fields(cls)}
        return cls(**{key: value for key, value in json.loads(content).items() if key in known})

    def content(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    def lists(self, path: Path, content: bytes) -> bool:
        """Whether this is the file as it was handed out. Git may have changed its line ends."""
        digests = digest(content), digest(content.replace(b"\r\n", b"\n"))
        return self.sha256.get(path.as_posix()) in digests


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def recorded(folder: Path) -> Record:
    """The record may be missing or damaged. Then every file that differs counts as edited."""
    with suppress(OSError, ValueError, AttributeError):
        return Record.read((folder / RECORD).read_bytes())
    return Record()


def holds(path: Path, content: bytes) -> bool:
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def put(path: Path, content: bytes) -> None:
    """Whatever interrupts this, the file has either its old content or its new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def in_order(paths: Iterable[Path]) -> list[Path]:
    """The list of katas comes after their files, and the record last of all."""
    return sorted(paths, key=lambda path: (path == RECORD, path == SETTINGS))


def _stale(files: Files, record: Record, before: Record, folder: Path) -> list[Path]:
    """The course's earlier files that `files` no longer has. Left there, they could still run."""
    harness = (path.relative_to(folder) for path in (folder / "harness").rglob("*.py"))
    earlier = {*map(Path, before.sha256), *map(Path, record.retired), *harness}
    katas = {Path(name).parent for name in record.learner_files} - {Path()}
    renewed = katas.union(map(Path, ("desk", "docs", "harness", "scenarios")))
    return sorted(
        path
        for path in earlier - set(files)
        if renewed.intersection(path.parents)
        and ".." not in path.parts
        and path.name != "solution.py"
        and (folder / path).is_file()
    )


def _differing(files: Files, record: Record, folder: Path) -> list[Path]:
    """The given files that the folder has, with another content."""
    given = (path for path in files if path.as_posix() not in record.learner_files)
    return [p for p in given if (folder / p).exists() and not holds(folder / p, files[p])]


def _back_up(paths: list[Path], folder: Path) -> Path:
    backups = (folder / ".backups" / f"update-{number}" for number in count(1))
    backup = next(path for path in backups if not path.exists())
    for path in paths:
        put(backup / path, (folder / path).read_bytes())
    return backup


def apply(files: Files, record: Record, folder: Path) -> list[str]:
    """Bring the folder up to date, and say what was done. It is safe to run this again."""
    before = recorded(folder)
    removed, differing = _stale(files, record, before, folder), _differing(files, record, folder)
    edited = [p for p in differing + removed if not before.lists(p, (folder / p).read_bytes())]
    replaced = [path for path in differing if not before.lists(path, files[path])]
    left = [path for path in edited if path not in replaced + removed]
    kept = [path for path in edited if path not in left]
    if before.course is None:  # The course that made the hand-out may be gone.
        kept = sorted({*kept, *replaced})

    backup = _back_up(kept, folder)
    for path in removed:
        (folder / path).unlink()
    added = [path for path in files if not os.path.lexists(folder / path)]
    for path in in_order(added + replaced):
        put(folder / path, files[path])
    still = {name: sha for name, sha in before.sha256.items() if Path(name) not in removed}
    put(folder / RECORD, replace(record, sha256=still | record.sha256).content())

    if added or replaced or removed:
        lines = [f"Updated {folder}. No learner's file was changed."]
    else:
        lines = [f"There is nothing new for {folder}." if left else f"{folder} is up to date."]
    if new := [name for name in record.learner_files if Path(name) in added]:
        lines.append(f"New to work on: {', '.join(new)}")
    listed = [Path(name) for name in record.learner_files if name in before.sha256]
    if behind := [p for p in listed if p not in added and not before.lists(p, files[p])]:
        lines.append(f"The course has changed the given text of: {_names(behind)}")
        lines.append("Yours has the earlier text. Compare it with .starters/, or with solution.py.")
    if scenarios := [path for path in removed if path.suffix == ".toml"]:
        lines.append(f"Removed, as the course no longer has them: {_names(scenarios)}")
    if kept:
        what = "the replaced files" if before.course is None else _names(kept)
        lines.append(f"The earlier versions of {what} are kept in {backup}")
    if left:
        lines.append(f"Edited here, and left as they are: {_names(left)}")
        lines.append(
            "Updates and grading use the course's. For that, delete yours and update again."
        )
    return lines


def _names(paths: list[Path]) -> str:
    return ", ".join(path.as_posix() for path in paths)


def _katas(settings: bytes) -> set[str]:
    """Read with a pattern, because Python 3.10 has no TOML reader."""
    listed = re.search(rb"(?ms)^katas\s*=\s*\[(.*?)\]", settings)
    return set(re.findall(r"\w+", listed[1].decode())) if listed else set()


def is_project(folder: Path) -> bool:
    """True for a clone of supervisor-kata, which git updates."""
    return (folder / "coach" / "updating.py").exists() or (folder / "tests" / "attempts").exists()


def _is_course(folder: Path) -> bool:
    return (folder / SETTINGS).is_file() and (folder / "harness" / "report.py").is_file()


def print_any_script() -> None:
    """A terminal's encoding may lack the letters of a folder's or a learner's name."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main() -> None:
    print_any_script()
    parser = argparse.ArgumentParser(description="Update your course. Your work is kept.")
    about = "default: the course that this file is in"
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help=about)
    folder, program = parser.parse_args().folder, Path(sys.argv[0]).resolve()
    folder = folder or next(filter(_is_course, (*program.parents, Path.cwd())), None)
    if folder is None:
        sys.exit(f"Move {program.name} into your course's folder, and run it there.")
    with zipfile.ZipFile(program) as archive:
        names = (name for name in archive.namelist() if name.startswith(PAYLOAD))
        files = {Path(name.removeprefix(PAYLOAD)): archive.read(name) for name in names}
    record = Record.read(files.pop(RECORD))
    try:
        if is_project(folder):
            sys.exit(f"{folder} is a clone of the project, not a hand-out. Nothing was changed.")
        if not _is_course(folder):
            sys.exit(f"{folder} is not a course's folder. Nothing was changed.")
        if later := _katas((folder / SETTINGS).read_bytes()) - _katas(files[SETTINGS]):
            sys.exit(f"This update is older than your course, which has the kata {min(later)}.")
        if record.made < recorded(folder).made:
            sys.exit("This update is older than your course. Nothing was changed.")
        print("\n".join(apply(files, record, folder)))
    except OSError as error:
        sys.exit(f"The update stopped: {error}. Put that right, then run it again.")


if __name__ == "__main__":
    main()
