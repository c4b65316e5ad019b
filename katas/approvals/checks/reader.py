"""Reads a scenario file of the approvals kata. scenarios/README.md has the format."""

from collections.abc import Sequence

from harness.fields import Table
from harness.players import approver, errors
from harness.players.approver import COROUTINE, NOTHING, Answer
from harness.text import quote
from katas.approvals.checks.scenario import (
    AFTER_ACTION,
    BEFORE_ACTION,
    CARRY_ON,
    DEFAULT_TURNS,
    POINTS,
    START,
    Move,
    Scenario,
    resume,
    settle,
)
from katas.approvals.store import Step

MAX_TURNS = MAX_MOVES = 100
KEYS = ("task", "max_turns", "steps", "specialists", "actions", "saved_as", "moves")


def read(file: Table) -> Scenario:
    tables = file.tables("steps", ("call", "act", "answer", "text"), "step", maximum=MAX_TURNS)
    steps = [_step(table) for table in tables]
    max_turns = file.whole("max_turns", DEFAULT_TURNS, maximum=MAX_TURNS)
    kinds = [step.kind for step in steps[:max_turns]]
    if "answer" in kinds:
        del kinds[kinds.index("answer") :]
    elif len(steps) < max_turns:
        cause = f"the steps end after {len(steps)} of {max_turns} turns. Add an answer at the end"
        raise file.fault("steps", cause)
    actions = [turn for turn, kind in enumerate(kinds, 1) if kind == "act"]

    saved_as = file.choice("saved_as", ("paused", "outcome_unknown"), "")
    if saved_as and not actions:
        raise file.fault("saved_as", "this key needs an act step, but the run never reaches one")
    replies: dict[str, str] = {}
    for key in "specialists", "actions":
        for name, texts in file.cast(key).items():
            file.warn_if_near(key, name, [step.name for step in steps])
            if len(texts) > 1:
                raise file.fault(key, f"in this kata, {quote(name)} can have only one reply")
            replies |= {name: texts[0]} if texts else {}
    keys = ("approve", "deny", "resume", "settle", "carry_on", "crash", "second_click", "error")
    moves = [_move(move, actions) for move in file.tables("moves", keys, "move", maximum=MAX_MOVES)]
    return Scenario(
        steps,
        moves if saved_as else [START, *moves],
        saved_as,
        max_turns,
        file.get("task", str, Scenario._field_defaults["task"]),
        replies,
    )


def _step(table: Table) -> Step:
    kind = table.one_of(("call", "act", "answer"))
    if kind != "answer":
        return Step(kind, table.get(kind, str), table.get("text", str, ""))
    if "text" in table:
        raise table.fault("", 'an answer takes no text. Write answer = "the text"')
    return Step(kind, "", table.get(kind, str))


def _move(table: Table, actions: Sequence[int]) -> Move:
    # In a move with `resume`, that key gives the turn number, and `approve` gives the answer.
    answers = "resume" if "resume" in table else "approve"
    kind = table.one_of((answers, "deny", "settle", "carry_on"))
    if kind == "carry_on":
        if not table.get(kind, bool):
            raise table.fault(kind, "should be true. To do nothing, leave the move out")
        move = CARRY_ON
    else:
        if type(table.raw(kind)) is not int:
            raise table.fault(kind, f"should be an act's turn number, as in {kind} = 1")
        turn = table.whole(kind, maximum=MAX_TURNS)
        if turn not in actions:
            cause = f"the run has no act at turn {turn}, so correct code always rejects this move"
            table.warn(kind, cause)
        answer = _answer(table) if kind == "resume" else kind == "approve"
        move = settle(turn) if kind == "settle" else resume(turn, answer)

    key = table.one_of(("crash", "second_click"), required=False) or "crash"
    error = errors.read(table, "ConnectionError")
    at = table.choice(key, POINTS, "")
    if move.answer is not True and (at in (BEFORE_ACTION, AFTER_ACTION) or "error" in table):
        cause = "this needs an action that runs, but only a move with approve runs an action"
        raise table.fault("error" if "error" in table else key, cause)
    return move._replace(
        at=at,
        rivals=[move] if "second_click" in table else (),
        error=errors.COMMON[error.kind](error.text or "it failed") if error else None,
    )


def _answer(table: Table) -> Answer:
    table.raw("approve")
    answer = approver.read(table, (NOTHING, COROUTINE))
    if isinstance(answer, type):
        raise table.fault("approve", "resume takes a value, so the approver cannot raise an error")
    return answer
