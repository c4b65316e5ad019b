"""Reads and writes a hand-out's .handout.json.

update.pyz contains a copy of this module, so this module imports only the standard library.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

RECORD = Path(".handout.json")
SETTINGS = Path("pyproject.toml")


@dataclass
class Record:
    """Lists what was handed out.

    An update uses it to find out which files somebody has edited. All paths use "/".
    """

    solutions: bool | None = None
    learner_files: list[str] = field(default_factory=list)
    sha256: dict[str, str] = field(default_factory=dict)
    made: float = 0  # When the hand-out was made, as a Unix time. It shows which update is newer.
    # The course that made the hand-out: the name of its folder, and the path from the hand-out to
    # that folder. Empty for the coach's own copy, and None if the course is not known.
    course: dict[str, str] | None = None
    extra_scenarios: list[str] | None = None  # The scenarios that are not the course's own.
    # Files that were handed out earlier, and that the course no longer has.
    retired: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, content: bytes) -> Record:
        known = {one.name for one in fields(cls)}
        return cls(**{key: value for key, value in json.loads(content).items() if key in known})

    def content(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    def lists(self, path: Path, content: bytes) -> bool:
        """Whether the file is unchanged since it was handed out.

        Line endings are ignored, because Git may change them.
        """
        digests = digest(content), digest(content.replace(b"\r\n", b"\n"))
        return self.sha256.get(path.as_posix()) in digests


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def recorded(folder: Path) -> Record:
    """The record may be missing or damaged. Then every file that differs counts as edited."""
    with suppress(OSError, ValueError, AttributeError):
        return Record.read((folder / RECORD).read_bytes())
    return Record()


def in_order(paths: Iterable[Path]) -> list[Path]:
    """The order for writing: the katas' files, then the list of katas, and then the record."""
    return sorted(paths, key=lambda path: (path == RECORD, path == SETTINGS))
