"""The learner's commands: progress, check, reset and replay."""

import json
import subprocess
import sys
from pathlib import Path

from coach import screen
from coach.course import Course, Kata, hidden_module_warning
from coach.files import back_up, put
from coach.learn import display
from coach.run import results
from coach.run.process import cores, in_parallel
from coach.run.results import Result

INSTALL_ADVICE = (
    "Install the missing package for the Python that the coach uses (see docs/coach.md): "
    f"{sys.executable}"
)


def check_all(katas: list[Kata]) -> list[Result]:
    # Start with the last katas. They tend to be slow, and a slow kata that starts late would run
    # alone while the other cores are idle.
    found = {one.kata: one for one in in_parallel(results.check, reversed(katas), cores())}
    return [found[kata.name] for kata in katas]


def is_failing(result: Result) -> bool:
    return result.status not in ("passed", "skipped")


def overview(found: list[Result]) -> None:
    display.progress(found)
    screen.say()
    width = max(len(result.kata) for result in found)
    columns = max(len(result.verdicts) for result in found)
    for result in found:
        display.kata_line(result, width, columns)
    screen.say()
    if following := next(filter(is_failing, found), None):
        screen.say(f"The next failure is in {following.file}:")
        screen.failure(following.message, max_lines=11)
    elif all(result.status == "passed" for result in found):
        screen.say("Every kata passes.", "green")
    else:
        screen.say("Every kata that can run here passes. The other katas were skipped.", "green")
        screen.say(INSTALL_ADVICE)


def show(result: Result) -> None:
    screen.say(f"Checking {result.file}", "bold")
    display.check_lines(result)
    screen.say()
    display.kata_line(result)
    if is_failing(result):
        screen.say()
        screen.failure(result.message)
    elif result.status == "skipped":
        screen.say(INSTALL_ADVICE)


def _course_and_scenarios(result: Result) -> str:
    folders = sorted({Path(path).parent.as_posix() for path in result.scenarios or ()})
    scenarios = f"\nScenarios: {len(result.scenarios or ())} in the folder {', '.join(folders)}"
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
        screen.say(f"\n{_course_and_scenarios(found[0])}", "dim")
    else:
        overview(found)
    # If a file hides a Python module, the checks may still run, but they skip the part that needs
    # the real module.
    warning = hidden_module_warning(course.root)
    if warning and not as_json and not any(one.message == warning for one in found):
        screen.say(warning, "yellow")
    return 0 if passed else 1


def reset(kata: Kata, confirmed: bool) -> int:
    starter, file = kata.starter(), kata.root / kata.learner
    if file.exists():
        if not (confirmed or screen.confirm(f"Replace {kata.learner} with the starter?")):
            screen.say("Nothing was changed.")
            return 1
        backup = back_up(file, kata.root / ".backups")
        screen.say(f"Your version was saved as {backup.relative_to(kata.root)}")
    put(file, starter.encode())
    screen.say(f"{kata.learner} now contains the starter.")
    return 0


def locate(course: Course, file: Path) -> str:
    """Look for the file in the current folder first, and then in the course's top folder."""
    in_course = course.root / file
    return str(in_course if in_course.exists() and not file.exists() else file.absolute())


def replay(course: Course, file: Path | None, flags: list[str]) -> int:
    """The child process uses this terminal, so that --ask can read the user's answers."""
    files = [locate(course, file)] if file else []
    command = [sys.executable, "-m", "harness.replay", *files, *flags]
    return subprocess.run(command, cwd=course.root, env=results.inherited_env()).returncode
