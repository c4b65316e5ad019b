"""`coach grade`: runs each learner's file in a scratch copy of the instructor's checks."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.progress import track

from coach import gradebook, handout, results, screen
from coach.course import Course, Kata, Problem
from coach.gradebook import Grade
from coach.process import side_by_side
from coach.results import Result
from coach.submissions import Submission, entries_of, one_learner, whole_class

# Stands in for solution.py, so that an import can't go on to find one elsewhere on the path.
NO_SOLUTION = b'raise ImportError("there is no solution to import while grading")\n'


@dataclass
class Grader:
    template: Kata  # In a copy of the course that has no solutions.
    todos: list[int]
    env: dict[str, str]
    seconds: float

    def grade(self, submission: Submission) -> Grade:
        return gradebook.grade(submission.learner, self._check(submission), self.todos)

    def _check(self, submission: Submission) -> Result:
        name, file = self.template.name, self.template.learner
        if not submission.candidates:
            return Result(name, file.name, "missing", f"There is no {file.name}.")
        try:
            code = submission.read()
        except Problem as problem:
            return Result(name, file.name, "error", str(problem))
        with TemporaryDirectory(prefix="coach-", ignore_cleanup_errors=True) as scratch:
            root = shutil.copytree(self.template.root, Path(scratch, "course"))
            (root / file).write_bytes(code)
            return results.check(replace(self.template, root=root), self.env, self.seconds)


@contextmanager
def grader_for(
    course: Course, kata: Kata, scenarios: Path | None, seconds: float
) -> Iterator[Grader]:
    env = results.inherited_env()
    if scenarios is None and env.get("PRACTICE_SCENARIOS"):
        scenarios = Path(env["PRACTICE_SCENARIOS"])
    for name in ("PRACTICE_SOLUTION", "PRACTICE_SCENARIOS", "PYTHONDONTWRITEBYTECODE"):
        env.pop(name, None)
    files = handout.code_files(course, [kata], solutions=False, scenarios=scenarios)
    files[kata.solution] = files[Path("solution.py")] = NO_SOLUTION
    with TemporaryDirectory(prefix="coach-") as scratch:
        handout.write(files, Path(scratch))
        template = replace(kata, root=Path(scratch))
        # This shows the kata's TODOs, and compiles the checks once for every copy.
        starter = results.check(template, env)
        if starter.status != "failed":
            raise Problem(f"Can't grade {kata.name}. {starter.message or 'Its starter passes.'}")
        yield Grader(template, list(starter.readable_by_todo()), env, seconds)


def grade_class(grader: Grader, path: Path, csv: Path | None, jobs: int) -> None:
    with entries_of(path, grader.template) as entries:
        submissions, left_out = whole_class(entries, grader.template)
        if left_out:
            screen.say(
                f"Left out, as they are not .py files: {screen.escape(', '.join(left_out), '')}"
            )
        if not submissions:
            raise Problem(f"{path} holds no learner's folder and no .py file.")
        with (
            gradebook.opened(csv, grader.todos) as book,
            closing(side_by_side(grader.grade, submissions, jobs)) as grades,
        ):
            for grade in track(
                grades,
                "Grading",
                len(submissions),
                console=screen.console,
                disable=not screen.console.is_terminal,
            ):
                book.add(grade)
    screen.say(book.summary())


def grade_one(grader: Grader, path: Path, csv: Path | None, gradescope: Path) -> None:
    with entries_of(path, grader.template) as entries:
        grade = grader.grade(one_learner(path, entries, grader.template))
    gradebook.write_gradescope(grade, gradescope)
    with gradebook.opened(csv, grader.todos) as book:
        book.add(grade)
    screen.say(book.summary())
