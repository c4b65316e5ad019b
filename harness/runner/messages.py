"""What a check adds to a failure's text: its notes, its goal, and what to do next."""

from collections.abc import Sequence

from .. import guard
from ..failure import Failure, Kind
from ..kata import Kata
from ..manifest import FIRST, PYTHON
from ..text import shorten


def printed_lines() -> list[str]:
    lines = "".join(guard.printed).splitlines()[-3:]
    return [f"your code printed: {shorten(line, 80)}" for line in lines]


def in_context(
    failure: Failure, check_todo: int | None, goal: str, notes: Sequence[str]
) -> Failure:
    headline, details = failure.headline, list(failure.details)
    if failure.kind is Kind.OPEN:
        notes = []
        if check_todo == failure.todo:
            headline += f" The goal: {goal}."
        elif check_todo:
            headline += f" Write it first. Then this check can test TODO {check_todo}."
    elif failure.kind is Kind.CRASH and check_todo and notes:
        details.append(f"the goal: {goal}")
    run = [*_shortened(notes, first=6, last=13), *failure.run]
    return failure._replace(
        headline=headline, run=run, details=_shortened(details, first=6, last=16)
    )


def _shortened(lines: Sequence[str], first: int, last: int) -> Sequence[str]:
    return [*lines[:first], "...", *lines[-last:]] if len(lines) > first + last + 1 else lines


def with_next_step(failures: Sequence[Failure], kata: Kata, is_generated: bool) -> str:
    """All that one check has found. A run of a sweep `is_generated`, so no file has it yet."""
    *earlier, last = failures
    steps = [last.advice]
    if is_generated and failures[0].scenario is not None:
        option = "" if kata.layout.name == FIRST else f" --kata {kata.layout.name}"
        command = f"{PYTHON} -m harness.replay{option} --smallest my.toml"
        steps.append(f"To save this run and replay it: {command}")
    advice = "\n".join(filter(None, [*steps, kata.next_step()]))
    return "\n\n".join(map(str, [*earlier, last._replace(advice=advice)]))
