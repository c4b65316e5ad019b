"""Turns results into points: a `Grade` for one kata, and a `Mark` for all of a learner's katas."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from coach.grade.overrides import Override
from coach.grade.submissions import HandIn
from coach.lms.sheets import number
from coach.run.results import PLAYS_A_FILE, Report, Result, Verdict

UNCHECKED = "not yet checked, because it can't run until the other TODOs work."
UNSEEN = "a scenario that you have not seen fails."
LAST_POINT = "deep_stage"
NOT_THE_LEARNERS_FAULT = (
    r"(ImportError|ModuleNotFoundError): .*|No space left on device|disk is full"
)


class Loss(NamedTuple):
    """Why a point was lost, for the instructor. It may quote an unseen scenario."""

    message: str
    rule: str = ""
    scenario: str = ""  # The file, or else the check that made the run.
    run: str = ""  # The failing run as a scenario file, if the failure came from one.


class Grade(NamedTuple):
    status: str
    points: dict[str, Fraction]  # Up to 1 for each TODO, and 1 for the deep stage.
    messages: dict[str, str]  # Why each lost point was lost, for the learner to read.
    first_failure: str  # For the instructor: it may quote an unseen scenario.
    rules: set[str]
    review_reason: str = ""  # Why these points may not be the true ones.
    unchecked: Collection[str] = ()  # The points that were neither earned nor lost.

    # For the instructor alone.
    losses: Mapping[str, Loss] = {}
    plays_chosen: bool = False  # Whether the kata plays any of the instructor's scenarios.
    failed_chosen: Sequence[str] = ()  # Those of them that fail.
    files: Mapping[Path, bytes] = {}  # What was graded, by its path in the course.
    flags: Sequence[str] = ()
    lists_duplicates: bool = False  # Whether it is a sign of copying if a classmate has this code.

    @property
    def score(self) -> Fraction:
        return Fraction(sum(self.points.values()))


def parts(todos: list[int]) -> list[str]:
    """The name of each point."""
    return [*(f"todo_{todo}" for todo in todos), LAST_POINT]


def grade(report: Report, todos: list[int], unseen: bool, chosen: Mapping[str, str]) -> Grade:
    """A TODO's point is its verdict, and the last point needs every check to pass.

    With `unseen`, the learner's messages tell nothing of the scenario files. `chosen` has the
    instructor's own path for each scenario that they chose.
    """
    result = report.result
    verdicts = {todo: Verdict(todo, "unchecked") for todo in todos}
    verdicts |= {one.todo: one for one in result.verdicts if one.todo in verdicts}
    overall = _without_scenarios(result) if unseen else result.message

    def message(one: Verdict) -> str:
        if one.verdict != "broken":
            has_cause = any(other.verdict == "broken" for other in verdicts.values())
            return f"TODO {one.todo} is {UNCHECKED}" if has_cause else overall
        return _unseen(one.todo, one.rule) if unseen and _is_a_file(one.check) else one.message

    def loss(one: Verdict) -> Loss:
        if not one.check:
            return Loss(one.message or message(one))
        file = report.scenario_of.get(one.check)
        scenario = chosen.get(file, file) if file else f"made by the check {one.check}"
        return Loss(one.message, one.rule, scenario, report.failing_runs.get(one.todo, ""))

    earned = [_point(one, report) for one in verdicts.values()]
    points = dict(zip(parts(todos), [*earned, Fraction(result.status == "passed")], strict=True))
    causes = dict(zip(points, [*verdicts.values(), _first_failure(result)], strict=True))
    rules = {f"TODO {one.todo}: {one.rule}" for one in verdicts.values() if one.rule}
    rules |= {check.rule for check in result.failures if check.rule and not check.blames}
    failed_files = (report.scenario_of.get(check.name, "") for check in result.failures)
    return Grade(
        "error" if result.status == "skipped" else result.status,
        points,
        dict(zip(points, [*map(message, verdicts.values()), overall], strict=True)),
        _headline(result.message),
        rules,
        _review_reason(result),
        {f"todo_{one.todo}" for one in verdicts.values() if one.verdict == "unchecked"},
        losses={part: loss(causes[part]) for part in points if points[part] < 1},
        plays_chosen=any(file in chosen for file in result.scenarios or ()),
        failed_chosen=[chosen[file] for file in failed_files if file in chosen],
    )


def _point(verdict: Verdict, report: Report) -> Fraction:
    if verdict.verdict == "held":
        return Fraction(1)
    readable = [check for check in report.result.checks if check.stage == "readable"]
    statuses = {check.status for check in readable if verdict.todo in (check.todo, check.blames)}
    return Fraction(1, 2) if report.half_points and statuses == {"passed"} else Fraction(0)


def _first_failure(result: Result) -> Verdict:
    """What costs the last point. Its TODO is 0 if the failure is in none."""
    if not result.failures:
        return Verdict(0, "broken", message=result.message)
    check = result.failures[0]
    return Verdict(check.blames or 0, "broken", check.name, check.rule, check.message)


def without_the_last_point(grade: Grade, why: str) -> Grade:
    """For code that may have fooled the checks. Gradescope shows even a held score, so that
    score must not be full marks."""
    if not grade.points[LAST_POINT]:
        return grade
    return grade._replace(
        status="failed",
        points=grade.points | {LAST_POINT: Fraction(0)},
        messages=grade.messages | {LAST_POINT: f"{why} Your instructor decides on this point."},
        first_failure=why,
        unchecked={LAST_POINT},
        losses={LAST_POINT: Loss(why)},
    )


def _headline(message: str) -> str:
    return message.partition("\n")[0][:500]


def _review_reason(result: Result) -> str:
    """The code may be right but slow, or may need a module that only its author has. Or the disk
    was full."""
    if result.status in ("error", "timeout", "skipped"):
        return _headline(result.message)
    for check in result.failures:
        if check.hung or check.status == "error":
            return _headline(check.message)
        if found := re.search(NOT_THE_LEARNERS_FAULT, check.message):
            return _headline(found[0])
    return ""


def _is_a_file(check: str) -> bool:
    return check.startswith(PLAYS_A_FILE)


def _without_scenarios(result: Result) -> str:
    if shown := [check for check in result.failures if not _is_a_file(check.name)]:
        return shown[0].message
    if not result.failures:  # The lines after the first hold what the learner's code printed.
        return result.message.partition("\n")[0]
    return _unseen(result.failures[0].blames, result.failures[0].rule)


def _unseen(todo: int | None, rule: str) -> str:
    text = f"TODO {todo}: {UNSEEN}" if todo else UNSEEN.capitalize()
    has_rule = rule and not rule.startswith("The scenario ")  # That would name the file.
    return f"{text} The rule that it breaks: {rule}." if has_rule else text


@dataclass
class Mark:
    """One learner's result over all of the katas that were graded."""

    hand_in: HandIn
    grades: dict[str, Grade]  # By kata.
    weights: dict[str, Fraction] = field(default_factory=dict)  # Without them, points count as 1.
    override: Override | None = None
    flags: list[str] = field(default_factory=list)  # For the instructor alone.
    # For each kata: the SHA-256 of each graded file, by its path in the download.
    hashes: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def learner(self) -> str:
        return self.hand_in.owner.learner

    def worth(self, kata: str) -> Fraction:
        """What one of the kata's points adds to the score."""
        points = len(self.grades[kata].points)
        return Fraction(self.weights.get(kata, points), points)

    @property
    def score(self) -> Fraction:
        return self.override.score if self.override else self.checked_score

    @property
    def checked_score(self) -> Fraction:
        return Fraction(sum(self.worth(kata) * one.score for kata, one in self.grades.items()))

    @property
    def max_score(self) -> Fraction:
        return Fraction(sum(self.worth(k) * len(one.points) for k, one in self.grades.items()))

    @property
    def status(self) -> str:
        statuses = {one.status for one in self.grades.values()}
        if len(statuses) == 1:
            return statuses.pop()
        return next((status for status in ("error", "timeout") if status in statuses), "failed")

    def label(self, kata: str, text: str) -> str:
        """Name the kata, if there are several."""
        return f"{kata}: {text}" if len(self.grades) > 1 else text

    @property
    def first_failure(self) -> str:
        failed = (item for item in self.grades.items() if item[1].status != "passed")
        return next((self.label(kata, one.first_failure) for kata, one in failed), "")

    @property
    def review_reason(self) -> str:
        """Why this mark should not reach the course site unless a person has looked, or ""."""
        if self.override:
            return ""
        if self.hand_in.review_reason:
            return self.hand_in.review_reason
        if self.status == "missing":
            return self.first_failure
        for kata, one in self.grades.items():
            if one.review_reason:
                return self.label(kata, one.review_reason)
            if one.status != "passed" and (other := self.hand_in.look_alikes.get(kata)):
                return self.label(kata, f"The work may be in {other}, which was not graded.")
            if not one.score and self.hand_in.unsure:
                return self.label(kata, "No points, but the work may be in another file.")
        return ""

    @property
    def warnings(self) -> list[str]:
        """What the instructor should look at."""
        if self.review_reason:
            return [f"Held: {self.review_reason}", *self.flags]
        unfinished = [
            self.label(kata, one.first_failure)
            for kata, one in self.grades.items()
            if one.status == "missing" and not self.override
        ]
        return unfinished + self.flags

    @property
    def instructors_notes(self) -> list[str]:
        notes = self.warnings
        if self.override:
            checked = f"Overridden: the checks gave {number(self.checked_score)}."
            comment = f' Your comment: "{self.override.comment}"' * bool(self.override.comment)
            notes.insert(0, checked + comment)
        failed = dict.fromkeys(file for one in self.grades.values() for file in one.failed_chosen)
        if failed:
            notes.append(f"Fails on your scenarios: {', '.join(failed)}.")
        return notes + self.hand_in.notes
