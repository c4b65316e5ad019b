"""What the checks put around your code: a store, a model and an outbox that outlive a crash."""

from collections.abc import Callable, Sequence
from typing import Any

from katas.approvals.store import SavedRun, Step, Store

RUN = "run-1"


class Crash(BaseException):
    """The process dies here."""


class World(Store):
    """Every contact with the outside is a numbered point. At point `at`, `then` happens."""

    def __init__(self, steps: Sequence[Step], note: Callable[[str], None]) -> None:
        super().__init__(":memory:")
        self.steps = steps
        self.note = note
        self.outbox: list[str] = []
        self.asked: list[str] = []
        self.points = 0
        self.at = 0
        self.then: Callable[[], object] = self.crash
        self.dead = False
        self.saves = 0
        self.overtaken_at = 0  # The number of the save that comes too late.

    def point(self, what: str) -> None:
        if self.dead:  # A dead process runs no `except` or `finally` to any effect.
            raise Crash
        self.points += 1
        if self.points == self.at:
            self.note(f"  {what}:")
            self.then()

    def crash(self) -> None:
        self.note("  the process dies")
        self.dead = True
        raise Crash

    def peek(self) -> SavedRun:
        return super().load(RUN)

    def load(self, run_id: str) -> SavedRun:
        run = super().load(run_id)
        self.point(f"just after a load as {run.status}")
        return run

    def overtake(self) -> None:
        self.note("  another process saves the run")
        super().save(self.peek())

    def save(self, run: SavedRun) -> None:
        self.point(f"just before a save as {run.status}")
        self.saves += 1
        if self.saves == self.overtaken_at:
            self.overtake()
        super().save(run)
        self.point(f"just after a save as {run.status}")

    def next_step(self, history: list[str]) -> Step:
        self.point("as the model is asked")
        self.asked.append("model")
        return self.steps[min(self.peek().turns, len(self.steps) - 1)]

    def finance(self, text: str) -> str:
        self.asked.append("finance")
        return "It is overdue"

    def send_email(self, text: str) -> str:
        self.point("just before the email goes")
        self.outbox.append(text)
        self.note(f"  the email {text!r} goes out")
        self.point("just after the email has gone")
        return f"Sent as number {len(self.outbox)}"

    def supervisor(self, code: Any) -> Any:
        """A new one, as a new process would make."""
        self.dead = False
        return code.Supervisor(
            self, {"finance": self.finance}, {"send_email": self.send_email}, self
        )
