"""Runs a kata's checks in a child process, and reads their report."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from coach.bundled import manifest
from coach.course import Kata, stray_files
from coach.process import Ended, run_python

SECONDS = 120.0
ENDED_BY_GUARD = 124  # The exit status when the harness had to end its own process.
PLAYS_A_FILE = "test_scenario_"  # How the name of such a check starts.
BAD_REPORT = (OSError, ValueError, KeyError, TypeError)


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


class Verdict(NamedTuple):
    """On one TODO. A broken one has its first failure, and the check that found it."""

    todo: int
    verdict: str  # "held", "broken" or "unchecked"
    check: str = ""
    rule: str = ""
    message: str = ""


@dataclass
class Result:
    kata: str
    file: str
    status: str  # "passed", "failed", "timeout", "error", "skipped" or, in grading, "missing"
    message: str = ""  # The first failure, or why there was no verdict.
    checks: list[Check] = field(default_factory=list)
    course: str = ""
    scenarios: list[str] | None = None  # The files that the kata plays, if the report says.
    reported: list[Verdict] | None = None  # None if the run was cut off, or its course is older.

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status in ("failed", "error")]

    @property
    def verdicts(self) -> list[Verdict]:
        if self.reported is not None:
            return self.reported
        named = sorted({check.todo for check in self.checks if check.todo})
        return [self._from_the_checks(todo) for todo in named]

    def _from_the_checks(self, todo: int) -> Verdict:
        for check in self.failures:
            if check.blames == todo:
                return Verdict(todo, "broken", check.name, check.rule, check.message)
        own = {one.status for one in self.checks if one.todo == todo and one.stage == "readable"}
        has_held = own == {"passed"} and self.status in ("passed", "failed")
        return Verdict(todo, "held" if has_held else "unchecked")

    def done_by_todo(self) -> dict[int, bool]:
        return {one.todo: one.verdict == "held" for one in self.verdicts}


def inherited_env() -> dict[str, str]:
    """This process's environment, fit for a child that runs in another folder."""
    env = dict(os.environ)
    env.pop("PYTHONSAFEPATH", None)  # The course is imported from the child's folder.
    env["PYTHONHASHSEED"] = "0"  # Sets keep one order, so the same file gets the same verdict.
    if env.get("PRACTICE_SCENARIOS"):
        env["PRACTICE_SCENARIOS"] = os.path.abspath(env["PRACTICE_SCENARIOS"])
    return env


def check(kata: Kata, env: Mapping[str, str] | None = None, seconds: float = SECONDS) -> Result:
    course = str(kata.root)
    with TemporaryDirectory(prefix="coach-") as scratch:
        report = Path(scratch, "report.json")
        arguments = ["-m", "harness.report", manifest.layout(kata.name).module, str(report)]
        ended = run_python(arguments, kata.root, env or inherited_env(), seconds)
        with suppress(*BAD_REPORT):
            data = json.loads(report.read_bytes())
            checks = list(map(_check, data["checks"]))
            todos = [Verdict(**entry) for entry in data["todos"]] if "todos" in data else None
            status, why = _verdict(checks)
            return Result(
                kata.name, data["file"], status, why, checks, course, _played(data), todos
            )
        finished = []
        with suppress(*BAD_REPORT):  # The last line may be cut short.
            for line in Path(f"{report}.progress").read_bytes().splitlines():
                finished.append(_check(json.loads(line)))
    status, why = _no_verdict(ended, seconds)
    if status == "error":
        why = stray_files(kata.root) or why
    return Result(kata.name, kata.learner.as_posix(), status, why, finished, course)


def _check(entry: dict[str, Any]) -> Check:
    return Check(*(entry[name] for name in Check._fields))


def _played(report: dict[str, Any]) -> list[str] | None:
    """Paths inside the course are made relative to it."""
    if "scenarios" not in report:
        return None
    top, paths = report["course"], map(Path, report["scenarios"])
    return [(p.relative_to(top) if p.is_relative_to(top) else p).as_posix() for p in paths]


def _no_verdict(ended: Ended, seconds: float) -> tuple[str, str]:
    if ended.timed_out:
        return "timeout", f"Stopped after {seconds:g} seconds."
    if ended.flooded:
        return "error", "Stopped after 1 MB of output."
    last_words = ended.output.splitlines()[-5:]
    if ended.code == ENDED_BY_GUARD:
        return "timeout", "\n".join(["Stopped, as the code would not end.", *last_words])
    why = f"The checks ended early, with exit status {ended.code} and no verdict."
    return "error", "\n".join([why, *last_words])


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
