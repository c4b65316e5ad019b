"""Chooses a specialist with the routing kata's code.

A mention such as "@hr" decides first, then a routing rule, then a real model, then the keywords.
"""

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Any

from desk.code import Code
from desk.messages import SpecialistError
from desk.staff import default_specialist
from desk.threads import in_thread

# The words that the user sees for each reason in the routing kata's decision.
REASONS = {
    "mention": "the message has its @name",
    "rule": "a routing rule matches",
    "score": "it has the best keyword score",
    "default": "it is the default specialist",
    "model": "the model chose it",
}


class Router:
    def __init__(
        self,
        code: Code,
        names: Collection[str],
        ask: Callable[[str], str] | None = None,
        timeout: float = 10,
    ) -> None:
        """`ask` sends a prompt to a real model, with no tools, and returns the model's text."""
        self.routing = routing = code.routing
        self.ask = ask
        self.timeout = timeout
        self.default = default_specialist(names)
        # The learner may change both the routes and the specialists. A specialist that has no
        # route gets a new route, whose only keyword is the specialist's name.
        self.routes = [route for route in routing.ROUTES if route.name in names]
        known = {route.name for route in self.routes}
        self.routes += [routing.Route(name, (name,)) for name in names if name not in known]
        self.rules = [rule for rule in routing.RULES if rule.route in names]

    async def route(self, text: str, user: Mapping[str, Any], report: Callable[[str], None]) -> str:
        name, why = self.routing.decide(text, user, self.routes, self.rules, self.default)
        if (ask := self.ask) and why in ("score", "default"):
            asking = in_thread(lambda: self.routing.route_by_model(text, ask, self.routes, ""))
            try:
                chosen = await asyncio.wait_for(asking, self.timeout)
            except (SpecialistError, asyncio.TimeoutError) as error:
                report(f"the router's model failed: {str(error) or 'it took too long'}")
            else:
                if chosen:
                    name, why = chosen, "model"
                else:
                    report("the router's model did not name exactly one specialist")
        report(f"routed to {name}, because {REASONS.get(why, why)}")
        return name
