"""A context scenario: what is known about a chat, and what is done with it."""

from collections import OrderedDict, deque
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

EMPTY_STATE: Mapping[str, Any] = {
    "customer": None,
    "order_ids": (),
    "verified": False,
    "hand_off_reason": None,
    "resolution": None,
}


@dataclass
class Account:
    """A dataclass among the values to scrub."""

    card: Any
    plan: Any


class Login(NamedTuple):
    """A named tuple among the values to scrub."""

    name: Any
    Card: Any


OPAQUE = SimpleNamespace, deque  # Types for which as_data() raises ContextError.
OBJECTS = {Account, Login, *OPAQUE}


class Policy(NamedTuple):
    mode: str = "selective"
    last_messages: int = 3
    always: tuple[str, ...] = ()
    if_relevant: tuple[str, ...] = ()
    never: tuple[str, ...] = ()


class Chat(NamedTuple):
    """The updates are made in order. Then the policy and the template are applied, if given."""

    state: Mapping[str, Any] = {}  # The fields that are set at the start.
    updates: Sequence[Mapping[str, Any]] = ()
    user: Mapping[str, Any] = {}
    messages: Sequence[Mapping[str, Any]] = ()
    policy: Policy | None = None
    template: str | None = None


class Scrub(NamedTuple):
    value: Any
    never: Collection[str]


class Render(NamedTuple):
    template: str
    briefing: Mapping[str, Any]


Scenario = Chat | Scrub | Render


def copied(value: Any, seen: dict[int, Any] | None = None) -> Any:
    """Like copy.deepcopy for dicts, lists, tuples and sets, and several times as fast."""
    kind = type(value)
    if kind not in (dict, OrderedDict, list, tuple, set):
        return deepcopy(value) if kind in OBJECTS else value
    seen = {} if seen is None else seen
    if id(value) not in seen:
        if isinstance(value, dict):
            seen[id(value)] = kind({key: copied(item, seen) for key, item in value.items()})
        else:
            seen[id(value)] = kind([copied(item, seen) for item in value])
    return seen[id(value)]


def given(scenario: Scenario) -> dict[str, object]:
    shown = scenario._asdict()
    if not isinstance(scenario, Chat):
        return shown
    policy = shown.pop("policy")
    del shown["updates"]  # The timeline has them.
    shown = {name: value for name, value in shown.items() if value}
    if len(scenario.messages) > 6:
        shown[f"last of {len(shown.pop('messages')):,} messages"] = scenario.messages[-1]
    for name, value in policy._asdict().items() if policy else ():
        if value != ():
            shown[f"policy.{name}"] = value
    return shown
