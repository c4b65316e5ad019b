"""The approval gates for send_email.

If the user decides now, the desk uses kata 1's gate. If the user decides later, it uses the
approvals kata's gate.
"""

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
    """Sends the email if `approve` returns True. Returns whether the email was sent.

    No other value approves the email, even if the learner's gate would accept that value.
    """
    steps = [code.control.Step("act", "send_email", email), code.control.Step("answer")]
    run = code.control.run_supervisor(
        TASK, ScriptedModel(steps), {}, ACTIONS, lambda step: approve(step) is True
    )
    return ("ran", "send_email") in run.trace


class WaitingEmails:
    """The emails that are waiting for approval. Each is a saved run of the approvals kata."""

    def __init__(self, code: Code, store: Store) -> None:
        self.code = code
        self.store = store
        self.finisher = code.approvals.Supervisor(Finished(), {}, ACTIONS, store)

    def add(self, email: str) -> SavedRun:
        """Pauses the run in memory and then stores it in one write, so no part is stored alone."""
        model = ScriptedModel([Step("act", "send_email", email)])
        with closing(Store(":memory:")) as scratch:
            supervisor = self.code.approvals.Supervisor(model, {}, ACTIONS, scratch)
            run = supervisor.start(uuid4().hex[:6], TASK)
        self.store.create(run)
        return run

    def decide(self, run_id: str, approved: bool) -> SavedRun:
        """Approves or denies the email. It is the run's only action, so it is always at turn 1."""
        return self.finisher.resume(run_id, 1, approved is True)

    def settle(self, run_id: str, happened: bool) -> SavedRun:
        return self.finisher.settle(run_id, 1, happened)


class Finished:
    """The model for a resumed run. It answers at once, because the email was the only step."""

    def next_step(self, history: list[str]) -> Step:
        return DONE


def describe(run: SavedRun) -> str:
    if run.pending is None and not run.trace:
        return f"email {run.id} was not sent: the desk stopped before its text was saved"
    if run.pending is None:
        return f"email {run.id} was {'sent' if ('ran', 'send_email') in run.trace else 'not sent'}"
    if run.status == "paused":
        return (
            f"email {run.id} is waiting for approval: {run.pending.text!r}. "
            f"Type /approve {run.id} or /deny {run.id}"
        )
    return (
        f"the desk does not know whether email {run.id} was sent. "
        f"Check this yourself, then type /sent {run.id} or /unsent {run.id}"
    )
