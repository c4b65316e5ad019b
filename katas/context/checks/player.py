"""Plays a scenario on the learner's code, and records what happens. It judges nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness.events import RETURNS, Event, Log
from harness.players import pure
from katas.context.checks import rules
from katas.context.checks.scenario import Chat, Render, Scenario, Scrub, copied


def _call(code: Any, log: Log, function: str, *shown: object, **arguments: Any) -> Event:
    event = pure.call(log, "supervisor", code, function, lambda: copied(arguments), *shown)
    if isinstance(error := event.data.get("error"), code.ContextError):
        log.add(function, rules.REFUSES, error=error)
    return event


def play(code: Any, scenario: Scenario, log: Log) -> None:
    if isinstance(scenario, Scrub):
        _call(code, log, "scrub", **scenario._asdict())
    elif isinstance(scenario, Render):
        _call(code, log, "render", **scenario._asdict())
    else:
        _chat(code, scenario, log)


@contextmanager
def _watching_scrub(code: Any, log: Log) -> Iterator[None]:
    """Record each call from brief() to scrub(), but not the recursive calls inside scrub()."""
    scrub = code.scrub

    def watched(value: Any, never: Any, *more: Any, **options: Any) -> Any:
        before, code.scrub = copied(value), scrub
        try:
            result = scrub(value, never, *more, **options)
        finally:
            code.scrub = watched
        log.spans.append(rules.Scrubbed(before, never, copied(result)))
        return result

    code.scrub = watched
    try:
        yield
    finally:
        code.scrub = scrub


def _chat(code: Any, chat: Chat, log: Log) -> None:
    state = code.State(**chat.state)
    for changes in chat.updates:
        event = _call(code, log, "update", changes, state=state, changes=changes)
        state = event.data.get("value", state)
    if chat.policy is None:
        return
    for field in chat.policy.if_relevant:
        if code.is_relevant(field, chat.messages):
            log.add("is_relevant", rules.RELEVANT, text=field)
    parts = {"state": state, "user": chat.user, "messages": chat.messages}
    with _watching_scrub(code, log):
        event = _call(code, log, "brief", **parts, policy=code.Policy(*chat.policy))
    if event.kind != RETURNS:
        return
    briefing = event.data["value"]
    if isinstance(briefing, dict) and isinstance(sent := briefing.get("messages"), list | tuple):
        log.outcome = f"the specialist is sent {len(sent):,} of {len(chat.messages):,} messages"
    if chat.template is not None:
        _call(code, log, "render", template=chat.template, briefing=briefing)
