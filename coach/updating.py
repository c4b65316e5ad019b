"""Adds katas and fixed checks to a course folder. It never changes a learner's file.

This file is also the program in update.pyz, which learners run with nothing installed. So it
imports only the standard library.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import sys
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path

Files = dict[Path, bytes]  # By their path in the course.

RECORD = Path(".handout.json")  # What was handed out, so that an edit can be told from an old file.
SETTINGS = Path("pyproject.toml")
PAYLOAD = "course/"  # The folder of the files in update.pyz.


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def with_record(files: Files, learner_files: list[Path], solutions: bool) -> Files:
    record = {
        "solutions": solutions,
        "learner_files": [path.as_posix() for path in learner_files],
        "sha256": {path.as_posix(): _digest(files[path]) for path in files if path != RECORD},
    }
    return files | {RECORD: json.dumps(record, indent=1).encode()}


def recorded(folder: Path) -> tuple[dict[str, str], bool | None]:
    """Each file's digest as it was handed out, and whether solutions were. The record may be
    missing or damaged, and then every file that differs counts as edited."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / RECORD).read_bytes())
        return dict(record["sha256"]), bool(record["solutions"])
    return {}, None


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


def in_order(files: Files) -> list[Path]:
    """The list of katas comes after their files, and the record last of all."""
    return sorted(files, key=lambda path: (path == RECORD, path == SETTINGS))


def apply(files: Files, folder: Path) -> list[str]:
    """Write the files that differ, and say what was done. It is safe to run this again."""
    record, (before, _) = json.loads(files[RECORD]), recorded(folder)
    record["sha256"] = before | record["sha256"]
    files = files | {RECORD: json.dumps(record, indent=1).encode()}
    changed, edited = [], []
    for path in in_order(files):
        if not os.path.lexists(folder / path):
            changed.append(path)
        elif path.as_posix() not in record["learner_files"]:
            content = (folder / path).read_bytes()
            if content != files[path]:
                changed.append(path)
                if path != RECORD and _digest(content) != before.get(path.as_posix()):
                    edited.append(path)
    backups = (folder / ".backups" / f"update-{number}" for number in count(1))
    backup = next(path for path in backups if not path.exists())
    for path in edited:
        put(backup / path, (folder / path).read_bytes())
    for path in changed:
        put(folder / path, files[path])

    if not changed:
        return [f"{folder} is up to date."]
    lines = [f"Updated {folder}. No learner's file was changed."]
    if new := [name for name in record["learner_files"] if Path(name) in changed]:
        lines.append(f"New to work on: {', '.join(new)}")
    if edited:
        what = ", ".join(path.as_posix() for path in edited) if before else "the replaced files"
        lines.append(f"The earlier versions of {what} are kept in {backup}")
    return lines


def _katas(settings: bytes) -> set[str]:
    """Read with a pattern, because Python 3.10 has no TOML reader."""
    listed = re.search(rb"(?ms)^katas\s*=\s*\[(.*?)\]", settings)
    return set(re.findall(r"\w+", listed[1].decode())) if listed else set()


def is_project(folder: Path) -> bool:
    """True for a clone of supervisor-kata, which git updates."""
    return (folder / "coach" / "updating.py").exists() or (folder / "tests" / "attempts").exists()


def _is_course(folder: Path) -> bool:
    return (folder / SETTINGS).is_file() and (folder / "harness" / "report.py").is_file()


def main() -> None:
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
    try:
        if is_project(folder):
            sys.exit(f"{folder} is a clone of the project, not a hand-out. Nothing was changed.")
        if not _is_course(folder):
            sys.exit(f"{folder} is not a course's folder. Nothing was changed.")
        if later := _katas((folder / SETTINGS).read_bytes()) - _katas(files[SETTINGS]):
            sys.exit(f"This update is older than your course, which has the kata {min(later)}.")
        print("\n".join(apply(files, folder)))
    except OSError as error:
        sys.exit(f"The update stopped: {error}. Put that right, then run it again.")


if __name__ == "__main__":
    main()
