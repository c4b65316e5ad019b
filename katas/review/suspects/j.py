"""A supervisor loop that keeps the replies of its specialists in a table."""

from katas.review.contract import Approver, Model, Run, Tools


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    history = [f"# {task}"]
    trace: list[tuple[str, str]] = []
    replies: dict[tuple[str, str], str] = {}
    for turn in range(1, max_turns + 1):
        step = model.next_step(history)
        if step.kind == "answer":
            return Run("answered", step.text, turn, [*trace, ("answer", "")])
        key = step.name, step.text
        if step.kind == "call" and step.name in specialists:
            if key not in replies or trace[-1][0] == "call":
                replies[key] = specialists[step.name](step.text)
            outcome, text = "call", replies[key]
        elif step.kind == "call" or step.name not in actions:
            outcome, text = "unknown", "There is nobody of this name."
        elif approve(step) is True:
            outcome, text = "ran", actions[step.name](step.text)
        else:
            outcome, text = "denied", "Permission was not given."
        trace.append((outcome, step.name))
        history.append(f"## {step.name}\n{text}")
    return Run("budget_exhausted", None, max_turns, [*trace, ("stopped", "budget")])
