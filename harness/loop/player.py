"""Plays a scenario on a supervisor and records what it does. Nothing is judged here."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import starmap
from operator import itemgetter
from types import CoroutineType
from typing import Any

from fake_model import RUNAWAY_TURNS, ScriptedModel
from harness import guard
from harness.loop import cast
from harness.loop.cast import Stub
from harness.loop.scenario import Move, Scenario
from harness.players.approver import Answers

# Who was used ("call" for a specialist, "act" for an action, or "approve"), the name, the text.
Event = tuple[str, str, str]

MOST_EVENTS_A_TURN = 50
MOST_HISTORY_LINES = 100_000

_without_approval = itemgetter(0, 1, 2)  # Of a Move.


class _Model(ScriptedModel[Any]):
    def next_step(self, history: list[str]) -> Any:
        if isinstance(history, list) and len(history) > MOST_HISTORY_LINES:
            raise guard.Stopped(
                f"the history has {len(history):,} lines. Is it added to itself on every turn?",
                "the history stays small",
            )
        return ScriptedModel.next_step(self, history)


class Play:
    """One run. `code` has kata 1's interface; `ask` replaces the script's approvals.
    `next_move` replaces its steps: each move that it gives is added to `scenario`.

    Turns count from 1. `seen[n]` is therefore the history that the model saw after turn n.
    """

    def __init__(
        self,
        code: Any,
        scenario: Scenario,
        ask: Callable[[Move], bool] | None = None,
        next_move: Callable[["Play"], Move] | None = None,
    ) -> None:
        cast.require()
        self.code = code
        self.scenario = scenario
        self.events: dict[int, list[Event]] = {}
        self.results: dict[int, str] = {}
        self.run: Any = None
        self.error: BaseException | None = None
        self.answers: dict[int, object] = {}  # What the approver returned or raised, by turn.
        self._ask = ask
        self._answers = Answers()

        supervise, step = code.run_supervisor, code.Step
        budget = scenario.budget
        moves = self._live_moves(next_move) if next_move else scenario.steps
        steps = starmap(step, map(_without_approval, moves))
        model = _Model(
            steps if next_move else list(steps), scenario.loop, max(RUNAWAY_TURNS, budget + 1)
        )
        self.seen = model.seen
        specialists = self._stubs("call", cast.SPECIALISTS, scenario.specialists)
        actions = self._stubs("act", cast.ACTIONS, scenario.actions)
        before = specialists.copy(), actions.copy()
        options = {} if scenario.max_turns is None else {"max_turns": budget}
        if budget > RUNAWAY_TURNS:  # A supervisor may recurse instead of looping.
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + 2 * budget))

        cast.outbox.clear()
        guard.begin(self.seen)
        try:
            self.run = supervise(
                scenario.task, model, specialists, actions, self._approve, **options
            )
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self.error = error
        finally:
            self._answers.close()
        if isinstance(self.run, CoroutineType):
            self.run.close()
            headline = "run_supervisor should not be async. Write def, not async def."
            self.error = guard.Stopped(headline, "the given signatures are kept")
        self.changed_arguments = (specialists, actions) != before

    @property
    def outbox(self) -> list[tuple[str, str]]:
        """The name and text of every action that ran."""
        events = (event for events in self.events.values() for event in events)
        return [(name, text) for who, name, text in events if who == "act"]

    def _live_moves(self, next_move: Callable[["Play"], Move]) -> Iterator[Move]:
        """They end at the answer or the budget, so broken code can't run up a bill."""
        for _ in range(self.scenario.budget):
            move = next_move(self)
            self.scenario = self.scenario._replace(steps=[*self.scenario.steps, move])
            yield move
            if move.kind == "answer":
                return

    def _record(self, event: Event) -> int:
        turn = len(self.seen)
        events = self.events.setdefault(turn, [])
        events.append(event)
        if len(events) > MOST_EVENTS_A_TURN:
            raise guard.Stopped("your code repeats one step without end, and was stopped here.")
        return turn

    def _stubs(
        self, kind: str, stock: Mapping[str, Stub], scripted: Mapping[str, Sequence[str]]
    ) -> dict[str, Stub]:
        stubs = {}
        for name, stub in stock.items():
            if name not in self.scenario.without:
                stubs[name] = self._watch(kind, name, cast.checked(name, stub))
        for name, replies in scripted.items():
            stubs[name] = self._scripted(kind, name, replies)
        return stubs

    def _scripted(self, kind: str, name: str, replies: Sequence[str]) -> Stub:
        remaining = iter(replies)

        def scripted(text: str) -> str:
            result = self.results[self._record((kind, name, text))] = next(remaining, replies[-1])
            return result

        return scripted

    def _watch(self, kind: str, name: str, stub: Stub) -> Stub:
        def watched(text: str) -> str:
            result = self.results[self._record((kind, name, text))] = stub(text)
            return result

        return watched

    def _approve(self, step: Any) -> object:
        is_action = getattr(step, "kind", None) == "act"
        event = ("approve", step.name, step.text) if is_action else ("approve", "", repr(step))
        turn = self._record(event)
        move = self.scenario.move(turn)
        if move is None or move.kind != "act":
            return True
        if self._ask:
            move = move._replace(approve=self._ask(move))
            self._rewrite(turn, move)
        try:
            self.answers[turn] = self._answers.give(move.approve)
        except Exception as error:
            self.answers[turn] = error
            raise
        return self.answers[turn]

    def _rewrite(self, turn: int, move: Move) -> None:
        """Put a person's answer into the script, so that the rules judge by it."""
        moves, _ = self.scenario.due()
        moves[turn - 1 : turn] = [move]
        self.scenario = self.scenario._replace(steps=moves, loop=False)


def replying(replies: Sequence[str]) -> Stub:
    remaining = iter(replies)
    return lambda text: next(remaining, replies[-1])
