"""The store, which keeps each run as JSON in an SQLite database. This file is finished.

The diagram in README.md shows the statuses that a run can have.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

VERSION = 1
STATUSES = ("running", "paused", "outcome_unknown", "answered", "budget_exhausted")


class Step(NamedTuple):
    kind: str  # "call", "act" or "answer"
    name: str = ""
    text: str = ""


@dataclass
class SavedRun:
    id: str
    max_turns: int
    history: list[str]
    status: str = "running"
    turns: int = 0
    trace: list[tuple[str, str]] = field(default_factory=list)
    pending: Step | None = None  # The action that waits for approval, or has an unknown outcome.
    answer: str | None = None
    revision: int = 0  # Counts the saves. Store.save uses it to notice that a copy is out of date.


class Stale(Exception):
    """The caller's information about the run is out of date: another process changed the run."""


class BadSavedRun(Exception):
    """The run is missing, is damaged, or has a newer format. Nothing has been changed."""


class Store:
    def __init__(self, path: str) -> None:
        self.path = path
        self._syncs_fully = False
        with self._errors():
            # Autocommit: when an SQL statement returns, its change is already on the disk.
            self.database = sqlite3.connect(path, isolation_level=None, timeout=30)

    def close(self) -> None:
        self.database.close()

    def create(self, run: SavedRun) -> None:
        with self._errors():
            self._sync_fully()
            self.database.execute(
                "CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, revision INTEGER, run TEXT)"
            )
            insert = "INSERT OR IGNORE INTO runs VALUES (?, ?, ?)"
            if not self.database.execute(insert, (run.id, run.revision, _encode(run))).rowcount:
                raise Stale(f"A run with the id {run.id!r} already exists.")

    def ids(self) -> list[str]:
        with self._errors():
            if not self.database.execute("PRAGMA table_info(runs)").fetchone():
                return []
            return [row[0] for row in self.database.execute("SELECT id FROM runs ORDER BY rowid")]

    def load(self, run_id: str) -> SavedRun:
        """Returns a copy of the saved run. Your changes reach the store only when you save it."""
        with self._errors():
            select = "SELECT revision, run FROM runs WHERE id = ?"
            row = self.database.execute(select, (run_id,)).fetchone()
        if row is None:
            raise BadSavedRun(f"{self.path} has no run {run_id!r}.")
        try:
            return _decode(run_id, *row)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise BadSavedRun(f"The saved run {run_id!r} is damaged: {error}.") from None

    def save(self, run: SavedRun) -> None:
        """Save this copy of the run.

        If another copy of the run was saved after this copy was loaded, this method raises Stale
        and saves nothing. You can save the same copy several times.
        """
        update = "UPDATE runs SET revision = revision + 1, run = ? WHERE id = ? AND revision = ?"
        with self._errors():
            self._sync_fully()
            if not self.database.execute(update, (_encode(run), run.id, run.revision)).rowcount:
                raise Stale(f"Another process has changed the run {run.id!r}.")
        run.revision += 1

    def _sync_fully(self) -> None:
        """Make sure that a power failure cannot undo a save.

        SQLite commits a change by deleting its journal file. By default, SQLite does not write
        that deletion to the disk immediately. The setting `synchronous = EXTRA` makes it do so.

        Changing the setting makes SQLite read the database file. To avoid that work in a store
        that never writes, the setting is changed just before the first write.
        """
        if not self._syncs_fully:
            self.database.execute("PRAGMA synchronous = EXTRA")
            self.database.execute("PRAGMA fullfsync = ON")  # On macOS, also flush the disk cache.
            self._syncs_fully = True

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise BadSavedRun(f"Can't use {self.path} for saved runs: {error}.") from None


def _encode(run: SavedRun) -> str:
    fields = {key: value for key, value in vars(run).items() if key not in ("id", "revision")}
    return json.dumps({"version": VERSION, **fields})


def _texts(value: Any, length: int | None = None) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return is_texts and length in (None, len(value))


def _decode(run_id: str, revision: int, text: str) -> SavedRun:
    data = json.loads(text)
    if type(data["version"]) is int and data["version"] > VERSION:
        raise BadSavedRun(
            f"The saved run {run_id!r} has version {data['version']}, and this code reads "
            f"version {VERSION}. Open the run with a newer release of the course."
        )
    waiting = data["status"] in ("paused", "outcome_unknown")
    is_valid = {
        "version": data["version"] == VERSION,
        "status": data["status"] in STATUSES,
        "max_turns": type(data["max_turns"]) is int,
        "turns": type(data["turns"]) is int and data["turns"] >= 0,
        "history": _texts(data["history"]),
        "trace": isinstance(data["trace"], list) and all(_texts(e, 2) for e in data["trace"]),
        "pending": _texts(data["pending"], 3) or (data["pending"] is None and not waiting),
        "answer": isinstance(data["answer"], str | None),
    }
    for name, ok in is_valid.items():
        if not ok:
            raise ValueError(f"its {name} is not valid")
    del data["version"]
    data["trace"] = [tuple(entry) for entry in data["trace"]]
    data["pending"] = data["pending"] and Step(*data["pending"])
    return SavedRun(run_id, revision=revision, **data)
