"""Turns results into points: a `Grade` for one kata, and a `Mark` for all of a learner's katas."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from coach.grade.submissions import HandIn
from coach.run.results import PLAYS_A_FILE, Result, Verdict

UNCHECKED = "not yet checked, because it can't run until the other TODOs work."
UNSEEN = "a scenario that you have not seen fails."


class Grade(NamedTuple):
    status: str
    points: dict[str, bool]  # One for each TODO, and one for the deep stage.
    messages: dict[str, str]  # Why each lost point was lost, for the learner to read.
    first_failure: str  # For the instructor: it may quote an unseen scenario.
    rules: set[str]
    doubt: str = ""  # Why these points may not be the true ones.
    unchecked: Collection[str] = ()  # The points that were neither earned nor lost.

    @property
    def score(self) -> int:
        return sum(self.points.values())


def parts(todos: list[int]) -> list[str]:
    """The name of each point."""
    return [*(f"todo_{todo}" for todo in todos), "deep_stage"]


def grade(result: Result, todos: list[int], unseen: bool = False) -> Grade:
    """A TODO's point is its verdict, and the last point needs every check to pass.

    With `unseen`, the learner's messages tell nothing of the scenario files.
    """
    verdicts = {todo: Verdict(todo, "unchecked") for todo in todos}
    verdicts |= {one.todo: one for one in result.verdicts if one.todo in verdicts}
    overall = _without_scenarios(result) if unseen else result.message

    def message(one: Verdict) -> str:
        if one.verdict != "broken":
            has_cause = any(other.verdict == "broken" for other in verdicts.values())
            return f"TODO {one.todo} is {UNCHECKED}" if has_cause else overall
        return _unseen(one.todo, one.rule) if unseen and _is_a_file(one.check) else one.message

    earned = [*(one.verdict == "held" for one in verdicts.values()), result.status == "passed"]
    messages = [*map(message, verdicts.values()), overall]
    rules = {f"TODO {one.todo}: {one.rule}" for one in verdicts.values() if one.rule}
    rules |= {check.rule for check in result.failures if check.rule and not check.blames}
    return Grade(
        "error" if result.status == "skipped" else result.status,
        dict(zip(parts(todos), earned, strict=True)),
        dict(zip(parts(todos), messages, strict=True)),
        _headline(result.message),
        rules,
        _doubt(result),
        {f"todo_{one.todo}" for one in verdicts.values() if one.verdict == "unchecked"},
    )


def _headline(message: str) -> str:
    return message.partition("\n")[0][:500]


def _doubt(result: Result) -> str:
    """The code may be right but slow, or may need a module that only its author has."""
    if result.status in ("error", "timeout", "skipped"):
        return _headline(result.message)
    for check in result.failures:
        if check.hung or check.status == "error":
            return _headline(check.message)
        if found := re.search(r"(ImportError|ModuleNotFoundError): .*", check.message):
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
    flags: list[str] = field(default_factory=list)  # For the instructor alone.

    @property
    def learner(self) -> str:
        return self.hand_in.owner.learner

    def worth(self, kata: str) -> Fraction:
        """What one of the kata's points adds to the score."""
        points = len(self.grades[kata].points)
        return Fraction(self.weights.get(kata, points), points)

    @property
    def score(self) -> Fraction:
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
    def doubt(self) -> str:
        """Why this mark should not reach the course site unless a person has looked, or ""."""
        if self.hand_in.doubt:
            return self.hand_in.doubt
        if self.status == "missing":
            return self.first_failure
        for kata, one in self.grades.items():
            if one.doubt:
                return self.label(kata, one.doubt)
            if one.status != "passed" and (other := self.hand_in.look_alikes.get(kata)):
                return self.label(kata, f"The work may be in {other}, which was not graded.")
            if not one.score and self.hand_in.unsure:
                return self.label(kata, "No points, but the work may be in another file.")
        return ""

    @property
    def warnings(self) -> list[str]:
        """What the instructor should look at."""
        if self.doubt:
            return [f"Held: {self.doubt}", *self.flags]
        unfinished = [
            self.label(kata, one.first_failure)
            for kata, one in self.grades.items()
            if one.status == "missing"
        ]
        return unfinished + self.flags
