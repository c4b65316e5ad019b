"""Plays a scenario on a supervisor and records what it does. Nothing is judged here."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fake_model import RUNAWAY_TURNS, ScriptedModel
from harness import guard
from harness.events import ACTS, RAISES, RETURNS, Log, refuse_async
from harness.failure import CourseFault
from harness.loop import stubs
from harness.loop.scenario import Move, Scenario
from harness.loop.stubs import Stub
from harness.players.approver import Answers
from harness.players.errors import CtrlC, is_real_ctrl_c
from harness.text import escape, quote

SUPERVISOR, MODEL, APPROVER, USER = "supervisor", "model", "approver", "user"

# The kinds of event, and the keys of their data. An action's run has the kind ACTS.
SHOWS = "shows"  # value: a History
PROPOSES = "proposes"  # value: a Proposal
ASKS = "asks about"  # value: a Move, or whatever else the approver was given
ANSWERS = "answers"  # value: what the approver returned or raised
RUNS = "runs on"  # text
REPLIES = "replies"  # text
CHANGES = "changes specialists or actions"

MAX_USES_A_TURN = 50
MAX_HISTORY_LINES = 100_000

NextMove = Callable[[list[str]], Move]  # A real model, which is given the history.


class History(NamedTuple):
    lines: Any  # A copy. It is a list of strings, unless the supervisor is wrong.
    seen_before: int

    @property
    def news(self) -> list[Any]:
        return list(self.lines[self.seen_before :])

    def __repr__(self) -> str:
        return repr(" ".join(map(str, self.news)))


class Proposal(NamedTuple):
    turn: int
    move: Move

    def __repr__(self) -> str:
        return repr(self.move)


class Ending(NamedTuple):
    run: Any
    is_a_run: bool
    function: Any  # That returned it.

    def __repr__(self) -> str:
        if not self.is_a_run:
            return "no Run was returned"
        run = self.run
        answer = "" if run.answer is None else f": {quote(run.answer, 300)}"
        return escape(f"{run.status} after {run.turns} turn{'s' * (run.turns != 1)}") + answer


def play(code: Any, scenario: Scenario, log: Log, next_move: NextMove | None = None) -> None:
    stubs.require()
    stage, supervise = _Stage(code, scenario, log, next_move), code.run_supervisor
    specialists = stage.stubs(RUNS, stubs.SPECIALISTS, scenario.specialists)
    actions = stage.stubs(ACTS, stubs.ACTIONS, scenario.actions)
    stage.arguments, stage.before = (specialists, actions), (specialists.copy(), actions.copy())
    options = {} if scenario.max_turns is None else {"max_turns": scenario.max_turns}
    if scenario.budget > RUNAWAY_TURNS:  # A supervisor may recurse instead of looping.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + 2 * scenario.budget))
    stubs.outbox.clear()
    try:
        run = supervise(scenario.task, stage, specialists, actions, stage.approve, **options)
        refuse_async(run, "run_supervisor")
    except BaseException as error:
        if isinstance(error, CourseFault) or is_real_ctrl_c(error):
            raise
        log.add(SUPERVISOR, RAISES, to=USER, error=error)
    else:
        stage.note_changes()
        ending = Ending(run, isinstance(run, code.Run), supervise)
        log.add(SUPERVISOR, RETURNS, to=USER, value=ending)
    finally:
        stage.answers.close()


class _Stage:
    """The model, the approver, the specialists and the actions that the supervisor is given."""

    def __init__(self, code: Any, scenario: Scenario, log: Log, next_move: NextMove | None) -> None:
        self.step, self.scenario, self.log = code.Step, scenario, log
        self.answers = Answers(log.person)
        self.move: Move | None = None
        self.uses = self.lines = 0
        self.arguments: tuple[dict[str, Stub], dict[str, Stub]] = {}, {}
        self.before = self.arguments
        moves = self._live(next_move) if next_move else scenario.steps
        limit = max(RUNAWAY_TURNS, scenario.budget + 1)
        self.model: ScriptedModel[Move] = ScriptedModel(moves, scenario.loop, limit)

    def _live(self, next_move: NextMove) -> Iterator[Move]:
        """They end at the answer or the budget, so broken code can't cause high costs."""
        for _ in range(self.scenario.budget):
            yield (move := next_move(self.model.seen[-1]))
            if move.kind == "answer":
                return

    def note_changes(self) -> None:
        if self.arguments != self.before:
            self.log.add(SUPERVISOR, CHANGES)
            self.before = self.arguments[0].copy(), self.arguments[1].copy()

    def next_step(self, history: list[str]) -> Any:
        if isinstance(history, list) and len(history) > MAX_HISTORY_LINES:
            raise guard.Stopped(
                f"the history has {len(history):,} lines. Is it appended to itself?",
                "the history stays small",
            )
        self.note_changes()
        if self.move or not self.model.seen:  # After its last step, asking again is no progress.
            self.log.add(SUPERVISOR, SHOWS, to=MODEL, value=History(history[:], self.lines))
        self.move, self.uses, self.lines = None, 0, len(history)
        move = self.move = self.model.next_step(history)
        self.log.add(MODEL, PROPOSES, to=SUPERVISOR, value=Proposal(len(self.model.seen), move))
        return self.step(move.kind, move.name, move.text)

    def _count_a_use(self) -> None:
        self.uses += 1
        if self.uses > MAX_USES_A_TURN:
            raise guard.Stopped("your code never stops repeating one step. It was stopped here.")

    def approve(self, step: Any) -> object:
        self._count_a_use()
        is_action = getattr(step, "kind", None) == "act"
        shown = Move("act", step.name, step.text) if is_action else step
        self.log.add(SUPERVISOR, ASKS, to=APPROVER, value=shown)
        answer: object = True
        try:
            if self.move and self.move.kind == "act":
                answer = self.answers.give(self.move.approve, self.move.name, self.move.text)
        except (Exception, CtrlC) as error:
            self.log.add(APPROVER, ANSWERS, to=SUPERVISOR, value=error)
            raise
        self.log.add(APPROVER, ANSWERS, to=SUPERVISOR, value=answer)
        return answer

    def stubs(
        self, kind: str, stock: Mapping[str, Stub], scripted: Mapping[str, Sequence[str]]
    ) -> dict[str, Stub]:
        functions = {}
        for name, stub in stock.items():
            if name not in self.scenario.without:
                functions[name] = self._recorded(kind, name, stubs.checked(name, stub))
        for name, replies in scripted.items():
            functions[name] = self._recorded(kind, name, replying(replies))
        return functions

    def _recorded(self, kind: str, name: str, stub: Stub) -> Stub:
        def recorded(text: str) -> str:
            self._count_a_use()
            self.log.add(name, kind, text=text)
            self.log.add(name, REPLIES, to=SUPERVISOR, text=(reply := stub(text)))
            return reply

        return recorded


def replying(replies: Sequence[str]) -> Stub:
    remaining = iter(replies)
    return lambda text: next(remaining, replies[-1])
