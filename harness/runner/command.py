"""What replay and live runs share: finding a kata, the person at the terminal, and the verdict."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any
from unittest import SkipTest

from .. import crashes, guard, manifest
from ..blame import Table
from ..failure import CheckFailed, CourseFault, Failure
from ..fields import nearest
from ..kata import Kata
from ..playbook import Playbook
from ..text import escape, quote


class Person:
    """The approver at the terminal. Made before the guard takes over the standard streams."""

    def __init__(self) -> None:
        self.keyboard, self.screen = sys.stdin, sys.stderr

    def approves(self, request: str) -> bool:
        """The end of the input is a no."""
        print(f"Approve {request}? [y/N] ", end="", file=self.screen, flush=True)
        with guard.paused():
            answer = self.keyboard.readline().strip().lower() in ("y", "yes")
        if not self.keyboard.isatty():  # No terminal has shown the answer.
            print("yes" if answer else "no", file=self.screen, flush=True)
        return answer


def kata_named(name: str) -> Kata:
    """Raises CourseFault if this course has no such kata."""
    try:
        names = manifest.names()
    except ValueError as error:
        raise CourseFault(escape(str(error))) from None
    if name not in names:
        near = nearest(name, names)
        advice = f"Did you mean {quote(near)}?" if near else f"It has: {', '.join(names)}."
        raise CourseFault(f"This course has no kata {quote(name)}. {advice}")
    kata: Kata = import_module(manifest.layout(name).module).KATA
    return kata


def playbook_of(kata: Kata) -> Playbook[Any]:
    if kata.playbook is None:
        raise CourseFault(f"The kata {quote(kata.layout.name)} has no scenarios to play.")
    return kata.playbook


def explain(error: BaseException) -> str:
    """For an error from the learner's code, outside any check."""
    if isinstance(error, CheckFailed):
        return str(error)
    return str(Table().blamed(crashes.describe(error)))


def judge_code(kata: Kata, play: Callable[[], Sequence[Failure]], quiet: bool = False) -> int:
    """Print the verdict on what `play` finds, to standard error if `quiet`. Gives the status."""
    try:
        failures = play()
    except (CourseFault, SkipTest, KeyboardInterrupt):
        raise
    except BaseException as error:
        print(f"{explain(error)}\n\n{kata.next_step()}", file=sys.stderr)
        return 1
    reports = "\n\n".join(map(str, failures))
    text = f"failed.\n\n{reports}\n{kata.next_step()}" if failures else "passed."
    print(f"Verdict: {text}", file=sys.stderr if quiet else sys.stdout)
    return 1 if failures else 0


def exit_status(command: Callable[[], int]) -> int:
    """Run a command. What is not the learner's fault gets its message, and the status 2."""
    try:
        return command()
    except (CourseFault, SkipTest) as fault:
        print(fault, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
