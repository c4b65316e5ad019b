"""The learner's commands: progress, check, reset and replay."""

import json
import subprocess
import sys
from pathlib import Path

from coach import screen
from coach.course import Course, Kata, stray_files
from coach.files import back_up, put
from coach.learn import display
from coach.run import results
from coach.run.process import cores, side_by_side
from coach.run.results import Result

OWN_PYTHON = f"Install it for the coach's own Python (see docs/coach.md): {sys.executable}"


def check_all(katas: list[Kata]) -> list[Result]:
    # Last first: the late katas are the slow ones, and none should be left to run alone.
    found = {one.kata: one for one in side_by_side(results.check, reversed(katas), cores())}
    return [found[kata.name] for kata in katas]


def is_open(result: Result) -> bool:
    return result.status not in ("passed", "skipped")


def overview(found: list[Result]) -> None:
    display.progress(found)
    screen.say()
    for result in found:
        display.kata_line(result, max(len(one.kata) for one in found))
    screen.say()
    if following := next(filter(is_open, found), None):
        screen.say(f"Next, in {following.file}:")
        screen.failure(following.message, max_lines=11)
    elif all(result.status == "passed" for result in found):
        screen.say("Every kata is green.", "green")
    else:
        screen.say("All that can run here is green.", "green")
        screen.say(OWN_PYTHON)


def show(result: Result) -> None:
    screen.say(f"Checking {result.file}", "bold")
    display.check_lines(result)
    screen.say()
    display.kata_line(result)
    if is_open(result):
        screen.say()
        screen.failure(result.message)
    elif result.status == "skipped":
        screen.say(OWN_PYTHON)


def _what_was_used(result: Result) -> str:
    folders = sorted({Path(path).parent.as_posix() for path in result.scenarios or ()})
    scenarios = f"\nScenarios: {len(result.scenarios or ())} in {', '.join(folders)}"
    return f"Course: {result.course}{scenarios if folders else ''}"


def _as_json(result: Result) -> dict[str, object]:
    return vars(result) | {
        "todos": result.done_by_todo(),
        "verdicts": {one.todo: one.verdict for one in result.verdicts},
        "checks": [check._asdict() for check in result.checks],
    }


def check(course: Course, name: str | None, as_json: bool) -> int:
    found = check_all([course.kata(name)] if name else course.katas)
    passed = all(result.status == "passed" for result in found)
    if as_json:
        print(json.dumps({"passed": passed, "katas": list(map(_as_json, found))}, indent=2))
    elif name:
        show(found[0])
        screen.say(f"\n{_what_was_used(found[0])}", "dim")
    else:
        overview(found)
    # The checks may get by with such a file, but skip the part that needs the real module.
    stray = stray_files(course.root)
    if stray and not as_json and not any(one.message == stray for one in found):
        screen.say(stray, "yellow")
    return 0 if passed else 1


def reset(kata: Kata, confirmed: bool) -> int:
    starter, file = kata.starter(), kata.root / kata.learner
    if file.exists():
        if not (confirmed or screen.confirm(f"Put {kata.learner} back to its start?")):
            screen.say("Nothing was changed.")
            return 1
        backup = back_up(file, kata.root / ".backups")
        screen.say(f"Your version is kept in {backup.relative_to(kata.root)}")
    put(file, starter.encode())
    screen.say(f"{kata.learner} is back at its start.")
    return 0


def locate(course: Course, file: Path) -> str:
    """A path from the current folder or, failing that, from the top of the course."""
    in_course = course.root / file
    return str(in_course if in_course.exists() and not file.exists() else file.absolute())


def replay(course: Course, file: Path | None, flags: list[str]) -> int:
    """The child shares the terminal, for --ask."""
    files = [locate(course, file)] if file else []
    command = [sys.executable, "-m", "harness.replay", *files, *flags]
    return subprocess.run(command, cwd=course.root, env=results.inherited_env()).returncode
