"""The one way through a kata: a scenario is played, and rules judge the recorded events."""

from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from inspect import iscoroutinefunction
from typing import Any, Generic, NamedTuple, TypeVar

from . import blame, crashes, guard
from .events import RAISES, Log
from .failure import CourseFault, Failure, Kind
from .fields import Table
from .players.errors import is_real_ctrl_c
from .rules import Crashed, Finding, Rule
from .view import View, fields_of

S = TypeVar("S")

Sweep = Callable[[], Iterable[S]]


class Outcome(NamedTuple):
    log: Log
    failures: list[Failure]  # The first for each TODO.


@dataclass(frozen=True)
class Retest(Generic[S]):
    """One TODO's bug can look like another's. A budget that ends the run too early, for example,
    looks like a bug in the last turn's step. So a failing scenario is played again, changed so
    that the first bug can't show. A failure that is then gone counts against `rule`."""

    changed: Callable[[S], S | None]  # None if that bug can't show in the scenario as it is.
    rule: str
    note: str  # It stands before the rule's advice, or the failure's own if the rule has none.
    # To save time, a failure of a TODO that is known to be broken gets no retest, unless this is
    # set. Set it if nothing but this retest can find the rule broken.
    always: bool = False


@dataclass(frozen=True)
class Playbook(Generic[S]):
    """All that the harness needs to know about a kata whose scenarios are of the type S."""

    keys: Sequence[str]  # A scenario file's top-level keys, besides the common ones.
    read: Callable[[Table], S]
    # Gets the learner's module. An `async def` player runs on the virtual clock.
    play: Callable[[Any, S, Log], Coroutine[Any, Any, None] | None]
    # Yields each Violation after which it can go on, and raises one after which it can't.
    judge: Callable[[S, Log], Iterable[Finding] | None]
    rules: Mapping[str, Rule]
    todos: Mapping[int, Sequence[str]]  # An unlisted rule blames the TODO of the check.
    story: str  # The example scenario of the kata's README: a file in its scenarios/.
    # Maps a TODO to the sweeps of the TODOs whose code it uses. If such a sweep fails, it is shown.
    builds_on: Mapping[int, Sequence[Sweep[S]]] = field(default_factory=dict)
    # Maps a rule to another TODO whose bugs can also break that rule.
    echoes: Mapping[str, int] = field(default_factory=dict)
    given: Callable[[S], Mapping[str, object]] = fields_of  # The inputs to show.
    view: View = field(default_factory=View)
    has_approver: bool = False  # Its player asks `log.person`, if there is one.
    write: Callable[[S], dict[str, Any]] | None = None  # Gives the keys that `read` takes.
    simpler: Callable[[S], Iterable[S]] | None = None  # Copies with one part left out.
    retests: Sequence[Retest[S]] = ()  # They are tried in order, until one finds the cause.

    def __post_init__(self) -> None:
        listed = [rule for rules in self.todos.values() for rule in rules]
        for rule in set(listed):
            if rule not in self.rules or listed.count(rule) > 1:
                raise ValueError(f"todos: {rule!r} must be a rule's id, and stand there once")
        for retest in self.retests:
            if retest.rule not in listed:
                raise ValueError(f"retests: {retest.rule!r} must be one of a TODO's rules")

    @cached_property
    def table(self) -> blame.Table:
        return blame.Table(self.todos, self.echoes)

    @property
    def is_async(self) -> bool:
        return iscoroutinefunction(self.play)

    def run(self, code: Any, scenario: S, known: Collection[int | None] = ()) -> Outcome:
        """Play, judge and retest. `known` has the TODOs that are known to be broken."""
        log, failures = self.run_once(code, scenario)
        is_new = any(failure.todo not in known for failure in failures)
        for retest in self.retests if failures else ():
            if (is_new or retest.always) and (changed := retest.changed(scenario)) is not None:
                failures = self._after_the_retest(retest, code, changed, failures)
                if any(failure.rule_id == retest.rule for failure in failures):
                    break
        return Outcome(log, failures)

    def run_once(self, code: Any, scenario: S, log: Log | None = None) -> Outcome:
        log = log or Log()
        guard.begin(log.events)
        try:
            if (work := self.play(code, scenario, log)) is not None:
                _on_virtual_clock(work, log)
        except CourseFault:
            raise
        except KeyboardInterrupt as error:
            if is_real_ctrl_c(error):
                raise
            # asyncio lets a scripted one out of the event loop, so no async player can record it.
            log.outcome = "Ctrl-C ended the run"
            return Outcome(log, [])
        except Crashed as crash:
            return Outcome(log, [self.failure(crash)])
        except BaseException as error:
            if not log.open_todo_error:
                if not (crashes.learner_line(error) or isinstance(error, guard.Stopped)):
                    raise  # The player's own code raised. The check finds out whose fault that is.
                return Outcome(log, [self.table.blamed(crashes.describe(error))])
        return self.judged(scenario, log)

    def judged(self, scenario: S, log: Log) -> Outcome:
        if log.open_todo_error:
            return Outcome(log, [self.table.blamed(crashes.describe(log.open_todo_error))])
        failures: list[Failure] = []
        try:
            for finding in self.judge(scenario, log) or ():
                failures.append(self.failure(finding)._replace(hides_others=False))
        except Finding as finding:
            failures = [one._replace(hides_others=True) for one in failures]
            failures.append(self.failure(finding))
        return Outcome(log, _first_of_each_todo(failures) if failures else failures)

    def failure(self, finding: Finding) -> Failure:
        event = finding.event
        if isinstance(finding, Crashed):
            failure = crashes.describe(finding.error)
        else:
            statement, advice = self.rules[finding.rule]
            error = event.data.get("error") if event and event.kind == RAISES else None
            details = finding.details + (crashes.learner_line(error) if error else [])
            failure = Failure(Kind.VIOLATION, statement, finding.headline, details, advice)
        return self.table.blamed(failure._replace(rule_id=finding.rule, event=event))

    def shown(self, failure: Failure, scenario: S, log: Log) -> Failure:
        """The failure, with the run that led to it."""
        if failure.kind is Kind.OPEN:
            return failure._replace(scenario=scenario)
        run = self.view.excerpt(self.given(scenario), log.events, failure.event)
        return failure._replace(scenario=scenario, run=run)

    def _after_the_retest(
        self, retest: Retest[S], code: Any, changed: S, failures: list[Failure]
    ) -> list[Failure]:
        owner = self.table.owner(retest.rule)
        others = [one for one in failures if one.todo != owner and one.kind is not Kind.OPEN]
        if not others:
            return failures
        with guard.printed_kept():
            again = self.run_once(code, changed).failures
        statement, advice = self.rules[retest.rule]
        cause = Failure(Kind.VIOLATION, statement, retest.note, advice=advice, rule_id=retest.rule)
        return _first_of_each_todo(self.table.after_a_retest(failures, again, cause))


def _first_of_each_todo(failures: list[Failure]) -> list[Failure]:
    first: dict[int | None, Failure] = {}
    for failure in failures:
        first.setdefault(failure.todo, failure)
    return list(first.values())


def _on_virtual_clock(work: Coroutine[Any, Any, None], log: Log) -> None:
    import asyncio  # Slow to import, and most katas need none.

    from .players import clock

    async def recorded() -> None:
        log.clock = asyncio.get_running_loop().time
        await work
        log.closed = True

    clock.run(recorded())
