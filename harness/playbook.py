"""The one way through a kata: a scenario is played, and rules judge the recorded events."""

from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import iscoroutinefunction
from typing import Any, Generic, NamedTuple, TypeVar

from . import guard
from .events import RAISES, Log
from .failure import CRASH, HANG, OPEN, CheckFailed, CourseFault, explain, learner_line
from .fields import Table
from .rules import Crashed, Finding, Rule
from .view import View, fields_of

S = TypeVar("S")

Sweep = Callable[[], Iterable[S]]


class Outcome(NamedTuple):
    log: Log
    failures: list[CheckFailed]  # The first for each TODO.
    is_whole: bool  # Every rule was judged. If not, the last failure stood in the way.


@dataclass(frozen=True)
class Playbook(Generic[S]):
    """All that the harness needs to know about a kata whose scenarios are of the type S."""

    keys: Sequence[str]  # A scenario file's top-level keys, besides the common ones.
    read: Callable[[Table], S]
    # Gets the learner's module. An `async def` player runs on the pretend clock.
    play: Callable[[Any, S, Log], Coroutine[Any, Any, None] | None]
    # Yields each Violation after which it can go on, and raises one after which it can't.
    judge: Callable[[S, Log], Iterable[Finding] | None]
    rules: Mapping[str, Rule]
    todos: Mapping[int, Sequence[str]]  # Each TODO's rules. Any other blames the check's TODO.
    story: str  # The file in the kata's scenarios/ that opens its README.
    # For a TODO whose code uses other TODOs: the sweeps of those. If one fails, it is shown.
    builds_on: Mapping[int, Sequence[Sweep[S]]] = field(default_factory=dict)
    # For a rule that a slip in another TODO breaks too: that TODO. If broken, it gets the blame.
    echoes: Mapping[str, int] = field(default_factory=dict)
    given: Callable[[S], Mapping[str, object]] = fields_of  # The inputs to show.
    view: View = field(default_factory=View)
    has_approver: bool = False  # Its player asks `log.person`, if there is one.
    write: Callable[[S], dict[str, Any]] | None = None  # Gives the keys that `read` takes.
    simpler: Callable[[S], Iterable[S]] | None = None  # Each with one thing left out.
    # For a scenario that comes near its budget: the same with turns to spare. A failure that is
    # then gone counts against the rule "budget_is_usable".
    with_turns_to_spare: Callable[[S], S | None] | None = None

    def __post_init__(self) -> None:
        listed = [rule for rules in self.todos.values() for rule in rules]
        for rule in set(listed):
            if rule not in self.rules or listed.count(rule) > 1:
                raise ValueError(f"todos: {rule!r} must be a rule's id, and stand there once")

    def blame(self, rule: str) -> int | None:
        return next((todo for todo, rules in self.todos.items() if rule in rules), None)

    def run(
        self, code: Any, scenario: S, log: Log | None = None, known: Collection[int | None] = ()
    ) -> Outcome:
        """Play and judge. A failing run may be played again to find its cause, but not if it
        has a `log` that someone watches, or if its TODOs are `known` to be broken."""
        outcome = self._played(code, scenario, log or Log())
        if not outcome.failures:
            return outcome
        if log is None and any(failure.todo not in known for failure in outcome.failures):
            self._blame_the_budget(code, scenario, outcome)
            self._name_a_forgotten_await(code, scenario, outcome.failures[0])
        return outcome._replace(failures=_first_of_each_todo(outcome.failures))

    def _played(self, code: Any, scenario: S, log: Log) -> Outcome:
        guard.begin(log.events)
        try:
            if (work := self.play(code, scenario, log)) is not None:
                _on_pretend_clock(work, log)
        except (KeyboardInterrupt, CourseFault):
            raise
        except BaseException as error:
            if isinstance(error, Crashed):
                return Outcome(log, [self.failure(error)], False)
            if not log.unwritten:
                if not (learner_line(error) or isinstance(error, guard.Stopped)):
                    raise  # The player's own code raised. The check finds out whose fault that is.
                return Outcome(log, [explain(error)], False)
        return self.judged(scenario, log)

    def judged(self, scenario: S, log: Log) -> Outcome:
        if log.unwritten:
            return Outcome(log, [explain(log.unwritten.data["error"])], False)
        failures: list[CheckFailed] = []
        try:
            for finding in self.judge(scenario, log) or ():
                failures.append(self.failure(finding))
        except Finding as finding:
            return Outcome(log, [*failures, self.failure(finding)], False)
        return Outcome(log, failures, True)

    def failure(self, finding: Finding) -> CheckFailed:
        """A finding, with the TODO that it blames."""
        event = finding.event
        error = event.data.get("error") if event and event.kind == RAISES else None
        if isinstance(finding, Crashed):
            failure = explain(finding.error)
            if finding.rule and failure.rule != OPEN:
                failure.todo = self.blame(finding.rule)
        else:
            statement, advice = self.rules[finding.rule]
            details = finding.details + (learner_line(error) if error else [])
            todo = self.blame(finding.rule)
            failure = CheckFailed(todo, statement, finding.headline, details, advice)
        failure.event = event
        return failure

    def shown(self, failure: CheckFailed, scenario: S, log: Log) -> CheckFailed:
        """The failure, with the run that led to it."""
        failure.scenario = scenario
        if failure.rule != OPEN:
            failure.run = self.view.excerpt(self.given(scenario), log.events, failure.event)
        return failure

    def _name_a_forgotten_await(self, code: Any, scenario: S, failure: CheckFailed) -> None:
        if iscoroutinefunction(self.play) and failure.rule not in (OPEN, HANG):
            from .players import awaits

            if line := awaits.forgotten(lambda: self._played(code, scenario, Log())):
                failure.details.append(f"not awaited: {line}")
                failure.advice = awaits.ADVICE

    def _blame_the_budget(self, code: Any, scenario: S, outcome: Outcome) -> None:
        """A budget that cuts the last turn short looks like a fault in that turn's step."""
        todo = self.blame("budget_is_usable")
        suspects = [one for one in outcome.failures if one.todo != todo and one.rule != OPEN]
        roomy = self.with_turns_to_spare and self.with_turns_to_spare(scenario)
        if not (suspects and roomy):
            return
        with guard.printed_kept():
            again = self._played(code, roomy, Log())
        statement, advice = self.rules["budget_is_usable"]
        for failure in suspects:
            if again.is_whole and all(one.todo != failure.todo for one in again.failures):
                failure.todo = todo
                failure.rule = failure.rule if failure.rule in (CRASH, HANG) else statement
                failure.advice = f"These steps pass with turns to spare. {advice}"


def _first_of_each_todo(failures: list[CheckFailed]) -> list[CheckFailed]:
    first: dict[int | None, CheckFailed] = {}
    for failure in failures:
        first.setdefault(failure.todo, failure)
    return list(first.values())


def _on_pretend_clock(work: Coroutine[Any, Any, None], log: Log) -> None:
    import asyncio  # Slow to import, and most katas need none.

    from .players import clock

    async def recorded() -> None:
        log.clock = asyncio.get_running_loop().time
        await work
        log.closed = True

    clock.run(recorded())
