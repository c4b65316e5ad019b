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
from coach.course import Kata, Problem, stray_files
from coach.run.process import Ended, run_python

SECONDS = 120.0
ENDED_BY_GUARD = 124  # The exit status when the harness had to end its own process.
PLAYS_A_FILE = "test_scenario_"  # How the name of such a check starts.
BAD_REPORT = (OSError, ValueError, KeyError, TypeError, AttributeError)
FORMAT_VERSION = 1  # Of the reports that this coach reads. harness/report.py writes them.
FIRST_VERSION = 1  # Of a report that states none.
OLDER_COURSE = (
    "This course is from an older version, whose checks give no verdict for each TODO.\n"
    "Learners: ask your instructor for an update, or run  coach init FOLDER --update  from "
    "outside your course's folder. Your work is kept.\n"
    "Instructors: run  coach init NEW  outside this course, and copy your specialists, scenarios "
    "and katas into NEW."
)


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
    scenarios: list[str] | None = None  # The files that the kata plays. None without a report.
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status in ("failed", "error")]

    def done_by_todo(self) -> dict[int, bool]:
        return {one.todo: one.verdict == "held" for one in self.verdicts}


class Report(NamedTuple):
    """A result, and what only grading needs besides."""

    result: Result
    half_points: bool = False  # Whether a TODO's readable checks earn half of its point.
    scenario_of: Mapping[str, str] = {}  # The file that a check plays, by the check's name.
    # The run of each TODO's first failure, as a scenario file. 0 stands for no TODO.
    failing_runs: Mapping[int, str] = {}


class OtherFormat(Problem):
    """The course and the coach are from versions that don't fit together."""


def inherited_env() -> dict[str, str]:
    """This process's environment, fit for a child that runs in another folder."""
    env = dict(os.environ)
    env.pop("PYTHONSAFEPATH", None)  # The course is imported from the child's folder.
    env["PYTHONHASHSEED"] = "0"  # Sets keep one order, so the same file gets the same verdict.
    if env.get("PRACTICE_SCENARIOS"):
        env["PRACTICE_SCENARIOS"] = os.path.abspath(env["PRACTICE_SCENARIOS"])
    return env


def check(kata: Kata, env: Mapping[str, str] | None = None, seconds: float = SECONDS) -> Result:
    return run_checks(kata, env, seconds).result


def run_checks(kata: Kata, env: Mapping[str, str] | None, seconds: float) -> Report:
    with TemporaryDirectory(prefix="coach-") as scratch:
        report = Path(scratch, "report.json")
        arguments = ["-m", "harness.report", manifest.layout(kata.name).module, str(report)]
        ended = run_python(arguments, kata.root, env or inherited_env(), seconds)
        with suppress(*BAD_REPORT):
            return _from_the_report(kata, json.loads(report.read_bytes()))
        finished = []
        with suppress(*BAD_REPORT):  # The last line may be cut short.
            for line in Path(f"{report}.progress").read_bytes().splitlines():
                finished.append(_check(json.loads(line)))
    status, why = _no_verdict(ended, seconds)
    if status == "error":
        why = stray_files(kata.root) or why
    file, verdicts = kata.learner.as_posix(), _cut_off_verdicts(finished)
    return Report(Result(kata.name, file, status, why, finished, str(kata.root), verdicts=verdicts))


def _from_the_report(kata: Kata, report: dict[str, Any]) -> Report:
    if "todos" not in report:
        raise OtherFormat(OLDER_COURSE)
    if report.get("format_version", FIRST_VERSION) != FORMAT_VERSION:
        raise OtherFormat("This course is newer than the coach. Install the newer coach.")
    checks = list(map(_check, report["checks"]))
    status, why = _verdict(checks)

    def in_course(file: str) -> str:
        path, top = Path(file), report["course"]
        return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()

    result = Result(
        kata.name,
        report["file"],
        status,
        why,
        checks,
        course=str(kata.root),
        scenarios=list(map(in_course, report["scenarios"])),
        verdicts=[_if_checked(Verdict(**entry), checks) for entry in report["todos"]],
    )
    return Report(
        result,
        report.get("half_points") is True,
        {name: in_course(file) for name, file in report.get("scenario_of", {}).items()},
        {int(todo): str(run) for todo, run in report.get("failing_runs", {}).items()},
    )


def _if_checked(verdict: Verdict, checks: list[Check]) -> Verdict:
    """Whatever the report says, a TODO has not held if all of its own checks were skipped."""
    statuses = {check.status for check in checks if check.todo == verdict.todo}
    if verdict.verdict == "held" and statuses <= {"skipped", "blocked"}:
        return Verdict(verdict.todo, "unchecked")
    return verdict


def _check(entry: dict[str, Any]) -> Check:
    return Check(*(entry[name] for name in Check._fields))


def _cut_off_verdicts(finished: list[Check]) -> list[Verdict]:
    """In a run that was cut off, no TODO has held."""
    verdicts = {one.todo: Verdict(one.todo, "unchecked") for one in finished if one.todo}
    for one in reversed(finished):
        if one.blames:
            verdicts[one.blames] = Verdict(one.blames, "broken", one.name, one.rule, one.message)
    return sorted(verdicts.values())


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
