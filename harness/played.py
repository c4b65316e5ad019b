"""Joins a kata's playbook to unittest: checks that play scenarios, sweeps and scenario files."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from . import guard, scenarios
from .checks import REPORTED, Check, Deep
from .clues import with_clues
from .failure import CheckFailed, CourseFault, Failure, Kind
from .rules import Finding
from .runner.messages import printed_lines
from .text import escape

if TYPE_CHECKING:
    from .events import Log
    from .playbook import Playbook

Stage = TypeVar("Stage", bound=type["Search"])

STATE_KEPT = (
    "This run passes alone, but it fails after other runs. Look for state that your code keeps "
    "between runs, such as a global variable or a mutable default argument."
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
        log, failures = self.playbook.run(self.code, scenario)
        if not failures:
            return log
        own = [failure for failure in failures if failure.todo == self.todo]
        raise CheckFailed(self.shown((own or failures)[0], scenario, log))

    def shown(self, failure: Failure, scenario: Any, log: "Log") -> Failure:
        """The failure with its run, and with what playing it again on fresh code reveals."""
        playbook, failure = self.playbook, self.tally.blamed(failure)
        failure = playbook.shown(failure, scenario, log)._replace(printed=printed_lines())
        if failure.is_unfinished:
            return failure
        fails_alone = False

        def play_alone() -> None:
            nonlocal fails_alone
            fails_alone = bool(playbook.run_once(self.kata.load(), scenario).failures)

        failure = with_clues(failure, play_alone, playbook.is_async)
        return failure if fails_alone else failure._replace(advice=STATE_KEPT)

    def trace_failures_back(self) -> None:
        for failure in list(self.tally.failures):
            if not failure.is_unfinished and (cause := self._failure_below(failure.todo)):
                self.tally.trace_back(failure, cause)

    def _failure_below(self, todo: int | None) -> Failure | None:
        """The first failure in the sweeps of the TODOs that this one builds on."""
        if todo is None or todo not in self.playbook.builds_on:
            return None
        with guard.printed_kept(), guard.guarded():
            code = self.kata.load()
            for sweep in self.playbook.builds_on[todo]:
                for scenario in sweep():
                    log, failures = self.playbook.run(code, scenario)
                    if failures and failures[0].kind is not Kind.OPEN:
                        return self.playbook.shown(failures[0], scenario, log)
        return None


class Search(Played, Deep):
    """A deep stage that plays many scenarios, and reports the first failure of each TODO."""

    def search(self, scenarios: Iterable[Any]) -> None:
        """Give the smallest scenarios first."""
        for scenario in scenarios:
            self.try_out(scenario)

    def try_out(self, scenario: Any) -> "Log":
        """Like `play`, but the check goes on after a failure, while it can find another."""
        log, failures = self.playbook.run(self.code, scenario, known=self.tally.broken_todos())
        self.tally.count_a_run(failures)
        for failure in failures:
            if self.tally.is_new(failure):
                failure = self.in_context(self.shown(failure, scenario, log))
            self.tally.add(failure)
            if self.tally.should_stop_after(failure):
                self.tally.end_early()
                self.skipTest(REPORTED)
        return log

    def go_on_after(self, check: Callable[..., object], *arguments: Any) -> None:
        """Call `check`, which may play several runs and raise a Violation of its own."""
        try:
            check(*arguments)
        except CourseFault:
            raise
        except (CheckFailed, Finding) as error:
            self.tally.add(self.in_context(self.failure_of(error)))

    def search_at_random(self, strategy: Callable[[Any], Any], examples: int = 30) -> None:
        """`strategy(hypothesis.strategies)` draws scenarios."""

        def check(scenario: Any) -> None:
            log, failures = self.playbook.run(self.code, scenario, known=self.tally.broken_todos())
            for failure in failures:
                if self.tally.is_new(failure) or failure.kind is Kind.HANG:
                    raise CheckFailed(self.shown(failure, scenario, log))
                self.tally.add(failure)

        self.go_on_after(self.for_all, strategy, check, examples)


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
        stage.kata.scenario_of[name] = path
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
