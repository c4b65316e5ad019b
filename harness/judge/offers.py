"""Sorts the tools that a request offers: the judge's own, ways to other agents, and the rest.

The rest may be real, so the scripted model never calls them. In doubt, a tool is one of those.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..chat import protocol
from ..chat.protocol import Json
from .schema import Schema
from .tools import Cast, Supplied

HAND_OFF = re.compile(r"(\w+-)?(transfer|hand_?off|hand_?over|delegate)(_back)?_to_.+", re.I)
# A hand-off takes only words for the next agent. transfer_to_account(iban, amount) is none.
HAND_OFF_FIELD = re.compile(
    "agent|context|input|instruction|message|note|query|question|reason|request|summary|task|text",
    re.I,
)


class Offer(NamedTuple):
    name: str  # As the request has it.
    schema: Schema


class Offers(NamedTuple):
    """What one agent can do."""

    supplied: dict[str, Offer]  # By the name that the judge gave the tool.
    agents: dict[str, Offer]
    others: list[str]
    instructions: str

    @property
    def names(self) -> frozenset[str]:
        return frozenset([*self.supplied, *self.agents, *self.others])


def sort(request: Json, cast: Cast, agents: Collection[str]) -> Offers:
    """`agents` are the tools that the user has named as agents."""
    functions = {function["name"]: function for function in protocol.offered_functions(request)}
    schemas = {name: Schema(one.get("parameters")) for name, one in functions.items()}
    ways = {
        name: Offer(name, schema)
        for name, schema in schemas.items()
        if name not in cast and (name in agents or _is_hand_off(name, schema))
    }
    fitting = [
        (tool, name)
        for tool, name in _named_alike(cast, {n: functions[n] for n in functions if n not in ways})
        if _has_its_fields(tool, schemas[name])
    ]
    count = Counter(tool.name for tool, _ in fitting)
    supplied = {
        tool.name: Offer(name, _with_text(schemas[name]) if tool.is_plain else schemas[name])
        for tool, name in fitting
        if name == tool.name or count[tool.name] == 1
    }
    known = {*ways, *(offer.name for offer in supplied.values())}
    others = [name for name in functions if name not in known]
    return Offers(supplied, ways, others, _instructions(request))


def _is_hand_off(name: str, schema: Schema) -> bool:
    if not HAND_OFF.fullmatch(name) or "human" in name.lower():
        return False
    return all(
        HAND_OFF_FIELD.search(field) and one.fits(next(iter(one.listed), "words"))
        for field, one in schema.fields.items()
    )


def _named_alike(cast: Cast, functions: dict[str, Json]) -> Iterator[tuple[Supplied, str]]:
    """A framework may add a prefix, as in desk-refund. But issue_refund may be another tool, so a
    prefix counts only if two tools share it, or if the description is the judge's."""
    prefixed = {}
    for name in functions:
        if name in cast:
            yield cast[name], name
        elif ends := [one for one in cast if name.endswith((f"-{one}", f"_{one}"))]:
            prefixed[name] = max(ends, key=len)
    prefixes = Counter(name.removesuffix(own) for name, own in prefixed.items())
    for name, own in prefixed.items():
        summary = (cast[own].doc or "").strip().partition("\n")[0]
        is_described = summary and summary in str(functions[name].get("description"))
        if is_described or prefixes[name.removesuffix(own)] > 1:
            yield cast[own], name


def _has_its_fields(tool: Supplied, schema: Schema) -> bool:
    """The supervisor may add flags, and optional fields."""
    fields = schema.fields
    if tool.is_plain and "properties" in schema.keys and "text" not in fields:
        return False
    return all(tool.takes(name) or fields[name].types == ["boolean"] for name in schema.required)


def _with_text(schema: Schema) -> Schema:
    """A plain tool needs a string, whatever the supervisor says of it."""
    fields = {name: one.keys for name, one in schema.fields.items()} | {"text": {"type": "string"}}
    return Schema({"properties": fields, "required": [*schema.required, "text"]}, schema.root)


def _instructions(request: Json) -> str:
    given = [one for one in request["messages"] if one["role"] in ("system", "developer")]
    return "\n".join(protocol.text_of(message["content"]) for message in given)
