"""send_email goes through a gate: kata 1's if the answer comes now, kata 8's if it comes later."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, cast
from uuid import uuid4

from fake_model import ScriptedModel
from katas.approvals.store import SavedRun, Step, Store
from specialists import ACTIONS

TASK = "Send an email for a specialist"
DONE = Step("answer")


def send_now(code: SimpleNamespace, email: str, approve: Callable[[Any], bool]) -> bool:
    """True if it was sent."""
    steps = [code.control.Step("act", "send_email", email), code.control.Step("answer")]
    run = code.control.run_supervisor(TASK, ScriptedModel(steps), {}, ACTIONS, approve)
    return ("ran", "send_email") in run.trace


class HeldMail:
    def __init__(self, code: SimpleNamespace, store: Store) -> None:
        self.code = code
        self.store = store

    def _supervisor(self, next_step: Step) -> Any:
        return self.code.approvals.Supervisor(ScriptedModel([next_step]), {}, ACTIONS, self.store)

    def hold(self, email: str) -> SavedRun:
        supervisor = self._supervisor(Step("act", "send_email", email))
        return cast(SavedRun, supervisor.start(uuid4().hex[:6], TASK))

    def decide(self, run_id: str, yes: bool) -> SavedRun:
        """Each held run has one action, at turn 1."""
        return cast(SavedRun, self._supervisor(DONE).resume(run_id, 1, yes))

    def settle(self, run_id: str, happened: bool) -> SavedRun:
        return cast(SavedRun, self._supervisor(DONE).settle(run_id, 1, happened))


def describe(run: SavedRun) -> str:
    if run.pending is None:
        return f"email {run.id} was {'sent' if ('ran', 'send_email') in run.trace else 'not sent'}"
    if run.status == "paused":
        return f"email {run.id} is held: {run.pending.text!r}. /approve {run.id} or /deny {run.id}"
    return (
        f"email {run.id} has an unknown outcome. Find out, then /sent {run.id} or /unsent {run.id}"
    )
