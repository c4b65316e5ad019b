"""A scenario of the approvals kata: the model's script, and what people and processes do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.loop import scenario as kata_1
from harness.players.approver import CTRL_C, NOTHING, RAISES, Answer, Returns
from katas.approvals.store import Step

DEFAULT_TURNS = 6

# Scenario files use these named points. A sweep uses numbers instead, to reach every point.
AFTER_LOAD, AFTER_SAVE = "after the load", "after the save"
BEFORE_ACTION, AFTER_ACTION = "before the action", "after the action"
POINTS = (AFTER_LOAD, BEFORE_ACTION, AFTER_ACTION, AFTER_SAVE)

AS_IT_WAS = "as it was"  # For settle: `happened` is True if the action really ran.


class Move(NamedTuple):
    """One process calls one method.

    At the point `at`, other processes make the moves in `rivals`. If there are no such moves, the
    process crashes at that point.
    """

    method: str  # A method of Supervisor, or "save" for a process that only saves the run.
    turn: int = 0
    answer: Answer = False
    at: int | str = 0
    rivals: Sequence["Move"] = ()
    error: BaseException | None = None  # The action has its effect, and then raises this.


def resume(turn: int, approved: Answer) -> Move:
    return Move("resume", turn, approved)


def settle(turn: int, happened: bool | str | Returns = AS_IT_WAS) -> Move:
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
    one_process: bool = False  # The same Supervisor object makes the moves, until a crash.
    starter_perform: bool = False  # Use the starter's `perform` instead of the learner's.


def from_kata_1(scenario: kata_1.Scenario) -> Scenario:
    """Kata 1's scenario with a pause at each action. A call to finance replaces an unknown name."""
    steps, moves = [], [START]
    for turn, (move, (outcome, _)) in enumerate(zip(*scenario.expected(), strict=False), 1):
        steps.append(Step("call", "finance") if outcome == "unknown" else Step(*move[:3]))
        if outcome in ("ran", "denied"):
            if move.approve == CTRL_C:  # The person leaves without an answer: the run stays paused.
                break
            no_answer = move.approve == RAISES or isinstance(move.approve, type)
            moves.append(resume(turn, NOTHING if no_answer else move.approve))
    tools = {**scenario.specialists, **scenario.actions}
    replies = {name: texts[0] for name, texts in tools.items()}
    return Scenario(steps, moves, "", scenario.budget, scenario.task, replies)


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs that the timeline does not show."""
    inputs: dict[str, object] = {"steps": [_Written(step) for step in scenario.steps]}
    if scenario.max_turns != DEFAULT_TURNS:
        inputs["max_turns"] = scenario.max_turns
    if scenario.one_process:
        inputs["note"] = "the same Supervisor object gets all calls, until its process crashes"
    return inputs


class _Written(NamedTuple):
    step: Step

    def __repr__(self) -> str:
        return " ".join(filter(None, (self.step.kind, self.step.name, repr(self.step.text))))
