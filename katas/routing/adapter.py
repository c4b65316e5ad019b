"""Given code: lets a router take the place of the model in the supervisor loop of kata 1."""

from collections.abc import Callable
from typing import Generic, TypeVar

StepT = TypeVar("StepT")


class RouterModel(Generic[StepT]):
    """A `Model` that proposes two steps.

    1. Call the specialist that `route(message)` names, with `message` as the text.
    2. Answer with the lines that this call added to the history.

    `step` is the Step class of kata 1. Create a new RouterModel for each run.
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
