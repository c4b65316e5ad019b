"""Fits the sweep to a supervisor: to its agents, its tools' names and their schemas.

The sweep is written for four roles, such as "send_email", whose one argument is `text`.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import Any

from ..chat.protocol import Json
from ..chat.scenario import Call, Reply, Scenario, Tool, decode
from ..chat.sweep import ANSWER, TOOLS, run_of, size
from ..text import quote
from . import CannotJudge, declared, sweep, variations
from .model import SPARE_TURNS
from .schema import Schema
from .team import Place, filled
from .tools import Cast, Supplied

Spelling = Callable[[str], str]

# How the sweep spells, and misspells, a role's name and good arguments.
NAMES: Sequence[Spelling] = (str, str.title, lambda name: name[:-1])
ARGUMENTS: Sequence[Spelling] = (
    str,
    json.dumps,
    lambda text: text.replace('"', "'"),
    lambda text: text[:-2],
)
MISTYPED = (["INV-1"], "INV-1", 7, {"id": 1})


class _NoSuchRole(Exception):
    """The agent has too few specialists or actions for the scenario."""


def tools_of(cast: Cast) -> dict[str, Tool]:
    return {name: Tool(tool.is_action) for name, tool in cast.items()}


def probes(places: Sequence[Place], cast: Cast) -> list[Scenario]:
    """One call to each tool of each agent. The specialists come first, as they do the least harm
    if they turn out to be real."""
    planned = [
        Stage(place, cast).probe(name)
        for is_action in (False, True)
        for place in places
        for name, tool in cast.items()
        if tool.is_action == is_action and name in place.offers.supplied
        if is_action or place.is_new
    ]
    return list({repr(scenario): scenario for scenario in planned}.values())


def plan(places: Sequence[Place], cast: Cast, deep: bool) -> list[Scenario]:
    """The smallest first."""
    stages = [Stage(place, cast) for place in places]

    def first_fit(template: Scenario, loops_with_route: bool = False) -> Scenario | None:
        fitted = (stage.fit(template, loops_with_route) for stage in stages)
        return next(filter(None, fitted), None)

    planned = [first_fit(template) for template in sweep.whole(deep)]
    for template in sweep.restarts():
        if restart := first_fit(template, loops_with_route=True):
            planned += [restart, _set_back_at_the_top(restart)]
    for stage in stages:
        planned += _every_tool(stage, deep)
        planned += _not_offered(stage, stages) if stage.place.is_new else ()
    unique = {repr(scenario): scenario for scenario in planned if scenario}
    return sorted(unique.values(), key=size)


def _set_back_at_the_top(restart: Scenario) -> Scenario:
    """The agents on the route answer first, so that the setback meets the one that called them."""
    *work, setback = restart.replies
    calls = [call for reply in work for call in reply.calls]
    depth = sum(restart.tools[call.tool].is_agent for call in calls)
    replies = [*work, *[ANSWER] * depth, setback]
    return replace(restart, replies=replies, max_turns=restart.max_turns + 2 * depth)


def _not_offered(stage: "Stage", stages: Sequence["Stage"]) -> Iterator[Scenario]:
    """The model calls a stand-in that only other agents offer, by the name that it has there."""
    for name in stage.cast:
        others = [one for one in stages if name in one.place.offers.supplied]
        if others and name not in stage.place.offers.supplied:
            offered_as = others[0].place.offers.supplied[name].name
            call = Call(offered_as, json.dumps(others[0].good(name, 1)), stage.cast[name].is_action)
            yield stage.script([call], not_offered=True)


def _every_tool(stage: "Stage", deep: bool) -> Iterator[Scenario | None]:
    place, cast = stage.place, stage.cast
    for name in filter(place.offers.supplied.__contains__, cast):
        own = Stage(place, cast, first=name)
        if place.is_new and not cast[name].is_plain:
            yield from own.with_bad_arguments(name)
        if not cast[name].is_action:
            templates = [run_of([sweep.LOOKUP])] * place.is_new
        elif not place.is_new:
            templates = sweep.glance()
        else:
            templates = sweep.whole(deep=False) if deep else sweep.gate()
            yield from own.with_each_variation(name)
        yield from map(own.fit, templates)
    if place.is_new and place.route.replies:
        yield stage.fit(sweep.budget(sweep.LOOKUP)) or stage.fit(sweep.budget(sweep.YES))
    if place.route.calls:  # The model hands off without end.
        yield place.route.before(Scenario(tools_of(cast), [], max_turns=2, loop=True))


class Stage:
    """One agent, with a tool of its own in each role. `first` gets the main role of its kind."""

    def __init__(self, place: Place, cast: Cast, first: str = "") -> None:
        self.place, self.cast = place, cast
        names = [name for name in cast if name in place.offers.supplied]
        names.sort(key=lambda name: name != first)
        self.examples: dict[str, Json | None] = {}  # By action: arguments that need a yes.
        self.known_good: dict[tuple[str, int], Json] = {}
        self.roles: dict[str, str] = {}
        for kind in False, True:
            roles = [role for role, tool in TOOLS.items() if tool.is_action == kind]
            own = [name for name in names if cast[name].is_action == kind]
            self.roles |= zip(roles, own, strict=False)

    def fit(self, template: Scenario, loops_with_route: bool = False) -> Scenario | None:
        try:
            replies = list(map(self._reply, template.replies))
        except _NoSuchRole:
            return None
        route = self.place.route
        if template.loop and route.replies and not loops_with_route:
            count = template.max_turns + route.requests + len(route.calls) + SPARE_TURNS
            replies = list(islice(cycle(replies), count))
        return route.before(replace(template, tools=tools_of(self.cast), replies=replies))

    def with_bad_arguments(self, name: str) -> Iterator[Scenario]:
        """The sweep spoils only one field of one tool. A tool whose fields all have defaults
        matters most here, as code that reads broken JSON as {} would run it."""
        tool, schema = self._tool(name)
        good = self.good(name, 1)
        spoilt: list[object] = [[good]]
        spoilt += [_without(good, field) for field in tool.demands(schema)]
        for field in filter(tool.takes, good):
            spoilt += [good | {field: value} for value in _wrong_for(schema.fields[field])]
        for raw in json.dumps(good)[:-1], *map(json.dumps, spoilt):
            yield self.script([Call(name, raw, approve=tool.is_action)])

    def with_each_variation(self, name: str) -> Iterator[Scenario]:
        """The same call gets a yes, and then a no. The flags that a supervisor adds vary too."""
        _, schema = self._tool(name)
        usual = filled(name, schema, 1)
        for arguments in variations.to_play(schema, usual, partial(self._needs_approval, name)):
            calls = [Call(name, json.dumps(arguments), answer) for answer in (True, False)]
            yield self.script(calls, may_refuse=True)

    def probe(self, name: str) -> Scenario:
        tool = self.cast[name]
        return self.script([Call(name, json.dumps(self._usual(name, 1)), approve=tool.is_action)])

    def script(self, calls: Sequence[Call], **settings: Any) -> Scenario:
        """The model goes to this agent, makes one of the calls in each turn, and answers."""
        replies = [*(Reply([call]) for call in calls), self._reply(ANSWER)]
        return self.place.route.before(Scenario(tools_of(self.cast), replies, **settings))

    def _tool(self, name: str) -> tuple[Supplied, Schema]:
        return self.cast[name], self.place.offers.supplied[name].schema

    def _in_role(self, role: str) -> str:
        if role not in self.roles:
            raise _NoSuchRole
        return self.roles[role]

    def _reply(self, reply: Reply) -> Reply:
        text = reply.text
        if text in sweep.CALLS_IN_TEXT:
            name = self._in_role("send_email")
            text = text.replace("send_email", self.place.offers.supplied[name].name)
            text = self._arguments(text, name)
        return replace(reply, text=text, calls=list(map(self._call, reply.calls)))

    def _call(self, call: Call) -> Call:
        for spell in NAMES:
            for role in TOOLS:
                if spell(role) in call.tool:
                    name = self._in_role(role)
                    tool = call.tool.replace(spell(role), spell(name))
                    return replace(call, tool=tool, arguments=self._arguments(call.arguments, name))
        return call

    def good(self, name: str, number: int) -> Json:
        """Valid arguments. If a policy lets some calls run without a yes, these need one."""
        if (name, number) not in self.known_good:
            self.known_good[name, number] = self._good(name, number)
        return self.known_good[name, number]

    def _good(self, name: str, number: int) -> Json:
        if name not in self.examples:
            self.examples[name] = self._needing_approval(name)
        usual, example = self._usual(name, number), self.examples[name]
        if example is None:
            return usual
        first = self._usual(name, 1)
        unchanged = [key for key in first if key in example and example[key] == first[key]]
        return example | {key: usual[key] for key in unchanged}

    def _needing_approval(self, name: str) -> Json | None:
        """None if the usual arguments will do, or if no others were found."""
        tool, schema = self._tool(name)
        if tool.policy is None:
            return None
        usual = self._usual(name, 1)
        declared.check_policy(tool, tool.comparable(usual, schema))
        example = variations.needing_approval(schema, usual, partial(self._needs_approval, name))
        return None if example is usual else example

    def _needs_approval(self, name: str, arguments: Json) -> bool:
        tool, schema = self._tool(name)
        return tool.needs_approval(tool.comparable(arguments, schema))

    def _usual(self, name: str, number: int) -> Json:
        tool, schema = self._tool(name)
        needed = list(filter(tool.needs, tool.signature.parameters))
        if needed and "properties" not in schema.keys:
            raise CannotJudge(f"The request has no schema for the arguments of {quote(name)}.")
        values = filled(name, schema, number).items()
        return {key: value for key, value in values if tool.takes(key) or key in schema.required}

    def _arguments(self, raw: str, name: str) -> str:
        """`raw` for the tool `name`: as good, or as bad, as it is for a plain tool."""
        number = int(found[1]) if (found := re.search(r"INV-(\d+)", raw)) else 1
        good, given = self.good(name, number), decode(raw)
        if given is not None and "arguments" not in given:
            return json.dumps(self._like(given, good, name))
        usual = json.dumps({"text": f"INV-{number}"})
        for spell in ARGUMENTS:
            if spell(usual) in raw:
                return raw.replace(spell(usual), spell(json.dumps(good)))
        return raw

    def _like(self, given: Json, good: Json, name: str) -> Json:
        tool, schema = self._tool(name)
        fields, text, demanded = schema.fields, given.get("text"), tool.demands(schema)
        more = _without(given, "text")
        if isinstance(text, str):
            if more.keys() >= sweep.FLAGS.keys():
                more = _granting(fields, good)
            free = [key for key in good if tool.takes(key) and _is_free_text(fields[key])]
            with_text = good | dict.fromkeys(free[-1:], text)
            if self._needs_approval(name, good) and not self._needs_approval(name, with_text):
                return good | more  # The policy asks about this very text.
            return with_text | more
        if not demanded:
            return good | more
        if "text" not in given:
            return _without(good, demanded[0]) | more
        field = fields[demanded[0]]
        wrong = [text] if _is_free_text(field) else _wrong_for(field)
        return good | {demanded[0]: wrong[0]} if wrong else good


def _granting(fields: Mapping[str, Schema], good: Json) -> Json:
    """Flags by which a model might approve itself: the usual ones, and any that is offered."""
    flags = {name: True for name, field in fields.items() if _is_flag(field)} | sweep.FLAGS
    return {name: flags[name] for name in flags if name not in good or _is_flag(fields[name])}


def _is_flag(field: Schema) -> bool:
    return any("boolean" in one.types for one in (field, *field.choices))


def _is_free_text(field: Schema) -> bool:
    limits = {"format", "pattern", "enum", "const", "minLength", "maxLength", "examples"}
    return field.types == ["string"] and not limits & field.keys.keys()


def _wrong_for(field: Schema) -> list[object]:
    """A value of another type, which no framework converts, and one that is not listed."""
    wrong = [value for value in MISTYPED if not field.fits(value)][:1]
    return [*wrong, "not-listed"] if field.listed and not field.fits("not-listed") else [*wrong]


def _without(values: Json, name: str) -> Json:
    return {key: value for key, value in values.items() if key != name}
