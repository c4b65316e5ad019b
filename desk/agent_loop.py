"""A specialist as a small agent: kata 1's loop, a model, and a few tools.

The learner wrote the loop, and the model may be a real model. So the desk trusts neither of them:

- The loop gets an empty `actions`. The agent can draft an email, but it cannot send the email.
- This module counts the turns itself, in case the loop ignores its turn budget.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, Protocol

from desk.code import Code
from desk.messages import Reply, Request, SpecialistError
from desk.staff import NAMES, LocalSpecialist
from desk.threads import in_thread
from desk.tools import TOOLS, Tool, invoice_ids
from harness.text import quote
from katas.approvals.store import Step
from specialists import ACTIONS

MAX_TURNS = 6


class Model(Protocol):
    def next_step(self, history: list[str]) -> Step: ...


class Stop(BaseException):
    """Ends the learner's loop. It is not an Exception, so `except Exception` does not catch it."""


class Assignment:
    """One specialist's work on one request: the tools that it may call, and their results."""

    def __init__(self, name: str, request: Request) -> None:
        self.name = name
        self.request = request
        self.results: list[str] = []
        self.order_ids = invoice_ids(request.text) if name == "finance" else []
        self.draft: str | None = None
        self.handed_to: tuple[str, str] | None = None
        self.cancelled = False
        self.colleagues = [other for other in NAMES if other != name]
        tools = dict(TOOLS[name])
        if "send_email" in ACTIONS:
            tools["draft_email"] = self.draft_email
        if request.may_hand_off and self.colleagues:
            tools["hand_off"] = self.hand_off
        self.tools = {key: self._recorded(key, tool) for key, tool in tools.items()}

    def draft_email(self, text: str) -> str:
        """Draft an email, if the user asks for one. The text is the whole email."""
        if self.draft is not None or not text.strip():
            return "Nothing was drafted. You can draft only one email, and it must not be empty."
        self.draft = text
        return "The email is drafted, but not sent: it needs a person's approval."

    def hand_off(self, text: str) -> str:
        """Transfer the chat to a colleague. The text is their name, a colon, and the reason."""
        name, _, reason = (part.strip() for part in text.partition(":"))
        to = next((other for other in self.colleagues if other.lower() == name.lower()), None)
        if to is None or not reason:
            return f"Write NAME: REASON, where NAME is one of {', '.join(self.colleagues)}."
        self.handed_to = to, reason[:200]
        return f"{to} will take over this chat."

    def report(self, event: str) -> None:
        """Shows the event to the user. After a time-out or a cancel, it stops the loop instead."""
        if self.cancelled:
            raise Stop
        self.request.report(f"{self.name} {event}")

    def _recorded(self, name: str, tool: Tool) -> Tool:
        @wraps(tool)
        def call(text: str) -> str:
            self.report(f"calls {name}({quote(text)})")
            self.results.append(tool(text))
            if name == "look_up_invoice":
                self.order_ids += invoice_ids(text)
            return self.results[-1]

        return call


ModelFactory = Callable[[Assignment], Model]


@dataclass
class GuardedModel:
    """Wraps a model, so that the loop gets only calls and answers, and at most MAX_TURNS steps."""

    model: Model
    assignment: Assignment
    step_class: Callable[..., Any]
    turns: int = 0

    def next_step(self, history: list[str]) -> Any:
        if self.assignment.cancelled or self.turns >= MAX_TURNS:
            raise Stop
        self.turns += 1
        step = self.model.next_step(history)
        if step.kind == "answer":
            return self.step_class("answer", "", step.text)
        if step.kind == "call" and step.name in self.assignment.tools:
            return self.step_class("call", step.name, step.text)
        # Some learners' loops ignore a step of an unknown kind. But every loop tells the model
        # about an unknown name, so the step becomes a call to an unknown name.
        name = step.name if step.kind == "call" else f"{step.kind} {step.name}"
        self.assignment.report(f"asks for {quote(name)}, which is not one of its tools")
        return self.step_class("call", name, step.text)


@dataclass(kw_only=True)
class AgentSpecialist(LocalSpecialist):
    code: Code = field(repr=False)
    model_for: ModelFactory

    async def work(self, request: Request, own_id: str) -> Reply:
        assignment = Assignment(self.name, request)
        try:
            text = await in_thread(partial(self._run, assignment))
        finally:
            assignment.cancelled = True
        return Reply(
            text=text.strip(),
            # A model reports no confidence. `validated` still rejects an empty answer.
            confidence=1.0,
            chat=own_id,
            hand_off=assignment.handed_to,
            changes={"order_ids": assignment.order_ids},
            email=assignment.draft,
        )

    def _run(self, assignment: Assignment) -> str:
        control = self.code.control
        model = GuardedModel(self.model_for(assignment), assignment, control.Step)
        try:
            run = control.run_supervisor(
                assignment.request.text, model, assignment.tools, {}, lambda step: False, MAX_TURNS
            )
            if run.status == "answered":
                return run.answer or ""
        except Stop:
            pass
        raise SpecialistError(f"it gave no answer in {MAX_TURNS} turns")
