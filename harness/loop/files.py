"""Reads and writes scenario files. docs/scenarios.md describes the format."""

import difflib
import json
import os
import sys
from collections.abc import Sequence
from typing import Any, TypeVar
from unittest import SkipTest

from harness.failure import CourseFault
from harness.loop.scenario import NOTHING, RAISES, STOPPED, Move, Scenario
from harness.text import escape, quote

T = TypeVar("T")

MOST_BYTES = 1_000_000
MOST_TURNS = 1_000
KINDS = ("call", "act", "answer")
KEYS = ("title", "task", "max_turns", "loop", "steps", "specialists", "actions", "expect")
TYPE_NAMES = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


def read(path: str) -> Scenario:
    """Raises CourseFault for a bad file."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        try:
            import tomli as tomllib
        except ImportError:
            raise SkipTest("scenarios on Python 3.10 need: pip install tomli") from None

    try:
        with open(path, "rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError("the file is over the limit of 1 MB")
        name = os.path.splitext(os.path.basename(path))[0]
        return _scenario(tomllib.loads(content.decode("utf-8-sig")), name)
    except OSError as error:
        cause = f"can't be read: {error.strerror}"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"line {line}: this is not UTF-8 text. Save the file as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = f"not valid TOML: {error}"
    except RecursionError:
        cause = "lists or tables are nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise CourseFault(escape(f"Bad scenario {path}: {cause}"))


def _typed(value: object, kind: type[T], place: str) -> T:
    # Not isinstance, to which true is a whole number.
    if type(value) is not kind:
        raise ValueError(f"{place}: should be {TYPE_NAMES[kind]}, not {quote(value)}")
    return value


def _table(value: object, keys: Sequence[str], place: str) -> dict[str, Any]:
    table: dict[str, Any] = _typed(value, dict, place)
    for key in table:
        if key in keys:
            continue
        near = difflib.get_close_matches(key[:50].lower(), keys, n=1)
        if key in KEYS:
            advice = "It belongs at the top of the file, above every [table]"
        else:
            advice = f'Did you mean "{near[0]}"?' if near else f"The keys are {', '.join(keys)}"
        raise ValueError(f"{place}: unknown key {quote(key)}. {advice}")
    return table


def _scenario(data: dict[str, Any], name: str) -> Scenario:
    _table(data, KEYS, "top level")
    for key in ("task", "steps"):
        if key not in data:
            raise ValueError(f'top level: "{key}" is missing. It must stand above every [table]')
    steps = _typed(data["steps"], list, "steps")
    max_turns = _typed(data["max_turns"], int, "max_turns") if "max_turns" in data else None
    if not 0 <= (max_turns or 0) <= MOST_TURNS:
        raise ValueError(f"max_turns: should be from 0 to the limit of {MOST_TURNS:,}")
    if len(steps) > MOST_TURNS:
        raise ValueError(f"steps: there are {len(steps):,}, over the limit of {MOST_TURNS:,}")
    scenario = Scenario(
        steps=[_move(step, f"step {number}") for number, step in enumerate(steps, 1)],
        max_turns=max_turns,
        loop=_typed(data.get("loop", False), bool, "loop"),
        specialists=_replies(data.get("specialists", {}), "specialists"),
        actions=_replies(data.get("actions", {}), "actions"),
        task=_typed(data["task"], str, "task"),
        title=_typed(data.get("title", name), str, "title"),
    )
    moves, trace = scenario.due()
    if scenario.loop and not steps:
        raise ValueError("steps: a loop needs at least one")
    if trace[-1] == STOPPED and len(moves) < scenario.budget:
        raise ValueError(
            f"steps: they run out after {len(moves)} of {scenario.budget} turns, with no "
            "answer. End with an answer, set loop = true, or lower max_turns"
        )
    _check_expect(data.get("expect", {}), moves, trace)
    return scenario


def _move(value: object, place: str) -> Move:
    step = _table(value, (*KINDS, "text", "approve"), place)
    kinds = [kind for kind in KINDS if kind in step]
    if len(kinds) != 1:
        found = " and ".join(kinds) or "none"
        raise ValueError(f"{place}: needs exactly one of call, act and answer, but has {found}")
    kind = kinds[0]
    name = _typed(step[kind], str, f"{place}, {kind}")
    if kind != "act" and "approve" in step:
        raise ValueError(f"{place}: only an act takes approve")
    if kind == "answer":
        if "text" in step:
            raise ValueError(f'{place}: an answer takes no text. Write answer = "the text"')
        return Move(kind, "", name)
    if kind == "act" and "approve" not in step:
        raise ValueError(f"{place}: an act must state approve = true or approve = false")
    approve = step.get("approve", False)
    if approve not in (NOTHING, RAISES):
        _typed(approve, bool, f"{place}, approve")
    return Move(kind, name, _typed(step.get("text", ""), str, f"{place}, text"), approve)


def _replies(value: object, section: str) -> dict[str, list[str]]:
    replies = {}
    for name, reply in _typed(value, dict, section).items():
        place = f"[{section}] {quote(name)}"
        if reply == []:
            raise ValueError(f"{place}: the list needs at least one reply")
        listed = reply if isinstance(reply, list) else [reply]
        replies[name] = [_typed(text, str, place) for text in listed]
    return replies


def _check_expect(value: object, moves: list[Move], trace: list[tuple[str, str]]) -> None:
    """The rules allow one outcome and hold the learner to it, so [expect] must agree with it."""
    stopped = trace[-1] == STOPPED
    due = {
        "status": "budget_exhausted" if stopped else "answered",
        "answer": None if stopped else moves[-1].text,
        "turns": len(moves),
        "trace": [list(entry) for entry in trace],
    }
    for key, wanted in _table(value, list(due), "[expect]").items():
        place, right = f"[expect] {key}", due[key]
        _typed(wanted, str if right is None else type(right), place)
        if wanted != right:
            gives = "no answer" if right is None else json.dumps(right, ensure_ascii=False)[:400]
            raise ValueError(
                f"{place}: no right supervisor can meet this, so the scenario is at fault. "
                f"These steps give {gives}"
            )


def to_toml(scenario: Scenario) -> str:
    lines = [f"title = {_value(scenario.title)}", f"task = {_value(scenario.task)}"]
    if scenario.max_turns is not None:
        lines.append(f"max_turns = {scenario.max_turns}")
    if scenario.loop:
        lines.append("loop = true")
    lines.append("steps = [")
    for kind, name, text, approve in scenario.steps:
        keys: dict[str, object] = {kind: text} if kind == "answer" else {kind: name, "text": text}
        if kind == "act":
            keys["approve"] = approve
        pairs = ", ".join(f"{key} = {_value(value)}" for key, value in keys.items())
        lines.append(f"  {{ {pairs} }},")
    lines.append("]")
    for section, replies in ("specialists", scenario.specialists), ("actions", scenario.actions):
        if replies:
            lines += ["", f"[{section}]"]
            lines += [f"{_value(name)} = {_value(texts)}" for name, texts in replies.items()]
    return "\n".join(lines) + "\n"


def _value(value: object) -> str:
    """JSON's strings, lists and booleans are TOML's too, except that TOML also escapes DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
