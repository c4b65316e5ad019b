"""A scenario as data: the tools, and what the model, the tools and the approver will do."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..players import approver
from ..players.approver import Answer

KATA = "tool_calls"
TYPES = {"string": str, "integer": int, "boolean": bool}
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

    def needs_approval(self, arguments: dict[str, Any]) -> bool:
        return self.is_action and (self.policy is None or self.policy(arguments))

    def read(self, raw: str) -> Arguments:
        if self.is_agent:
            return Arguments({}, True)
        if self.reader:
            return self.reader(raw)
        values = parse(raw, self.fields)
        return Arguments(values, values is not None and values == decode(raw))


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


def parse(raw: object, fields: Mapping[str, type]) -> dict[str, Any] | None:
    """The values that `raw` gives for `fields`, or None if one is missing or of another type."""
    given = {} if is_blank(raw) else decode(raw)
    if given is None or any(type(given.get(name)) is not kind for name, kind in fields.items()):
        return None
    return {name: given[name] for name in fields}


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
