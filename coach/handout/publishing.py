"""`coach init`: writes a hand-out, or updates a hand-out and packs the update for learners."""

import io
import time
import zipfile
from dataclasses import replace
from pathlib import Path

from coach import answers, screen
from coach.course import BUNDLED, Course, Kata, Problem, course_at, read_text
from coach.files import Files, put
from coach.handout import contents, origin, summary, updating
from coach.handout.record import RECORD, Record, digest, recorded
from coach.handout.scenarios import Mix, from_the_course, mix, validate_scenarios

PROGRAM = "update.pyz"
HERE = Path(__file__).parent
PROGRAM_FILES = {  # The program and its imports. None stands for an empty file.
    "__main__.py": HERE / "update_program.py",
    "coach/__init__.py": None,
    "coach/files.py": HERE.parent / "files.py",
    "coach/handout/__init__.py": None,
    "coach/handout/record.py": HERE / "record.py",
    "coach/handout/updating.py": HERE / "updating.py",
    "harness/__init__.py": None,
    "harness/text.py": BUNDLED / "harness" / "text.py",
}


def create(
    course: Course, folder: Path, picked: list[Kata], solutions: bool, scenarios: Path | None
) -> None:
    katas = [kata for kata in course.katas if kata in picked] or course.katas
    origin.require_gradable(course)
    validate_scenarios(course, None)
    mixed = mix(course, katas, scenarios)
    files, left_out = contents.hand_out(course, katas, solutions, mixed)
    summary.require_complete(katas, files, left_out)
    text = summary.of(course, katas, files, mixed, left_out)
    record = _record(course, folder, katas, solutions, files, mixed)
    contents.write(files | {RECORD: record.content()}, folder)
    screen.say(text)
    screen.say(
        f"Wrote a hand-out to {folder}. It has these katas: "
        f"{', '.join(kata.name for kata in katas)}."
    )
    screen.say(f"To start, read {folder / 'README.md'}")


def update(
    course: Course,
    folder: Path,
    picked: list[Kata],
    solutions: bool,
    scenarios: Path | None,
    packed: Path | None,
) -> None:
    if not (earlier := course_at(folder)):
        raise Problem(
            f"{folder} is not a hand-out. To write a new hand-out, run the command without "
            "--update."
        )
    if updating.is_project(folder):
        raise Problem(f"{folder} is a clone of the project, not a hand-out. Update it with git.")
    origin.require_same(course, folder)
    had_solutions = _has_solutions(earlier)
    solutions &= had_solutions
    names = [kata.name for kata in earlier.katas]
    katas = [kata for kata in course.katas if kata in picked or kata.name in names]
    others = [name for name in names if name not in {kata.name for kata in katas}]
    if not katas:
        raise Problem(
            f"The course in {course.root} has none of this hand-out's katas. Use --katas to name "
            "a kata to add."
        )
    origin.require_gradable(course)
    validate_scenarios(course, None)
    mixed = mix(course, katas, scenarios, earlier=folder)
    files, left_out = contents.hand_out(course, katas, solutions, mixed, others)
    if packed:  # The specialists and actions may have changed since these scenarios were written.
        for path in sorted(path for path in mixed.earlier if mixed.owners[path] not in others):
            validate_scenarios(course, folder / path)
    summary.require_complete(katas, files, left_out)
    screen.say(summary.of(course, katas, files, mixed, left_out))

    before = recorded(folder)
    record = _record(course, folder, katas, solutions, files, mixed)
    # A learner's folder may have no record, so the update itself lists the files to remove.
    gone = {*map(Path, before.retired), *from_the_course(course, folder)} - set(files)
    record.retired = sorted(path.as_posix() for path in gone)
    # A scenario that is already in the folder may belong to a learner, so it is not recorded.
    new = {name: sha for name, sha in record.sha256.items() if Path(name) not in mixed.earlier}
    is_same = not packed and new.items() <= before.sha256.items()
    record.made = before.made if is_same else max(record.made, before.made + 1)
    screen.say("\n".join(updating.apply(files, replace(record, sha256=new), folder)))
    screen.say(
        f"The hand-out has these katas: {', '.join([*(kata.name for kata in katas), *others])}."
    )
    if others:
        screen.say(
            "These katas were not updated, because the course does not have them: "
            f"{', '.join(others)}"
        )
    if had_solutions and not solutions:
        screen.say("The hand-out still contains the solutions that were handed out earlier.")
    if packed:
        _pack(files | {RECORD: record.content()}, packed)
        screen.say(
            f"Wrote {packed}. Learners unpack this zip in their course's folder, and then run: "
            f"python3 {PROGRAM}"
        )


def _record(
    course: Course, folder: Path, katas: list[Kata], solutions: bool, files: Files, mixed: Mix
) -> Record:
    return Record(
        solutions=solutions,
        learner_files=[kata.learner.as_posix() for kata in katas],
        sha256={path.as_posix(): digest(content) for path, content in files.items()},
        made=time.time(),
        course=origin.of(course, folder),
        extra_scenarios=[path.as_posix() for path in mixed.extra],
    )


def _has_solutions(hand_out: Course) -> bool:
    """Ask the record.

    Without a record, look for solution files that have marked answers. A solution.py that a learner
    wrote has no marked answers.
    """
    if (has_them := recorded(hand_out.root).solutions) is not None:
        return has_them
    return all(
        not (kata.root / kata.starter_copy).exists()
        and (kata.root / kata.solution).exists()
        and answers.answers(read_text(kata.root / kata.solution))
        for kata in hand_out.katas
    )


def _pack(files: Files, path: Path) -> None:
    """Write a zip that contains only the update program.

    If the zip contained the course's files, unpacking it would overwrite the learner's edits.
    """
    program, packed = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(program, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, source in PROGRAM_FILES.items():
            archive.writestr(name, source.read_bytes() if source else b"")
        for place, content in files.items():
            archive.writestr(updating.PAYLOAD + place.as_posix(), content)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(PROGRAM, program.getvalue())
    screen.keep_earlier(path)
    put(path, packed.getvalue())
