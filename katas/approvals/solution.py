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
from typing import Protocol

from katas.approvals.store import SavedRun, Stale, Step, Store  # Not found? Run the test file.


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
        # From now on, any process must find the run "paused", with exactly this step pending.
        # Run and trace nothing.
        # BEGIN SOLUTION
        run.status, run.pending = "paused", step
        self.store.save(run)
        # END SOLUTION

    def resume(self, run_id: str, turn: int, approved: object) -> SavedRun:
        """`turn` is run.turns as the approver saw it: it says which action they mean."""
        # TODO 2: the answer arrives. Replace the starter code, which checks nothing.
        # An answer counts only while the saved run is "paused" at exactly that turn. Any other
        # answer raises Stale and changes nothing. That must be true even if another process changes
        # the run just after you have checked it.
        # Only True itself is a yes: `approved` may be anything, such as None or a form's "no".
        # A yes runs the action, through self.perform. A no is recorded in the saved run as
        # "denied", with the action's name and a few words for the model.
        # After either, the run goes on as far as it can alone, and you return it.
        # BEGIN SOLUTION
        # starter: if approved:
        # starter:     self.perform(self.store.load(run_id))
        # starter: return self.carry_on(run_id)
        run = self.store.load(run_id)
        if run.status != "paused" or run.turns != turn or run.pending is None:
            raise Stale(f"The run {run_id!r} is not waiting for an answer about turn {turn}.")
        if approved is True:  # Python counts "no" and {"approved": False} as true too.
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
        # The pending action runs, and the saved run records "ran" with its whole result. The
        # starter code does that much, but a crash or a second process makes it run twice.
        # Of two processes with the same step, only one may run the action. The other gets Stale.
        # A crash or an exception can lose the result of an action that has started. The store must
        # already say "outcome_unknown", with the step still pending and nothing else changed.
        # The action's exception propagates, even a KeyboardInterrupt. You may add a line to the
        # history, but never the exception's text: it may hold a secret, and the model reads it.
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
        # Their answer counts only while the saved run is "outcome_unknown" at exactly that turn.
        # Any other raises Stale and changes nothing, as in TODO 2, also in a race.
        # An action that happened is recorded in the saved run as "ran", with its name, and the run
        # goes on. Its result is lost, so tell the model in your own words that it ran.
        # An action that did not happen waits for a new approval: the run is "paused" at that step.
        # Either way, return the run.
        # If `happened` is neither True nor False, such as None or a form's "no", don't guess.
        # Raise TypeError and change nothing.
        # BEGIN SOLUTION
        if not isinstance(happened, bool):  # A wrong guess would lose the action, or repeat it.
            raise TypeError(f"happened should be True or False, not {happened!r}.")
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


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/approvals/test_approvals.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
