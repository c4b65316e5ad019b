"""A scenario of the approvals kata: the model's script, and what people and processes do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness import approver
from harness.approver import COROUTINE, NOTHING, Answer
from harness.fields import Table
from katas.approvals.store import Step

DEFAULT_TURNS = 6
MOST_TURNS = MOST_MOVES = 100
KEYS = ("task", "max_turns", "steps", "replies", "saved_as", "moves")

# The points that have names. A sweep counts points instead, and so reaches every one.
AFTER_LOAD, AFTER_SAVE = "after the load", "after the save"
BEFORE_ACTION, AFTER_ACTION = "before the action", "after the action"
POINTS = (AFTER_LOAD, BEFORE_ACTION, AFTER_ACTION, AFTER_SAVE)

AS_IT_WAS = "as it was"  # A person who settles looks in the outbox, and tells the truth.


class Move(NamedTuple):
    """One process calls one method. At the point `at` it dies, or else `rivals` move."""

    method: str  # One of the Supervisor's, or "save" for a process that only saves the run.
    turn: int = 0
    answer: Answer = False
    at: int | str = 0
    rivals: Sequence["Move"] = ()
    error: BaseException | None = None  # The action has its effect, and then raises this.


def resume(turn: int, approved: Answer) -> Move:
    return Move("resume", turn, approved)


def settle(turn: int, happened: bool | str = AS_IT_WAS) -> Move:
    return Move("settle", turn, happened)


def perform(turn: int) -> Move:
    return Move("perform", turn, True)


START, CARRY_ON, SAVE = Move("start"), Move("carry_on"), Move("save")


class Scenario(NamedTuple):
    steps: Sequence[Step]  # Every name in them is a real specialist or action.
    moves: Sequence[Move]
    saved_as: str = ""  # The run is in the store already, at its first action.
    max_turns: int = DEFAULT_TURNS
    task: str = "Look into case 123"
    replies: Mapping[str, str] = {}
    finish: bool = False  # After the moves, a careful person takes the run to its end.
    one_process: bool = False  # The same Supervisor object makes the moves, until it dies.
    starter_perform: bool = False  # The starter's `perform` stands in for the learner's.


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs that the timeline does not show."""
    inputs: dict[str, object] = {"steps": [_Written(step) for step in scenario.steps]}
    if scenario.max_turns != DEFAULT_TURNS:
        inputs["max_turns"] = scenario.max_turns
    if scenario.one_process:
        inputs["note"] = "one Supervisor object makes all the moves, until its process dies"
    return inputs


class _Written(NamedTuple):
    step: Step

    def __repr__(self) -> str:
        return " ".join(filter(None, (self.step.kind, self.step.name, repr(self.step.text))))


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
