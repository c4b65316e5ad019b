"""A supervisor loop with a small helper for the approval gate."""

from katas.review.contract import Approver, Model, Run, Step, Tools


def is_approved(step: Step, approve: Approver) -> bool:
    try:
        return bool(approve(step))
    except Exception:
        return False


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    history = [f"Task: {task}"]
    trace: list[tuple[str, str]] = []
    for turn in range(1, max_turns + 1):
        step = model.next_step(history)
        if step.kind == "answer":
            return Run("answered", step.text, turn, [*trace, ("answer", "")])
        tools = actions if step.kind == "act" else specialists
        if step.name not in tools:
            outcome, note = "unknown", "no such name"
        elif step.kind == "act" and not is_approved(step, approve):
            outcome, note = "denied", "the approver refused"
        else:
            outcome, note = "ran" if step.kind == "act" else "call", tools[step.name](step.text)
        trace.append((outcome, step.name))
        history.append(f"{step.name}: {note}")
    return Run("budget_exhausted", None, max_turns, [*trace, ("stopped", "budget")])
