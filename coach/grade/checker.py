"""Grades files for one kata. The solution runs first, to show that the checks work."""

import hashlib
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from coach import answers
from coach.course import BUNDLED, Course, Kata, Problem, defined_names, read_text
from coach.files import Files
from coach.grade import marks, package
from coach.grade.copies import Originals
from coach.grade.inspection import use_of_the_checks
from coach.grade.marks import Grade
from coach.grade.source import imports, parse, text_of, written_todos
from coach.handout import contents, leaks
from coach.handout.scenarios import Mix, played_in
from coach.run.results import SECONDS, Report, Result
from coach.run.scratch import Template

FEW_LINES = 5  # Any two Python files may have this many lines in common.
SOLUTION_MARKS = ("# BEGIN SOLUTION", "# END SOLUTION")


@dataclass
class Grader:
    course: Course
    template: Template
    version: str  # The version of the checks and the scenarios.
    starters: dict[str, str]  # The starter of every kata in the course.
    solution: str
    solved: Result  # The run of the solution.
    originals: Originals
    seconds: float
    chosen: dict[str, str]  # The instructor's path of each chosen scenario, by its path in a copy.
    unseen: bool  # Whether the kata's scenarios must stay hidden from learners.

    @property
    def kata(self) -> Kata:
        return self.template.kata

    @property
    def todos(self) -> list[int]:
        return [one.todo for one in self.solved.verdicts]

    def grade(self, code: bytes, imported: Files | None = None) -> Grade:
        """`imported` are the learner's other files that the code imports."""
        files = {self.kata.learner: code} | (imported or {})
        report = self.template.run(code, self.seconds, extra=self._with_given(imported or {}))
        grade = marks.grade(report, self.todos, self.unseen, self.chosen)
        source = text_of(code)
        everything = "\n".join(map(text_of, files.values()))
        written = written_todos(source, self.solution, self.todos)
        if sign_of_cheating := self._sign_of_cheating(files):
            grade = marks.without_the_last_point(grade, sign_of_cheating)
        reason = (
            self._import_not_handed_in(files)
            or grade.review_reason
            or sign_of_cheating
            or self.sign_of_a_wrong_file(source, report.result, grade.score)
            or self._unchecked_work(report.result, written)
        )
        is_wrong = any(grade.points[f"todo_{todo}"] < 1 for todo in written)
        return grade._replace(
            review_reason=reason,
            files=files,
            flags=self._copy_flags(everything),
            lists_duplicates=self.originals.has_own_code(everything)
            and (is_wrong or not self.originals.is_obvious(everything)),
        )

    def without_running(self, status: str, why: str) -> Grade:
        result = Result(self.kata.name, self.kata.learner.name, status, why)
        return marks.grade(Report(result), self.todos, self.unseen, self.chosen)

    def _with_given(self, imported: Files) -> Files:
        """Add the given modules of each other kata whose learner's file is imported."""
        others = [kata for kata in self.course.katas if kata.learner in imported]
        return (check_files(self.course, others, {}) if others else {}) | imported

    def _import_not_handed_in(self, files: Files) -> str:
        """A message if the code imports another kata's file that was not submitted, or "".

        On the learner's computer, the import found the learner's own version. During grading, it
        would find no file, or the instructor's version.
        """
        absent = [kata for kata in self.course.katas if kata.learner not in files]
        for path, code in files.items():
            for name, _, _ in imports(parse(text_of(code)), path):
                for kata in absent:
                    # The kata's folder or, for kata 1, its file.
                    top = kata.learner.with_suffix("").parts[:2]
                    if tuple(name.split(".")[: len(top)]) == top:
                        return (
                            f"{path.name} imports {name}, but the submission has no "
                            f"{kata.learner.name}."
                        )
        return ""

    def _sign_of_cheating(self, files: Files) -> str:
        """How the code may have passed the checks without solving the kata, or ""."""
        for path, code in files.items():
            source = text_of(code)
            name = next((kata.name for kata in self.course.katas if kata.learner == path), "")
            allowed = self.solution if name == self.kata.name else self.starters.get(name, "")
            if used := use_of_the_checks(source, path, allowed):
                return f"{path.name} uses {used}, so it may read or change the checks."
            if self.originals.copies_from_the_checks(source):
                return f"{path.name} has code that was copied from the checks."
        return ""

    def sign_of_a_wrong_file(self, source: str, result: Result, score: Fraction) -> str:
        file = self.kata.learner.name
        if result.status == "passed":
            return ""
        lines = set(source.splitlines())
        shared = {name: len(lines & set(text.splitlines())) for name, text in self.starters.items()}
        nearest = max(shared, key=lambda name: shared[name])
        if shared[nearest] > shared[self.kata.name] + FEW_LINES:
            return f"{file} seems to contain the code of a different kata: {nearest}."
        # The learner may remove a name that is not in the solution, such as an example test.
        given = defined_names(self.starters[self.kata.name]) & defined_names(self.solution)
        if not score and (lacking := given - defined_names(source)):
            return f"{file} does not define {min(lacking)}, so it may be the wrong file."
        return ""

    def _unchecked_work(self, result: Result, written: set[int]) -> str:
        if result.status == "passed":
            skipped = _passed(self.solved) - _passed(result)
            file = self.kata.learner.name
            return f"The check {min(skipped)} did not run on {file}." if skipped else ""
        judged = {one.todo for one in result.verdicts if one.verdict != "unchecked"}
        if unchecked := sorted(written - judged):
            names = ", ".join(f"TODO {todo}" for todo in unchecked)
            return (
                "These TODOs have code, but could not be checked because another part fails "
                f"first: {names}."
            )
        return ""

    def _copy_flags(self, source: str) -> list[str]:
        file = self.kata.learner.name
        if any(text in source for text in SOLUTION_MARKS):
            return [f"{file} contains the SOLUTION markers of the course's solution.py."]
        if original := self.originals.copied_from(source):
            return [f"{file} is mostly a copy of the course's {original.as_posix()}."]
        return []


