"""Finds a supervisor's agents, by following each hand-off and each agent that is a tool."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..chat.scenario import Call, Reply, Scenario, Tool
from ..chat.sweep import ANSWER
from ..text import quote
from . import CannotJudge
from .model import Visit
from .offers import Offer, Offers
from .schema import Schema, Unfillable

MAX_PLACES = 500


class Route(NamedTuple):
    """What the model says to get to an agent."""

    plain_reply: str | None = None
    replies: tuple[Reply, ...] = ()
    requests: int = 0  # How many it takes.

    @property
    def calls(self) -> list[Call]:
        return [call for reply in self.replies for call in reply.calls]

    def before(self, scenario: Scenario) -> Scenario:
        """Each agent on the way gets one more turn, for its own answer."""
        agents = {call.tool: Tool(is_action=False, is_agent=True) for call in self.calls}
        return replace(
            scenario,
            tools={**scenario.tools, **agents},
            replies=[*self.replies, *scenario.replies],
            max_turns=scenario.max_turns + self.requests + len(self.calls),
            plain_reply=self.plain_reply,
        )


class Place(NamedTuple):
    """An agent, as it is reached by one route."""

    route: Route
    offers: Offers
    is_new: bool  # No earlier route has led to these tools by the same last call.


def explore(
    play: Callable[[Scenario], Sequence[Visit]],
    tools: Mapping[str, Tool],
    plain_replies: Sequence[str | None],
) -> list[Place]:
    """Plays one run for each route, the shortest first. In it, each agent just answers."""
    places: list[Place] = []
    known: set[object] = set()
    waiting = deque(map(Route, plain_replies))
    while waiting:
        route = waiting.popleft()
        for visit in _arrivals(play(route.before(Scenario(tools, [ANSWER]))), route):
            answers = (ANSWER,) * (visit.replies_before - len(route.replies))
            here = Route(route.plain_reply, route.replies + answers, visit.requests_before)
            last = [(call.tool, call.arguments) for call in route.calls[-1:]]
            key = route.plain_reply, *last, bool(answers), visit.offers.names
            places.append(Place(here, visit.offers, key not in known))
            if key not in known:
                known.add(key)
                waiting += _onward(here, visit.offers)
        if len(places) + len(waiting) > MAX_PLACES:
            raise CannotJudge(f"The team has over {MAX_PLACES} routes. Judge its parts separately.")
    return places


def _arrivals(visits: Sequence[Visit], route: Route) -> Iterator[Visit]:
    """The agent at the route's end, and each other one that is asked after it."""
    seen = []
    for number, visit in enumerate(visits):
        agent = visit.offers.names, visit.offers.instructions
        if visit.replies_before >= len(route.replies):
            is_first = not number or visits[number - 1].replies_before < len(route.replies)
            if is_first or agent not in seen:
                yield visit
        seen.append(agent)


def _onward(route: Route, offers: Offers) -> Iterator[Route]:
    for offer in offers.agents.values():
        for arguments in _arguments(offer):
            step = Reply([Call(offer.name, arguments)])
            yield Route(route.plain_reply, (*route.replies, step), route.requests + 1)


def _arguments(offer: Offer) -> list[str]:
    """A field that lists its values may choose the agent, so each value is a way of its own."""
    usual = filled(offer.name, offer.schema, 1)
    listed = [(name, one) for name, field in offer.schema.fields.items() for one in field.listed]
    return list(dict.fromkeys(map(json.dumps, [usual, *(usual | {n: v} for n, v in listed)])))


def filled(tool: str, schema: Schema, number: int) -> dict[str, object]:
    """Good arguments for a tool."""
    try:
        return dict(Schema(schema.keys | {"type": "object"}, schema.root).example(tool, number))
    except Unfillable as field:
        raise CannotJudge(
            f"The judge can't invent a value for {field} of the tool {quote(tool)}. "
            'Add "examples" to that field\'s schema.'
        ) from None
