"""Given: the types of kata 1, which the suspects use. review.py says what a supervisor must do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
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
