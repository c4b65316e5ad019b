"""A hand-out's .handout.json. update.pyz holds a copy, so it imports only the standard library."""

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


def in_order(paths: Iterable[Path]) -> list[Path]:
    """The list of katas comes after their files, and the record last of all."""
    return sorted(paths, key=lambda path: (path == RECORD, path == SETTINGS))
