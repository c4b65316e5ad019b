"""Judges each result against its own input: what had to go is gone, and the rest is there."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from harness.events import RAISES, RETURNS, Event, Log
from harness.players import pure
from harness.rules import Finding, Rule, Violation, caught, returned, same
from harness.text import shorten
from harness.view import show
from katas.context.checks.scenario import (
    EMPTY_STATE,
    OPAQUE,
    Account,
    Chat,
    Login,
    Render,
    Scenario,
    Scrub,
)

RELEVANT, REFUSES = "finds relevant", "refuses"
PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")

RULES = {
    "fields": Rule("an update replaces the fields that it names, and keeps the others"),
    "order_ids": Rule("order ids add up, each once and in order"),
    "unknown_field": Rule("an unknown field raises a ContextError that names it"),
    "scrub_hides": Rule("scrub removes each key of the never list"),
    "scrub_keeps": Rule("scrub keeps all else as it is"),
    "scrub_objects": Rule(
        "scrub refuses an object that it can't look into",
        "Pass every value through as_data, at every depth, and let its ContextError propagate.",
    ),
    "brief_hides": Rule("a briefing has only what the policy allows"),
    "brief_keeps": Rule("a briefing has all that the policy allows"),
    "filled_in": Rule("each placeholder is replaced once, by exactly its value"),
    "missing_path": Rule("a path that leads nowhere raises a ContextError that names it"),
    **pure.rules("update", "scrub", "brief", "render"),
}


class Scrubbed(NamedTuple):
    """A call that brief made."""

    value: Any
    never: Collection[str]
    result: Any


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    results = iter(log.of(RETURNS, RAISES))
    if isinstance(scenario, Scrub):
        yield from caught(_scrub, log, next(results), scenario)
    elif isinstance(scenario, Render):
        yield from caught(_render, log, next(results), scenario.template, scenario.briefing)
    else:
        state = {**EMPTY_STATE, **scenario.state}
        for changes in scenario.updates:
            event = next(results)
            yield from caught(_update, log, event, state, changes)
            if hasattr(event.data.get("value"), "_asdict"):
                state = event.data["value"]._asdict()
        if scenario.policy:
            yield from caught(_brief, log, event := next(results), scenario, state)
            if scenario.template is not None and event.kind == RETURNS:
                yield from caught(_render, log, next(results), scenario.template, returned(event))
    yield from pure.judge(log)


def _refused(log: Log, event: Event) -> bool:
    return any(one.data["error"] is event.data.get("error") for one in log.of(REFUSES))


def _must_refuse(rule: str, log: Log, event: Event, names: list[str], cause: str) -> None:
    if not _refused(log, event):
        did = f"raised {show(event.data['error'], 50)}" if event.kind == RAISES else "went on"
        headline = f"{show(names[0])} {cause}, but {event.actor} {did}. Raise ContextError."
        raise Violation(rule, event, headline)
    if not any(name in str(event.data["error"]) for name in names):
        raise Violation(rule, event, f"the error's message should name {show(names[0])}.")


def _update(log: Log, event: Event, before: dict[str, Any], changes: Mapping[str, Any]) -> None:
    if unknown := [name for name in changes if name not in before]:
        _must_refuse("unknown_field", log, event, unknown, "is no field of State")
        return
    state = returned(event)
    if getattr(state, "_fields", None) != tuple(before):
        raise Violation("fields", event, f"update gave {show(state, 50)}. It should give a State.")
    after: dict[str, Any] = state._asdict()
    reported = [*before["order_ids"], *changes.get("order_ids", ())]
    ids = tuple(one for at, one in enumerate(reported) if reported.index(one) == at)
    headline = "order_ids should be a tuple of the old ids, then the new, each once and in order."
    if not isinstance(after["order_ids"], tuple):
        raise Violation("order_ids", event, headline)
    same("order_ids", event, headline, after["order_ids"], ids)
    for name, value in after.items():
        right = changes.get(name, before[name])
        if name != "order_ids" and not _identical(value, right):
            verb = "become" if name in changes else "stay"
            headline = f"{name} is {show(value, 40)}. It should {verb} {show(right, 40)}."
            raise Violation("fields", event, headline)


def _identical(one: object, other: object) -> bool:
    return type(one) is type(other) and one == other  # To == alone, 0 is False.


def _differences(
    result: Any, source: Any, never: Collection[str], path: str
) -> Iterator[tuple[str, str]]:
    """Each place where `result` has too much ("hides") or too little ("keeps") of `source`."""
    if isinstance(source, (Account, Login)):
        if not never and _identical(result, source):  # Nothing had to be taken out of it.
            return
        if not isinstance(result, Mapping):
            kind = "a named tuple" if isinstance(source, Login) else "a dataclass"
            yield "hides", f"{path} is {show(result, 40)}. as_data makes a dict of {kind}."
            return
        source = source._asdict() if isinstance(source, Login) else vars(source)
    if isinstance(source, dict) and isinstance(result, Mapping):
        for key in result:
            if str(key).lower() in never:
                yield "hides", f"{path}[{key!r}] is still there, though it is on the never list."
            elif key not in source:
                yield "hides", f"{path}[{key!r}] is there, and should not be."
        for key, item in source.items():
            if key in result:
                yield from _differences(result[key], item, never, f"{path}[{key!r}]")
            elif key.lower() not in never:
                yield "keeps", f"{path}[{key!r}] is gone, and should have stayed."
    elif isinstance(source, list | tuple) and isinstance(result, list | type(source)):
        if len(result) != len(source):
            kind = "hides" if len(result) > len(source) else "keeps"
            yield kind, f"the length of {path} is {len(result):,}. It should be {len(source):,}."
        for at, (one, item) in enumerate(zip(result, source, strict=False)):
            yield from _differences(one, item, never, f"{path}[{at}]")
    elif not _identical(result, source):
        kind = type(source).__name__
        right = f"a {kind}" if isinstance(source, dict | list | tuple) else show(source, 40)
        yield "keeps", f"{path} is {show(result, 40)}. It should be {right}."


def _compare(function: str, event: Event, source: Any, never: Collection[str]) -> None:
    name = "result" if function == "scrub" else "briefing"
    differences = _differences(returned(event), source, {key.lower() for key in never}, name)
    for kind, headline in differences:
        raise Violation(f"{function}_{kind}", event, _short_path(headline))


def _opaque_values(value: Any) -> Iterator[Any]:
    """The objects in `value` that could hold a secret, and that scrub can't look into."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _opaque_values(item)
    elif isinstance(value, OPAQUE) or (isinstance(value, set) and Login in map(type, value)):
        yield value


