"""Lets kata 1's scenarios and rules check a Supervisor that pauses at each action."""

from contextlib import closing
from types import SimpleNamespace
from typing import Any

from harness.failure import CheckFailed
from harness.loop.checks import LoopCheck
from harness.loop.contract import RULES
from katas.approvals.checks.stubs import RUN
from katas.approvals.store import SavedRun, Step, Store


class AsKata1(LoopCheck):
    def supervisor(self, code: Any) -> Any:
        """Kata 1's interface on the learner's code. Each answer goes to a new object."""
        if self.kata.blamed:
            self.skipTest("a smaller run fails; see its report")

        def run_supervisor(
            task: str, model: Any, specialists: Any, actions: Any, approve: Any, max_turns: int = 6
        ) -> Any:
            with closing(Store(":memory:")) as store:
                parts = model, specialists, actions, store
                run = code.Supervisor(*parts).start(RUN, task, max_turns)
                while run.status == "paused":
                    run = code.Supervisor(*parts).resume(RUN, run.turns, approve(run.pending))
                return run

        return SimpleNamespace(Step=Step, Run=SavedRun, run_supervisor=run_supervisor)

    def adjust(self, failure: CheckFailed) -> None:
        """Of what kata 1's rules look at, all but an action's result goes through TODO 2."""
        failure.todo = 3 if failure.rule == RULES["result_is_shown"].statement else 2
        failure.advice = ""
