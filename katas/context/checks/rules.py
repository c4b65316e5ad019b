"""Compares each result with its input. Forbidden data must be removed, and the rest must stay."""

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
    "fields": Rule(
        "update() replaces the fields in `changes`, and keeps the other fields",
        "Use every new value, even False or None. Keep each field that is not in `changes`.",
    ),
    "order_ids": Rule(
        "new order ids are added after the old ids, without repeats",
        'For example, the old ids ("B", "A") and the new ids ["C", "B"] give ("B", "A", "C").',
    ),
    "unknown_field": Rule(
        "update() raises a ContextError that names an unknown field",
        "Check that every name in `changes` is a field of State.",
    ),
    "scrub_hides": Rule(
        "scrub() removes every key that is listed in `never`",
        "Look at every depth, and ignore the difference between upper case and lower case.",
    ),
    "scrub_keeps": Rule(
        "scrub() keeps everything else unchanged",
        "Remove a dict key only if the whole key is listed in `never`.",
    ),
    "scrub_objects": Rule(
        "scrub() raises ContextError for an object that could hide a secret field",
        "Pass every value through as_data(), at every depth, and let its ContextError propagate.",
    ),
    "brief_hides": Rule(
        "a briefing contains only what the policy allows",
        'Unless the mode is "full", keep only the allowed messages and fields. '
        "In every mode, remove the keys in policy.never.",
    ),
    "brief_keeps": Rule(
        "a briefing contains everything that the policy allows",
        "Remove a message or a field only if a rule of TODO 3 says so.",
    ),
    "filled_in": Rule(
        "each placeholder is replaced once, by exactly its value",
        "Replace each placeholder with str() of its value, and keep all other text. "
        "Never replace a placeholder inside an inserted value.",
    ),
    "missing_path": Rule(
        "render() raises a ContextError that names a path without a value",
        "Each part of a path must be a key of a dict. Put the whole path in the error's message.",
    ),
    **pure.rules("update", "scrub", "brief", "render"),
}


class Scrubbed(NamedTuple):
    """One call from brief() to scrub()."""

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
        did = f"raised {show(event.data['error'], 50)}" if event.kind == RAISES else "did not raise"
        headline = f"{show(names[0])} {cause}, but {event.actor}() {did}. Raise ContextError."
        raise Violation(rule, event, headline)
    if not any(name in str(event.data["error"]) for name in names):
        raise Violation(rule, event, f"the error's message should name {show(names[0])}.")


def _update(log: Log, event: Event, before: dict[str, Any], changes: Mapping[str, Any]) -> None:
    if unknown := [name for name in changes if name not in before]:
        _must_refuse("unknown_field", log, event, unknown, "is not a field of State")
        return
    state = returned(event)
    if getattr(state, "_fields", None) != tuple(before):
        headline = f"update() returned {show(state, 50)}. It should return a State."
        raise Violation("fields", event, headline)
    after: dict[str, Any] = state._asdict()
    reported = [*before["order_ids"], *changes.get("order_ids", ())]
    ids = tuple(one for at, one in enumerate(reported) if reported.index(one) == at)
    headline = "order_ids should be a tuple: the old ids and then the new ids, without repeats."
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
    return type(one) is type(other) and one == other  # == is not enough, because 0 == False.


def _differences(
    result: Any, source: Any, never: Collection[str], path: str
) -> Iterator[tuple[str, str]]:
    """Each place where `result` has too much ("hides") or too little ("keeps") of `source`."""
    if isinstance(source, (Account, Login)):
        if not never and _identical(result, source):  # Nothing had to be removed.
            return
        if not isinstance(result, Mapping):
            kind = "a named tuple" if isinstance(source, Login) else "a dataclass"
            yield (
                "hides",
                f"{path} is {show(result, 40)}. Use as_data() to convert {kind} to a dict.",
            )
            return
        source = source._asdict() if isinstance(source, Login) else vars(source)
    if isinstance(source, dict) and isinstance(result, Mapping):
        for key in result:
            if str(key).lower() in never:
                reason = "because its key is listed in `never`"
                yield "hides", f"{path}[{key!r}] should have been removed, {reason}."
            elif key not in source:
                yield "hides", f"{path}[{key!r}] exists, but it should not exist."
        for key, item in source.items():
            if key in result:
                yield from _differences(result[key], item, never, f"{path}[{key!r}]")
            elif key.lower() not in never:
                yield "keeps", f"{path}[{key!r}] is missing, but your code should keep it."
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
    """The objects in `value` for which as_data() raises ContextError."""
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
        headline = f"{show(opaque, 50)} may contain a secret, so scrub() should raise ContextError."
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
    """Whether brief() called scrub() with the right arguments, and returned scrub()'s result."""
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
        _must_refuse("missing_path", log, event, missing, "is a path without a value")
        return
    if _refused(log, event):
        headline = "render() raised ContextError, but the briefing has a value for every path."
        raise Violation("filled_in", event, headline)
    pieces[1::2] = [str(values[path]) for path in paths]
    headline = "render() returned the wrong text."
    if type(text := returned(event)) is not str:
        headline = f"render() returned {show(text, 50)}. It should return a str."
        raise Violation("filled_in", event, headline)
    same("filled_in", event, headline, text, "".join(pieces))
