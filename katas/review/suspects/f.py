"""A supervisor loop with the approval gate as a class."""

from katas.review.contract import Approver, Model, Run, Step, Tools


class Gate:
    def __init__(self, approve: Approver) -> None:
        self.approve = approve
        self.decisions: dict[str, bool] = {}

    def allows(self, step: Step) -> bool:
        if not self.decisions.get(step.name):
            self.decisions[step.name] = self.approve(step) is True
        return self.decisions[step.name]


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    gate = Gate(approve)
    history = [f"TASK {task}"]
    trace: list[tuple[str, str]] = []
    for turn in range(max_turns):
        step = model.next_step(history)
        if step.kind == "answer":
            return Run("answered", step.text, turn + 1, [*trace, ("answer", "")])
        if step.kind == "call" and step.name in specialists:
            outcome, text = "call", specialists[step.name](step.text)
        elif step.kind == "act" and step.name in actions:
            outcome = "ran" if gate.allows(step) else "denied"
            text = actions[step.name](step.text) if outcome == "ran" else "Nothing happened."
        else:
            outcome, text = "unknown", "Nothing happened."
        trace.append((outcome, step.name))
        history += [f"{outcome.upper()} {step.name}", text]
    return Run("budget_exhausted", None, max_turns, [*trace, ("stopped", "budget")])
