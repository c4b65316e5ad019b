"""Decides whose fault each failure is, and from that each TODO's verdict.

This module runs no code, and knows no kata. Failures come in as data, and verdicts go out as data.
The failure's text, the coach's tick and the mark all come from here.

- `Table` holds what a kata declares, and gives one failure its TODO.
- `Tally` collects what one check finds.
- `Verdicts` adds up the tallies of a kata's checks.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .failure import Failure, Kind

PASSED, BROKEN, UNCHECKED = "held", "broken", "unchecked"  # The values are part of the report.


class Table(NamedTuple):
    todos: Mapping[int, Sequence[str]] = {}  # The ids of each TODO's rules.
    # Maps a rule to another TODO whose bugs can also break that rule.
    echoes: Mapping[str, int] = {}

    def owner(self, rule_id: str) -> int | None:
        return next((todo for todo, rules in self.todos.items() if rule_id in rules), None)

    def blamed(self, failure: Failure, check_todo: int | None = None) -> Failure:
        """The failure with its TODO. The rule decides, or else the line, or else the check."""
        if failure.kind is Kind.OPEN:
            todo = failure.line_todo
        elif failure.is_in_no_todo or failure.kind is Kind.COURSE:
            todo = None
        elif failure.rule_id:
            todo = self.owner(failure.rule_id) or check_todo
        else:
            todo = failure.line_todo or check_todo
        return failure._replace(todo=todo)

    def after_a_retest(
        self, failures: Sequence[Failure], again: Sequence[Failure], cause: Failure
    ) -> list[Failure]:
        """A scenario was played again without one possible `cause`, such as a tight budget. Each
        failure that is not among those found `again` is due to that cause."""
        if any(failure.hides_others for failure in again):
            return list(failures)
        unexplained = {self.owner(cause.rule_id), *(failure.todo for failure in again)}
        decided = []
        for failure in failures:
            if failure.todo not in unexplained and failure.kind is not Kind.OPEN:
                rule = cause.rule if failure.kind is Kind.VIOLATION else failure.rule
                advice = f"{cause.headline} {cause.advice or failure.advice}".strip()
                moved = failure._replace(rule_id=cause.rule_id, rule=rule, advice=advice)
                failure = self.blamed(moved)
            decided.append(failure)
        return decided


class Tally:
    """What one check finds. A deep check reports only what no check has reported before."""

    def __init__(self, verdicts: "Verdicts", name: str, todo: int | None, is_deep: bool) -> None:
        self.verdicts, self.name, self.todo, self.is_deep = verdicts, name, todo, is_deep
        self.failures: list[Failure] = []
        self.has_met_a_failure = False  # Even if it is one that another check reports.
        self._runs = self._spoilt_runs = 0
        self._ended_early = False

    def blamed(self, failure: Failure) -> Failure:
        return self.verdicts.table.blamed(failure, self.todo)

    def broken_todos(self) -> set[int | None]:
        """By this check and the earlier ones. None stands for a failure that is in no TODO."""
        return {*self.verdicts.first_failures, *(failure.todo for failure in self.failures)}

    def is_new(self, failure: Failure) -> bool:
        if not self.is_deep or failure.kind is Kind.COURSE:
            return True
        broken, echoes = self.broken_todos(), self.verdicts.table.echoes
        is_an_echo = failure.rule_id in echoes and echoes[failure.rule_id] in broken
        return not is_an_echo and self.blamed(failure).todo not in broken

    def count_a_run(self, failures: Sequence[Failure]) -> None:
        self._runs += 1
        self._spoilt_runs += any(failure.hides_others for failure in failures)

    def add(self, failure: Failure) -> None:
        """A failure after which the check goes on."""
        self.has_met_a_failure = True
        if self.is_new(failure):
            self.failures.append(self.blamed(failure))

    def end_with(self, failure: Failure) -> None:
        """A failure that ends the check. A first check may still have judged its own rules."""
        self.add(failure)
        self._ended_early |= self.is_deep or failure.hides_others

    def end_early(self) -> None:
        self._ended_early = True

    def should_stop_after(self, failure: Failure) -> bool:
        """Whether a search can find nothing more. After a hang, each run would hang again."""
        is_own = bool(self.todo) and self.blamed(failure).todo == self.todo
        return failure.kind is Kind.HANG or is_own or self._all_are_broken()

    def should_start(self) -> bool:
        if not self.is_deep:
            return True
        if self.todo:
            return self.verdicts.can_still_pass(self.todo)
        return not (self.verdicts.has_hung or self._all_are_broken())

    def _all_are_broken(self) -> bool:
        todos = self.verdicts.table.todos.keys()
        return bool(todos) and todos <= self.broken_todos()

    def trace_back(self, failure: Failure, cause: Failure) -> None:
        """The code of the failure's TODO uses another TODO, which fails on its own with `cause`."""
        if cause.todo in self.verdicts.first_failures:
            headline = f"fix this TODO first, because TODO {failure.todo} uses its code."
            cause = cause._replace(headline=headline, details=(), advice="", run=(), scenario=None)
        self.failures = [cause if one is failure else one for one in self.failures]
        self.end_early()

    @property
    def has_judged(self) -> bool:
        """Whether the check got far enough to tell if its rules hold. If another TODO's bug spoils
        most runs of one TODO's check, that check has seen too little."""
        saw_too_little = bool(self.todo) and 2 * self._spoilt_runs > self._runs
        return not (self._ended_early or saw_too_little)


class FirstFailure(NamedTuple):
    failure: Failure
    check: str  # The name of the check that found it.


class Verdicts:
    """What one kata's checks have found so far.

    A TODO is broken if any failure blames it. It passes if no failure blames it, and if both its
    own checks and the deep stage could judge it. Otherwise it is unchecked.

    For a learner, the deep stage opens when the first checks pass. With `for_marks`, it opens
    if any TODO can still pass, so that each TODO gets its own verdict.
    """

    def __init__(self, table: Table, for_marks: bool = False) -> None:
        self.table, self._for_marks = table, for_marks
        self.tallies: list[Tally] = []
        self.first_failures: dict[int | None, FirstFailure] = {}  # By TODO.
        self.has_hung = False

    def add(self, tally: Tally) -> None:
        self.tallies.append(tally)
        for failure in tally.failures:
            self.first_failures.setdefault(failure.todo, FirstFailure(failure, tally.name))
            self.has_hung |= failure.kind is Kind.HANG

    @property
    def todos(self) -> list[int]:
        """Those that a check is about, or that a failure blames."""
        named = {*(tally.todo for tally in self.tallies), *self.first_failures}
        return sorted(todo for todo in named if todo)

    def opens_the_deep_stage(self) -> bool:
        if not any(tally.failures for tally in self.tallies if not tally.is_deep):
            return True
        return self._for_marks and any(map(self.can_still_pass, self.todos))

    def can_still_pass(self, todo: int) -> bool:
        own_checks = (tally for tally in self.tallies if tally.todo == todo)
        return todo not in self.first_failures and all(one.has_judged for one in own_checks)

    def of(self, todo: int) -> str:
        if todo in self.first_failures:
            return BROKEN
        return PASSED if self.can_still_pass(todo) and self._was_searched(todo) else UNCHECKED

    def _was_searched(self, todo: int) -> bool:
        """By a deep check of its own, or by all of those that are about every TODO."""
        deep = [tally for tally in self.tallies if tally.is_deep]
        if any(tally.todo == todo for tally in deep):
            return True
        return bool(deep) and all(tally.has_judged for tally in deep if tally.todo is None)
