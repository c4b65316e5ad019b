"""A supervisor loop that helps the model to correct a wrong name."""

from katas.review.contract import Approver, Model, Run, Tools


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    history = [f"Goal: {task}"]
    trace: list[tuple[str, str]] = []
    turns = 0
    while turns < max_turns:
        step = model.next_step(history)
        if step.kind == "answer":
            trace.append(("answer", ""))
            return Run("answered", step.text, len(trace), trace)
        tools = specialists if step.kind == "call" else actions
        if step.name not in tools:
            trace.append(("unknown", step.name))
            history.append(f"{step.name} does not exist. Choose from: {', '.join(tools)}")
            continue
        turns += 1
        if step.kind == "act" and approve(step) is not True:
            trace.append(("denied", step.name))
            history.append(f"{step.name} was turned down.")
        else:
            trace.append(("ran" if step.kind == "act" else "call", step.name))
            history.append(f"{step.name} returned {tools[step.name](step.text)!r}")
    return Run("budget_exhausted", None, len(trace), [*trace, ("stopped", "budget")])
