"""The store, the model and the outbox that the checks give your code. They survive a crash."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from harness.events import ACTS, Log
from katas.approvals.checks.scenario import AFTER_ACTION, AFTER_LOAD, AFTER_SAVE, BEFORE_ACTION
from katas.approvals.store import SavedRun, Stale, Step, Store

RUN = "run-1"

# The kinds of event.
HOLDS, LOADS, SAVES, TOO_LATE = "contains", "loads", "saves", "cannot save, and gets"
SAYS, REPLIES, FAILS, DIES = "says", "replies", "fails with", "crashes"


_spare_databases: list[sqlite3.Connection] = []


class Crash(BaseException):
    """The simulated process crashes here."""


class Snapshot(NamedTuple):
    """A copy of a run that can't change."""

    status: str
    turns: int
    pending: Step | None
    trace: tuple[tuple[str, ...], ...]
    max_turns: int
    answer: str | None
    history: tuple[str, ...]
    revision: int

    def __repr__(self) -> str:
        return f"<{self.status} at turn {self.turns}>"

    def __str__(self) -> str:
        return f"a run that is {self.status} at turn {self.turns}"


def snapshot(run: SavedRun) -> Snapshot:
    trace, history = tuple(map(tuple, run.trace)), tuple(run.history)
    return Snapshot(
        run.status, run.turns, run.pending, trace, run.max_turns, run.answer, history, run.revision
    )


class World(Store):
    """The store, the model and the tools in one object.

    Each use of the store, the model or an action is a "point". When the process reaches the point
    `at`, which is a number or a name, `then` is called. It crashes the process or starts a race.
    """

    def __init__(self, steps: Sequence[Step], log: Log) -> None:
        if _spare_databases:  # Creating a database takes longer than playing most scenarios.
            self.path, self.database, self._syncs_fully = ":memory:", _spare_databases.pop(), True
        else:
            super().__init__(":memory:")
        self.steps = steps
        self.log = log
        self.replies: Mapping[str, str] = {"finance": "It is overdue"}
        self.actions_run = 0
        self.turns = 0  # The turns of the saved run.
        # The fields below describe the process that is running.
        self.process = "process"
        self.points = 0
        self.at: int | str = 0
        self.then: Callable[[], object] = self.crash
        self.error: BaseException | None = None  # What its action raises.
        self.dead = False

    def release(self) -> None:
        """The scenario is over. Empty the database, and keep it for the next scenario."""
        try:
            self.database.execute("DELETE FROM runs")
        except sqlite3.Error:  # It has no table yet, or the learner's code has closed it.
            self.close()
        else:
            _spare_databases.append(self.database)

    def point(self, what: str) -> None:
        self.stop_if_dead()
        self.points += 1
        if self.at in (self.points, what):
            self.at = 0
            self.then()

    def stop_if_dead(self) -> None:
        """After a crash, the learner's `except` and `finally` blocks must have no effect."""
        if self.dead:
            raise Crash

    def crash(self) -> None:
        self.log.add(self.process, DIES)
        self.dead = True
        raise Crash

    def peek(self) -> SavedRun:
        return super().load(RUN)

    def create(self, run: SavedRun) -> None:
        super().create(run)
        self.turns = run.turns
        self.log.add("store", HOLDS, value=snapshot(run))

    def load(self, run_id: str) -> SavedRun:
        self.stop_if_dead()
        run = super().load(run_id)
        self.log.add(self.process, LOADS, value=snapshot(run))
        self.point(AFTER_LOAD)
        return run

    def overtake(self) -> None:
        """Another process saves the run and changes nothing, so every copy is out of date."""
        super().save(run := self.peek())
        self.log.add("another process", SAVES, value=snapshot(run))

    def save(self, run: SavedRun) -> None:
        self.point("before the save")
        try:
            super().save(run)
        except Stale as error:
            self.log.add(self.process, TOO_LATE, error=error)
            raise
        self.turns = run.turns
        self.log.add(self.process, SAVES, value=snapshot(run))
        self.point(AFTER_SAVE)

    def next_step(self, history: list[str]) -> Step:
        self.stop_if_dead()
        step = self.steps[min(self.turns, len(self.steps) - 1)]
        self.log.add("model", SAYS, to=self.process, value=step)
        self.point("after the model's reply")
        return step

    def specialist(self, name: str, text: str) -> str:
        self.stop_if_dead()
        reply = self.replies.get(name, "Nothing new")
        self.log.add(name, REPLIES, to=self.process, text=reply)
        return reply

    def action(self, name: str, text: str) -> str:
        self.point(BEFORE_ACTION)
        self.actions_run += 1
        result = self.replies.get(name, f"Sent as number {self.actions_run}")
        self.log.add(name, ACTS, text=text)
        self.point(AFTER_ACTION)
        if self.error:
            self.log.add(name, FAILS, to=self.process, error=self.error)
            raise self.error.with_traceback(None)
        self.log.add(name, REPLIES, to=self.process, text=result)
        return result

    def supervisor(self, code: Any) -> Any:
        """A new Supervisor, for a new process. It has every specialist and action of the steps."""
        self.dead = False
        calls = ["finance", *(name for kind, name, _ in self.steps if kind == "call")]
        acts = ["send_email", *(name for kind, name, _ in self.steps if kind == "act")]
        specialists = {name: partial(self.specialist, name) for name in calls}
        actions = {name: partial(self.action, name) for name in acts}
        return code.Supervisor(self, specialists, actions, self)
