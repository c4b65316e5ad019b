"""`coach hint`: a nudge, then the approach, then the answer."""

import re
import sys
import textwrap

from coach import answers, screen
from coach.course import Course, Kata, Problem, read_text
from coach.learn.commands import is_failing
from coach.run import results

HINT = re.compile(r"<summary>\s*TODO (\d+)\b.*?</summary>(.*?)</details>", re.DOTALL)
LEVELS = ("a nudge", "the approach", "the answer")


def hint(course: Course, name: str | None, todo: int | None, level: int) -> None:
    kata = course.kata(name) if name else None
    if kata is None or todo is None:
        checked = (results.check(one) for one in ([kata] if kata else course.katas))
        result = next(filter(is_failing, checked), None)
        if result is None:
            screen.say("No check fails. If you still want a hint, run: coach hint KATA --todo N")
            return
        kata = course.kata(result.kata)
        todo = next((one.blames for one in result.failures[:1]), None) if todo is None else todo
        if todo is None:
            screen.say(
                "This failure does not belong to one TODO, so there is no hint. Fix this "
                "failure first:"
            )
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
        raise Problem(
            f"{kata.readme} does not have the two hints for TODO {todo}. Check the TODO's number."
        )
    if (kata.root / kata.solution).exists():
        marked = answers.answers(read_text(kata.root / kata.solution))
        # Several TODOs may share one answer. That answer is then under the last of those TODOs.
        texts.append(next((marked[n] for n in sorted(marked) if n >= todo), "").rstrip())
    elif first_level == len(LEVELS):
        raise Problem("The coach can't show the answer, because this course has no solutions.")
    for level in range(first_level, len(texts) + 1):
        screen.say(f"{kata.name}, TODO {todo}: {LEVELS[level - 1]}", "bold")
        screen.say(f"\n{texts[level - 1]}\n")
        if level == len(texts):
            return
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            command = f"coach hint {kata.name} --todo {todo} --level {level + 1}"
            screen.say(f"To see {LEVELS[level]}: {command}")
            return
        if not screen.confirm(f"Show {LEVELS[level]}?"):
            return
