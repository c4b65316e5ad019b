"""A recursive supervisor, which tells the model how many turns it has left."""

from dataclasses import replace

from katas.review.contract import Approver, Model, Run, Step, Tools


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    def go_on(history: list[str], trace: list[tuple[str, str]]) -> Run:
        if len(trace) >= max_turns:
            return Run("budget_exhausted", None, len(trace), [*trace, ("stopped", "budget")])
        history = [*history, f"Turns left: {max_turns - len(trace)}"]
        step = model.next_step(history)
        if step.kind == "answer":
            return Run("answered", step.text, len(trace) + 1, [*trace, ("answer", "")])
        outcome, report = carry_out(step)
        return go_on([*history, *report.splitlines()], [*trace, (outcome, step.name)])

    def carry_out(step: Step) -> tuple[str, str]:
        if step.kind == "call" and step.name in specialists:
            return "call", f"{step.name} says:\n{specialists[step.name](step.text)}"
        if step.kind == "call" or step.name not in actions:
            return "unknown", f"I don't know {step.name}."
        if approve(replace(step)) is not True:
            return "denied", f"A person said no to {step.name}."
        return "ran", f"{step.name} is done:\n{actions[step.name](step.text)}"

    return go_on([task], [])