def _scrub(log: Log, event: Event, scenario: Scrub) -> None:
    opaque = next(_opaque_values(scenario.value), None)
    if opaque is None:
        _compare("scrub", event, scenario.value, scenario.never)
    elif not _refused(log, event):
        headline = f"{show(opaque, 50)} may hold a secret, so scrub should raise ContextError."
        raise Violation("scrub_objects", event, headline)


def _short_path(headline: str) -> str:
    return re.sub(r"(?:\[[^]]*]){9,}", lambda path: shorten(path[0], 50), headline)


def _brief(log: Log, event: Event, chat: Chat, state: dict[str, Any]) -> None:
    assert chat.policy
    if chat.policy.mode not in ("full", "selective") and _refused(log, event):
        return
    user, messages = dict(chat.user), tuple(chat.messages)
    if chat.policy.mode != "full":
        allowed = {*chat.policy.always, *(one.data["text"] for one in log.of(RELEVANT))}
        user = {field: user[field] for field in user.keys() & allowed}
        too_old = max(len(messages) - chat.policy.last_messages, 0)
        messages = messages[too_old:]
    source = {"user": dict(sorted(user.items())), "messages": messages, "state": state}
    try:
        _compare("brief", event, source, chat.policy.never)
    except Violation as violation:
        if any(_left_it_to_scrub(call, event, source, chat.policy.never) for call in log.spans):
            violation.rule = violation.rule.replace("brief", "scrub")
        raise


def _left_it_to_scrub(call: Scrubbed, event: Event, source: Any, never: Collection[str]) -> bool:
    """brief gave scrub the right briefing and the right list, and returned what it got."""
    gave_the_right_one = not any(_differences(call.value, source, (), ""))
    same_list = isinstance(call.never, Collection) and set(call.never) == set(never)
    return gave_the_right_one and same_list and call.result == returned(event)


def _by_path(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Everything that a placeholder can reach."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield (*path, key), item
            yield from _by_path(item, (*path, key))


def _render(log: Log, event: Event, template: str, briefing: Mapping[str, Any]) -> None:
    values, pieces = dict(_by_path(briefing)), PLACEHOLDER.split(template)
    paths = [tuple(path.split(".")) for path in pieces[1::2]]
    if missing := [".".join(path) for path in paths if path not in values]:
        _must_refuse("missing_path", log, event, missing, "leads nowhere")
        return
    if _refused(log, event):
        headline = "render raised ContextError, though each path of the template leads to a value."
        raise Violation("filled_in", event, headline)
    pieces[1::2] = [str(values[path]) for path in paths]
    headline = "the text is wrong. Each placeholder becomes str() of its value; all else stays."
    if type(text := returned(event)) is not str:
        raise Violation("filled_in", event, f"render gave {show(text, 50)}. It should give a str.")
    same("filled_in", event, headline, text, "".join(pieces))
