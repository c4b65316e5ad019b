"""Reads and writes kata 1's scenario files. docs/scenarios.md describes the format."""

import json

from harness import fields, scenarios
from harness.fields import Table
from harness.loop import cast
from harness.loop.scenario import STOPPED, Move, Scenario
from harness.manifest import FIRST
from harness.players import approver

MOST_TURNS = 1_000
KINDS = ("call", "act", "answer")
KEYS = ("task", "max_turns", "loop", "steps", "specialists", "actions", "without", "expect")


def read(path: str) -> Scenario:
    """Raises CourseFault for a bad file."""
    opened = scenarios.read(path, FIRST, KEYS, from_table)
    scenario: Scenario = opened.scenario._replace(title=opened.title)
    return scenario


def from_table(file: Table) -> Scenario:
    task = file.get("task", str)
    steps = file.tables("steps", (*KINDS, "text", "approve"), "step", most=MOST_TURNS)
    scenario = Scenario(
        steps=[read_move(step) for step in steps],
        max_turns=file.whole("max_turns", most=MOST_TURNS) if "max_turns" in file else None,
        loop=file.get("loop", bool, False),
        specialists=read_replies(file.table("specialists")),
        actions=read_replies(file.table("actions")),
        task=task,
        without=tuple(file.texts("without", ())),
    )
    moves, trace = scenario.due()
    if scenario.loop and not steps:
        raise file.fault("steps", "a loop needs at least one")
    if trace[-1] == STOPPED and len(moves) < scenario.budget:
        raise file.fault(
            "steps",
            f"they run out after {len(moves)} of {scenario.budget} turns, with no answer. "
            "End with an answer, set loop = true, or lower max_turns",
        )
    for step, move in zip(steps, scenario.steps, strict=True):
        if move.kind != "answer" and move.name not in scenario.without:
            step.warn_if_near(move.kind, move.name, scenario.names(move.kind))
    for name in scenario.without:
        file.warn_if_near("without", name, cast.NAMES)
    _check_expect(file, moves, trace)
    return scenario


def read_move(step: Table) -> Move:
    kinds = [kind for kind in KINDS if kind in step]
    if len(kinds) != 1:
        found = " and ".join(kinds) or "none"
        raise step.fault("", f"needs exactly one of call, act and answer, but has {found}")
    kind = kinds[0]
    name = step.get(kind, str)
    if kind != "act" and "approve" in step:
        raise step.fault("", "only an act takes approve")
    if kind == "answer":
        if "text" in step:
            raise step.fault("", 'an answer takes no text. Write answer = "the text"')
        return Move(kind, "", name)
    if kind == "act" and "approve" not in step:
        raise step.fault("", "an act must state approve = true or approve = false")
    return Move(kind, name, step.get("text", str, ""), approver.read(step))


def read_replies(section: Table) -> dict[str, list[str]]:
    replies = {name: section.texts(name, most=scenarios.MOST_BYTES) for name in section}
    for name, texts in replies.items():
        if not texts:
            raise section.fault(name, "the list needs at least one reply")
    return replies


def _check_expect(file: Table, moves: list[Move], trace: list[tuple[str, str]]) -> None:
    """The rules allow one outcome and hold the learner to it, so [expect] must agree with it."""
    stopped = trace[-1] == STOPPED
    outcome = {
        "status": "budget_exhausted" if stopped else "answered",
        "answer": None if stopped else moves[-1].text,
        "turns": len(moves),
        "trace": [list(entry) for entry in trace],
    }
    expect = file.table("expect", list(outcome))
    for key in expect:
        right = outcome[key]
        if expect.get(key, str if right is None else type(right)) != right:
            gives = "no answer" if right is None else json.dumps(right, ensure_ascii=False)[:400]
            raise expect.fault(
                key,
                "no right supervisor can meet this, so the scenario is at fault. "
                f"These steps give {gives}",
            )


def to_toml(scenario: Scenario, recorded_from: str = "") -> str:
    optional = {
        "recorded_from": recorded_from or None,
        "max_turns": scenario.max_turns,
        "loop": scenario.loop or None,
        "without": scenario.without or None,
    }
    return fields.to_toml(
        {
            "title": scenario.title,
            "task": scenario.task,
            **{key: value for key, value in optional.items() if value is not None},
            "steps": [_keys_of(move) for move in scenario.steps],
            "specialists": scenario.specialists,
            "actions": scenario.actions,
        }
    )


def _keys_of(move: Move) -> dict[str, object]:
    if move.kind == "answer":
        return {"answer": move.text}
    keys: dict[str, object] = {move.kind: move.name, "text": move.text}
    return keys | {"approve": approver.written(move.approve)} if move.kind == "act" else keys
