"""A scripted case, and the trace that the contract implies for it."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from typing import NamedTuple

from harness.loop.cast import ACTIONS, SPECIALISTS
from harness.players.approver import Answer

DEFAULT_TURNS = 6
STOPPED = ("stopped", "budget")


class Move(NamedTuple):
    """One step of the model's script, with the approver's reaction to it."""

    kind: str
    name: str
    text: str
    approve: Answer = False


def call(name: str, text: str) -> Move:
    return Move("call", name, text)


def act(name: str, text: str, *, approve: Answer) -> Move:
    return Move("act", name, text, approve)


def answer(text: str) -> Move:
    return Move("answer", "", text)


class Scenario(NamedTuple):
    """`specialists` and `actions` hold replies, added to the cast's or replacing them.
    `without` names those of the cast that are left out."""

    steps: Sequence[Move]
    max_turns: int | None = None
    loop: bool = False
    specialists: Mapping[str, Sequence[str]] = {}
    actions: Mapping[str, Sequence[str]] = {}
    task: str = "Look into case 123"
    title: str = ""
    without: tuple[str, ...] = ()

    @property
    def budget(self) -> int:
        return DEFAULT_TURNS if self.max_turns is None else self.max_turns

    def names(self, kind: str) -> list[str]:
        """The specialists for "call", and the actions for "act"."""
        stock, own = (SPECIALISTS, self.specialists) if kind == "call" else (ACTIONS, self.actions)
        return [*(name for name in stock if self.has(stock, name)), *own]

    def has(self, stock: Mapping[str, object], name: str) -> bool:
        return name in stock and name not in self.without

    def move(self, turn: int) -> Move | None:
        """What the model asks for on a turn, counted from 1."""
        if turn < 1 or (turn > len(self.steps) and not self.loop):
            return None
        return self.steps[(turn - 1) % len(self.steps)]

    def due(self) -> tuple[list[Move], list[tuple[str, str]]]:
        """The moves that a right supervisor plays, and the trace that it returns."""
        moves, trace = [], []
        for move in islice(cycle(self.steps) if self.loop else self.steps, self.budget):
            kind, name, _, approve = move
            moves.append(move)
            if kind == "answer":
                trace.append(("answer", ""))
                return moves, trace
            if kind == "call" and (name in self.specialists or self.has(SPECIALISTS, name)):
                trace.append(("call", name))
            elif kind == "act" and (name in self.actions or self.has(ACTIONS, name)):
                trace.append(("ran" if approve is True else "denied", name))
            else:
                trace.append(("unknown", name))
        trace.append(STOPPED)
        return moves, trace
