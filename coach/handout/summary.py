"""What `coach init` checks and tells the instructor before it writes a hand-out."""

from collections import Counter
from pathlib import Path

from coach.bundled import escape
from coach.course import FIRST, Course, Kata, Problem
from coach.files import Files
from coach.handout import example, needs, origin
from coach.handout.scenarios import Mix, played_in
from coach.run.process import cores, in_parallel
from coach.run.results import SECONDS, Result
from coach.run.scratch import Template

HOW_TO_ADD = "To hand out a file of a kata's folder, link to it in that kata's README.md."
MAX_NAMED = 3  # If a folder has more files than this, only the folder's name is listed.


def require_complete(katas: list[Kata], files: Files, left_out: list[Path]) -> None:
    """Run the solution on the hand-out's files, to find out whether a file is missing.

    A check may read a file whose name does not appear in the check's code.
    """
    for kata in katas:
        own = [path for path in left_out if path.parts[:2] == kata.learner.parts[:2]]
        if not (own and (kata.root / kata.solution).is_file()):
            continue
        solution = (kata.root / kata.solution).read_bytes()
        if (without := _check(kata, files, solution)).status in ("passed", "skipped"):
            continue
        everything = files | {path: (kata.root / path).read_bytes() for path in own}
        if _check(kata, everything, solution).status == "passed":
            raise Problem(
                f"Nothing was written, because the checks of {kata.name} need a file that the "
                f"hand-out would not contain. It is one of these files: {_names(own, files)}\n"
                f"{HOW_TO_ADD}\n\n"
                f"{without.message}"
            )


def of(course: Course, katas: list[Kata], files: Files, mixed: Mix, left_out: list[Path]) -> str:
    lines = [f"Course: {course.described}"]
    if origin.is_another_version(course):
        lines.append(
            "  This course's harness/ folder differs from the coach's own copy, so the course "
            "may be an older version. The hand-out gets this course's checks. `coach grade` "
            "uses the same checks when you run it in this course."
        )
    if left_out:
        lines += [
            f"These files were left out, because no kata needs them: {_names(left_out, files)}",
            f"  {HOW_TO_ADD}",
        ]
    lines += _about_kata_1(course, katas, files)
    lines += _about_the_scenarios(katas, files, mixed)
    return "\n".join(escape(line) for line in lines)


def _about_kata_1(course: Course, katas: list[Kata], files: Files) -> list[str]:
    by_name, lines = {kata.name: kata for kata in katas}, []
    if {FIRST, "review"} <= by_name.keys() and by_name[FIRST].solution not in files:
        lines.append(
            "Warning: the faulty supervisors in katas/review/suspects/ are similar to the "
            "answer to kata 1. Grade kata 1 before you hand out review."
        )
    if FIRST in by_name and origin.has_own_specialists(course) and not example.is_own(course):
        lines.append(
            "You have specialists of your own, but the README and its first replay still use the "
            f"built-in example. To change both, edit {needs.EXAMPLE.as_posix()}."
        )
    return lines


def _about_the_scenarios(katas: list[Kata], files: Files, mixed: Mix) -> list[str]:
    """Run the checks on the starters, because only the checks know which files they play."""

    def run_starter(kata: Kata) -> Result:
        return _check(kata, files, files[kata.learner])

    played = {}
    if mixed.chosen or mixed.extra or any(mixed.replaced_counts.values()):
        results = {run.kata: run for run in in_parallel(run_starter, katas, cores())}
        played = {kata.name: played_in(results[kata.name]) for kata in katas}
    lines = mixed.summary(played, "None of these katas plays these files")
    scenarios = (path for path in files if "scenarios" in path.parts and path.suffix != ".md")
    if added := [p for p in scenarios if not needs.is_built_in(p) and p not in mixed.extra]:
        names = ", ".join(path.as_posix() for path in added)
        lines.append(f"Learners will see these scenarios that you added to the course: {names}")
    if mixed.extra:
        names = ", ".join(path.as_posix() for path in mixed.extra)
        lines.append(
            "These scenarios are not part of the course, so `coach grade` plays them only if "
            f"you give --scenarios: {names}"
        )
    return lines


def _check(kata: Kata, files: Files, code: bytes) -> Result:
    return Template(kata, dict(files)).check(code, SECONDS, trusted=True)


def _names(left_out: list[Path], files: Files) -> str:
    """The names to print. If a whole large folder is left out, only the folder is named."""
    used = {folder for path in files for folder in path.parents}
    tops = {
        path: next((folder for folder in reversed(path.parents) if folder not in used), path)
        for path in left_out
    }
    sizes = Counter(tops.values())
    names = (
        f"{top.as_posix()}/ ({sizes[top]} files)" if sizes[top] > MAX_NAMED else path.as_posix()
        for path, top in tops.items()
    )
    return ", ".join(dict.fromkeys(names))
