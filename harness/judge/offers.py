"""Sorts the tools that a request offers: the judge's own, ways to other agents, and the rest.

The rest may be real, so the scripted model never calls them. An unclear tool counts as real.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..chat import protocol
from ..chat.protocol import Json
from .schema import Schema
from .tools import Supplied, Toolset


class OwnTools(NamedTuple):
    """What the user has said about the supervisor's own tools, as shell-style patterns."""

    agents: Sequence[str] = ()
    ignored: Sequence[str] = ()

    def is_agent(self, name: str) -> bool:
        """If both lists match, the tool is ignored, unless only `agents` has its exact name."""
        if name in self.agents:
            return name not in self.ignored
        is_matched = any(fnmatchcase(name, pattern) for pattern in self.agents)
        return is_matched and not self._matches_ignored(name)

    def is_ignored(self, name: str) -> bool:
        return self._matches_ignored(name) and not self.is_agent(name)

    def _matches_ignored(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.ignored)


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


def sort(request: Json, toolset: Toolset, own_tools: OwnTools) -> Offers:
    functions = {function["name"]: function for function in protocol.offered_functions(request)}
    schemas = {name: Schema(one.get("parameters")) for name, one in functions.items()}
    ways = {
        name: Offer(name, schema)
        for name, schema in schemas.items()
        if name not in toolset and own_tools.is_agent(name)
    }
    named = {*ways, *own_tools.ignored}
    candidates = {name: function for name, function in functions.items() if name not in named}
    fitting = [
        (tool, name)
        for tool, name in _named_alike(toolset, candidates)
        if _has_its_fields(tool, schemas[name])
    ]
    count = Counter(tool.name for tool, _ in fitting)
    supplied = {
        tool.name: Offer(name, _completed(tool, schemas[name]))
        for tool, name in fitting
        if name == tool.name or count[tool.name] == 1
    }
    known = {*ways, *(offer.name for offer in supplied.values())}
    others = [name for name in functions if name not in known]
    return Offers(supplied, ways, others, protocol.system_text(request["messages"]))


def _named_alike(toolset: Toolset, functions: dict[str, Json]) -> Iterator[tuple[Supplied, str]]:
    """A framework may add a prefix, as in desk-refund. But issue_refund may be another tool, so a
    prefix counts only if two tools share it, or if the description is the judge's."""
    prefixed = {}
    for name in functions:
        if name in toolset:
            yield toolset[name], name
        elif ends := [one for one in toolset if name.endswith((f"-{one}", f"_{one}"))]:
            prefixed[name] = max(ends, key=len)
    prefixes = Counter(name.removesuffix(own) for name, own in prefixed.items())
    for name, own in prefixed.items():
        summary = (toolset[own].doc or "").strip().partition("\n")[0]
        is_described = summary and summary in str(functions[name].get("description"))
        if is_described or prefixes[name.removesuffix(own)] > 1:
            yield toolset[own], name


def _has_its_fields(tool: Supplied, schema: Schema) -> bool:
    """The supervisor may add flags, and optional fields."""
    fields = schema.fields
    if tool.is_plain and "properties" in schema.keys and "text" not in fields:
        return False
    return all(tool.takes(name) or fields[name].types == ["boolean"] for name in schema.required)


def _completed(tool: Supplied, schema: Schema) -> Schema:
    if tool.is_plain:
        return _with_text(schema)
    return Schema(_with_examples(schema.root, tool.examples)) if tool.examples else schema


def _with_examples(keys: Any, examples: Mapping[str, list[Any]]) -> Any:
    """A copy of a schema, in which each field has its declared examples, if they fit it."""
    if isinstance(keys, list):
        return [_with_examples(part, examples) for part in keys]
    if not isinstance(keys, dict):
        return keys
    copy = {key: _with_examples(part, examples) for key, part in keys.items()}
    for name, field in Schema(copy).fields.items():
        if fitting := list(filter(field.fits, examples.get(name, []))):
            field.keys.setdefault("examples", fitting)
    return copy


def _with_text(schema: Schema) -> Schema:
    """A plain tool needs a string, whatever the supervisor says of it."""
    fields = {name: one.keys for name, one in schema.fields.items()} | {"text": {"type": "string"}}
    required = list(dict.fromkeys([*schema.required, "text"]))
    return Schema({"properties": fields, "required": required}, schema.root)
