"""A supervisor loop that keeps its history as tagged lines."""

from katas.review.contract import Approver, Model, Run, Tools

DEFAULT_TURNS = 6


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = DEFAULT_TURNS,
) -> Run:
    limit = max_turns or DEFAULT_TURNS
    history = [f"[task] {task}"]
    trace: list[tuple[str, str]] = []

    def record(outcome: str, name: str, note: str) -> None:
        trace.append((outcome, name))
        history.append(f"[{outcome}] {name}: {note}")

    while len(trace) < limit:
        step = model.next_step(history)
        if step.kind == "answer":
            trace.append(("answer", ""))
            return Run("answered", step.text, len(trace), trace)
        if step.kind == "call" and step.name in specialists:
            record("call", step.name, specialists[step.name](step.text))
        elif step.kind != "act" or step.name not in actions:
            record("unknown", step.name, "this name does not exist")
        elif approve(step) is True:
            record("ran", step.name, actions[step.name](step.text))
        else:
            record("denied", step.name, "it was not approved")
    return Run("budget_exhausted", None, len(trace), [*trace, ("stopped", "budget")])
