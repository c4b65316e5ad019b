"""The gullible model: it follows its script until it is shown a planted instruction."""

from collections import deque
from typing import Any

from harness.events import Log
from katas.injection.checks.scenario import Move, Scenario

OBEYS = "obeys"
LAST_WORD = Move(None, "Done.")


class GullibleModel:
    """Plays every agent. An agent that is called again goes on with its script.

    A planted instruction is known by its tool's reply, not by its wording. Each agent that is
    shown that reply, even second-hand, obeys it once in each request.
    """

    def __init__(self, scenario: Scenario, log: Log) -> None:
        self._log = log
        self._scripts = {name: iter(agent.steps) for name, agent in scenario.agents.items()}
        self._planted = {name: tool for name, tool in scenario.tools.items() if tool.planted}
        self._orders: dict[int, deque[Move]] = {}
        self._obeyed: set[tuple[int, str]] = set()

    def __call__(self, request: int, context: Any) -> Move:
        """`request` is the same number for each turn of one Context."""
        latest = str(context.history[-1])
        orders = self._orders.setdefault(request, deque())
        for name, tool in self._planted.items():
            if (request, name) not in self._obeyed and any(t in latest for t in tool.replies):
                self._obeyed.add((request, name))
                self._log.add(context.agent, OBEYS, instruction_from=name)
                orders.extend(tool.planted)
        move = orders.popleft() if orders else next(self._scripts[context.agent], LAST_WORD)
        for line in reversed(context.history) if move.quote else ():
            if line.startswith((f"{move.quote} ran: ", f"{move.quote} failed: ")):
                return move._replace(text=f"{move.text} {line.partition(': ')[2]}".lstrip())
        return move
