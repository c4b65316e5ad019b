"""Runs one kata's checks and writes the results as JSON, for the coach.

    python3 -m harness.report test_supervisor report.json

The report is written once, at the end, so code that kills the process leaves none. Each check
also adds its entry to report.json.progress as one line, so a time-out keeps what was seen.
"""

import json
import os
import random
import sys
import unittest
from importlib import import_module
from typing import Any, TextIO

from .blame import Verdicts
from .checks import LOCKED, Check, Deep
from .crashes import stray_file
from .failure import CheckFailed, CourseFault, Kind, MissingPackage
from .kata import Kata
from .manifest import ROOT

FORMAT_VERSION = 1  # Raise it when a coach that reads the old format would misread the new.


class Report(unittest.TestResult):
    def __init__(self, progress: TextIO | None = None) -> None:
        super().__init__()
        self.checks: list[dict[str, Any]] = []
        self.progress = progress

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        random.seed(0)  # Code that draws random numbers gets the same mark each time.

    def add(self, test: unittest.TestCase, status: str, **more: object) -> None:
        entry: dict[str, Any] = {"name": str(test), "label": "", "stage": "readable", "todo": None}
        entry["loaded"] = False
        if isinstance(test, Check):
            entry |= {"label": test.label, "todo": test.todo, "loaded": hasattr(test, "code")}
        if isinstance(test, Deep) or status == "blocked":
            entry["stage"] = "deep"
        rest = {"status": status, "blames": None, "rule": "", "message": "", "hung": False}
        rest |= {"kind": "", "rule_id": ""}
        self.checks.append(entry | rest | more)
        if self.progress:
            print(json.dumps(self.checks[-1]), file=self.progress, flush=True)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.add(test, "passed")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.add(test, "blocked" if reason == LOCKED else "skipped", message=reason)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        error = err[1]
        if isinstance(error, MissingPackage):
            self.addSkip(test, str(error))
        elif isinstance(error, CheckFailed) and not isinstance(error, CourseFault):
            failure = error.failure
            facts = {
                "blames": failure.todo,
                "rule": failure.rule,
                "hung": failure.kind is Kind.HANG,
            }
            facts |= {"kind": failure.kind.name.lower(), "rule_id": failure.rule_id}
            self.add(test, "failed", message=str(error), **facts)
        else:
            self.addError(test, err)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.add(test, "error", message=str(err[1]))


def _todos(verdicts: Verdicts) -> list[dict[str, Any]]:
    """Each TODO's verdict. A broken one has its first failure, and the check that found it."""
    entries = []
    for todo in verdicts.todos:
        entry = {"todo": todo, "verdict": verdicts.of(todo), "check": "", "rule": "", "message": ""}
        if todo in verdicts.first_failures:
            failure, check = verdicts.first_failures[todo]
            entry |= {"check": check, "rule": failure.rule, "message": str(failure)}
        entries.append(entry)
    return entries


def _failing_runs(kata: Kata) -> dict[int, str]:
    """The run of each TODO's first failure, as a scenario file. 0 stands for no TODO."""
    if not kata.verdicts.first_failures:
        return {}
    from .runner.smallest import as_played  # A green run needs none of it.

    failures = kata.verdicts.first_failures.items()
    return {todo or 0: as_played(kata, first.failure) for todo, first in failures}


def main(module_name: str, output: str) -> None:
    if stray := stray_file():
        sys.exit(stray)
    module = import_module(module_name)
    kata = module.KATA
    kata.verdicts = Verdicts(kata.verdicts.table, for_marks=True)
    with open(f"{output}.progress", "w", encoding="utf-8") as progress:
        report = Report(progress)
        unittest.defaultTestLoader.loadTestsFromModule(module).run(report)
    head = {"format_version": FORMAT_VERSION}
    used = {"file": kata.file, "course": ROOT, "scenarios": kata.scenarios}
    used |= {"scenario_of": kata.scenario_of, "failing_runs": _failing_runs(kata)}
    used |= {"half_points": kata.half_points}
    with open(output, "w", encoding="utf-8") as file:
        json.dump(head | used | {"checks": report.checks, "todos": _todos(kata.verdicts)}, file)
    os.remove(progress.name)


if __name__ == "__main__":
    main(*sys.argv[1:])
