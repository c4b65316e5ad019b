"""The learner's commands: progress, check, hint, reset and replay."""

import json
import re
import subprocess
import sys
import textwrap
from itertools import count
from pathlib import Path

from coach import answers, results, screen
from coach.course import Course, Kata, Problem, read_text, stray_files
from coach.process import cores, side_by_side
from coach.results import Result

HINT = re.compile(r"<summary>\s*TODO (\d+)\b.*?</summary>(.*?)</details>", re.DOTALL)
LEVELS = ("a nudge", "the approach", "the answer")
OWN_PYTHON = f"Install it for the coach's own Python (see docs/coach.md): {sys.executable}"


def check_all(katas: list[Kata]) -> list[Result]:
    # Last first: the late katas are the slow ones, and none should be left to run alone.
    found = {one.kata: one for one in side_by_side(results.check, reversed(katas), cores())}
    return [found[kata.name] for kata in katas]


def is_open(result: Result) -> bool:
    return result.status not in ("passed", "skipped")


def overview(found: list[Result]) -> None:
    screen.progress(found)
    screen.say()
    for result in found:
        screen.kata_line(result, max(len(one.kata) for one in found))
    screen.say()
    if following := next(filter(is_open, found), None):
        screen.say(f"Next, in {following.file}:")
        screen.failure(following.message, most_lines=11)
    elif all(result.status == "passed" for result in found):
        screen.say("Every kata is green.", "green")
    else:
        screen.say("All that can run here is green.", "green")
        screen.say(OWN_PYTHON)


def show(result: Result) -> None:
    screen.say(f"Checking {result.file}", "bold")
    screen.check_lines(result)
    screen.say()
    screen.kata_line(result)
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
    return {name: value for name, value in vars(result).items() if name != "reported"} | {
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


def hint(course: Course, name: str | None, todo: int | None, level: int) -> None:
    kata = course.kata(name) if name else None
    if kata is None or todo is None:
        checked = (results.check(one) for one in ([kata] if kata else course.katas))
        result = next(filter(is_open, checked), None)
        if result is None:
            screen.say("No check fails. To read a hint anyway: coach hint KATA --todo N")
            return
        kata = course.kata(result.kata)
        todo = next((one.blames for one in result.failures[:1]), None) if todo is None else todo
        if todo is None:
            screen.say("No single TODO is at fault. Put this right first:")
            screen.failure(result.message)
            return
    _reveal(kata, todo, level)


def _fitted(hint: str) -> str:
    """A plain paragraph is wrapped to the terminal. A list or a code block keeps its lines."""
    if re.search(r"\n(\s|[-*] |\d+\. )|```", hint := hint.strip()):
        return hint
    width = min(screen.console.width, 100)
    return textwrap.fill(hint, width, break_long_words=False, break_on_hyphens=False)


def _reveal(kata: Kata, todo: int, first_level: int) -> None:
    readme = read_text(kata.root / kata.readme)
    texts = [_fitted(text) for number, text in HINT.findall(readme) if int(number) == todo][:2]
    if len(texts) < 2:
        raise Problem(f"{kata.readme} has no two hints for TODO {todo}.")
    if (kata.root / kata.solution).exists():
        marked = answers.answers(read_text(kata.root / kata.solution))
        # An answer may serve several TODOs. It then stands under the last of them.
        texts.append(next((marked[n] for n in sorted(marked) if n >= todo), "").rstrip())
    elif first_level == len(LEVELS):
        raise Problem("This course was handed out without solutions.")
    for level in range(first_level, len(texts) + 1):
        screen.say(f"{kata.name}, TODO {todo}: {LEVELS[level - 1]}", "bold")
        screen.say(f"\n{texts[level - 1]}\n")
        if level == len(texts):
            return
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            command = f"coach hint {kata.name} --todo {todo} --level {level + 1}"
            screen.say(f"For {LEVELS[level]}: {command}")
            return
        if not screen.confirm(f"Show {LEVELS[level]}?"):
            return


def back_up(file: Path, folder: Path) -> Path:
    """Copy the file into the folder, under the first numbered name that is free."""
    content = file.read_bytes()
    folder.mkdir(exist_ok=True)
    names = (folder / f"{file.stem}.{number}{file.suffix}" for number in count(1))
    backup = next(name for name in names if not name.exists())
    with backup.open("xb") as copy:
        copy.write(content)
    return backup


def reset(kata: Kata, confirmed: bool) -> int:
    starter, file = kata.starter(), kata.root / kata.learner
    if file.exists():
        if not (confirmed or screen.confirm(f"Put {kata.learner} back to its start?")):
            screen.say("Nothing was changed.")
            return 1
        backup = back_up(file, kata.root / ".backups")
        screen.say(f"Your version is kept in {backup.relative_to(kata.root)}")
    file.write_bytes(starter.encode())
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
