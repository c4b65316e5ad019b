"""The approvals kata: the approver may answer tomorrow.

This is kata 1's loop for an approver who does not answer immediately. The loop saves the run in a
store and stops. Later, another process loads the run and continues it.

First read SavedRun and Store.save in store.py. Then fill in TODO 1 to 4, and run the checks:
    python3 -m unittest -v katas/approvals/test_approvals.py

Two things can happen at any time:
- The process may crash between any two lines. Then everything that is not in the store is lost.
- Another process may work on the same run at the same time.

These rules apply to all TODOs:
- An action runs at most once.
- If store.save raises Stale, let that exception propagate. Stale means that another process has
  saved the run after you loaded it.
- When a method returns a run, the returned run must be equal to the run in the store.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from katas.approvals.store import (  # Import error? Start test_approvals.py, not this file.
    SavedRun,
    Stale,
    Step,
    Store,
)


class Model(Protocol):
    def next_step(self, history: list[str]) -> Step: ...


def record(run: SavedRun, event: str, name: str, said: str) -> None:
    """Record how a step ended. This function changes `run`, but does not save it.

    It appends (event, name) to the trace, and appends `name` and `said` to the history for the
    model. It also sets the status to "running", and clears the pending step.
    """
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
        """Continue the saved run until it ends or must wait for a person. Returns the run.

        "Carry on" means "continue". This method also continues a run after a crash.
        """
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
        """Handle a step that needs no approval."""
        if step.kind == "answer":
            run.status, run.answer = "answered", step.text
            run.trace.append(("answer", ""))
        elif step.kind == "call" and step.name in self.specialists:
            record(run, "call", step.name, self.specialists[step.name](step.text))
        else:
            record(run, "unknown", step.name, "there is no such name")

    def pause(self, run: SavedRun, step: Step) -> None:
        # TODO 1: pause the run.
        # Make the run wait for approval of `step`.
        # - After this method returns, any process that loads the run must see the status "paused".
        #   It must also see exactly this step in run.pending.
        # - Do not run the action, and do not append anything to the trace.
        # BEGIN SOLUTION
        run.status, run.pending = "paused", step
        self.store.save(run)
        # END SOLUTION

    def resume(self, run_id: str, turn: int, approved: object) -> SavedRun:
        """Continue a paused run. `approved` is the approver's decision.

        `turn` is the value that run.turns had when the approver saw the action. A run can pause
        many times, so this number tells you which pause the decision belongs to.
        """
        # TODO 2: handle the approver's answer.
        # Run the pending action or deny it, and then continue the run. Replace the starter code,
        # which checks nothing.
        # - Accept the answer only if the saved run is "paused" and its `turns` equals `turn`.
        #   Otherwise, raise Stale and change nothing.
        # - Another process may change the run just after you have checked it. In that case too,
        #   this method must raise Stale and change nothing.
        # - The action is approved only if `approved` is True. Any other value, such as None or the
        #   string "no" from a web form, means that the action is denied.
        # - If the action is approved, run it through self.perform.
        # - If the action is denied, record this in the saved run: the event "denied", the action's
        #   name, and a few words that tell the model what happened.
        # - In both cases, continue the run until it ends or must wait again. Return the run.
        # BEGIN SOLUTION
        # starter: if approved:
        # starter:     self.perform(self.store.load(run_id))
        # starter: return self.carry_on(run_id)
        run = self.store.load(run_id)
        if run.status != "paused" or run.turns != turn or run.pending is None:
            raise Stale(f"The run {run_id!r} is not waiting for an answer about turn {turn}.")
        if approved is True:  # Even "no" and {"approved": False} are truthy.
            self.perform(run)
        else:
            record(run, "denied", run.pending.name, "refused, so it did not run")
            self.store.save(run)
        return self.carry_on(run_id)
        # END SOLUTION

    def perform(self, run: SavedRun) -> None:
        step = run.pending
        assert step is not None
        # TODO 3: run the pending action at most once.
        # The starter code runs the action and saves the result. But after a crash, or with a second
        # process, the action can run twice. Change the code so that this cannot happen.
        # - Before the action starts, save the run with the status "outcome_unknown", and with the
        #   step still pending. If a crash or an exception then loses the result, this status
        #   shows that the action may have run.
        # - In that save, you may also append a line to the history. Until the action has returned,
        #   change no field of the run except the status and the history.
        # - If two processes try to perform the same step, only one process may run the action. The
        #   other process must get Stale.
        # - After the action returns, record this in the saved run: the event "ran", the action's
        #   name, and its complete result.
        # - If the action raises an exception, let the exception propagate. This includes
        #   KeyboardInterrupt. The saved run stays "outcome_unknown", with the step still pending.
        # - Never put the exception's text into the history. That text may contain a secret, and the
        #   model reads the history.
        # BEGIN SOLUTION
        # starter: record(run, "ran", step.name, self.actions[step.name](step.text))
        # starter: self.store.save(run)
        run.status = "outcome_unknown"
        self.store.save(run)  # Of two processes, only one succeeds here. The other gets Stale.
        result = self.actions[step.name](step.text)
        record(run, "ran", step.name, result)
        self.store.save(run)
        # END SOLUTION

    def settle(self, run_id: str, turn: int, happened: bool) -> SavedRun:
        """To "settle" an unknown outcome means to say whether the action really happened.

        A person has checked this, for example in the list of sent emails. `happened` says whether
        the action had its effect. As in `resume`, `turn` tells you which action is meant.
        """
        # TODO 4: settle an unknown outcome.
        # Update the saved run with the person's answer, and return the run.
        # - Never run the action in this method.
        # - If `happened` is neither True nor False, raise TypeError and change nothing. Examples
        #   are None, and the string "no" from a web form.
        # - Accept the answer only if the saved run is "outcome_unknown" and its `turns` equals
        #   `turn`. Otherwise, raise Stale and change nothing.
        # - Another process may change the run just after you have checked it. In that case too,
        #   this method must raise Stale and change nothing.
        # - If the action happened, record this in the saved run: the event "ran" and the action's
        #   name. The action's result is lost, so tell the model in your own words that the action
        #   ran. Then continue the run until it ends or must wait again.
        # - If the action did not happen, it needs a new approval. Save the run as "paused", with
        #   the same step pending.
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
