"""Joins the judge to unittest, for every kata whose code is a supervisor loop."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from harness.checks import Check, Deep
from harness.failure import OPEN, CheckFailed, CourseFault
from harness.kata import PYTHON
from harness.loop.folder import scenario_files
from harness.loop.play import Play
from harness.loop.scenario import Move, Scenario
from harness.loop.verdict import failure_of
from harness.text import escape

Stage = TypeVar("Stage", bound=type["LoopCheck"])


class LoopCheck(Check):
    def supervisor(self, code: Any) -> Any:
        """Kata 1's interface. A kata with another interface adapts its code here."""
        return code

    def judged(self, scenario: Scenario) -> Play:
        """Play the scenario, and fail if it breaks a rule."""
        play = Play(self.supervisor(self.code), scenario)
        if failure := failure_of(play, lambda: self.supervisor(self.kata.load())):
            self.adjust(failure)
            failure.raised_under = None  # In one loop, the step says more than the line does.
            raise failure
        return play

    def adjust(self, failure: CheckFailed) -> None:
        """The rules give kata 1's TODO numbers and advice. Another kata changes them here."""

    def play(self, *steps: Move, **options: Any) -> Any:
        """Play and judge these steps, and give back the Run."""
        return self.judged(Scenario(steps, **options)).run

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
            if "/" not in self.kata.file:
                keep = f"To keep and replay this run: {PYTHON} -m harness.replay --smallest my.toml"
                failure.advice = f"{failure.advice}\n{keep}".lstrip()
            raise

    def search_at_random(self, strategy: Callable[[Any], Any]) -> None:
        self.skip_if_found()
        self.for_all(strategy, self.judged)


def with_scenarios(stage: Stage) -> Stage:
    """Give a deep stage one check for each scenario file."""
    try:
        files = scenario_files()
    except CourseFault as fault:
        _add_path_check(stage, fault)
        return stage
    for path in files:
        stem = os.path.splitext(os.path.basename(path))[0]
        name = "test_scenario_" + re.sub(r"\W", "_", stem)
        while hasattr(stage, name):
            name += "_"
        setattr(stage, name, _scenario_check(path))
    return stage


def _scenario_check(path: str) -> Callable[[LoopCheck], None]:
    def check(self: LoopCheck) -> None:
        from harness.loop.files import read  # Not needed while the deep stage is locked.

        scenario = read(path)
        self.case(f"scenario {escape(os.path.basename(path))}: {escape(scenario.title[:100])}")
        self.judged(scenario)

    check.__doc__ = f"The scenario {escape(os.path.basename(path))}."
    return check


def _add_path_check(stage: type[Check], fault: CourseFault) -> None:
    """A class of its own, so that a wrong path shows even while the deep stage is locked."""

    class ScenarioPath(Check):
        kata = stage.kata

        def test_scenario_path(self) -> None:
            """The scenario path holds scenarios."""
            raise fault

    ScenarioPath.__module__ = stage.__module__
    vars(sys.modules[stage.__module__])["ScenarioPath"] = ScenarioPath
