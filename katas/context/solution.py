"""The context kata: give each specialist a short briefing, not the whole chat.

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/context/test_context.py

No function here changes its arguments. The checks pass real dicts wherever a type says Mapping.
"""

import dataclasses
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, time, timedelta
from numbers import Number
from typing import Any, NamedTuple
from uuid import UUID

Message = Mapping[str, Any]  # Has a "role" and a "text", and may have more.


class State(NamedTuple):
    """What every specialist needs to know, however long the chat gets."""

    customer: str | None = None
    order_ids: tuple[str, ...] = ()
    verified: bool = False
    hand_off_reason: str | None = None
    resolution: str | None = None


class Policy(NamedTuple):
    """What one specialist may be shown. The three lists hold names of fields."""

    mode: str = "selective"  # or "full".
    last_messages: int = 3  # 0 or more.
    always: tuple[str, ...] = ()
    if_relevant: tuple[str, ...] = ()
    never: tuple[str, ...] = ()


class ContextError(Exception):
    """Raise it with a message that names the field."""


def is_relevant(field: str, messages: Sequence[Message]) -> bool:
    """True if the latest message speaks of the field, as "My home address" does of home_address."""
    words = re.findall(r"[^\W_]+", messages[-1]["text"].lower()) if messages else []
    return all(part in words for part in field.lower().split("_"))


SIMPLE = (str, bytes, Number, date, time, timedelta, UUID, type(None))  # These have no fields.


def as_data(value: Any) -> Any:
    """A dataclass or a named tuple as a dict, so that its fields can be scrubbed. Any other object
    that could hold a field raises ContextError. All else stays as it is."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, (Mapping, list, tuple, *SIMPLE)):
        return value
    if isinstance(value, set | frozenset) and all(isinstance(item, SIMPLE) for item in value):
        return value
    raise ContextError(f"A {type(value).__name__} may hold a secret field. Pass it as a dict.")


def update(state: State, changes: Mapping[str, Any]) -> State:
    # TODO 1: a specialist reports what it has learned.
    # Return a State with the changes made and the other fields kept. A change replaces the
    # old value, even with False or None. But order ids add up: keep the old ones, then the
    # new, each once and in order, as a tuple. The new ones come as a list or a tuple.
    # A name that is no field raises ContextError.
    # BEGIN SOLUTION
    for name in changes:
        if name not in State._fields:
            raise ContextError(f"The state has no field {name!r}.")
    order_ids = dict.fromkeys([*state.order_ids, *changes.get("order_ids", ())])
    return state._replace(**changes)._replace(order_ids=tuple(order_ids))
    # END SOLUTION


def scrub(value: Any, never: Collection[str]) -> Any:
    # TODO 2: redact the keys on the never list (a denylist).
    # Return `value` without the dict keys that are in `never`, in any letter case, at any
    # depth of dicts, lists and tuples. Keys are strings, and only a whole key matches.
    # All else stays as it is, but a tuple may come back as a list.
    # Other objects can hold a secret too. So every value, at any depth, goes through as_data first,
    # as in the next line. Let its ContextError propagate.
    value = as_data(value)
    # BEGIN SOLUTION
    if isinstance(value, Mapping):
        hidden = {name.lower() for name in never}
        return {key: scrub(item, never) for key, item in value.items() if key.lower() not in hidden}
    if isinstance(value, list | tuple):
        return [scrub(item, never) for item in value]
    return value
    # END SOLUTION


def brief(
    state: State, user: Mapping[str, Any], messages: Sequence[Message], policy: Policy
) -> dict[str, Any]:
    """What a specialist is shown."""
    briefing = {"state": state._asdict(), "user": dict(user), "messages": list(messages)}
    # TODO 3: show less. Replace the naive last line, which shows everything.
    # In "full" mode, keep all messages and user fields. In "selective" mode, keep the last
    # policy.last_messages messages (0 means none) and those of the user's fields that are in
    # policy.always, or are in policy.if_relevant and pass is_relevant(field, messages).
    # A listed field that the user doesn't have is left out.
    # Any other mode, such as a misspelt one, must not show more: treat it as "selective", or raise
    # ContextError.
    # In both modes, policy.never wins, in every part of the briefing: the state, the user and
    # the messages. If it holds "state", "user" or "messages" itself, the result is up to you.
    # BEGIN SOLUTION
    # starter: return briefing
    if policy.mode != "full":  # So that a misspelt mode shows less, not more.
        relevant = [field for field in policy.if_relevant if is_relevant(field, messages)]
        chosen = [*policy.always, *relevant]
        briefing["user"] = {field: user[field] for field in chosen if field in user}
        last = policy.last_messages
        briefing["messages"] = list(messages[-last:]) if last > 0 else []  # [-0:] would be all.
    return dict(scrub(briefing, policy.never))
    # END SOLUTION


PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")


def render(template: str, briefing: Mapping[str, Any]) -> str:
    # TODO 4: fill in a template.
    # Replace each PLACEHOLDER, such as {{user.name}}, with str() of briefing["user"]["name"].
    # A path can have any number of parts, and leads through dicts only. If it leads nowhere,
    # raise ContextError with the whole path in its message.
    # Values come from users: what you put in is never itself read as a template.
    # BEGIN SOLUTION
    def look_up(placeholder: re.Match[str]) -> str:
        value: Any = briefing
        for key in placeholder[1].split("."):
            if not isinstance(value, Mapping) or key not in value:
                raise ContextError(f"The briefing has no field {placeholder[1]}.")
            value = value[key]
        return str(value)

    return PLACEHOLDER.sub(look_up, template)
    # END SOLUTION


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/context/test_context.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
