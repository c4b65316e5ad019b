"""Grades files for one kata, once the solution has shown that its checks are sound."""

import re
from dataclasses import dataclass

from coach import answers
from coach.course import BUNDLED, Course, Kata, Problem, defined_names, read_text
from coach.grade import marks
from coach.grade.marks import Grade
from coach.handout import contents, leaks
from coach.handout.scenarios import Mix, played_in
from coach.run.results import SECONDS, Result
from coach.run.scratch import Template

FEW_LINES = 5  # Any two Python files may have this many lines in common.
HARNESS_IMPORT = re.compile(r"(?:^|[;:])\s*(?:import|from) +harness\b", re.MULTILINE)


@dataclass
class Grader:
    template: Template
    starters: dict[str, str]  # Of every kata in the course.
    solved: Result  # The run of the solution.
    seconds: float
    unseen: bool  # Whether its scenarios are to stay hidden from learners.

    @property
    def kata(self) -> Kata:
        return self.template.kata

    @property
    def todos(self) -> list[int]:
        return [one.todo for one in self.solved.verdicts]

    def grade(self, code: bytes) -> Grade:
        result = self.template.check(code, self.seconds)
        grade = marks.grade(result, self.todos, self.unseen)
        source = code.decode("utf-8-sig", "replace")
        return grade._replace(doubt=grade.doubt or self._doubt(source, result, grade.score))

    def without_running(self, status: str, why: str) -> Grade:
        result = Result(self.kata.name, self.kata.learner.name, status, why)
        return marks.grade(result, self.todos, self.unseen)

    def _doubt(self, source: str, result: Result, score: int) -> str:
        starter, file = self.starters[self.kata.name], self.kata.learner.name
        if HARNESS_IMPORT.search(source) and not HARNESS_IMPORT.search(starter):
            return f"{file} imports the harness, so it may have changed the checks."
        if result.status == "passed":
            skipped = _passed(self.solved) - _passed(result)
            return f"The check {min(skipped)} did not run on {file}." if skipped else ""
        lines = set(source.splitlines())
        shared = {name: len(lines & set(text.splitlines())) for name, text in self.starters.items()}
        nearest = max(shared, key=lambda name: shared[name])
        if shared[nearest] > shared[self.kata.name] + FEW_LINES:
            return f"{file} seems to hold the code of the kata {nearest}."
        if not score and (lacking := defined_names(starter) - defined_names(source)):
            return f"{file} has no {min(lacking)}, so it may be the wrong file."
        return ""


def _passed(result: Result) -> set[str]:
    return {check.name for check in result.checks if check.status == "passed"}


def prepare(course: Course, kata: Kata, mixed: Mix, seconds: float, show_scenarios: bool) -> Grader:
    files = contents.check_files(course, [kata]) | mixed.files
    for path in set(leaks.among(files, course)) - {kata.checks}:
        del files[path]
    template = Template(kata, files)
    starter = template.check(files[kata.learner], SECONDS, trusted=True)
    if starter.status in ("passed", "skipped"):
        raise Problem(f"Can't grade {kata.name}. {starter.message or 'Its starter passes.'}")
    solved = _run_solution(template, max(seconds, SECONDS))
    unseen = bool(mixed.chosen_among(played_in(solved))) and not show_scenarios
    return Grader(template, course.starters(), solved, seconds, unseen)


def _run_solution(template: Template, seconds: float) -> Result:
    """A hand-out without solutions borrows the one in the coach's own copy of the course."""
    kata = template.kata
    places = (root / kata.solution for root in (kata.root, BUNDLED))
    if not (solution := next((place for place in places if place.is_file()), None)):
        raise Problem(f"Can't grade {kata.name} here. Grade in the course that has its solution.")
    result = template.check(solution.read_bytes(), seconds, trusted=True)
    if result.status != "passed":
        raise Problem(
            f"Nothing was graded, as the course is at fault. {solution} was run in place of "
            f"{kata.learner.name}, and does not pass. Correct the check, the scenario or the "
            f"solution.\n\n{result.message}"
        )
    held = {todo for todo, done in result.done_by_todo().items() if done}
    if unnamed := set(answers.answers(read_text(solution))) - held:
        raise Problem(
            f"Nothing was graded, as the course is at fault. No check in {kata.checks} names "
            f'TODO {min(unnamed)}. Start the docstring of its check with "TODO {min(unnamed)}: ".'
        )
    return result
