"""`coach grade`: takes a class from its download to its marks."""

import codecs
import hashlib
import os
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from rich.progress import track

from coach import screen
from coach.bundled import escape
from coach.course import Course, Kata, Problem
from coach.grade import export, feedback, gradebook
from coach.grade.checker import Grader, prepare
from coach.grade.marks import Grade, Mark
from coach.grade.submissions import HandIn, Submission, hand_ins, sole_hand_in
from coach.handout.scenarios import mix, played_in
from coach.lms.downloads import entries_of
from coach.lms.roster import Roster
from coach.lms.sheets import number
from coach.run.process import side_by_side

SOLUTION_MARKS = (b"# BEGIN SOLUTION", b"# END SOLUTION")
MOST_TWINS = 5  # How many of those who handed in the same file are named beside each.


@dataclass
class Assignment:
    """The katas that are graded together."""

    graders: list[Grader]
    course: Course
    weights: dict[str, Fraction]
    account: list[str]  # Which course and scenarios are used.

    @property
    def katas(self) -> list[Kata]:
        return [grader.kata for grader in self.graders]

    @property
    def todos(self) -> dict[str, list[int]]:
        return {grader.kata.name: grader.todos for grader in self.graders}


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
        raise Problem("--show-scenarios needs --scenarios. The course's own are always shown.")
    mixed = mix(course, list(weighted), scenarios)
    graders = [prepare(course, kata, mixed, seconds, show_scenarios) for kata in weighted]
    played = {one.kata.name: played_in(one.solved) for one in graders}
    if scenarios and not any(map(mixed.chosen_among, played.values())):
        why = f"no file in {scenarios} is for {' or '.join(played)}"
        raise Problem(f'Nothing was graded, as {why}. A file names its kata: kata = "NAME"')
    account = [f"Course: {course.described}"]
    account += mixed.account(played, "Left out, as none of these katas plays them")
    weights = {}
    if any(weighted.values()):
        weights = {kata.name: weight or Fraction(1) for kata, weight in weighted.items()}
        shares = (f"{kata} {number(weight)}" for kata, weight in weights.items())
        account.append(f"Weights: {', '.join(shares)}")
    return Assignment(graders, course, weights, account)


class Job(NamedTuple):
    """One run of the checks, for all who handed in the same code."""

    grader: Grader
    submission: Submission
    digest: bytes | None  # Of the file, before any learner's code ran. None if it can't be read.
    marks: list[Mark]


def _digest(code: bytes) -> bytes:
    """The same, whichever editor saved the file."""
    plain = code.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").rstrip(b"\n")
    return hashlib.sha256(plain).digest()


def _jobs(assignment: Assignment, everyone: list[HandIn]) -> list[Job]:
    jobs: dict[tuple[str, object], Job] = {}
    for hand_in in everyone:
        mark = Mark(hand_in, {}, assignment.weights)
        for grader in assignment.graders:
            submission = hand_in.submissions[grader.kata.name]
            try:
                code = submission.read() if submission.candidates else b""
            except Problem:
                code = b""
            if any(text in code for text in SOLUTION_MARKS):
                name = submission.candidates[0].path
                mark.flags.append(f"{name} has the SOLUTION marks of the course's solution.py.")
            digest = _digest(code) if code else None
            key = grader.kata.name, digest or id(mark)
            jobs.setdefault(key, Job(grader, submission, digest, [])).marks.append(mark)
    return list(jobs.values())


def _run(job: Job) -> tuple[Job, Grade]:
    grader, file = job.grader, job.grader.kata.learner.name
    if not job.submission.candidates:
        return job, grader.without_running("missing", f"There is no {file}.")
    try:
        code = job.submission.read()
    except Problem as problem:
        return job, grader.without_running("error", str(problem))
    if _digest(code) != job.digest:
        why = f"{file} was changed during the grading. Download the submissions again."
        return job, grader.without_running("error", why)
    return job, grader.grade(code)


def _name_twins(job: Job) -> None:
    first = [mark.learner for mark in job.marks[: MOST_TWINS + 1]]
    for mark in job.marks:
        others = [name for name in first if name != mark.learner][:MOST_TWINS]
        more = len(job.marks) - 1 - len(others)
        names = ", ".join(others) + (f" and {more} more" if more else "")
        mark.flags.append(f"{job.grader.kata.learner.name} is identical to that of {names}.")


def _marks(
    assignment: Assignment, everyone: list[HandIn], most: int
) -> Generator[Mark, None, None]:
    """Each learner's mark, as soon as all of their katas are graded."""
    katas = list(assignment.todos)
    with closing(side_by_side(_run, _jobs(assignment, everyone), most)) as finished:
        for job, grade in finished:
            if grade.status == "passed" and len(job.marks) > 1:
                _name_twins(job)
            while job.marks:
                mark = job.marks.pop()
                mark.grades[job.grader.kata.name] = grade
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
        screen.say(escape(line))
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
                export.add(to.roster, mark)
            if to.gradescope:
                feedback.write_gradescope(mark, to.gradescope)
                screen.say(escape(mark.first_failure))
    screen.say(f"\n{book.summary()}")
    if to.roster:
        screen.say(to.roster.summary())
        if to.export:
            to.roster.write(to.export)
    if pages:
        screen.say(f"Wrote a page for each learner to {to.feedback}")


def grade_class(
    assignment: Assignment, path: Path, csv: Path | None, jobs: int, to: Outputs
) -> None:
    with entries_of(path, assignment.katas[0]) as entries:
        people = to.roster.names() if to.roster else {}
        everyone, left_out = hand_ins(entries, assignment.katas, assignment.course.katas, people)
        if left_out:
            names = escape(", ".join(left_out))
            screen.say(f"Left out, as they are no learner's code: {names}")
        if not everyone:
            raise Problem(f"{path} holds no learner's folder and no .py file.")
        if to.roster:
            export.join(to.roster, everyone)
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
