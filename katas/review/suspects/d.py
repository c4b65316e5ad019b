"""A supervisor loop with one table of tools."""

from katas.review.contract import Approver, Model, Run, Tools


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    tools = {**actions, **specialists}
    history = [task]
    trace: list[tuple[str, str]] = []
    for turn in range(1, max_turns + 1):
        step = model.next_step(history)
        match step.kind:
            case "answer":
                return Run("answered", step.text, turn, [*trace, ("answer", "")])
            case "call" if step.name in tools:
                outcome, line = "call", tools[step.name](step.text)
            case "act" if step.name in actions and approve(step) is True:
                outcome, line = "ran", actions[step.name](step.text)
            case "act" if step.name in actions:
                outcome, line = "denied", f"You may not use {step.name} now."
            case _:
                outcome, line = "unknown", f"{step.name} is not available."
        trace.append((outcome, step.name))
        history.append(line)
    return Run("budget_exhausted", None, max_turns, [*trace, ("stopped", "budget")])
