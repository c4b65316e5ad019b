"""Kata 1, control: keep a supervisor agent under control.

The model (an LLM) only proposes steps. The loop below decides what really happens.
Fill in TODO 1, 2 and 3, then run:  python3 -m unittest -v

The loop keeps two lists:
- The history is what the model reads. It is a list of strings. You choose the wording.
  Only append to it. Never change or remove a line.
- The trace is a record of what happened, for the caller. The TODOs give its exact entries.

Rules for all three TODOs:
- Keep no state from one run to the next, for example in a global variable.
- Don't modify the objects that are passed to run_supervisor, such as the dict `specialists`.
- In this kata, specialists and actions never raise an exception.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol


@dataclass
class Step:
    """What the model wants next: call a specialist, run an action, or answer the user."""

    kind: Literal["call", "act", "answer"]
    name: str = ""
    text: str = ""


class Model(Protocol):
    def next_step(self, history: list[str]) -> Step: ...


@dataclass
class Run:
    """How a run ended. The trace has one entry per turn, and one more if the budget ran out."""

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
        # TODO 2: the turn budget. Stop the run when the model has used all of its turns.
        # - Each call to the model is one turn, even if its step runs nothing.
        # - Call the model at most max_turns times. If max_turns is 0, never call it.
        # - Handle the step of the last turn like any other step.
        # - If the model has not answered after the last turn, append ("stopped", "budget") to the
        #   trace. Then return a Run with the status "budget_exhausted", the answer None,
        #   the number of turns, and the trace.

        step = model.next_step(history)
        turns += 1

        if step.kind == "answer":
            trace.append(("answer", ""))
            return Run("answered", step.text, turns, trace)

        if step.kind == "call":
            # TODO 1: the hand-off. Run the specialist, and give its result to the model.
            # If a specialist has exactly the name step.name:
            # - Run that specialist once, on step.text. Don't ask for approval.
            # - Append ("call", step.name) to the trace.
            # - Add the whole result to the history.
            # If no specialist has that name (even if an action has it):
            # - Run nothing, and append ("unknown", step.name) to the trace.
            # - Add a line to the history that contains the name, and says that it is unknown.
            # In both cases, the run continues.
            raise NotImplementedError("TODO 1")

        elif step.kind == "act":
            # TODO 3: the approval gate. Run an action only if a person approves it.
            # Replace the code below.
            # If no action has exactly the name step.name, don't call approve. Handle the name
            # like an unknown name in TODO 1.
            # Otherwise call approve(step) once, before the action runs. Call it again for each
            # new step, even if the model repeats an earlier step.
            # - If approve returns True, run the action once, on step.text. Append
            #   ("ran", step.name) to the trace, and add the whole result to the history.
            # - If approve returns any other value, such as False, None or "no", don't run the
            #   action. Append ("denied", step.name) to the trace. Add a line to the history that
            #   contains the name, and says that the action was refused.
            # In all of these cases, the run continues.
            # If approve raises an Exception, the action must not run:
            # - You may handle the step as refused, or let the exception propagate.
            # - Don't put the exception's text into the history. It may contain a secret.
            # Always let KeyboardInterrupt (Ctrl-C) propagate.
            result = actions[step.name](step.text)  # Nobody is asked!
            trace.append(("ran", step.name))
            history.append(f"Ran {step.name} {step.text!r}. Result: {result}")

        else:  # A real model can invent a kind of step.
            trace.append(("unknown", step.name))
            history.append(f"{step.kind} {step.name} did not run. Use call, act or answer.")


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    raise SystemExit("This file has no checks. In the top folder, run:  python3 -m unittest -v")


if __name__ == "__main__":
    load_tests()
