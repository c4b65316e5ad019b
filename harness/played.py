"""Joins a kata's playbook to unittest: checks that play scenarios, sweeps and scenario files."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from . import guard, scenarios
from .checks import REPORTED, Check, Deep, printed_lines
from .failure import HANG, OPEN, CheckFailed, CourseFault
from .rules import Finding
from .text import escape

if TYPE_CHECKING:
    from .events import Log
    from .playbook import Outcome, Playbook

Stage = TypeVar("Stage", bound=type["Search"])

STATE_KEPT = (
    "This run passes alone, but not after others. Look for state that one run "
    "leaves behind, such as a global variable or a default argument."
)


class Played(Check):
    """A check of a kata that has a playbook."""

    @property
    def playbook(self) -> "Playbook[Any]":
        if self.kata.playbook is None:
            raise CourseFault("A check that plays scenarios needs KATA = Kata(file, PLAYBOOK).")
        return self.kata.playbook

    def play(self, scenario: Any) -> "Log":
        """Play the scenario, fail if it breaks a rule, and give back the events."""
        outcome = self.playbook.run(self.code, scenario)
        self.stopped_by_another = not outcome.is_whole
        if not outcome.failures:
            return outcome.log
        own = [one for one in outcome.failures if one.todo == self.todo]
        raise self.shown((own or outcome.failures)[0], scenario, outcome)

    def shown(self, failure: CheckFailed, scenario: Any, outcome: "Outcome") -> CheckFailed:
        failure.todo = failure.todo or self.todo
        failure.printed = printed_lines()
        if failure.rule not in (OPEN, HANG):
            with guard.printed_kept():
                if not self.playbook.run(self.kata.load(), scenario).failures:
                    failure.advice = STATE_KEPT
        return self.playbook.shown(failure, scenario, outcome.log)

    def root_cause(self, failure: CheckFailed) -> CheckFailed:
        """A TODO's check can fail because of another TODO that its code uses."""
        sweeps = self.playbook.builds_on.get(failure.todo or 0)
        if failure.rule in (OPEN, HANG) or not sweeps:
            return failure
        with guard.printed_kept(), guard.guarded():
            code = self.kata.load()
            for scenario in (one for sweep in sweeps for one in sweep()):
                log, inner, _ = self.playbook.run(code, scenario)
                if inner and inner[0].rule != OPEN:
                    self.story, self.stopped_by_another = [], True
                    if inner[0].todo in self.kata.verdicts.blamed:
                        headline = f"fix this first, as TODO {failure.todo} builds on it."
                        return CheckFailed(inner[0].todo, inner[0].rule, headline)
                    return self.playbook.shown(inner[0], scenario, log)
        return failure


class Search(Played, Deep):
    """A deep stage that plays many scenarios, and reports the first failure of each TODO."""

    runs = cut_short = 0  # The second counts those in which not every rule could be judged.

    def search(self, scenarios: Iterable[Any]) -> None:
        """Give the smallest scenarios first."""
        for scenario in scenarios:
            self.try_out(scenario)

    def try_out(self, scenario: Any) -> "Log":
        """Like `play`, but the check goes on after a failure, unless that is its own TODO's."""
        known = [*self.kata.verdicts.blamed, *(failure.todo for failure in self.found)]
        outcome = self.playbook.run(self.code, scenario, known=known)
        self.runs += 1
        self.cut_short += not outcome.is_whole
        for failure in outcome.failures:
            self.met_a_failure = True
            if self._is_new(failure):
                self.found.append(self.shown(failure, scenario, outcome))
            if failure.rule == HANG or (self.todo and failure.todo in (self.todo, None)):
                self.stopped_by_another = True
                self.skipTest(REPORTED)
        return outcome.log

    def go_on_after(self, check: Callable[..., object], *arguments: Any) -> None:
        """Call `check`, which may play several runs and raise a Violation of its own."""
        try:
            check(*arguments)
        except (CheckFailed, Finding) as error:
            if isinstance(error, CourseFault):
                raise
            failure = error if isinstance(error, CheckFailed) else self.playbook.failure(error)
            self.met_a_failure, self.stopped_by_another = True, False
            self.found += [failure] * self._is_new(failure)

    def search_at_random(self, strategy: Callable[[Any], Any], examples: int = 30) -> None:
        """`strategy(hypothesis.strategies)` draws scenarios."""

        def check(scenario: Any) -> None:
            outcome = self.playbook.run(self.code, scenario)
            for failure in outcome.failures:
                self.met_a_failure = True
                if self._is_new(failure) or failure.rule == HANG:
                    raise self.shown(failure, scenario, outcome)

        self.go_on_after(self.for_all, strategy, check, examples)

    def _is_new(self, failure: CheckFailed) -> bool:
        known = {*self.kata.verdicts.blamed, *(one.todo for one in self.found)}
        for rule, todo in self.playbook.echoes.items():
            if todo in known and failure.rule == self.playbook.rules[rule].statement:
                return False
        return (failure.todo or self.todo) not in known

    def has_judged(self) -> bool:
        """Another TODO's slip may spoil some runs. If it spoils most, little has been seen."""
        return super().has_judged() and (not self.todo or 2 * self.cut_short <= self.runs)


def with_scenarios(stage: Stage) -> Stage:
    """Give a deep stage one check for each of its kata's scenario files."""
    playbook, name = stage.kata.playbook, stage.kata.layout.name
    if playbook is None:
        raise CourseFault("A stage that plays scenario files needs KATA = Kata(file, PLAYBOOK).")
    return _add_checks(stage, name, playbook, lambda scenario: scenario)


def with_scenarios_of(
    kata: str, playbook: "Playbook[Any]", convert: Callable[[Any], Any]
) -> Callable[[Stage], Stage]:
    """The same for another kata's files. `convert` makes a scenario of this kata from one."""
    return lambda stage: _add_checks(stage, kata, playbook, convert)


def _add_checks(
    stage: Stage, kata: str, playbook: "Playbook[Any]", convert: Callable[[Any], Any]
) -> Stage:
    def check_of(path: str) -> Callable[[Search], None]:
        file = escape(os.path.basename(path))

        def check(self: Search) -> None:
            opened = scenarios.read(path, kata, playbook.keys, playbook.read)
            self.case(f"scenario {file}: {escape(opened.title[:100])}")
            self.search([convert(opened.scenario)])

        check.__doc__ = f"The scenario {file}."
        return check

    try:
        paths, note = scenarios.for_kata(kata)
    except CourseFault as fault:
        _add_path_check(stage, fault)
        return stage
    stage.kata.scenarios += [path for path in paths if path not in stage.kata.scenarios]
    stage.kata.notes += [note] if note else []
    for path in paths:
        stem = os.path.splitext(os.path.basename(path))[0]
        name = "test_scenario_" + re.sub(r"\W", "_", stem)
        while hasattr(stage, name):
            name += "_"
        setattr(stage, name, check_of(path))
    return stage


def _add_path_check(stage: type[Check], fault: CourseFault) -> None:
    """A class of its own, so that a wrong path shows even while the deep stage is locked."""

    class ScenarioPath(Check):
        kata = stage.kata

        def test_scenario_path(self) -> None:
            """The scenario path holds scenarios."""
            raise fault

    ScenarioPath.__module__ = stage.__module__
    vars(sys.modules[stage.__module__])["ScenarioPath"] = ScenarioPath
