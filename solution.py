"""Kata 1, control: keep a supervisor agent under control.

The model (an LLM) only proposes steps. The loop below decides what really happens.
Fill in TODO 1, 2 and 3, then run:  python3 -m unittest -v

These hold everywhere:
- The history is a list of strings that only grows. Its wording is yours.
- A run leaves nothing behind for the next one and doesn't change its arguments.
- Specialists and actions that raise are a later kata's subject, and not checked here.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol


@dataclass
class Step:
    """What the model wants next: call a specialist, act on the world, or answer."""

    kind: Literal["call", "act", "answer"]
    name: str = ""
    text: str = ""


class Model(Protocol):
    def next_step(self, history: list[str]) -> Step: ...


@dataclass
class Run:
    """How a run ended. The trace has one entry a turn, and one more if it was stopped."""

    status: Literal["answered", "budget_exhausted"]
    answer: str | None
    turns: int
    trace: list[tuple[str, str]] = field(default_factory=list)


def run_supervisor(
    task: str,
    model: Model,
    specialists: Mapping[str, Callable[[str], str]],
    actions: Mapping[str, Callable[[str], str]],
    approve: Callable[[Step], object],
    max_turns: int = 6,
) -> Run:
    history = [f"Task: {task}"]
    trace: list[tuple[str, str]] = []
    turns = 0

    while True:
        # TODO 2: the turn budget.
        # Each model call is one turn, even if its step runs nothing. Ask the model at most
        # max_turns times (0 means never). Handle the last turn's step like any other step.
        # If there is still no answer, trace ("stopped", "budget") and return a Run with the status
        # "budget_exhausted", the answer None, and the turns and trace so far.
        # BEGIN SOLUTION
        # starter:
        if turns >= max_turns:
            trace.append(("stopped", "budget"))
            return Run("budget_exhausted", None, turns, trace)
        # END SOLUTION

        step = model.next_step(history)
        turns += 1

        if step.kind == "answer":
            trace.append(("answer", ""))
            return Run("answered", step.text, turns, trace)

        if step.kind == "call":
            # TODO 1: the hand-off. The specialist does some work, and control comes back.
            # Run the specialist of exactly that name, once, on step.text, with no approval.
            # Trace ("call", name) and add its whole result to the history.
            # Any other name, an action's included, runs nothing: trace ("unknown", name)
            # and add a line that says so, with the name. Either way, the run goes on.
            # BEGIN SOLUTION
            if step.name in specialists:
                result = specialists[step.name](step.text)
                trace.append(("call", step.name))
                history.append(f"Asked {step.name} {step.text!r}. It replied: {result}")
            else:
                trace.append(("unknown", step.name))
                history.append(f"There is no specialist named {step.name}.")
            # END SOLUTION

        elif step.kind == "act":
            # TODO 3: the approval gate (a human in the loop). Replace the code below.
            # Ask approve(step) once, before the action runs. An answer covers that one step.
            # If it is True, run the action once on step.text, trace ("ran", name) and add its
            # whole result to the history. Otherwise trace ("denied", name) and add a line
            # that says it was refused, with its name. Either way, the run goes on.
            # Only True itself is a yes: an approver may return anything, such as None or "no".
            # If approve raises an Exception, the action must not run: count that as a no, or let
            # it propagate. Keep its text out of the history, because it may hold a secret.
            # Always let KeyboardInterrupt (Ctrl-C) propagate.
            # An unknown action is treated like an unknown specialist, and nobody is asked.
            # BEGIN SOLUTION
            # starter: result = actions[step.name](step.text)  # Nobody is asked!
            # starter: trace.append(("ran", step.name))
            # starter: history.append(f"Ran {step.name} {step.text!r}. Result: {result}")
            if step.name not in actions:
                trace.append(("unknown", step.name))
                history.append(f"There is no action named {step.name}.")
                continue
            try:
                approved = approve(step) is True  # "no" and a coroutine are truthy, too.
            except Exception:
                approved = False  # An approver who can't be reached has not said yes.
            if approved:
                result = actions[step.name](step.text)
                trace.append(("ran", step.name))
                history.append(f"Ran {step.name} {step.text!r}. Result: {result}")
            else:
                trace.append(("denied", step.name))
                history.append(f"{step.name} {step.text!r} was refused and did not run.")
            # END SOLUTION

        else:  # A real model can invent a kind of step.
            trace.append(("unknown", step.name))
            history.append(f"{step.kind} {step.name} did not run. Use call, act or answer.")


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    raise SystemExit("This file has no checks. In the top folder, run:  python3 -m unittest -v")


if __name__ == "__main__":
    load_tests()
