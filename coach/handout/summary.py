"""What `coach init` checks and tells the instructor about a hand-out, before it is written."""

from collections import Counter
from pathlib import Path

from coach.bundled import escape
from coach.course import FIRST, Course, Kata, Problem
from coach.files import Files
from coach.handout import example, needs, origin
from coach.handout.scenarios import Mix, played_in
from coach.run.process import cores, side_by_side
from coach.run.results import SECONDS, Result
from coach.run.scratch import Template

HOW_TO_ADD = "To hand out a file of a kata's folder, link to it in that kata's README.md."
MAX_NAMED = 3  # A folder with more files than this is named as a whole.


def require_complete(katas: list[Kata], files: Files, left_out: list[Path]) -> None:
    """A check may read a file in a way that its code does not show. So try the solution."""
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
                f"Nothing was written, as the checks of {kata.name} need a file that would be "
                f"left out. It is among: {_names(own, files)}\n{HOW_TO_ADD}\n\n{without.message}"
            )


def of(course: Course, katas: list[Kata], files: Files, mixed: Mix, left_out: list[Path]) -> str:
    lines = [f"Course: {course.described}"]
    if origin.is_another_version(course):
        lines.append(
            "  Its harness/ differs from the coach's own copy, so it may be of an older version. "
            "The hand-out gets this course's checks, which coach grade also uses here."
        )
    if left_out:
        lines += [f"Left out, as no kata needs them: {_names(left_out, files)}", f"  {HOW_TO_ADD}"]
    lines += _about_kata_1(course, katas, files)
    lines += _about_the_scenarios(katas, files, mixed)
    return "\n".join(escape(line) for line in lines)


def _about_kata_1(course: Course, katas: list[Kata], files: Files) -> list[str]:
    by_name, lines = {kata.name: kata for kata in katas}, []
    if {FIRST, "review"} <= by_name.keys() and by_name[FIRST].solution not in files:
        lines.append(
            "review's suspects resemble kata 1's answer. Grade kata 1 before you add them."
        )
    if FIRST in by_name and origin.has_own_specialists(course) and not example.is_own(course):
        lines.append(
            "You have specialists of your own, but the README and its first replay still use the "
            f"built-in example. To change both, edit {needs.EXAMPLE.as_posix()}."
        )
    return lines


def _about_the_scenarios(katas: list[Kata], files: Files, mixed: Mix) -> list[str]:
    """Only a kata's checks know which files they play."""

    def run_starter(kata: Kata) -> Result:
        return _check(kata, files, files[kata.learner])

    played = {}
    if mixed.chosen or mixed.extra or any(mixed.switched_off.values()):
        results = {run.kata: run for run in side_by_side(run_starter, katas, cores())}
        played = {kata.name: played_in(results[kata.name]) for kata in katas}
    lines = mixed.account(played, "Played by none of these katas")
    scenarios = (path for path in files if "scenarios" in path.parts and path.suffix != ".md")
    if added := [p for p in scenarios if not needs.is_built_in(p) and p not in mixed.extra]:
        names = ", ".join(path.as_posix() for path in added)
        lines.append(f"Learners will see these scenarios that you added to the course: {names}")
    if mixed.extra:
        names = ", ".join(path.as_posix() for path in mixed.extra)
        lines.append(
            f"Not the course's own, so coach grade needs --scenarios to play them: {names}"
        )
    return lines


def _check(kata: Kata, files: Files, code: bytes) -> Result:
    return Template(kata, dict(files)).check(code, SECONDS, trusted=True)


def _names(left_out: list[Path], files: Files) -> str:
    """A large folder that is left out whole, such as a class's feedback, is named once."""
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
