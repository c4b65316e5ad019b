"""`coach grade`: reads the submissions of a class, and writes the marks and the feedback."""

import hashlib
from collections import defaultdict
from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from rich.progress import track

from coach import screen
from coach.bundled import escape
from coach.course import Problem
from coach.files import Files
from coach.grade import copies, export, feedback, folders, gradebook, overrides, records
from coach.grade.assignment import Assignment
from coach.grade.checker import Grader
from coach.grade.marks import Grade, Mark
from coach.grade.source import text_of
from coach.grade.submissions import HandIn, Submission, hand_ins, single_hand_in
from coach.lms.downloads import entries_of
from coach.lms.roster import Roster
from coach.run.process import in_parallel

MAX_DUPLICATES = 5  # How many other learners with the same code are named for each learner.


class Job(NamedTuple):
    """One run of the checks, shared by all learners who submitted the same file."""

    grader: Grader
    submission: Submission
    # The hashes of the files before any learner's code ran. Empty if the files can't be read.
    hashes: tuple[str, ...]
    marks: list[Mark]
    # All learners who have this code, even with other comments or another layout.
    duplicates: list[str]


def _read(grader: Grader, submission: Submission) -> Files:
    """The files of a submission. The kata's file comes first."""
    imported = {path: entry.read() for path, entry in submission.imported.items()}
    return {grader.kata.learner: submission.read()} | imported


def _hashes(files: Files) -> tuple[str, ...]:
    return tuple(hashlib.sha256(code).hexdigest() for code in files.values())


def _jobs(assignment: Assignment, marks: list[Mark]) -> list[Job]:
    jobs: dict[tuple[str, object], Job] = {}
    learners_with: dict[tuple[str, bytes], list[str]] = defaultdict(list)
    for mark in marks:
        for grader in assignment.graders:
            kata = grader.kata.name
            submission = mark.hand_in.submissions[kata]
            try:
                files = _read(grader, submission) if submission.candidates else {}
            except Problem:
                files = {}
            entries = [*submission.candidates[:1], *submission.imported.values()]
            hashes = _hashes(files)
            mark.hashes[kata] = dict(zip((entry.path for entry in entries), hashes, strict=False))
            code = "\n".join(map(text_of, files.values()))
            duplicates = learners_with[kata, copies.fingerprint(code)]
            duplicates.append(mark.learner)
            job = Job(grader, submission, hashes, [], duplicates)
            jobs.setdefault((kata, hashes or id(mark)), job).marks.append(mark)
    return list(jobs.values())


def _run(job: Job) -> tuple[Job, Grade]:
    grader, file = job.grader, job.grader.kata.learner
    if not job.submission.candidates:
        return job, grader.without_running("missing", f"There is no {file.name} in the submission.")
    try:
        files = _read(grader, job.submission)
    except Problem as problem:
        return job, grader.without_running("error", str(problem))
    if _hashes(files) != job.hashes:
        why = f"{file.name} was changed during the grading. Download the submissions again."
        return job, grader.without_running("error", why)
    return job, grader.grade(files.pop(file), files)


def _duplicates_flag(job: Job, learner: str) -> str:
    others = [name for name in job.duplicates[: MAX_DUPLICATES + 1] if name != learner]
    names = ", ".join(others[:MAX_DUPLICATES])
    if more := len(job.duplicates) - 1 - len(others[:MAX_DUPLICATES]):
        names += f" and {more} more"
    return f"{job.grader.kata.learner.name} has the same code as the file from {names}."


def _finished(
    assignment: Assignment, jobs: list[Job], parallel_jobs: int
) -> Generator[Mark, None, None]:
    """Each learner's mark, as soon as all of their katas are graded."""
    katas = list(assignment.todos)
    with closing(in_parallel(_run, jobs, parallel_jobs)) as finished:
        for job, grade in finished:
            while job.marks:
                mark = job.marks.pop()
                mark.grades[job.grader.kata.name] = grade
                mark.flags += grade.flags
                if grade.lists_duplicates and len(job.duplicates) > 1:
                    mark.flags.append(_duplicates_flag(job, mark.learner))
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
    assignment: Assignment,
    everyone: list[HandIn],
    csv: Path | None,
    parallel_jobs: int,
    to: Outputs,
    set_scores: dict[str, overrides.Override],
) -> None:
    for line in assignment.summary:
        screen.say(escape(line))
    names = folders.file_names([one.owner for one in everyone])
    versions = {grader.kata.name: grader.version for grader in assignment.graders}
    setup = records.Setup(assignment.course.root, versions, assignment.mixed.chosen)
    records_folder = records.folder_for([csv, to.export], to.feedback)
    jobs = _jobs(
        assignment,
        [Mark(one, {}, assignment.weights, set_scores.get(one.owner.learner)) for one in everyone],
    )
    with ExitStack() as stack:
        book = stack.enter_context(gradebook.opened(csv, assignment.todos))
        finished = stack.enter_context(closing(_finished(assignment, jobs, parallel_jobs)))
        quiet = not screen.console.is_terminal
        for mark in track(
            finished, "Grading", len(everyone), console=screen.console, disable=quiet
        ):
            name = names[mark.hand_in.owner]
            if records_folder:
                folder = records_folder / name
                for path, content in records.files(mark, setup, folder).items():
                    folders.replace(folder / path, content, folder)
            elif to.gradescope or len(everyone) == 1:
                screen.say(f"\n{records.text(mark, setup)}")
            if to.feedback:
                page = feedback.page(mark).encode()
                folders.replace(to.feedback / f"{name}.txt", page, to.feedback)
            book.add(mark)
            if to.roster:
                export.add(to.roster, mark)
            if to.gradescope:
                feedback.write_gradescope(mark, to.gradescope)
    screen.say(f"\n{book.summary()}")
    if to.roster:
        screen.say(to.roster.summary())
        if to.export:
            to.roster.write(to.export)
    if to.feedback:
        screen.say(f"Wrote a feedback file for each learner to {to.feedback}")
    if records_folder:
        screen.say(
            f"Wrote the grading records to {records_folder}. Don't show the records to learners."
        )


def grade_class(
    assignment: Assignment,
    path: Path,
    csv: Path | None,
    jobs: int,
    to: Outputs,
    overrides_file: Path | None = None,
) -> None:
    with entries_of(path, assignment.katas[0]) as entries:
        people = to.roster.names() if to.roster else {}
        everyone, left_out = hand_ins(entries, assignment.katas, assignment.course.katas, people)
        if left_out:
            names = escape(", ".join(left_out))
            screen.say(f"These files were left out, because they are not a learner's code: {names}")
        if not everyone:
            raise Problem(
                f"{path} contains no submissions. The coach found no learner's folder and no .py "
                "file."
            )
        if to.roster:
            export.join(to.roster, everyone)
        set_scores = {}
        if overrides_file:
            learners = [one.owner.learner for one in everyone]
            set_scores = overrides.read(overrides_file, learners, assignment.max_score)
        _grade(assignment, everyone, csv, jobs, to, set_scores)


def grade_one(
    assignment: Assignment,
    path: Path,
    csv: Path | None,
    gradescope: Path,
    jobs: int,
    pages: Path | None,
) -> None:
    with entries_of(path, assignment.katas[0]) as entries:
        hand_in = single_hand_in(path, entries, assignment.katas, assignment.course.katas)
        _grade(assignment, [hand_in], csv, jobs, Outputs(pages, gradescope=gradescope), {})
