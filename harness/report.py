"""Runs one kata's checks and writes the results as JSON, for the coach.

    python3 -m harness.report test_supervisor report.json

The report is written once, at the end, so code that kills the process leaves none.
"""

import json
import sys
import unittest
from importlib import import_module
from typing import Any

from harness.checks import LOCKED, Check, Deep
from harness.failure import HANG, CheckFailed, CourseFault


class Report(unittest.TestResult):
    def __init__(self) -> None:
        super().__init__()
        self.checks: list[dict[str, Any]] = []

    def add(self, test: unittest.TestCase, status: str, **more: object) -> None:
        entry: dict[str, Any] = {"name": str(test), "label": "", "stage": "readable", "todo": None}
        entry["loaded"] = False
        if isinstance(test, Check):
            entry |= {"label": test.label, "todo": test.todo, "loaded": hasattr(test, "code")}
        if isinstance(test, Deep) or status == "blocked":
            entry["stage"] = "deep"
        rest = {"status": status, "blames": None, "rule": "", "message": "", "hung": False}
        self.checks.append(entry | rest | more)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.add(test, "passed")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.add(test, "blocked" if reason == LOCKED else "skipped", message=reason)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        error = err[1]
        if isinstance(error, CheckFailed) and not isinstance(error, CourseFault):
            facts = {"blames": error.todo, "rule": error.rule, "hung": error.rule == HANG}
            self.add(test, "failed", message=str(error), **facts)
        else:
            self.addError(test, err)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.add(test, "error", message=str(err[1]))


def main(module_name: str, output: str) -> None:
    module = import_module(module_name)
    report = Report()
    unittest.defaultTestLoader.loadTestsFromModule(module).run(report)
    with open(output, "w", encoding="utf-8") as file:
        json.dump({"file": module.KATA.file, "checks": report.checks}, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
