"""`coach grade`: runs each learner's file in a scratch copy of the instructor's checks."""

import hashlib
import shutil
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rich.progress import track

from coach import feedback, gradebook, handout, marks, results, screen
from coach.course import Course, Kata, Problem
from coach.downloads import entries_of
from coach.marks import Grade, Mark
from coach.process import side_by_side
from coach.results import Check, Result
from coach.roster import Roster
from coach.scenarios import mix
from coach.submissions import HandIn, Submission, hand_ins, sole_hand_in

# Stands in for solution.py, so that an import can't go on to find one elsewhere on the path.
NO_SOLUTION = b'raise ImportError("there is no solution to import while grading")\n'
SOLUTION_MARKS = (b"# BEGIN SOLUTION", b"# END SOLUTION")
# These would make a mark depend on the shell that the coach was started from.
UNSET = ("PRACTICE_SOLUTION", "PRACTICE_SCENARIOS", "PYTHONOPTIMIZE", "PYTHONWARNINGS")


@dataclass
class Grader:
    """Grades one kata."""

    template: Kata  # In a copy of the course that has no solutions.
    todos: list[int]
    env: dict[str, str]
    seconds: float
    readable: list[Check] = field(default_factory=list)  # As they ran on the starter.
    unseen: bool = False  # Whether its scenarios are to stay hidden from learners.

    def grade(self, submission: Submission) -> Grade:
        return marks.grade(submission.learner, self._check(submission), self.todos, self.unseen)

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
            result = results.check(replace(self.template, root=root), self.env, self.seconds)
        # A run that was stopped earns no point for a TODO whose checks did not all finish.
        seen = {check.name for check in result.checks}
        result.checks += [c._replace(status="blocked") for c in self.readable if c.name not in seen]
        return result


@dataclass
class Assignment:
    """The katas that are graded together."""

    graders: list[Grader]
    course: Course
    weights: dict[str, Fraction] = field(default_factory=dict)
    account: list[str] = field(default_factory=list)  # Which course and scenarios are used.

    @property
    def katas(self) -> list[Kata]:
        return [Kata(self.course.root, grader.template.name) for grader in self.graders]

    @property
    def todos(self) -> dict[str, list[int]]:
        return {grader.template.name: grader.todos for grader in self.graders}


@contextmanager
def assignment_for(
    course: Course,
    weighted: dict[Kata, Fraction | None],
    scenarios: Path | None,
    seconds: float,
    show_scenarios: bool = False,
) -> Iterator[Assignment]:
    env = results.inherited_env()
    if scenarios is None and env.get("PRACTICE_SCENARIOS"):
        scenarios = Path(env["PRACTICE_SCENARIOS"])
    if show_scenarios and scenarios is None:
        raise Problem("--show-scenarios needs --scenarios. The course's own are always shown.")
    for name in (*UNSET, "PYTHONDONTWRITEBYTECODE"):
        env.pop(name, None)
    mixed = mix(course, list(weighted), scenarios)
    graders, played = [], {}
    with TemporaryDirectory(prefix="coach-") as scratch:
        for kata in weighted:
            files = handout.check_files(course, [kata], solutions=False) | mixed.files
            files[kata.solution] = files[Path("solution.py")] = NO_SOLUTION
            template = replace(kata, root=Path(scratch, kata.name))
            handout.write(files, template.root)
            # This shows the kata's TODOs, and compiles the checks once for every copy.
            starter = results.check(template, env)
            if starter.status != "failed":
                raise Problem(
                    f"Can't grade {kata.name}. {starter.message or 'Its starter passes.'}"
                )
            played[kata.name] = mixed.played_by(kata, starter)
            unseen = bool(mixed.chosen_among(played[kata.name])) and not show_scenarios
            readable = [check for check in starter.checks if check.stage == "readable"]
            todos = list(starter.readable_by_todo())
            graders.append(Grader(template, todos, env, seconds, readable, unseen))
        if scenarios and not any(map(mixed.chosen_among, played.values())):
            why = f"no file in {scenarios} is for {' or '.join(played)}"
            raise Problem(f'Nothing was graded, as {why}. A file names its kata: kata = "NAME"')
        account = [f"Course: {course.described}"]
        account += mixed.account(played, "Left out, as none of these katas plays them")
        weights = {}
        if any(weighted.values()):
            weights = {kata.name: weight or Fraction(1) for kata, weight in weighted.items()}
            shares = (f"{kata} {marks.number(weight)}" for kata, weight in weights.items())
            account.append(f"Weights: {', '.join(shares)}")
        yield Assignment(graders, course, weights, account)


