"""The types of kata 1, which the suspects use. You don't need to change this file.

review.py says what a correct supervisor must do.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal, Protocol


@dataclass
class Step:
    kind: Literal["call", "act", "answer"]
    name: str = ""
    text: str = ""


class Model(Protocol):
    def next_step(self, history: list[str]) -> Step: ...


@dataclass
class Run:
    status: Literal["answered", "budget_exhausted"]
    answer: str | None
    turns: int
    trace: list[tuple[str, str]]


Tools = Mapping[str, Callable[[str], str]]
Approver = Callable[[Step], object]


def with_its_own_steps(run_supervisor: Callable[..., Run]) -> Callable[..., Run]:
    """Wrap a supervisor. The wrapper converts each step to the Step class of that supervisor.

    Your tests create steps with the class Step above. A supervisor in another file, such as
    supervisor.py, may define its own class Step and call `isinstance(step, Step)`.
    """
    own_step = getattr(run_supervisor, "__globals__", {}).get("Step", Step)

    def run(task: str, model: Model, *values: object, **options: object) -> Run:
        def next_step(history: list[str]) -> object:
            step = model.next_step(history)
            return own_step(step.kind, step.name, step.text)

        return run_supervisor(task, SimpleNamespace(next_step=next_step), *values, **options)

    return run
