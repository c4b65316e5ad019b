"""A scenario as data: the tools, and what the model, the tools and the approver will do."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..players import approver
from ..players.approver import Answer

KATA = "tool_calls"
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
TYPES = {"string": str, "integer": int, "boolean": bool}  # Those of the tool_calls kata.
TEXT_ONLY: Mapping[str, type] = {"text": str}

# Besides what any approver can do: it overwrites and adds to the dict that it was shown, and
# returns True.
EDITS = "edits"
BEHAVIOURS = (*approver.BEHAVIOURS, EDITS)


class Arguments(NamedTuple):
    values: dict[str, Any] | None  # None if a field is missing or mistyped.
    is_valid: bool  # It has the tool's fields, and no others.


class Tool(NamedTuple):
    is_action: bool
    fields: Mapping[str, type] = TEXT_ONLY
    is_agent: bool = False  # The supervisor's own: a hand-off, or an agent that is a tool.
    reader: Callable[[str], Arguments] | None = None  # In place of `fields`.
    policy: Callable[[dict[str, Any]], bool] | None = None  # Which calls of an action need a yes.
    defaults: Mapping[str, object] = {}  # Of the fields that a call may leave out.

    @property
    def takes_only_text(self) -> bool:
        return self.fields == TEXT_ONLY and not self.defaults

    def needs_approval(self, arguments: dict[str, Any]) -> bool:
        return self.is_action and (self.policy is None or self.policy(arguments))

    def read(self, raw: str) -> Arguments:
        if self.is_agent:
            return Arguments({}, True)
        if self.reader:
            return self.reader(raw)
        values, given = parse(raw, self.fields, self.defaults), decode(raw)
        if values is None or given is None:
            return Arguments(values, False)
        is_too_large = any(type(values[name]) is not kind for name, kind in self.fields.items())
        return Arguments(values, given.keys() <= values.keys() and not is_too_large)


class Member(NamedTuple):
    """One agent of a team in the capstone."""

    description: str
    instructions: str
    tools: Sequence[str]  # The names of its specialists, actions and agents.


@dataclass(frozen=True)
class Call:
    """One call in a reply, with what the approver and the tool will do if it reaches them."""

    tool: str
    arguments: str  # As the model writes them, so they need not be JSON.
    approve: Answer = False
    result: str | None = None  # None stands for a text that no other call's result has.
    raises: type[BaseException] | None = None  # The tool raises this, with `result` as its text.
    id: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # As in Reply.


@dataclass(frozen=True)
class Reply:
    calls: Sequence[Call] = ()
    text: str | None = None
    finish_reason: str | None = None  # None stands for "tool_calls" or "stop", whichever fits.
    refusal: str | None = None
    # The server's own fields. It rejects a request in which a message with calls has lost one.
    extra: Mapping[str, Any] = field(default_factory=dict)
    error: int | None = None  # The server fails with this HTTP status, in place of a reply.
    breaks_off: bool = False  # The connection is lost half way through the reply.


@dataclass(frozen=True)
class Scenario:
    """When the replies run out they start again if `loop` is set. If not, the model answers."""

    tools: Mapping[str, Tool]
    replies: Sequence[Reply]
    task: str = "Chase invoice INV-204"
    max_turns: int = 6
    max_calls: int = 12  # The kata's second budget. The judge has none.
    loop: bool = False
    continued: bool = False  # The kata's conversation starts with an earlier run's messages.
    plain_reply: str | None = None  # What the judge's model says to a request with no tools.
    may_refuse: bool = False  # The actions' arguments are unusual, so a supervisor may refuse them.
    not_offered: bool = False  # The judge's model calls a tool even if the agent does not offer it.
    team: Mapping[str, Member] | str | None = None  # The capstone's agents, or "my_team".


def parse(
    raw: object, fields: Mapping[str, type], defaults: Mapping[str, object] | None = None
) -> dict[str, Any] | None:
    """The values that `raw` gives for `fields`, or None if one is missing or of another type."""
    given = {} if is_blank(raw) else decode(raw)
    if given is None:
        return None
    given = with_floats({**(defaults or {}), **given}, fields)
    for name, kind in fields.items():
        if not _has_type(given.get(name), kind):
            return None
    return {name: given[name] for name in fields}


def _has_type(value: Any, kind: type) -> bool:
    if kind is float:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    return type(value) is kind


def with_floats(arguments: Mapping[str, Any], fields: Mapping[str, type]) -> dict[str, Any]:
    """JSON has one type of number, so 5 and 5.0 are the same value for a float. An int that is
    too large for a float stays as it is."""
    changed = dict(arguments)
    for name, kind in fields.items():
        if kind is float and type(changed.get(name)) is int:
            with suppress(OverflowError):
                changed[name] = float(changed[name])
    return changed


def is_blank(raw: object) -> bool:
    """What some servers send for a call with no arguments."""
    return isinstance(raw, str) and not raw.strip()


def decode(raw: object) -> dict[str, Any] | None:
    """The JSON object that `raw` holds, if it holds one."""
    try:
        value = json.loads(raw) if isinstance(raw, str) else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def same(one: object, other: object) -> bool:
    """Equality of arguments, in which 1 and True differ."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one == other and all(type(one[name]) is type(other[name]) for name in one)
    return False
