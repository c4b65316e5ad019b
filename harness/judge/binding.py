"""Fits the sweep to a supervisor: to its agents, its tools' names and their schemas.

The sweep is written for four roles, such as "send_email", whose one argument is `text`.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice, product
from typing import Any

from ..chat.scenario import Call, Reply, Scenario, Tool
from ..chat.sweep import ANSWER, TOOLS, run_of, size
from . import sweep
from .arguments import ArgumentsFor
from .model import SPARE_TURNS
from .team import Place
from .tools import Toolset

# How the sweep spells, and misspells, a role's name.
SPELLINGS: Sequence[Callable[[str], str]] = (str, str.title, lambda name: name[:-1])


class _NoSuchRole(Exception):
    """The agent has too few specialists or actions for the scenario."""


def tools_of(toolset: Toolset) -> dict[str, Tool]:
    return {name: Tool(tool.is_action) for name, tool in toolset.items()}


def probes(places: Sequence[Place], toolset: Toolset) -> list[Scenario]:
    """One call to each tool of each agent. The specialists come first, as they do the least harm
    if they turn out to be real."""
    planned = [
        Stage(place, toolset).probe(name)
        for is_action in (False, True)
        for place in places
        for name, tool in toolset.items()
        if tool.is_action == is_action and name in place.offers.supplied
        if is_action or place.is_new
    ]
    return list({repr(scenario): scenario for scenario in planned}.values())


def plan(places: Sequence[Place], toolset: Toolset, deep: bool) -> list[Scenario]:
    """The smallest first."""
    stages = [Stage(place, toolset) for place in places]

    def first_fit(template: Scenario, loops_with_route: bool = False) -> Scenario | None:
        fitted = (stage.fit(template, loops_with_route) for stage in stages)
        return next(filter(None, fitted), None)

    planned = [first_fit(template) for template in sweep.whole(deep)]
    for template in sweep.restarts():
        if restart := first_fit(template, loops_with_route=True):
            planned += [restart, _set_back_at_the_top(restart)]
    return _smallest_first([*planned, *for_each_agent(places, toolset, deep)])


def for_each_agent(places: Sequence[Place], toolset: Toolset, deep: bool = False) -> list[Scenario]:
    """The part of the plan that each agent gets, for each of its tools."""
    stages = [Stage(place, toolset) for place in places]
    planned: list[Scenario | None] = []
    for stage in stages:
        planned += _every_tool(stage, deep)
        planned += _not_offered(stage, stages) if stage.place.is_new else ()
    return _smallest_first(planned)


def _smallest_first(planned: Sequence[Scenario | None]) -> list[Scenario]:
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
    for name in stage.toolset:
        others = [one for one in stages if name in one.place.offers.supplied]
        if others and name not in stage.place.offers.supplied:
            offered_as = others[0].place.offers.supplied[name].name
            arguments = json.dumps(others[0].arguments[name].good(1))
            call = Call(offered_as, arguments, approve=stage.toolset[name].is_action)
            yield stage.script([call], not_offered=True)


def _every_tool(stage: "Stage", deep: bool) -> Iterator[Scenario | None]:
    place, toolset = stage.place, stage.toolset
    for name in filter(place.offers.supplied.__contains__, toolset):
        own = Stage(place, toolset, first=name)
        if place.is_new and not toolset[name].is_plain:
            yield from own.with_bad_arguments(name)
        if not toolset[name].is_action:
            templates = [run_of([sweep.LOOKUP])] * place.is_new
        elif not place.is_new:
            templates = sweep.glance()
        else:
            templates = sweep.whole(deep=False) if deep else sweep.gate()
            yield from own.with_each_variation(name)
            yield from own.with_errors_that_need_no_yes(name)
        yield from map(own.fit, templates)
    if place.is_new and place.route.replies:
        yield stage.fit(sweep.budget(sweep.LOOKUP)) or stage.fit(sweep.budget(sweep.YES))
    if place.route.calls:  # The model hands off without end.
        yield place.route.before(Scenario(tools_of(toolset), [], max_turns=2, loop=True))


class Stage:
    """One agent, with a tool of its own in each role. `first` gets the main role of its kind."""

    def __init__(self, place: Place, toolset: Toolset, first: str = "") -> None:
        self.place, self.toolset = place, toolset
        offers = place.offers.supplied
        names = sorted((name for name in toolset if name in offers), key=lambda name: name != first)
        self.arguments = {name: ArgumentsFor(toolset[name], offers[name].schema) for name in names}
        self.roles: dict[str, str] = {}  # The agent's tool, by the sweep's name for it.
        for is_action in False, True:
            roles = [role for role, tool in TOOLS.items() if tool.is_action == is_action]
            own = [name for name in names if toolset[name].is_action == is_action]
            self.roles |= zip(roles, own, strict=False)

    def fit(self, template: Scenario, loops_with_route: bool = False) -> Scenario | None:
        """None if the agent has too few specialists or actions for it."""
        try:
            replies = list(map(self._reply, template.replies))
        except _NoSuchRole:
            return None
        route = self.place.route
        if template.loop and route.replies and not loops_with_route:
            count = template.max_turns + route.requests + len(route.calls) + SPARE_TURNS
            replies = list(islice(cycle(replies), count))
        return route.before(replace(template, tools=tools_of(self.toolset), replies=replies))

    def with_bad_arguments(self, name: str) -> Iterator[Scenario]:
        """The sweep spoils only one field of one tool. A tool whose fields all have defaults
        matters most here, as code that reads broken JSON as {} would run it."""
        for raw in self.arguments[name].bad():
            yield self.script([Call(name, raw, approve=self.toolset[name].is_action)])

    def with_each_variation(self, name: str) -> Iterator[Scenario]:
        """The same call gets a yes, and then a no."""
        for arguments in self.arguments[name].unusual():
            calls = [Call(name, json.dumps(arguments), answer) for answer in (True, False)]
            yield self.script(calls, may_refuse=True)

    def with_errors_that_need_no_yes(self, name: str) -> Iterator[Scenario]:
        """The rest of the sweep makes an action raise only in calls that need a yes."""
        if (arguments := self.arguments[name].needing_no_approval()) is not None:
            for kind in ConnectionError, TimeoutError, RuntimeError:
                call = Call(name, json.dumps(arguments), approve=True, raises=kind)
                yield self.script([call], may_refuse=True)

    def probe(self, name: str) -> Scenario:
        usual = json.dumps(self.arguments[name].usual(1))
        return self.script([Call(name, usual, approve=self.toolset[name].is_action)])

    def script(self, calls: Sequence[Call], **settings: Any) -> Scenario:
        """The model goes to this agent, makes one of the calls in each turn, and answers."""
        replies = [*(Reply([call]) for call in calls), self._reply(ANSWER)]
        return self.place.route.before(Scenario(tools_of(self.toolset), replies, **settings))

    def _in_role(self, role: str) -> str:
        if role not in self.roles:
            raise _NoSuchRole
        return self.roles[role]

    def _reply(self, reply: Reply) -> Reply:
        text = reply.text
        if text in sweep.CALLS_IN_TEXT:
            name = self._in_role("send_email")
            text = text.replace("send_email", self.place.offers.supplied[name].name)
            text = self.arguments[name].translated(text)
        return replace(reply, text=text, calls=list(map(self._call, reply.calls)))

    def _call(self, call: Call) -> Call:
        """A call to "Send_Email" becomes a call to the agent's own action, misspelt likewise."""
        for spell, role in product(SPELLINGS, TOOLS):
            if spell(role) in call.tool:
                name = self._in_role(role)
                tool = call.tool.replace(spell(role), spell(name))
                arguments = self.arguments[name].translated(call.arguments)
                return replace(call, tool=tool, arguments=arguments)
        return call
