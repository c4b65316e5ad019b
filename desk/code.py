"""Loads the learner's file for each finished kata, and the solution for each unfinished kata."""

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
    """The module of each kata. `load` sets only the attributes that are in its `names`."""

    control: "kata_types.Control"
    routing: "kata_types.Routing"
    evaluation: "kata_types.Evaluation"
    sessions: "kata_types.Sessions"
    context: "kata_types.Context"
    failures: "kata_types.Failures"
    teamwork: "kata_types.Teamwork"
    approvals: "kata_types.Approvals"
    endpoint: "kata_types.Endpoint"

    notice = ""  # Tells the user which katas use the learner's file, and which use a solution.


def load(names: Iterable[str]) -> Code:
    """Loads only code that passes the first checks. Raises NotReady if a kata has no such code.

    It is not enough to wait for a NotImplementedError. Some starters never raise that error, and
    the fallback would treat it as an ordinary failure of a specialist.
    """
    code = Code()
    own: list[str] = []
    replaced: list[str] = []
    unfinished, advice = [], []
    for name in names:
        checks = import_module(layout(name).module)
        kata = checks.KATA
        failures = _failures(checks, kata)
        # Stop at the first failure. Code that hangs would make each further check slow too.
        first = next(failures, None)
        if first and (solution := _with_solution(kata)):
            kata, failures = solution, _failures(checks, solution)
            first = next(failures, None)
        if first:
            todos = sorted({check["blames"] for check in (first, *failures)} - {None})
            what = f"TODO {', '.join(map(str, todos))}" if todos else first["message"]
            unfinished.append(f"  {kata.file}: {what.splitlines()[0]}")
            if kata.file == layout(FIRST).learner:
                advice.append(f"Finish kata 1 first. {kata.next_step()}")
        else:
            setattr(code, name, kata.load())
            (own if kata.file == kata.layout.learner else replaced).append(name)
    if unfinished:
        heading = "The desk cannot start yet, because these files do not pass their first checks:"
        raise NotReady("\n".join([heading, *unfinished, *advice]))
    code.notice = _notice(own, replaced)
    return code


def _failures(checks: ModuleType, kata: Kata) -> Iterator[dict[str, Any]]:
    """Runs the first checks one at a time, and yields each check that the code does not pass."""
    for kind in vars(checks).values():
        if isinstance(kind, type) and issubclass(kind, Readable):
            for name in unittest.defaultTestLoader.getTestCaseNames(kind):
                check, report = kind(name), Report()
                check.kata = kata  # type: ignore[misc]
                check.run(report)
                yield from (entry for entry in report.checks if entry["status"] != "passed")


def _with_solution(kata: Kata) -> Kata | None:
    """The same kata with its solution as the code. None for kata 1, or if there is no solution."""
    path = in_course(kata.layout.solution)
    if kata.layout.name == FIRST or path == kata.path or not os.path.isfile(path):
        return None
    solution = kata.with_code(path)
    solution.file = kata.layout.solution
    return solution


def _notice(own: list[str], replaced: list[str]) -> str:
    if not own:
        return "The desk uses the solution for every kata, because PRACTICE_SOLUTION is set."
    notice = f"The desk uses your code for: {', '.join(own)}."
    if replaced:
        notice += f"\nUntil your code passes, it uses the solution for: {', '.join(replaced)}."
    return notice
