"""Reads a scenario file of the context kata. scenarios/README.md has the format."""

from collections.abc import Iterator
from typing import Any

from harness.fields import Table, typed
from harness.text import quote
from katas.context.checks.rules import PLACEHOLDER
from katas.context.checks.scenario import EMPTY_STATE, Chat, Policy

KEYS = ("updates", "user", "messages", "repeat", "policy", "template")
PARTS = ("state", "user", "messages")
MAX_UPDATES = 100
MAX_MESSAGES = 10_000
MAX_CHARACTERS = 500_000
MAX_KEYS = 1_000
MAX_DEPTH = 20


def read(file: Table) -> Chat:
    updates = [_update(one) for one in file.tables("updates", None, "update", [], MAX_UPDATES)]
    if sum(len(one.get("order_ids", ())) for one in updates) > 1_000:
        raise file.fault("updates", "there are too many order ids. The limit is 1,000")
    user = file.table("user").data
    messages = [_message(n, one) for n, one in enumerate(file.items("messages", []), 1)]
    repeat = file.whole("repeat", 1, 1, MAX_MESSAGES // max(len(messages), 1))
    keys = set(EMPTY_STATE)
    for key, value in ("updates", updates), ("user", user), ("messages", messages):
        keys.update(_keys(file, key, value))
    if len(keys) > MAX_KEYS:
        raise file.fault("", f"there are too many different keys. The limit is {MAX_KEYS:,}")
    if len(repr([updates, user])) + repeat * len(repr(messages)) > MAX_CHARACTERS:
        raise file.fault("", f"the chat is over the limit of {MAX_CHARACTERS:,} characters")
    template = file.get("template", str) if "template" in file else None
    if len(paths := PLACEHOLDER.findall(template or "")) > 100:
        raise file.fault("template", "there are too many placeholders. The limit is 100")
    for part in dict.fromkeys(part for path in paths for part in path.split(".")[:MAX_DEPTH]):
        file.warn_if_near("template", part, {*keys, *PARTS})
    if "policy" in file:
        policy = _policy(file.table("policy", Policy._fields), user, keys)
        return Chat({}, updates, user, messages * repeat, policy, template)
    if not updates or any(key in file for key in ("user", "messages", "repeat", "template")):
        raise file.fault("", "[policy] is missing. Add it, unless the scenario has only updates")
    return Chat({}, updates)


def _update(table: Table) -> dict[str, Any]:
    """An unknown name is kept, because the learner's code must refuse it."""
    changes = dict(table.data)
    for name in table:
        table.warn_if_near(name, name, EMPTY_STATE)
    if "order_ids" in table:
        changes["order_ids"] = table.texts("order_ids")
    return changes


def _message(number: int, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"role": "user", "text": typed(value, str, f"message {number}")}
    table = Table(value, None, f"message {number}")
    return {"role": table.get("role", str, "user"), "text": table.get("text", str)} | value


def _keys(file: Table, key: str, value: Any, depth: int = 0) -> Iterator[str]:
    """The keys at any depth."""
    if depth > MAX_DEPTH:
        raise file.fault(key, f"the value is nested too deeply. The limit is {MAX_DEPTH} levels")
    if isinstance(value, float) and value != value:
        raise file.fault(key, "nan is not equal to itself, so the checks cannot compare results")
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _keys(file, key, item, depth + 1)


def _policy(table: Table, user: dict[str, Any], keys: set[str]) -> Policy:
    always, if_relevant, never = (tuple(table.texts(key, [], 100)) for key in Policy._fields[2:])
    for key, names in ("always", always), ("if_relevant", if_relevant):
        for name in names:
            table.warn_if_near(key, name, user)
    lowered = {key.lower() for key in keys}
    for name in never:
        if name.lower() in PARTS:
            cause = f"{quote(name)} is a whole part of the briefing, so it cannot be in this list"
            raise table.fault("never", cause)
        if any((key == name.lower()) != (key.casefold() == name.casefold()) for key in lowered):
            cause = (
                f"{quote(name)} matches different keys with lower() and with casefold(), "
                "and a correct solution may use either method. Choose another name"
            )
            raise table.fault("never", cause)
        table.warn_if_near("never", name.lower(), lowered)
    mode = table.choice("mode", ("selective", "full"), "selective")
    return Policy(
        mode, table.whole("last_messages", 3, 0, MAX_MESSAGES), always, if_relevant, never
    )
