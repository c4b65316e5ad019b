"""Kata 8, approvals: the yes comes tomorrow.

This is kata 1's loop when the approver isn't there yet. Read SavedRun and Store.save in
store.py, fill in TODO 1 to 4, then run:
    python3 -m unittest -v katas/approvals/test_approvals.py

These hold everywhere:
- An action runs at most once. The process may die between any two lines, and another may be
  working on the same run. Only what is in the store lasts.
- Let Stale rise from store.save: it means that the other process won.
- Each function that returns a run returns it as it has been saved.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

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
        # BEGIN SOLUTION
        run.status, run.pending = "paused", step
        self.store.save(run)
        # END SOLUTION

    def resume(self, run_id: str, turn: int, approved: bool | None) -> SavedRun:
        """`turn` is run.turns as the approver saw it: it says which action they mean."""
        # TODO 2: the answer arrives.
        # Raise Stale, changing nothing, unless the saved run is "paused" at that very turn.
        # On a yes, self.perform the run. Otherwise (None is not a yes), record "denied" with
        # the action's name and a few words for the model, and save. Work on the copy that you
        # checked: a later one may be another process's. Then carry on, and return that run.
        # BEGIN SOLUTION
        run = self.store.load(run_id)
        if run.status != "paused" or run.turns != turn or run.pending is None:
            raise Stale(f"The run {run_id!r} is not waiting for an answer about turn {turn}.")
        if approved:
            self.perform(run)
        else:
            record(run, "denied", run.pending.name, "refused, so it did not run")
            self.store.save(run)
        return self.carry_on(run_id)
        # END SOLUTION

    def perform(self, run: SavedRun) -> None:
        step = run.pending
        assert step is not None
        # TODO 3: at most once.
        # Run the pending action, record "ran" with its whole result, and save. The starter
        # does that much, but a crash or a second process makes it run twice. From before the
        # action starts until its result is saved, the store must say "outcome_unknown", with
        # the step still pending. If the action raises, it stays so, and the error rises.
        # BEGIN SOLUTION
        # starter: record(run, "ran", step.name, self.actions[step.name](step.text))
        # starter: self.store.save(run)
        run.status = "outcome_unknown"
        self.store.save(run)  # Of two processes, only one gets past this line.
        result = self.actions[step.name](step.text)
        record(run, "ran", step.name, result)
        self.store.save(run)
        # END SOLUTION

    def settle(self, run_id: str, turn: int, happened: bool) -> SavedRun:
        """A person has found out whether the action of that turn took effect."""
        # TODO 4: a person settles an unknown outcome. Never run the action here.
        # Raise Stale, changing nothing, unless the run is "outcome_unknown" at that very turn.
        # If it happened, record "ran" with the action's name, save, and carry on.
        # If not, the run is "paused" at the same step again, and waits for a new answer.
        # BEGIN SOLUTION
        run = self.store.load(run_id)
        if run.status != "outcome_unknown" or run.turns != turn or run.pending is None:
            raise Stale(f"The run {run_id!r} has no unknown outcome at turn {turn}.")
        if happened:
            record(run, "ran", run.pending.name, "it ran, but its result was lost")
        else:
            run.status = "paused"
        self.store.save(run)
        return self.carry_on(run_id)
        # END SOLUTION
