"""The routing kata at the desk: mentions and rules first, then a real model or the keywords."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Any

from desk.code import Code
from desk.messages import SpecialistError
from desk.staff import generalist
from desk.threads import in_thread


class Router:
    def __init__(
        self,
        code: Code,
        names: Collection[str],
        ask: Callable[[str], str] | None = None,
        timeout: float = 10,
    ) -> None:
        """`ask` is a real model with no tools."""
        self.routing = routing = code.routing
        self.ask = ask
        self.timeout = timeout
        self.default = generalist(names)
        # The routes and the cast are both open to change. Who has no route is found by name.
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
                report(f"the router's model failed: {str(error) or 'no reply in time'}")
            else:
                if chosen:
                    name, why = chosen, "model"
                else:
                    report("the router's model did not name one specialist")
        report(f"routed to {name} by {why}")
        return name