class Job(NamedTuple):
    """One run of the checks, for all who handed in the same bytes."""

    grader: Grader
    submission: Submission
    marks: list[Mark]


def _jobs(assignment: Assignment, everyone: list[HandIn]) -> list[Job]:
    jobs: dict[tuple[str, object], Job] = {}
    for hand_in in everyone:
        mark = Mark(hand_in, {}, assignment.weights)
        for grader in assignment.graders:
            kata = grader.template.name
            submission = hand_in.submissions[kata]
            same: object = id(mark)  # A file that can't be read is like no other.
            try:
                code = submission.read() if submission.candidates else b""
                same = hashlib.sha256(code).digest()
            except Problem:
                code = b""
            if any(text in code for text in SOLUTION_MARKS):
                name = submission.candidates[0].path
                mark.flags.append(f"{name} has the SOLUTION marks of the course's solution.py.")
            jobs.setdefault((kata, same), Job(grader, submission, [])).marks.append(mark)
    return list(jobs.values())


def _marks(
    assignment: Assignment, everyone: list[HandIn], most: int
) -> Generator[Mark, None, None]:
    """Each learner's mark, as soon as all of their katas are graded."""

    def run(job: Job) -> tuple[Job, Grade]:
        return job, job.grader.grade(job.submission)

    katas = list(assignment.todos)
    with closing(side_by_side(run, _jobs(assignment, everyone), most)) as finished:
        for job, grade in finished:
            while job.marks:
                mark = job.marks.pop()
                mark.grades[job.grader.template.name] = grade._replace(learner=mark.learner)
                if len(mark.grades) == len(katas):
                    mark.grades = {kata: mark.grades[kata] for kata in katas}
                    yield mark


class Outputs(NamedTuple):
    """Where marks go, besides the CSV."""

    feedback: Path | None = None
    roster: Roster | None = None
    export: Path | None = None
    gradescope: Path | None = None


def _grade(
    assignment: Assignment, everyone: list[HandIn], csv: Path | None, jobs: int, to: Outputs
) -> None:
    for line in assignment.account:
        screen.say(screen.escape(line, keep=""))
    pages = feedback.Pages(to.feedback, [one.owner for one in everyone]) if to.feedback else None
    with ExitStack() as stack:
        book = stack.enter_context(gradebook.opened(csv, assignment.todos))
        finished = stack.enter_context(closing(_marks(assignment, everyone, jobs)))
        quiet = not screen.console.is_terminal
        for mark in track(
            finished, "Grading", len(everyone), console=screen.console, disable=quiet
        ):
            book.add(mark)
            if pages:
                pages.write(mark)
            if to.roster:
                to.roster.add(mark)
            if to.gradescope:
                feedback.write_gradescope(mark, to.gradescope)
                screen.say(screen.escape(mark.first_failure, keep=""))
    screen.say(f"\n{book.summary()}")
    if to.roster:
        screen.say(to.roster.summary())
        if to.export:
            to.roster.write(to.export)
    if pages:
        screen.say(f"Wrote a page for each learner to {to.feedback}")


def _join(roster: Roster, everyone: list[HandIn]) -> None:
    """Take lateness from the roster, and refuse one that belongs to another download."""
    rows = [roster.row_of(one.owner) for one in everyone]
    if not any(rows):
        raise Problem(
            f"No submission has an id that is on this {roster.site} roster, so nothing was graded. "
            f"Use {roster.site}'s own download for the same assignment, with its file names "
            "unchanged. An anonymous download from Canvas has no ids."
        )
    for one, row in zip(everyone, rows, strict=True):
        if row and row.late is not None:
            one.owner = one.owner._replace(late=row.late)


def grade_class(
    assignment: Assignment, path: Path, csv: Path | None, jobs: int, to: Outputs
) -> None:
    with entries_of(path, assignment.katas[0]) as entries:
        everyone, left_out = hand_ins(entries, assignment.katas, assignment.course.katas)
        if left_out:
            names = screen.escape(", ".join(left_out), keep="")
            screen.say(f"Left out, as they are no learner's code: {names}")
        if not everyone:
            raise Problem(f"{path} holds no learner's folder and no .py file.")
        if to.roster:
            _join(to.roster, everyone)
        _grade(assignment, everyone, csv, jobs, to)


def grade_one(
    assignment: Assignment,
    path: Path,
    csv: Path | None,
    gradescope: Path,
    jobs: int,
    pages: Path | None,
) -> None:
    with entries_of(path, assignment.katas[0]) as entries:
        hand_in = sole_hand_in(path, entries, assignment.katas, assignment.course.katas)
        _grade(assignment, [hand_in], csv, jobs, Outputs(pages, gradescope=gradescope))
