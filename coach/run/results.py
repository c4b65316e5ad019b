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
from coach.course import Kata, Problem, hidden_module_warning
from coach.run.process import Ended, run_python

SECONDS = 120.0
ENDED_BY_GUARD = 124  # The exit status when the harness had to end its own process.
SCENARIO_CHECK_PREFIX = "test_scenario_"  # The name prefix of a check that plays a scenario file.
BAD_REPORT = (OSError, ValueError, KeyError, TypeError, AttributeError)
FORMAT_VERSION = 1  # The report format that this coach reads. harness/report.py writes the reports.
FIRST_VERSION = 1  # The format of a report that has no "format_version".
OLDER_COURSE = (
    "This course is too old for this coach: its checks do not give a verdict for each TODO.\n"
    "If you are a learner: ask your instructor for an update. Or go to a folder outside your "
    "course, and run `coach init FOLDER --update`, where FOLDER is your course's folder. Your "
    "work is kept.\n"
    "If you are an instructor: go to a folder outside this course, and run `coach init NEW`. "
    "Then copy your specialists, scenarios and katas into the folder NEW."
)


class Check(NamedTuple):
    """One entry of harness/report.py's output."""

    name: str
    label: str
    stage: str  # "readable" for one of the first checks, or "deep".
    todo: int | None  # The TODO that the check is about.
    # "passed", "failed", "blocked", "skipped", or "error" for a bug in the course's own files.
    status: str
    blames: int | None  # The TODO that its failure names.
    rule: str
    message: str
    hung: bool
    loaded: bool


class Verdict(NamedTuple):
    """The verdict on one TODO. For a failing TODO, it also has the first failure and the check that
    found the failure.
    """

    todo: int
    verdict: str  # "held" (the TODO passes), "broken" (it fails) or "unchecked".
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
    # The scenario files that the kata plays. None if the checks wrote no report.
    scenarios: list[str] | None = None
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status in ("failed", "error")]

    def done_by_todo(self) -> dict[int, bool]:
        return {one.todo: one.verdict == "held" for one in self.verdicts}


class Report(NamedTuple):
    """A result, with the extra data that only grading needs."""

    result: Result
    half_points: bool = False  # Whether a TODO earns half a point when its first checks pass.
    scenario_of: Mapping[str, str] = {}  # The file that a check plays, by the check's name.
    # The run of each TODO's first failure, as the text of a scenario file. The key 0 is for a
    # failure that belongs to no TODO.
    failing_runs: Mapping[int, str] = {}


class OtherFormat(Problem):
    """The versions of the course and the coach are not compatible."""


def inherited_env() -> dict[str, str]:
    """This process's environment, adjusted for a child process that runs in another folder."""
    env = dict(os.environ)
    env.pop("PYTHONSAFEPATH", None)  # The course is imported from the child's folder.
    # Sets keep the same order in every run, so the same file always gets the same verdict.
    env["PYTHONHASHSEED"] = "0"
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
        with suppress(*BAD_REPORT):  # The last line may be incomplete.
            for line in Path(f"{report}.progress").read_bytes().splitlines():
                finished.append(_check(json.loads(line)))
    status, why = _no_verdict(ended, seconds)
    if status == "error":
        why = hidden_module_warning(kata.root) or why
    file, verdicts = kata.learner.as_posix(), _verdicts_after_early_stop(finished)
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
    """A TODO does not pass if all its own checks were skipped, even if the report says so."""
    statuses = {check.status for check in checks if check.todo == verdict.todo}
    if verdict.verdict == "held" and statuses <= {"skipped", "blocked"}:
        return Verdict(verdict.todo, "unchecked")
    return verdict


def _check(entry: dict[str, Any]) -> Check:
    return Check(*(entry[name] for name in Check._fields))


def _verdicts_after_early_stop(finished: list[Check]) -> list[Verdict]:
    """The verdicts of a run that was stopped early. In such a run, no TODO passes."""
    verdicts = {one.todo: Verdict(one.todo, "unchecked") for one in finished if one.todo}
    for one in reversed(finished):
        if one.blames:
            verdicts[one.blames] = Verdict(one.blames, "broken", one.name, one.rule, one.message)
    return sorted(verdicts.values())


def _no_verdict(ended: Ended, seconds: float) -> tuple[str, str]:
    if ended.timed_out:
        return "timeout", (
            f"The checks were stopped, because they ran for more than {seconds:g} seconds."
        )
    if ended.printed_too_much:
        return "error", "The checks were stopped, because the code printed more than 1 MB."
    last_lines = ended.output.splitlines()[-5:]
    if ended.code == ENDED_BY_GUARD:
        return "timeout", "\n".join(
            ["The checks were stopped, because the code did not finish.", *last_lines]
        )
    why = f"The checks ended before they gave a verdict. The exit status was {ended.code}."
    return "error", "\n".join([why, *last_lines])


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
