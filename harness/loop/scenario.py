"""A scripted case, and the trace that the contract implies for it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import NamedTuple

from harness.loop.stubs import ACTIONS, SPECIALISTS
from harness.players.approver import Answer
from harness.text import quote, shorten

DEFAULT_TURNS = 6
STOPPED = ("stopped", "budget")


class Move(NamedTuple):
    """One step of the model's script, with the approver's reaction to it."""

    kind: str
    name: str
    text: str
    approve: Answer = False

    def words(self, width: int) -> str:
        name = self.name if self.name.isidentifier() else quote(self.name)
        shown = "" if self.kind == "answer" else f" {shorten(name, 60)}"
        return f"{self.kind}{shown} {quote(self.text, width)}"

    def __repr__(self) -> str:
        return self.words(300)


def call(name: str, text: str) -> Move:
    return Move("call", name, text)


def act(name: str, text: str, *, approve: Answer) -> Move:
    return Move("act", name, text, approve)


def answer(text: str) -> Move:
    return Move("answer", "", text)


class Scenario(NamedTuple):
    """`specialists` and `actions` map names to replies. They add to the names in specialists.py,
    or replace them. `without` lists the names in specialists.py that are left out."""

    steps: Sequence[Move]
    max_turns: int | None = None
    loop: bool = False
    specialists: Mapping[str, Sequence[str]] = {}
    actions: Mapping[str, Sequence[str]] = {}
    task: str = "Look into case 123"
    without: tuple[str, ...] = ()
    only_the_budget: bool = False  # No other rule is judged.

    @property
    def budget(self) -> int:
        return DEFAULT_TURNS if self.max_turns is None else self.max_turns

    def names(self, kind: str) -> list[str]:
        """The specialists for "call", and the actions for "act"."""
        stock, own = (SPECIALISTS, self.specialists) if kind == "call" else (ACTIONS, self.actions)
        return [*(name for name in stock if self.has(stock, name)), *own]

    def has(self, stock: Mapping[str, object], name: str) -> bool:
        return name in stock and name not in self.without

    def entry(self, move: Move, approved: bool) -> tuple[str, str]:
        """What a right supervisor adds to the trace for this move."""
        kind, name, _, _ = move
        if kind == "answer":
            return "answer", ""
        if kind == "call" and (name in self.specialists or self.has(SPECIALISTS, name)):
            return "call", name
        if kind == "act" and (name in self.actions or self.has(ACTIONS, name)):
            return "ran" if approved else "denied", name
        return "unknown", name

    def expected(self) -> tuple[list[Move], list[tuple[str, str]]]:
        """The moves that a right supervisor plays, and the trace that it returns."""
        moves, trace = [], []
        for move in islice(cycle(self.steps) if self.loop else self.steps, self.budget):
            moves.append(move)
            trace.append(self.entry(move, move.approve is True))
            if move.kind == "answer":
                return moves, trace
        return moves, [*trace, STOPPED]


def with_turns_to_spare(scenario: Scenario) -> Scenario | None:
    moves, _ = scenario.expected()
    if len(moves) < scenario.budget - 1 or scenario.only_the_budget:
        return None
    return scenario._replace(steps=[*moves, answer("Done")], loop=False, max_turns=len(moves) + 9)


def simpler(scenario: Scenario) -> Iterator[Scenario]:
    for name in scenario.without:
        yield scenario._replace(without=tuple(one for one in scenario.without if one != name))
    for name in scenario.specialists:
        yield scenario._replace(specialists=_but(name, scenario.specialists))
    for name in scenario.actions:
        yield scenario._replace(actions=_but(name, scenario.actions))


def _but(name: str, replies: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    return {other: texts for other, texts in replies.items() if other != name}
