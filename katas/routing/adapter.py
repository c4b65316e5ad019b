"""Given: makes any router a `Model` for kata 1's loop."""

from collections.abc import Callable
from typing import Generic, TypeVar

StepT = TypeVar("StepT")


class RouterModel(Generic[StepT]):
    """Hands `message` to the specialist that `route` names, then answers with what came back.

    `step` is kata 1's Step class. Make one RouterModel for each run.
    """

    def __init__(self, message: str, route: Callable[[str], str], step: Callable[..., StepT]):
        self.message = message
        self.route = route
        self.step = step
        self.lines_before_call: int | None = None

    def next_step(self, history: list[str]) -> StepT:
        if self.lines_before_call is None:
            self.lines_before_call = len(history)
            return self.step("call", self.route(self.message), self.message)
        return self.step("answer", "", "\n".join(history[self.lines_before_call :]))
