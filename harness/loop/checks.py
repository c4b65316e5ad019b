"""Joins the judge to unittest, for every kata whose code is a supervisor loop."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from harness.checks import Check, Deep
from harness.failure import OPEN, CheckFailed
from harness.loop.budget import never_answering
from harness.loop.player import Play
from harness.loop.scenario import Move, Scenario
from harness.loop.verdict import failure_of
from harness.manifest import FIRST, PYTHON
from harness.played import add_scenario_checks, heading

Stage = TypeVar("Stage", bound=type["LoopCheck"])


class LoopCheck(Check):
    outbox: list[str]  # The text of each action that ran in the last `play`.
    _has_played = False

    def supervisor(self, code: Any) -> Any:
        """Kata 1's interface. A kata with another interface adapts its code here."""
        return code

    def judged(self, scenario: Scenario) -> Play:
        """Play the scenario, and fail if it breaks a rule."""
        play = Play(self.supervisor(self.code), scenario)
        first, self._has_played = not self._has_played, True
        if failure := failure_of(play, lambda: self.supervisor(self.kata.load()), first):
            self.adjust(failure)
            failure.raised_under = None  # In one loop, the step says more than the line does.
            raise failure
        return play

    def adjust(self, failure: CheckFailed) -> None:
        """The rules give kata 1's TODO numbers and advice. Another kata changes them here."""

    def play(self, *steps: Move, **options: Any) -> Any:
        """Play and judge these steps, and give back the Run."""
        play = self.judged(Scenario(steps, **options))
        self.outbox = [text for _, text in play.outbox]
        return play.run

    def play_without_an_answer(self, max_turns: int) -> Any:
        """Play a model that goes on for ever, judge only the budget, and give back the Run."""
        return never_answering(self.supervisor(self.code), max_turns)

    def play_unless_open(self, *steps: Move, **options: Any) -> None:
        """Like `play`, for steps that need another TODO. An open one has its own check."""
        try:
            self.play(*steps, **options)
        except CheckFailed as failure:
            if failure.rule != OPEN or failure.todo == self.todo:
                raise


class LoopSearch(LoopCheck, Deep):
    """A deep stage that reports only the first, and so the smallest, failing script."""

    found = False

    def skip_if_found(self) -> None:
        if self.found:
            self.skipTest("a smaller run fails; see its report")

    def search(self, scenarios: Iterable[Scenario]) -> None:
        self.skip_if_found()
        try:
            for scenario in scenarios:
                self.judged(scenario)
        except CheckFailed as failure:
            type(self).found = True
            if self.kata.layout.name == FIRST:
                keep = f"To keep and replay this run: {PYTHON} -m harness.replay --smallest my.toml"
                failure.advice = f"{failure.advice}\n{keep}".lstrip()
            raise

    def search_at_random(self, strategy: Callable[[Any], Any]) -> None:
        self.skip_if_found()
        self.for_all(strategy, self.judged, examples=30)


def with_scenarios(stage: Stage) -> Stage:
    """Give a deep stage one check for each of kata 1's scenario files."""
    return add_scenario_checks(stage, FIRST, _play_file)


def _play_file(check: LoopCheck, path: str) -> None:
    from harness.loop.reader import read  # Not needed while the deep stage is locked.

    scenario = read(path)
    check.case(heading(path, scenario.title))
    check.judged(scenario)
