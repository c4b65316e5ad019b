"""Loads each kata that the learner has finished, and the solution of each of the others."""

import os
import unittest
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from harness.checks import Readable
from harness.kata import Kata
from harness.manifest import FIRST, in_course, layout
from harness.report import Report

if TYPE_CHECKING:
    from desk import kata_types


class NotReady(Exception):
    """The desk can't start. The message says why."""


class Code:
    """The katas' modules. `load` sets those that it was asked for."""

    control: "kata_types.Control"
    routing: "kata_types.Routing"
    evaluation: "kata_types.Evaluation"
    sessions: "kata_types.Sessions"
    context: "kata_types.Context"
    failures: "kata_types.Failures"
    teamwork: "kata_types.Teamwork"
    approvals: "kata_types.Approvals"
    endpoint: "kata_types.Endpoint"

    notice = ""  # Says whose code they are.


def load(names: Iterable[str]) -> Code:
    """Loads only code that passes its readable checks. Raises NotReady if a kata has none.

    The checks run because some starters raise nothing, and because a fallback would take a
    NotImplementedError for one more failing specialist.
    """
    code = Code()
    own: list[str] = []
    stand_ins: list[str] = []
    open_work, advice = [], []
    for name in names:
        checks = import_module(layout(name).module)
        kata = checks.KATA
        failures = _failures(checks, kata)
        first = next(failures, None)  # One is enough, and code that hangs is slow in each check.
        if first and (solution := _stand_in(kata)):
            kata, failures = solution, _failures(checks, solution)
            first = next(failures, None)
        if first:
            todos = sorted({check["blames"] for check in (first, *failures)} - {None})
            what = f"TODO {', '.join(map(str, todos))}" if todos else first["message"]
            open_work.append(f"  {kata.file}: {what.splitlines()[0]}")
            if kata.file == layout(FIRST).learner:
                advice.append(f"Finish kata 1 first. {kata.next_step()}")
        else:
            setattr(code, name, kata.load())
            (own if kata.file == kata.layout.learner else stand_ins).append(name)
    if open_work:
        heading = "The desk runs on your code, and still needs:"
        raise NotReady("\n".join([heading, *open_work, *advice]))
    code.notice = _notice(own, stand_ins)
    return code


def _failures(checks: ModuleType, kata: Kata) -> Iterator[dict[str, Any]]:
    """The readable checks that this code does not pass. They run only as far as they are read."""
    for kind in vars(checks).values():
        if isinstance(kind, type) and issubclass(kind, Readable):
            for name in unittest.defaultTestLoader.getTestCaseNames(kind):
                check, report = kind(name), Report()
                check.kata = kata  # type: ignore[misc]
                check.run(report)
                yield from (entry for entry in report.checks if entry["status"] != "passed")


def _stand_in(kata: Kata) -> Kata | None:
    """The kata on its solution. Kata 1 has no stand-in, and a hand-out may have none at all."""
    path = in_course(kata.layout.solution)
    if kata.layout.name == FIRST or path == kata.path or not os.path.isfile(path):
        return None
    solution = kata.with_code(path)
    solution.file = kata.layout.solution
    return solution


def _notice(own: list[str], stand_ins: list[str]) -> str:
    if not own:
        return "The desk runs on the solutions, because PRACTICE_SOLUTION is set."
    notice = f"Your code: {', '.join(own)}."
    if stand_ins:
        notice += f"\nSolutions, until your checks pass: {', '.join(stand_ins)}."
    return notice
