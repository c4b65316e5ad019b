"""The katas that are graded together, with their weights and scenarios."""

import os
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from coach.course import Course, Kata, Problem
from coach.grade import copies
from coach.grade.checker import Grader, prepare
from coach.handout.scenarios import Mix, mix, played_in
from coach.lms.sheets import number


@dataclass
class Assignment:
    graders: list[Grader]
    course: Course
    mixed: Mix
    weights: dict[str, Fraction]
    summary: list[str]  # Which course and scenarios are used.

    @property
    def katas(self) -> list[Kata]:
        return [grader.kata for grader in self.graders]

    @property
    def todos(self) -> dict[str, list[int]]:
        return {grader.kata.name: grader.todos for grader in self.graders}

    @property
    def max_score(self) -> Fraction:
        points = (len(todos) + 1 for todos in self.todos.values())
        return Fraction(sum(self.weights.values()) if self.weights else sum(points))


def assignment_for(
    course: Course,
    weighted: dict[Kata, Fraction | None],
    scenarios: Path | None,
    seconds: float,
    show_scenarios: bool = False,
) -> Assignment:
    if scenarios is None and os.environ.get("PRACTICE_SCENARIOS"):
        scenarios = Path(os.environ["PRACTICE_SCENARIOS"])
    if show_scenarios and scenarios is None:
        raise Problem(
            "--show-scenarios needs --scenarios. The course's own scenarios are always shown."
        )
    mixed, code = mix(course, list(weighted), scenarios), copies.course_code(course)
    graders = [prepare(course, kata, mixed, code, seconds, show_scenarios) for kata in weighted]
    played = {one.kata.name: played_in(one.solved) for one in graders}
    if scenarios and not any(map(mixed.chosen_among, played.values())):
        why = f"no file in {scenarios} is for {' or '.join(played)}"
        raise Problem(
            f"Nothing was graded, because {why}. Each scenario file must name its kata in a line "
            'such as: kata = "NAME"'
        )
    summary = [f"Course: {course.described}"]
    summary += mixed.summary(
        played, "These files were left out, because none of these katas plays them"
    )
    weights = {}
    if any(weighted.values()):
        weights = {kata.name: weight or Fraction(1) for kata, weight in weighted.items()}
        shares = (f"{kata} {number(weight)}" for kata, weight in weights.items())
        summary.append(f"Weights: {', '.join(shares)}")
    return Assignment(graders, course, mixed, weights, summary)
