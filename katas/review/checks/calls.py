"""What the checks call: a TODO's tests on the twelve suspects with a grid, and on the others."""

from collections.abc import Mapping

from harness.events import Log
from harness.failure import CheckFailed, Failure
from harness.playbook import Outcome
from harness.played import Played, Search
from harness.text import shorten
from katas.review.checks import sweep
from katas.review.checks.player import FAILS
from katas.review.checks.scenario import NO_TODO, NOTHING, Suspect, part_of, tests_in

EXAMPLE = "test_an_answer_ends_the_run"


class LineUp(Played):
    def line_up(self, part: str) -> None:
        suspects = [one._replace(only=part) for one in sweep.twelve()]
        outcomes = {one: self._tried(one) for one in suspects if one.breaks in (NOTHING, part)}
        failures = {
            one: outcome.failures[0] for one, outcome in outcomes.items() if outcome.failures
        }
        if not failures:
            return
        # A false alarm comes first.
        suspect = min(failures, key=lambda one: not failures[one].event)
        failure = failures[suspect]
        outcomes = {one: outcomes.get(one) or self._tried(one) for one in suspects}
        details = list(failure.details)
        if failure.event:
            details.insert(0, f"it failed {failure.event.data['value']!r}")
        elif suspect.breaks == part:
            missed = [_letter(one) for one in failures if one.breaks == part]
            details += [f"For this TODO, your tests miss: {', '.join(missed)}"]
            tests = tests_in(self.code)
            for name in (name for name in tests if part_of(name) == NO_TODO and name != EXAMPLE):
                details.append(f"By its name, {shorten(name, 60)} is for no TODO.")
        raise CheckFailed(failure._replace(run=grid(outcomes), details=details))

    def _tried(self, suspect: Suspect) -> Outcome:
        outcome = self.playbook.run(self.kata.load(), suspect)
        for failure in outcome.failures:
            if failure.hides_others:  # A test had to be stopped. Its name tells its TODO.
                raise CheckFailed(failure._replace(line_todo=None))
        return outcome


class Unread(Search):
    def try_unread(self, part: str) -> None:
        for suspect in sweep.unread(part):
            self.code = self.kata.load()  # Or a test could tell the suspects apart by counting.
            self.try_out(suspect)

    def shown(self, failure: Failure, scenario: Suspect, log: Log) -> Failure:
        failure = super().shown(failure, scenario, log)
        part = scenario.breaks
        if scenario.is_from_a_file or failure.rule_id != f"{part}.exposes":
            return failure
        faulty = [one for one in sweep.unread(part) if one.breaks == part]
        missed = sum(bool(self.playbook.run(self.kata.load(), one).failures) for one in faulty)
        count = f"Your tests miss {missed} of this TODO's {len(faulty)} hidden faulty supervisors."
        return failure._replace(details=[*failure.details, count])


def _letter(suspect: Suspect) -> str:
    return suspect.name.removeprefix("suspects/").removesuffix(".py")


def grid(outcomes: Mapping[Suspect, Outcome]) -> list[str]:
    """A row for each test, and a column for each suspect."""
    rows = {"X: the test fails on the suspect": list(map(_letter, outcomes))}
    for outcome in outcomes.values():
        for event in outcome.log.events:
            rows.setdefault(event.actor, []).append("X" if event.kind == FAILS else ".")
    width = min(max(map(len, rows)), 60)
    return [*(f"{shorten(name, 60):<{width}}  {' '.join(row)}" for name, row in rows.items()), ""]
