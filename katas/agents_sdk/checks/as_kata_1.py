"""Lets kata 1's scenario files and rules check a supervisor on the SDK."""

from typing import Any

from harness.failure import CheckFailed
from harness.loop.checks import LoopCheck
from katas.agents_sdk.checks.rules import RULES
from katas.agents_sdk.checks.stubs import witnessed


class AsKata1(LoopCheck):
    def supervisor(self, code: Any) -> Any:
        if self.kata.blamed:
            self.skipTest("a smaller run fails; see its report")
        return witnessed(code)

    def adjust(self, failure: CheckFailed) -> None:
        """The TODOs have kata 1's numbers, but its advice is for a loop of your own."""
        failure.todo = failure.todo or failure.raised_under
        advice = (rule.advice for rule in RULES.values() if rule.statement == failure.rule)
        failure.advice = next(advice, "")
