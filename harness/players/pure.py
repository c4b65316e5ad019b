"""Plays and judges pure functions: those that give a result and change no argument."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..events import Event, Log
from ..rules import Rule, Violation

CHANGES = "changes its argument"


def call(
    log: Log,
    caller: str,
    code: Any,
    name: str,
    arguments: Callable[[], Mapping[str, Any]],
    *shown: object,
) -> Event:
    """Call `code.name`, and record each argument that it changes.

    `arguments` makes a fresh copy each time. The timeline has only `shown` in their place, as the
    scenario's inputs stand above it.
    """
    function, given = getattr(code, name), arguments()
    event = log.call(caller, name, lambda *_: function(*given.values()), *shown)
    for key, before in arguments().items():
        if given[key] != before:
            log.add(name, CHANGES, **{key: given[key]})
    return event


def rules(*names: str) -> dict[str, Rule]:
    """For each function a rule with the id NAME_is_pure, which `judge` enforces."""
    advice = "Build a new value, and don't change the argument."
    return {f"{name}_is_pure": Rule(f"{name} changes no argument", advice) for name in names}


def judge(log: Log) -> Iterator[Violation]:
    for event in log.of(CHANGES):
        headline = (
            f"{event.actor} changed its argument `{next(iter(event.data))}`. It must not do that."
        )
        yield Violation(f"{event.actor}_is_pure", event, headline)
