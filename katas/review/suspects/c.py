"""A supervisor loop that keeps its history as JSON lines."""

import json
from contextlib import suppress

from katas.review.contract import Approver, Model, Run, Tools


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    history = [json.dumps({"task": task})]
    trace: list[tuple[str, str]] = []
    turns_left = max_turns
    while turns_left > 0:
        turns_left -= 1
        step = model.next_step(history)
        if step.kind == "answer":
            trace.append(("answer", ""))
            return Run("answered", step.text, max_turns - turns_left, trace)
        outcome, output = "unknown", None
        if step.kind == "call" and step.name in specialists:
            outcome, output = "call", specialists[step.name](step.text)
        elif step.kind == "act" and step.name in actions:
            outcome = "denied"
            with suppress(Exception):
                outcome = "ran" if approve(step) is True else outcome
            if outcome == "ran":
                output = actions[step.name](step.text)
        trace.append((outcome, step.name))
        history.append(json.dumps({"name": step.name, "outcome": outcome, "output": output}))
    trace.append(("stopped", "budget"))
    return Run("budget_exhausted", None, max_turns, trace)
