"""What rules are made of. A rule reads events, and knows nothing of TODOs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .events import RAISES, Event
from .text import contrast


class Rule(NamedTuple):
    statement: str  # What holds, such as "a late call is cancelled". A class's failures count it.
    advice: str = ""


class Finding(Exception):
    """The rule with the id `rule` was broken at `event`."""

    def __init__(
        self, rule: str, event: Event | None, headline: str, details: Sequence[str] = ()
    ) -> None:
        super().__init__(headline)
        self.rule = rule
        self.event = event
        self.headline = headline
        self.details = list(details)


class Violation(Finding):
    """`headline` says what went wrong."""


class Crashed(Finding):
    """A call raised where it should have returned. Without a rule, its line tells the TODO."""

    def __init__(self, event: Event, rule: str = "") -> None:
        super().__init__(rule, event, "")
        self.error: BaseException = event.data["error"]


def returned(event: Event) -> Any:
    """What a recorded call returned. If it raised, the run fails as a crash at that line."""
    if event.kind == RAISES:
        raise Crashed(event)
    return event.data["value"]


def same(rule: str, event: Event | None, headline: str, result: object, expected: object) -> None:
    if result != expected:
        raise Violation(rule, event, headline, contrast(result, expected))


def caught(check: Callable[..., object], *arguments: Any) -> Iterator[Finding]:
    """Yield what `check` raises, so that a judge can go on: `yield from caught(check, event)`."""
    try:
        check(*arguments)
    except Finding as finding:
        yield finding


def by_part(
    parts: Mapping[int, str], rules: Mapping[str, Rule]
) -> tuple[dict[str, Rule], dict[int, list[str]]]:
    """A playbook's `rules` and `todos`, where each TODO writes one part and the same rules hold
    in all of them. A rule's id is then the part and the rule's name, as in "resume.no_crash"."""
    todos = {todo: [f"{part}.{name}" for name in rules] for todo, part in parts.items()}
    return {key: rules[key.partition(".")[2]] for keys in todos.values() for key in keys}, todos
