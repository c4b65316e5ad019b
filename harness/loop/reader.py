"""Reads and writes kata 1's scenario files. docs/scenarios.md describes the format."""

import json
from collections.abc import Collection
from typing import Any

from harness.fields import Table, nearest
from harness.loop import stubs
from harness.loop.scenario import STOPPED, Move, Scenario
from harness.players import approver
from harness.text import quote

MAX_TURNS = 1_000
KINDS = ("call", "act", "answer")
KEYS = ("task", "max_turns", "loop", "steps", "specialists", "actions", "without", "expect")


def read(file: Table) -> Scenario:
    task = file.get("task", str)
    steps = file.tables("steps", (*KINDS, "text", "approve"), "step", maximum=MAX_TURNS)
    scenario = Scenario(
        steps=[read_move(step) for step in steps],
        max_turns=file.whole("max_turns", maximum=MAX_TURNS) if "max_turns" in file else None,
        loop=file.get("loop", bool, False),
        specialists=read_replies(file, "specialists"),
        actions=read_replies(file, "actions"),
        task=task,
        without=tuple(file.texts("without", ())),
    )
    moves, trace = scenario.expected()
    if scenario.loop and not steps:
        raise file.fault("steps", "a loop needs at least one step")
    if trace[-1] == STOPPED and len(moves) < scenario.budget:
        raise file.fault(
            "steps",
            f"the steps end after {len(moves)} of {scenario.budget} turns, with no answer. "
            "End with an answer, set loop = true, or lower max_turns",
        )
    for step, move in zip(steps, scenario.steps, strict=True):
        if move.kind != "answer" and move.name not in scenario.without:
            warn_of_unknown(step, move, scenario.names(move.kind))
    for name in scenario.without:
        file.warn_if_near("without", name, stubs.NAMES)
    _check_expect(file, moves, trace)
    return scenario


def read_move(step: Table) -> Move:
    kind = step.one_of(KINDS)
    name = step.get(kind, str)
    if kind != "act" and "approve" in step:
        raise step.fault("", "only an act step can have the key approve")
    if kind == "answer":
        if "text" in step:
            raise step.fault("", 'an answer has no key text. Write answer = "the text"')
        return Move(kind, "", name)
    if kind == "act" and "approve" not in step:
        raise step.fault("", "an act must state approve = true or approve = false")
    return Move(kind, name, step.get("text", str, ""), approver.read(step))


def read_replies(file: Table, key: str) -> dict[str, list[str]]:
    return {name: replies or ["Done"] for name, replies in file.cast(key).items()}


def warn_of_unknown(step: Table, move: Move, names: Collection[str]) -> None:
    """An unknown name may be on purpose. But such an act never reaches the approver."""
    if move.kind == "call" or nearest(move.name, names, 0.75):
        step.warn_if_near(move.kind, move.name, names)
    elif move.kind == "act" and move.name not in names:
        cause = "is not an action, so this step never reaches the approval gate. Add the name"
        step.warn("act", f"{quote(move.name)} {cause} to [actions]")


def _check_expect(file: Table, moves: list[Move], trace: list[tuple[str, str]]) -> None:
    """The rules allow only one outcome, so [expect] must agree with that outcome."""
    stopped = trace[-1] == STOPPED
    outcome = {
        "status": "budget_exhausted" if stopped else "answered",
        "answer": None if stopped else moves[-1].text,
        "turns": len(moves),
        "trace": [list(entry) for entry in trace],
    }
    expect = file.table("expect", list(outcome))
    for key in expect:
        if any(move.approve == approver.CTRL_C for move in moves):
            raise expect.fault(key, "Ctrl-C ends this run, so it returns nothing. Remove [expect]")
        right = outcome[key]
        if expect.get(key, str if right is None else type(right)) != right:
            gives = "no answer" if right is None else json.dumps(right, ensure_ascii=False)[:400]
            raise expect.fault(
                key,
                "no correct supervisor can give this result, so the scenario is wrong. "
                f"These steps give {gives}",
            )


def write(scenario: Scenario) -> dict[str, Any]:
    return {
        "task": scenario.task,
        "max_turns": scenario.max_turns,
        "loop": scenario.loop or None,
        "without": scenario.without or None,
        "steps": [keys_of(move) for move in scenario.steps],
        "specialists": scenario.specialists,
        "actions": scenario.actions,
    }


def keys_of(move: Move) -> dict[str, object]:
    if move.kind == "answer":
        return {"answer": move.text}
    keys: dict[str, object] = {move.kind: move.name, "text": move.text}
    return keys | {"approve": approver.written(move.approve)} if move.kind == "act" else keys
