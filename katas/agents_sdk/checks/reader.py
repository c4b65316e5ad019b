"""Reads a scenario file of the agents_sdk kata. scenarios/README.md has the format."""

from typing import Any

from harness.fields import Table
from harness.loop.reader import keys_of, read_move, read_replies, warn_of_unknown
from harness.loop.scenario import Move
from harness.players import errors
from katas.agents_sdk.checks.scenario import ERRORS, Scenario, is_last, raises

MAX_TURNS = 100
# The SDK's running time grows with the square of these two numbers.
MAX_CALLS_A_TURN = 10
MAX_CALLS = 100
KEYS = ("task", "max_turns", "loop", "steps", "specialists", "actions")
STEP_KEYS = ("call", "act", "answer", "error", "text", "approve")


def read(file: Table) -> Scenario:
    setting = Scenario(
        steps=[],
        specialists=read_replies(file, "specialists"),
        actions=read_replies(file, "actions"),
        max_turns=file.whole("max_turns", maximum=MAX_TURNS) if "max_turns" in file else None,
        loop=file.get("loop", bool, False),
        task=file.get("task", str, Scenario._field_defaults["task"]),
    )
    values = enumerate(file.items("steps", maximum=MAX_TURNS), 1)
    steps = [_turn(file, value, f"step {number}", setting) for number, value in values]
    scenario = setting._replace(steps=steps)
    turns = scenario.turns()
    if not steps:
        raise file.fault("steps", "there should be at least one step")
    if (calls := sum(len(turn) for turn in turns if not is_last(turn))) > MAX_CALLS:
        cause = f"the run makes {calls} tool calls, over the limit of {MAX_CALLS}"
        raise file.fault("steps", cause)
    if len(turns) < scenario.budget and not is_last(turns[-1]):
        raise file.fault(
            "steps",
            f"the steps end after {len(turns)} of {scenario.budget} turns, with no answer. "
            "End with an answer, set loop = true, or lower max_turns",
        )
    return scenario


def _turn(file: Table, value: object, place: str, setting: Scenario) -> Move | list[Move]:
    if not isinstance(value, list):
        return _move(Table(value, STEP_KEYS, place, file), setting)
    if not 1 <= len(value) <= MAX_CALLS_A_TURN:
        raise file.fault(place, f"a list should have from 1 to {MAX_CALLS_A_TURN} tool calls")
    moves = []
    for number, inner in enumerate(value, 1):
        table = Table(inner, STEP_KEYS, f"{place}, tool call {number}", file)
        moves.append(_move(table, setting))
        if moves[-1].kind not in ("call", "act"):
            raise table.fault(
                "", f"a list may contain only call and act steps, not {moves[-1].kind}"
            )
    return moves


def _move(table: Table, setting: Scenario) -> Move:
    if error := errors.read(table, "RuntimeError", ERRORS):
        if len(table.data) > 1:
            raise table.fault("", "a step with the key error must have no other key")
        return raises(error.kind) if error.text is None else raises(error.kind, error.text)
    move = read_move(table)
    if move.kind != "answer":
        warn_of_unknown(
            table, move, setting.specialists if move.kind == "call" else setting.actions
        )
    return move


def write(scenario: Scenario) -> dict[str, Any]:
    def keys(step: Move | list[Move]) -> object:
        if isinstance(step, list):
            return list(map(keys_of, step))
        return {"error": f"{step.name}: {step.text}"} if step.kind == "raises" else keys_of(step)

    return {
        "task": scenario.task,
        "max_turns": scenario.max_turns,
        "loop": scenario.loop or None,
        "steps": list(map(keys, scenario.steps)),
        "specialists": scenario.specialists,
        "actions": scenario.actions,
    }
