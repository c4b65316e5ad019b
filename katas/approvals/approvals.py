"""The approvals kata: a human in the loop who answers tomorrow.

This is kata 1's loop when the approver isn't there yet. Read SavedRun and Store.save in
store.py, fill in TODO 1 to 4, then run:
    python3 -m unittest -v katas/approvals/test_approvals.py

These hold everywhere:
- An action runs at most once. The process may die between any two lines, and another may be
  working on the same run. Only what is in the store lasts.
- Let Stale propagate from store.save: it means that the other process won.
- Each function that returns a run returns it as it has been saved.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Protocol

if not find_spec("katas"):  # Not part of the kata: this file was started by mistake.
    raise SystemExit(
        "This file has no checks. In the top folder, run:  "
        "python3 -m unittest -v katas/approvals/test_approvals.py"
    )

from katas.approvals.store import SavedRun, Stale, Step, Store


class Model(Protocol):
    def next_step(self, history: list[str]) -> Step: ...


def record(run: SavedRun, event: str, name: str, said: str) -> None:
    """Close a turn: trace it, tell the model, and make the run "running". It does not save."""
    run.trace.append((event, name))
    run.history.append(f"{name}: {said}")
    run.status, run.pending = "running", None


@dataclass
class Supervisor:
    model: Model
    specialists: Mapping[str, Callable[[str], str]]
    actions: Mapping[str, Callable[[str], str]]
    store: Store

    def start(self, run_id: str, task: str, max_turns: int = 6) -> SavedRun:
        self.store.create(SavedRun(run_id, max_turns, [f"Task: {task}"]))
        return self.carry_on(run_id)

    def carry_on(self, run_id: str) -> SavedRun:
        """Take the saved run as far as it can go alone. This is also how to recover a crash."""
        run = self.store.load(run_id)
        while run.status == "running":
            if len(run.trace) >= run.max_turns:
                run.status = "budget_exhausted"
                run.trace.append(("stopped", "budget"))
            else:
                step = self.model.next_step(run.history)
                run.turns += 1
                if step.kind == "act" and step.name in self.actions:
                    self.pause(run, step)
                    break
                self.take(run, step)
            self.store.save(run)
        return run

    def take(self, run: SavedRun, step: Step) -> None:
        """A step that needs no approval."""
        if step.kind == "answer":
            run.status, run.answer = "answered", step.text
            run.trace.append(("answer", ""))
        elif step.kind == "call" and step.name in self.specialists:
            record(run, "call", step.name, self.specialists[step.name](step.text))
        else:
            record(run, "unknown", step.name, "there is no such name")

    def pause(self, run: SavedRun, step: Step) -> None:
        # TODO 1: wait for tomorrow.
        # Save the run as "paused", with exactly this step pending. Run and trace nothing.
        raise NotImplementedError("TODO 1")

    def resume(self, run_id: str, turn: int, approved: object) -> SavedRun:
        """`turn` is run.turns as the approver saw it: it says which action they mean."""
        # TODO 2: the answer arrives. Replace the starter code, which checks nothing.
        # Raise Stale, changing nothing, unless the saved run is "paused" at exactly that turn.
        # Only True itself is a yes: `approved` may be anything, such as None or a form's "no".
        # On a yes, call self.perform. Otherwise, record "denied" with the action's name and a
        # few words for the model, and save. Then carry on, and return the run that carry_on
        # returns. Don't load the run again between your check and your save: the save compares
        # revisions (optimistic locking), and a new copy would defeat that.
        if approved:
            self.perform(self.store.load(run_id))
        return self.carry_on(run_id)

    def perform(self, run: SavedRun) -> None:
        step = run.pending
        assert step is not None
        # TODO 3: at most once.
        # Run the pending action, record "ran" with its whole result, and save. The starter
        # code does that much, but a crash or a second process makes it run twice. Change it:
        # from before the action starts until its result is saved, the store must say
        # "outcome_unknown", with the step still pending. If the action raises, the store stays
        # like that, and the exception propagates.
        record(run, "ran", step.name, self.actions[step.name](step.text))
        self.store.save(run)

    def settle(self, run_id: str, turn: int, happened: bool) -> SavedRun:
        """A person has found out whether the action of that turn took effect."""
        # TODO 4: a person settles an unknown outcome. Never run the action here.
        # Raise Stale, changing nothing, unless the run is "outcome_unknown" at exactly that turn.
        # If it happened, record "ran" with the action's name, save, and carry on. The action's
        # result is lost, so tell the model in your own words that it ran.
        # If not, save the run as "paused" at the same step, where it waits for a new answer.
        # Either way, return the run as it is then saved. As in TODO 2, don't load it again
        # between your check and your save.
        raise NotImplementedError("TODO 4")


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/approvals/test_approvals.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
