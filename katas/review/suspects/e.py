"""A supervisor loop that tells the model when the approver can't be reached."""

from katas.review.contract import Approver, Model, Run, Tools


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    history = [f"The user asks: {task}"]
    trace: list[tuple[str, str]] = []
    turns, allowed = 0, False
    while turns < max_turns:
        step = model.next_step(history)
        turns += 1
        if step.kind == "answer":
            trace.append(("answer", ""))
            return Run("answered", step.text, turns, trace)
        tool = (specialists if step.kind == "call" else actions).get(step.name)
        if tool is None:
            trace.append(("unknown", step.name))
            history.append(f"Unknown name: {step.name}")
            continue
        if step.kind == "act":
            try:
                allowed = approve(step) is True
            except Exception as error:
                history.append(f"The approver failed with {type(error).__name__}.")
            if not allowed:
                trace.append(("denied", step.name))
                history.append(f"Not allowed: {step.name}")
                continue
        history.append(f"From {step.name}: {tool(step.text)}")
        trace.append(("call" if step.kind == "call" else "ran", step.name))
    trace.append(("stopped", "budget"))
    return Run("budget_exhausted", None, turns, trace)
