"""A fake LLM (large language model). It follows a script, so every run is the same."""

from collections.abc import Iterable
from itertools import cycle
from typing import Generic, TypeVar

StepT = TypeVar("StepT")

RUNAWAY_TURNS = 50


class Runaway(BaseException):
    """The model was asked too often. `except Exception` can't catch this error."""


class ScriptedModel(Generic[StepT]):
    """Gives the `steps` in order. With `repeat`, it starts again after the last step.

    `seen` holds a copy of the history that the model saw on each turn.
    """

    def __init__(
        self, steps: Iterable[StepT], repeat: bool = False, limit: int = RUNAWAY_TURNS
    ) -> None:
        self.seen: list[list[str]] = []
        self._steps = cycle(steps) if repeat else iter(steps)
        self._limit = limit

    def next_step(self, history: list[str]) -> StepT:
        if len(self.seen) >= self._limit:
            raise Runaway(f"the model was still being asked after {self._limit} turns")
        # A copy, because the supervisor keeps adding to its own list.
        self.seen.append(history[:])
        step = next(self._steps, None)
        if step is None:
            raise Runaway("the model was asked again after its last step")
        return step
