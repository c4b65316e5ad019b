"""Reads a scenario file of the approvals kata. scenarios/README.md describes the format."""

from collections.abc import Sequence

from harness.fields import Table
from harness.players import approver
from harness.players.approver import COROUTINE, NOTHING, Answer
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

MOST_TURNS = MOST_MOVES = 100
KEYS = ("task", "max_turns", "steps", "replies", "saved_as", "moves")


def read(file: Table) -> Scenario:
    tables = file.tables("steps", ("call", "act", "answer", "text"), "step", most=MOST_TURNS)
    steps = [_step(table) for table in tables]
    max_turns = file.whole("max_turns", DEFAULT_TURNS, most=MOST_TURNS)
    kinds = [step.kind for step in steps[:max_turns]]
    if "answer" in kinds:
        del kinds[kinds.index("answer") :]
    elif len(steps) < max_turns:
        cause = f"they run out after {len(steps)} of {max_turns} turns. End with an answer"
        raise file.fault("steps", cause)
    actions = [turn for turn, kind in enumerate(kinds, 1) if kind == "act"]

    saved_as = file.choice("saved_as", ("paused", "outcome_unknown"), "")
    if saved_as and not actions:
        raise file.fault("saved_as", "the run never reaches an act, so it can't wait at one")
    replies = file.table("replies")
    for name in replies:
        replies.warn_if_near(name, name, [step.name for step in steps])
    keys = ("approve", "deny", "resume", "settle", "carry_on", "crash", "second_click", "error")
    moves = [_move(move, actions) for move in file.tables("moves", keys, "move", most=MOST_MOVES)]
    return Scenario(
        steps,
        moves if saved_as else [START, *moves],
        saved_as,
        max_turns,
        file.get("task", str, Scenario._field_defaults["task"]),
        {name: replies.get(name, str) for name in replies},
    )


def _step(table: Table) -> Step:
    kind = _one_of(table, ("call", "act", "answer"))
    if kind != "answer":
        return Step(kind, table.get(kind, str), table.get("text", str, ""))
    if "text" in table:
        raise table.fault("", 'an answer takes no text. Write answer = "the text"')
    return Step(kind, "", table.get(kind, str))


def _move(table: Table, actions: Sequence[int]) -> Move:
    # Beside `resume`, which gives the turn, `approve` is the answer.
    answers = "resume" if "resume" in table else "approve"
    kind = _one_of(table, (answers, "deny", "settle", "carry_on"))
    if kind == "carry_on":
        if not table.get(kind, bool):
            raise table.fault(kind, "should be true. To do nothing, leave the move out")
        move = CARRY_ON
    else:
        if type(table.raw(kind)) is not int:
            raise table.fault(kind, f"should be the turn of an act, as in {kind} = 1")
        turn = table.whole(kind, most=MOST_TURNS)
        if turn not in actions:
            cause = f"the run reaches no act at turn {turn}, so this move can only be refused"
            table.warnings.append(f"{table.at(kind)}: {cause}")
        answer = _answer(table) if kind == "resume" else kind == "approve"
        move = settle(turn) if kind == "settle" else resume(turn, answer)

    if "crash" in table and "second_click" in table:
        raise table.fault("", "takes crash or second_click, but not both")
    key = "crash" if "crash" in table else "second_click"
    at = table.choice(key, POINTS, "")
    if move.answer is not True and (at in (BEFORE_ACTION, AFTER_ACTION) or "error" in table):
        raise table.fault("error" if "error" in table else key, "only approve runs an action")
    return move._replace(
        at=at,
        rivals=[move] if "second_click" in table else (),
        error=ConnectionError(table.get("error", str)) if "error" in table else None,
    )


def _answer(table: Table) -> Answer:
    table.raw("approve")
    answer = approver.read(table, (NOTHING, COROUTINE))
    if isinstance(answer, type):
        raise table.fault("approve", "resume is given an answer, so nobody can raise an error")
    return answer


def _one_of(table: Table, keys: Sequence[str]) -> str:
    found = [key for key in keys if key in table]
    if len(found) != 1:
        has = " and ".join(found) or "none"
        raise table.fault("", f"needs exactly one of {', '.join(keys)}, but has {has}")
    return found[0]
