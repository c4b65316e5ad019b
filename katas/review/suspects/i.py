"""A supervisor loop that keeps its history as XML elements."""

from html import escape
from textwrap import shorten

from katas.review.contract import Approver, Model, Run, Tools


def tidy(reply: str) -> str:
    return shorten(reply, width=500)


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    history = [f"<task>{escape(task)}</task>"]
    trace: list[tuple[str, str]] = []
    for turn in range(1, max_turns + 1):
        step = model.next_step(history)
        if step.kind == "answer":
            return Run("answered", step.text, turn, [*trace, ("answer", "")])
        if step.kind == "call" and step.name in specialists:
            outcome, text = "call", tidy(specialists[step.name](step.text))
        elif step.kind == "act" and step.name in actions:
            is_yes = approve(step) is True
            outcome, text = ("ran", actions[step.name](step.text)) if is_yes else ("denied", "")
        else:
            outcome, text = "unknown", ""
        trace.append((outcome, step.name))
        history.append(f'<{outcome} name="{escape(step.name)}">{escape(text)}</{outcome}>')
    return Run("budget_exhausted", None, max_turns, [*trace, ("stopped", "budget")])
