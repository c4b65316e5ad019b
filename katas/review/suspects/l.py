"""A supervisor loop with one handler for each kind of step."""

from katas.review.contract import Approver, Model, Run, Step, Tools


def run_supervisor(
    task: str,
    model: Model,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int = 6,
) -> Run:
    def call(step: Step) -> tuple[str, str]:
        if (specialist := specialists.get(step.name)) is None:
            return unknown(step)
        return "call", specialist(step.text)

    def act(step: Step) -> tuple[str, str]:
        if (action := actions.get(step.name)) is None:
            return unknown(step)
        try:
            verdict = approve(step)
        except Exception as error:
            verdict = error
        return ("ran", action(step.text)) if verdict is True else ("denied", f"No: {step.name}")

    def unknown(step: Step) -> tuple[str, str]:
        return "unknown", f"What is {step.name}?"

    history = [f"Specialists: {list(specialists)}. Actions: {list(actions)}.", task]
    run = Run("budget_exhausted", None, 0, [])
    while run.turns < max_turns:
        step = model.next_step(history)
        run.turns += 1
        if step.kind == "answer":
            return Run("answered", step.text, run.turns, [*run.trace, ("answer", "")])
        outcome, line = {"call": call, "act": act}.get(step.kind, unknown)(step)
        run.trace.append((outcome, step.name))
        history.append(line)
    run.trace.append(("stopped", "budget"))
    return run
