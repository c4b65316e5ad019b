"""The one way through a kata: a scenario is played, and rules judge the recorded events."""

from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from . import guard, view
from .events import RAISES, Event, Log
from .failure import CheckFailed, explain, learner_line
from .fields import Table
from .rules import Crashed, Rule, Violation

S = TypeVar("S")

Sweep = Callable[[], Iterable[S]]


@dataclass(frozen=True)
class Playbook(Generic[S]):
    """All that the harness needs to know about a kata whose scenarios are of the type S."""

    keys: Sequence[str]  # A scenario file's top-level keys, besides the common ones.
    read: Callable[[Table], S]
    # Gets the learner's module. An `async def` player runs on the pretend clock.
    play: Callable[[Any, S, Log], Coroutine[Any, Any, None] | None]
    judge: Callable[[S, Log], None]  # Raises Violation.
    rules: Mapping[str, Rule]
    todos: Mapping[int, Sequence[str]]  # Each TODO's rules. Any other blames the check's TODO.
    story: str  # The file in the kata's scenarios/ that opens its README.
    # For a TODO whose code uses other TODOs: the sweeps of those. If one fails, it is shown.
    builds_on: Mapping[int, Sequence[Sweep[S]]] = field(default_factory=dict)
    given: Callable[[S], Mapping[str, object]] = view.fields_of  # The inputs to show.

    def __post_init__(self) -> None:
        listed = [rule for rules in self.todos.values() for rule in rules]
        for rule in listed:
            if rule not in self.rules or listed.count(rule) > 1:
                raise ValueError(f"todos: {rule!r} must be a rule's id, and stand there once")

    def run(self, code: Any, scenario: S) -> tuple[Log, CheckFailed | None]:
        """Play and judge. A failure's details show the run."""
        log = Log()
        guard.begin(log.events)
        try:
            if (work := self.play(code, scenario, log)) is not None:
                _on_pretend_clock(work, log)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if log.unwritten:
                return log, self.verdict(scenario, log)
            if isinstance(error, Crashed):
                return log, self._crash(scenario, log, error.event)
            if not (learner_line(error) or isinstance(error, guard.Stopped)):
                raise  # The player's own code raised. The check finds out whose fault that is.
            return log, self._shown(explain(error), scenario, log, None)
        return log, self.verdict(scenario, log)

    def verdict(self, scenario: S, log: Log) -> CheckFailed | None:
        if log.unwritten:
            return explain(log.unwritten.data["error"])
        try:
            self.judge(scenario, log)
        except Crashed as crash:
            return self._crash(scenario, log, crash.event)
        except Violation as violation:
            rule, event, details = self.rules[violation.rule], violation.event, violation.details
            todo = next((n for n, rules in self.todos.items() if violation.rule in rules), None)
            if event and event.kind == RAISES and "error" in event.data:
                details += learner_line(event.data["error"])
            failure = CheckFailed(todo, rule.statement, violation.headline, details, rule.advice)
            return self._shown(failure, scenario, log, event)
        return None

    def _crash(self, scenario: S, log: Log, event: Event) -> CheckFailed:
        return self._shown(explain(event.data["error"]), scenario, log, event)

    def _shown(self, failure: CheckFailed, scenario: S, log: Log, at: Event | None) -> CheckFailed:
        failure.run = [*view.inputs(self.given(scenario)), *view.excerpt(log.events, at)]
        failure.event = at
        return failure


def _on_pretend_clock(work: Coroutine[Any, Any, None], log: Log) -> None:
    import asyncio  # Slow to import, and most katas need none.

    from .players import clock

    async def recorded() -> None:
        log.clock = asyncio.get_running_loop().time
        await work
        log.closed = True

    clock.run(recorded())
