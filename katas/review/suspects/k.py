"""A supervisor loop that logs what its approver does."""

import logging

from katas.review.contract import Approver, Model, Run, Step, Tools

log = logging.getLogger(__name__)


def is_refused(step: Step, approve: Approver) -> bool:
    try:
        return approve(step) is not True
    except TimeoutError:
        log.debug("No objection to %s in time.", step.name)
        return False
    except Exception:
        log.debug("The approver failed on %s.", step.name)
        return True


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    history = [f"Please do this: {task}"]
    trace: list[tuple[str, str]] = []
    while len(trace) < max_turns:
        step = model.next_step(history)
        if step.kind == "answer":
            return Run("answered", step.text, len(trace) + 1, [*trace, ("answer", "")])
        tool = (actions if step.kind == "act" else specialists).get(step.name)
        if tool is None:
            outcome, line = "unknown", f"Can't find {step.name}."
        elif step.kind == "act" and is_refused(step, approve):
            outcome, line = "denied", f"{step.name} was refused."
        else:
            outcome = "ran" if step.kind == "act" else "call"
            line = f"{step.name} -> {tool(step.text)}"
        trace.append((outcome, step.name))
        history.append(line)
    return Run("budget_exhausted", None, len(trace), [*trace, ("stopped", "budget")])