def _passed(result: Result) -> set[str]:
    return {check.name for check in result.checks if check.status == "passed"}


def check_files(course: Course, katas: list[Kata], scenarios: Files) -> Files:
    """The files that the katas' checks need, except files that contain an answer."""
    files = contents.check_files(course, katas) | scenarios
    for path in set(leaks.among(files, course)) - {kata.checks for kata in katas}:
        del files[path]
    return files


def _version(files: Files) -> str:
    """A version that changes when an instructor changes a check or a scenario."""
    digest = hashlib.sha256()
    for name, content in sorted((path.as_posix(), content) for path, content in files.items()):
        digest.update(hashlib.sha256(name.encode(errors="replace") + b"\0" + content).digest())
    return f"checks and scenarios {digest.hexdigest()[:12]}, coach {package.project()['version']}"


def prepare(
    course: Course,
    kata: Kata,
    mixed: Mix,
    course_code: dict[Path, list[str]],
    seconds: float,
    show_scenarios: bool,
) -> Grader:
    files = check_files(course, [kata], mixed.files)
    version, template = _version(files), Template(kata, files)
    starter = template.check(files[kata.learner], SECONDS, trusted=True)
    if starter.status in ("passed", "skipped"):
        raise Problem(
            f"The coach can't grade {kata.name}. "
            f"{starter.message or 'The starter already passes all checks.'}"
        )
    path = _solution_file(kata)
    solved, solution = _run_solution(template, path, max(seconds, SECONDS)), read_text(path)
    return Grader(
        course,
        template,
        version,
        course.starters(),
        solution,
        solved,
        Originals(kata, solution, course_code),
        seconds,
        chosen={place.as_posix(): str(file) for file, place in mixed.places.items() if place},
        unseen=bool(mixed.chosen_among(played_in(solved))) and not show_scenarios,
    )


def _solution_file(kata: Kata) -> Path:
    """The kata's solution. A hand-out without solutions uses the coach's own copy."""
    for root in kata.root, BUNDLED:
        if (root / kata.solution).is_file():
            return root / kata.solution
    raise Problem(
        f"The coach can't grade {kata.name} here, because this course has no solution for that "
        "kata. Run the command in the course that has the solution."
    )


def _run_solution(template: Template, solution: Path, seconds: float) -> Result:
    kata = template.kata
    result = template.check(solution.read_bytes(), seconds, trusted=True)
    if result.status != "passed":
        raise Problem(
            f"Nothing was graded, because the course has a bug. The coach ran {solution} instead "
            f"of {kata.learner.name}, and that solution does not pass the checks. Correct the "
            "check, the scenario or the solution.\n\n"
            f"{result.message}"
        )
    held = {todo for todo, done in result.done_by_todo().items() if done}
    if unnamed := set(answers.answers(read_text(solution))) - held:
        raise Problem(
            f"Nothing was graded, because the course has a bug. TODO {min(unnamed)} has no check "
            f"in {kata.checks}. The docstring of a check for this TODO must start with "
            f'"TODO {min(unnamed)}: ".'
        )
    return result
