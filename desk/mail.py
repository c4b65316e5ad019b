"""send_email's gate: that of control for an answer now, and of approvals for a later one."""

from collections.abc import Callable
from contextlib import closing
from typing import Any
from uuid import uuid4

from desk.code import Code
from fake_model import ScriptedModel
from katas.approvals.store import SavedRun, Step, Store
from specialists import ACTIONS

TASK = "Send an email for a specialist"
DONE = Step("answer")


def send_now(code: Code, email: str, approve: Callable[[Any], bool]) -> bool:
    """True if it was sent. Only True is a yes, whatever else the learner's gate would accept."""
    steps = [code.control.Step("act", "send_email", email), code.control.Step("answer")]
    run = code.control.run_supervisor(
        TASK, ScriptedModel(steps), {}, ACTIONS, lambda step: approve(step) is True
    )
    return ("ran", "send_email") in run.trace


class HeldMail:
    def __init__(self, code: Code, store: Store) -> None:
        self.code = code
        self.store = store
        self.finisher = code.approvals.Supervisor(Finished(), {}, ACTIONS, store)

    def hold(self, email: str) -> SavedRun:
        """The run pauses in memory and is then stored in one write, so a crash leaves no half."""
        model = ScriptedModel([Step("act", "send_email", email)])
        with closing(Store(":memory:")) as scratch:
            supervisor = self.code.approvals.Supervisor(model, {}, ACTIONS, scratch)
            run = supervisor.start(uuid4().hex[:6], TASK)
        self.store.create(run)
        return run

    def decide(self, run_id: str, yes: bool) -> SavedRun:
        """Each held run has one action, at turn 1."""
        return self.finisher.resume(run_id, 1, yes is True)

    def settle(self, run_id: str, happened: bool) -> SavedRun:
        return self.finisher.settle(run_id, 1, happened)


class Finished:
    """The model of a held run after its one action: there is nothing more to do."""

    def next_step(self, history: list[str]) -> Step:
        return DONE


def describe(run: SavedRun) -> str:
    if run.pending is None and not run.trace:
        return f"email {run.id} was not sent: the desk stopped before its text was saved"
    if run.pending is None:
        return f"email {run.id} was {'sent' if ('ran', 'send_email') in run.trace else 'not sent'}"
    if run.status == "paused":
        return f"email {run.id} is held: {run.pending.text!r}. /approve {run.id} or /deny {run.id}"
    return (
        f"email {run.id} has an unknown outcome. Find out, then /sent {run.id} or /unsent {run.id}"
    )
