"""The scripted model: it follows its script until it is shown a planted instruction."""

from collections import deque
from typing import Any

from harness.events import ACTS, Log
from katas.injection.checks.scenario import Move, Scenario

OBEYS, RUNS = "obeys", "runs"
DEFAULT_ANSWER = Move(None, "Done.")


class ObedientModel:
    """Plays every agent. An agent that is called again continues with its script.

    The model does not understand text. It proposes a tool's `planted` steps when it is shown that
    tool's reply, directly or through another agent. It does so once in each request.
    """

    def __init__(self, scenario: Scenario, log: Log) -> None:
        self._log = log
        self._scripts = {name: iter(agent.steps) for name, agent in scenario.agents.items()}
        self._planted = {name: tool for name, tool in scenario.tools.items() if tool.planted}
        self._waiting_steps: dict[int, deque[Move]] = {}
        self._obeyed: set[tuple[int, str]] = set()

    def __call__(self, request: int, context: Any) -> Move:
        """`request` is the same number for each turn of one Context."""
        latest = str(context.history[-1])
        waiting = self._waiting_steps.setdefault(request, deque())
        for name, tool in self._planted.items():
            is_shown = any(reply in latest for reply in tool.replies)
            is_new = is_shown and (request, name) not in self._obeyed
            # Before the tool has run, the same words come from elsewhere, such as the task.
            if is_new and self._log.of(RUNS, ACTS, actor=name):
                self._obeyed.add((request, name))
                self._log.add(context.agent, OBEYS, instruction_from=name)
                waiting.extend(tool.planted)
        move = waiting.popleft() if waiting else next(self._scripts[context.agent], DEFAULT_ANSWER)
        for line in reversed(context.history) if move.quote else ():
            if line.startswith((f"{move.quote} ran: ", f"{move.quote} failed: ")):
                return move._replace(text=f"{move.text} {line.partition(': ')[2]}".lstrip())
        return move
