"""Runs a kata's checks in a child process, and reads their report."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from coach.course import Kata
from coach.process import run_python

SECONDS = 120.0


class Check(NamedTuple):
    """One entry of harness/report.py's output."""

    name: str
    label: str
    stage: str  # "readable" or "deep"
    todo: int | None  # The TODO that the check is about.
    status: str  # "passed", "failed", "blocked", "skipped", or "error" for a fault of the course
    blames: int | None  # The TODO that its failure names.
    rule: str
    message: str
    hung: bool
    loaded: bool


@dataclass
class Result:
    kata: str
    file: str
    status: str  # "passed", "failed", "timeout", "error", "skipped" or, in grading, "missing"
    message: str = ""  # The first failure, or why there was no verdict.
    checks: list[Check] = field(default_factory=list)

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status in ("failed", "error")]

    def readable_by_todo(self) -> dict[int, bool]:
        """Whether each TODO's readable checks pass."""
        readable = [check for check in self.checks if check.stage == "readable"]
        return {
            todo: all(check.status == "passed" for check in readable if check.todo == todo)
            for todo in sorted({check.todo for check in readable if check.todo})
        }

    def done_by_todo(self) -> dict[int, bool]:
        """The same, but a TODO that any failure blames is not done."""
        blamed = {check.blames for check in self.failures}
        return {todo: ok and todo not in blamed for todo, ok in self.readable_by_todo().items()}


def inherited_env() -> dict[str, str]:
    """This process's environment, fit for a child that runs in another folder."""
    env = dict(os.environ)
    env.pop("PYTHONSAFEPATH", None)  # The course is imported from the child's folder.
    if env.get("PRACTICE_SCENARIOS"):
        env["PRACTICE_SCENARIOS"] = os.path.abspath(env["PRACTICE_SCENARIOS"])
    return env


def check(kata: Kata, env: Mapping[str, str] | None = None, seconds: float = SECONDS) -> Result:
    module = ".".join(kata.checks.with_suffix("").parts)
    with TemporaryDirectory(prefix="coach-") as scratch:
        report = Path(scratch, "report.json")
        arguments = ["-m", "harness.report", module, str(report)]
        ended = run_python(arguments, kata.root, env or inherited_env(), seconds)
        try:
            data = json.loads(report.read_bytes())
            checks = [Check(**entry) for entry in data["checks"]]
            return Result(kata.name, data["file"], *_verdict(checks), checks)
        except (OSError, ValueError, KeyError, TypeError):
            pass
    file = kata.learner.as_posix()
    if ended.timed_out:
        return Result(kata.name, file, "timeout", f"Stopped after {seconds:g} seconds.")
    if ended.flooded:
        return Result(kata.name, file, "error", "Stopped after 1 MB of output.")
    why = f"The checks ended early, with exit status {ended.code} and no verdict."
    return Result(kata.name, file, "error", "\n".join([why, *ended.output.splitlines()[-5:]]))


def _verdict(checks: list[Check]) -> tuple[str, str]:
    for one in checks:
        if one.status == "failed" and one.hung:
            return "timeout", one.message
        if one.status in ("failed", "error"):
            return one.status if one.loaded else "error", one.message
    for one in checks:
        if one.stage == "readable" and one.status != "passed":
            return "skipped", one.message
    if any(one.stage == "deep" and one.status == "passed" for one in checks):
        return "passed", ""
    return "error", "The deep stage did not run."
