"""The context kata: give each specialist a short briefing, not the whole chat.

A briefing is a dict with the data that one specialist is shown.

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/context/test_context.py

Your functions must not modify the objects that they get as arguments.
Where a type hint says Mapping, the checks always pass a dict.
"""

import dataclasses
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, time, timedelta
from numbers import Number
from typing import Any, NamedTuple
from uuid import UUID

Message = Mapping[str, Any]  # Has the keys "role" and "text". It may have other keys too.


class State(NamedTuple):
    """The shared state: the facts that every specialist needs, even in a very long chat."""

    customer: str | None = None
    order_ids: tuple[str, ...] = ()
    verified: bool = False
    hand_off_reason: str | None = None
    resolution: str | None = None


class Policy(NamedTuple):
    """The rules for what one specialist may be shown. See TODO 3."""

    mode: str = "selective"  # "selective" or "full".
    last_messages: int = 3  # How many of the latest messages to show. It is 0 or more.
    always: tuple[str, ...] = ()  # The user's fields that are always shown.
    if_relevant: tuple[str, ...] = ()  # The user's fields that are shown if they are relevant.
    never: tuple[str, ...] = ()  # The dict keys that are never shown.


class ContextError(Exception):
    """When you raise this error, put the name of the wrong field in the error's message."""


def is_relevant(field: str, messages: Sequence[Message]) -> bool:
    """True if the latest message contains every word of the field's name.

    For example, the field home_address is relevant to the message "My home address is wrong".
    """
    words = re.findall(r"[^\W_]+", messages[-1]["text"].lower()) if messages else []
    return all(part in words for part in field.lower().split("_"))


SIMPLE = (str, bytes, Number, date, time, timedelta, UUID, type(None))  # These have no fields.


def as_data(value: Any) -> Any:
    """Prepare one value for scrub().

    - A dataclass or a named tuple is converted to a dict, so that scrub() can see its fields.
    - A dict, a list, a tuple, a SIMPLE value or a set of SIMPLE values is returned unchanged.
    - Any other object could hide a secret field, so this function raises ContextError.
    """
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, (Mapping, list, tuple, *SIMPLE)):
        return value
    if isinstance(value, set | frozenset) and all(isinstance(item, SIMPLE) for item in value):
        return value
    raise ContextError(f"A {type(value).__name__} may contain a secret. Convert it to a dict.")


def update(state: State, changes: Mapping[str, Any]) -> State:
    """A specialist reports what it has learned. `changes` maps field names to new values."""
    # TODO 1: return a State that has these changes.
    # - A field that is not in `changes` keeps its old value.
    # - A new value replaces the old value, even if the new value is False or None.
    # - The field order_ids is different: add the new ids after the old ids. Keep the ids in their
    #   order, keep only the first copy of a repeated id, and store the ids as a tuple. The new ids
    #   come as a list or as a tuple.
    #   Example: the old ids ("B", "A") and the new ids ["C", "B"] give ("B", "A", "C").
    # - If a name in `changes` is not a field of State, raise ContextError. Put that name in the
    #   error's message.
    raise NotImplementedError("TODO 1")


def scrub(value: Any, never: Collection[str]) -> Any:
    # TODO 2: return `value` without the dict keys that are in the argument `never`.
    # - Remove these keys at every depth of nested dicts, lists and tuples.
    # - All keys are strings. Ignore the difference between upper case and lower case.
    # - Only a whole key matches. For example, "card" matches "Card", but not "card_id".
    # - Keep everything else unchanged. But you may return a list in place of a tuple.
    # - Other objects, such as dataclasses, can contain a secret too. So pass every value, at every
    #   depth, through as_data() first. The line of code below does this for `value` itself.
    #   If as_data() raises ContextError, let the exception propagate.
    # Example: scrub({"orders": [{"id": 7, "Card": "4111"}]}, ["card"]) == {"orders": [{"id": 7}]}
    value = as_data(value)
    raise NotImplementedError("TODO 2")


def brief(
    state: State, user: Mapping[str, Any], messages: Sequence[Message], policy: Policy
) -> dict[str, Any]:
    """What a specialist is shown."""
    briefing = {"state": state._asdict(), "user": dict(user), "messages": list(messages)}
    # TODO 3: return a briefing that contains only what `policy` allows.
    # Replace the last line of this function, which returns everything.
    #
    # If policy.mode is "full", keep all messages and all fields of `user`.
    #
    # If policy.mode is "selective":
    # - Keep only the last policy.last_messages messages. If that number is 0, keep no messages.
    # - Keep a field of `user` only in these two cases:
    #   1. The field is in policy.always.
    #   2. The field is in policy.if_relevant, and is_relevant(field, messages) returns True.
    # - If the policy lists a field that `user` does not have, skip that field.
    #
    # Any other mode, such as a misspelt mode, must not show more than "selective" shows. Either
    # treat that mode as "selective", or raise ContextError.
    #
    # In every mode, remove the keys in policy.never from all three parts of the briefing: the
    # state, the user and the messages. The rules of TODO 2 say which keys match. Remove such a key
    # even if a rule above says to keep it.
    # (The checks never put the names "state", "user" or "messages" in policy.never. You may handle
    # that case in any way.)
    return briefing


PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")


def render(template: str, briefing: Mapping[str, Any]) -> str:
    # TODO 4: return `template`, with each placeholder replaced by its value from `briefing`.
    # - A placeholder is text that matches PLACEHOLDER, such as {{user.name}}. Its path is
    #   user.name, so replace it with str(briefing["user"]["name"]).
    # - A path can have any number of parts. Each part is a key of a dict. A part is never a list
    #   index or an attribute.
    # - If the briefing has no value at a path, raise ContextError. Put the whole path in the
    #   error's message.
    # - The values come from users, so a value can contain text that looks like a placeholder.
    #   Insert that text unchanged. Never replace a placeholder inside an inserted value.
    raise NotImplementedError("TODO 4")


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/context/test_context.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
