"""Runs the tests of one TODO on the twelve suspects, or on the hidden supervisors."""

from collections.abc import Mapping

from harness import guard
from harness.events import Log
from harness.failure import CheckFailed, Failure
from harness.playbook import Outcome
from harness.played import Played, Search
from harness.text import escape, shorten
from katas.review.checks import sweep
from katas.review.checks.player import FAILS
from katas.review.checks.scenario import NO_TODO, NOTHING, Suspect, part_of, tests_in

EXAMPLE = "test_an_answer_ends_the_run"


class VisibleSuspects(Played):
    def try_visible(self, part: str) -> None:
        """A failure shows a table of the tests and the twelve suspects."""
        suspects = [one._replace(only=part) for one in sweep.twelve()]
        outcomes = {one: self._tried(one) for one in suspects if one.breaks in (NOTHING, part)}
        failures = {
            one: outcome.failures[0] for one, outcome in outcomes.items() if outcome.failures
        }
        if not failures:
            return
        # A test that fails on a correct suspect is reported before a missed bug.
        suspect = min(failures, key=lambda one: not failures[one].event)
        failure = failures[suspect]
        outcomes = {one: outcomes.get(one) or self._tried(one) for one in suspects}
        details = list(failure.details)
        if failure.event:
            details.insert(0, f"The test failed {failure.event.data['value']!r}")
        elif suspect.breaks == part:
            missed = [_letter(one) for one in failures if one.breaks == part]
            details += [f"Your tests miss the bugs of these suspects: {', '.join(missed)}"]
            tests = tests_in(self.code)
            for name in (name for name in tests if part_of(name) == NO_TODO and name != EXAMPLE):
                details.append(
                    f"{shorten(name, 60)} belongs to no TODO. If you wrote it for this TODO, "
                    f"start its name with test_{part}_"
                )
        raise CheckFailed(failure._replace(run=grid(outcomes), details=details))

    def _tried(self, suspect: Suspect) -> Outcome:
        outcome = self.playbook.run(self.kata.load(), suspect)
        for failure in outcome.failures:
            if failure.hides_others:  # A test was stopped. The test's name decides the TODO.
                raise CheckFailed(failure._replace(line_todo=None))
        return outcome


class HiddenSuspects(Search):
    def try_hidden(self, part: str) -> None:
        for suspect in sweep.hidden(part):
            self.code = self.kata.load()  # Otherwise a test could recognise a suspect by counting.
            self.try_out(suspect)

    def shown(self, failure: Failure, scenario: Suspect, log: Log) -> Failure:
        """List every mistake of this TODO's tests. Only the first failure decides the mark."""
        failure = super().shown(failure, scenario, log)
        if not self.todo:  # The suspect comes from a scenario file.
            return failure
        if failure.is_unfinished and scenario.breaks == NOTHING:
            return failure  # The test would probably be stopped on every other suspect too.
        suspects = list(sweep.hidden(scenario.only))
        outcomes = {scenario: Outcome(log, [failure])}
        with guard.printed_kept():
            for suspect in suspects[suspects.index(scenario) + 1 :]:
                outcomes[suspect] = self.playbook.run(self.kata.load(), suspect)
        # The lists go into `run`, because the harness shortens long `details`.
        lists = mistakes(outcomes)
        if _is_missed(failure):
            missed = sum(any(map(_is_missed, one.failures)) for one in outcomes.values())
            faulty = sum(one.breaks != NOTHING for one in suspects)
            headline = f"your tests miss {missed} of the {faulty} hidden faulty supervisors."
            return failure._replace(headline=headline, run=lists, details=(), printed=())
        if failure.event:
            return failure._replace(run=[*lists, "The first wrong failure:", *failure.run])
        return failure._replace(run=lists)


def _is_missed(failure: Failure) -> bool:
    return failure.rule_id.endswith(".exposes")


def mistakes(outcomes: Mapping[Suspect, Outcome]) -> list[str]:
    """A list for each kind of mistake, with one line for each supervisor."""
    refused, missed, stopped = [], [], []
    for suspect, (log, failures) in outcomes.items():
        if any(failure.hides_others for failure in failures):
            stopped.append(suspect.about)
        elif any(map(_is_missed, failures)):
            missed.append(suspect.about)
        elif suspect.breaks == NOTHING and log.of(FAILS):
            tests = ", ".join(escape(event.actor) for event in log.of(FAILS))
            refused.append(f"{suspect.about} (Fails: {shorten(tests, 300)})")
    lines = [
        *_listed("Your tests must pass on these correct supervisors, but a test fails:", refused),
        *_listed("Your tests miss these bugs. Each line describes one faulty supervisor:", missed),
        *_listed("A test did not finish on these supervisors, and was stopped:", stopped),
    ]
    if refused:
        lines += ["A test that fails for a wrong reason can hide missed bugs. Fix it first.", ""]
    return lines


def _listed(heading: str, items: list[str]) -> list[str]:
    return [heading, *(f"- {item}" for item in items), ""] if items else []


def _letter(suspect: Suspect) -> str:
    return suspect.name.removeprefix("suspects/").removesuffix(".py")


def grid(outcomes: Mapping[Suspect, Outcome]) -> list[str]:
    """A row for each test, and a column for each suspect."""
    rows = {"X means: the test fails on the suspect": list(map(_letter, outcomes))}
    for outcome in outcomes.values():
        for event in outcome.log.events:
            rows.setdefault(event.actor, []).append("X" if event.kind == FAILS else ".")
    width = min(max(map(len, rows)), 60)
    return [*(f"{shorten(name, 60):<{width}}  {' '.join(row)}" for name, row in rows.items()), ""]
