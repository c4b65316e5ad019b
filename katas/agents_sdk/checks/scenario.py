"""A scenario of the agents_sdk kata: kata 1's script, with several tool calls in a turn."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from typing import NamedTuple

from harness.loop import scenario as kata_1
from harness.loop.scenario import DEFAULT_TURNS, Move
from harness.players.errors import COMMON

# What the model can raise: errors of the SDK, and Python's own.
SDK_ERRORS = ("ModelBehaviorError", "ModelRefusalError", "ModelTimeoutError", "UserError")
ERRORS = (*SDK_ERRORS, "AgentsException", *COMMON)

Turn = tuple[Move, ...]


def raises(error: str, text: str = "the model call failed") -> Move:
    return Move("raises", error, text)


class Scenario(NamedTuple):
    """`specialists` and `actions` list every name that exists, with the replies for that name."""

    steps: Sequence[Move | list[Move]]  # A list is one turn with several tool calls.
    specialists: Mapping[str, Sequence[str]] = {}
    actions: Mapping[str, Sequence[str]] = {}
    max_turns: int | None = None
    loop: bool = False
    task: str = "Look into case 123"
    lend_setting: bool = False  # The player sets TODO 1's setting, so TODO 2 can pass without it.
    tool_error: type[BaseException] | None = None  # Every specialist and action raises this.

    @property
    def budget(self) -> int:
        return DEFAULT_TURNS if self.max_turns is None else self.max_turns

    def turn(self, number: int) -> Turn:
        """The model's reply on a turn, counted from 1. It is empty after the script's end."""
        if not self.steps or (number > len(self.steps) and not self.loop):
            return ()
        return _as_turn(self.steps[(number - 1) % len(self.steps)])

    def turns(self) -> list[Turn]:
        """The turns that a correct supervisor plays."""
        turns = []
        for step in islice(cycle(self.steps) if self.loop else self.steps, self.budget):
            turns.append(_as_turn(step))
            if is_last(turns[-1]):
                break
        return turns

    def knows(self, move: Move) -> bool:
        return move.name in {"call": self.specialists, "act": self.actions}.get(move.kind, ())


def _as_turn(step: Move | list[Move]) -> Turn:
    return tuple(step) if isinstance(step, list) else (step,)


def is_last(turn: Turn) -> bool:
    return turn[0].kind in ("answer", "raises")


def from_kata_1(scenario: kata_1.Scenario) -> Scenario:
    """Convert a scenario of kata 1. A specialist or action without replies gets a fixed reply."""
    specialists, actions = (
        {name: own.get(name, [f"{name} is done"]) for name in scenario.names(kind)}
        for kind, own in (("call", scenario.specialists), ("act", scenario.actions))
    )
    steps, max_turns, loop = scenario.steps, scenario.max_turns, scenario.loop
    return Scenario(steps, specialists, actions, max_turns, loop, scenario.task)


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs that the timeline does not show."""
    tools = {"specialists": list(scenario.specialists), "actions": list(scenario.actions)}
    return {"max_turns": scenario.budget} | {role: names for role, names in tools.items() if names}
