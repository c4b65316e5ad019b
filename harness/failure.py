"""A failed check, and a crash in the learner's code told as one."""

import linecache
import os
import re
import sys
import traceback
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from . import guard
from .manifest import ROOT
from .text import escape, shorten

OPEN = "the TODO is written"
HANG = "the code finishes"
CRASH = "the code does not crash"


class CheckFailed(AssertionError):
    """What went wrong (`headline`), the evidence (`details`) and what to do (`advice`).

    `rule` names what was broken in the same words every time, so that a class's failures
    can be counted. `todo` is None when no single TODO is at fault.
    """

    __module__ = "builtins"  # Or unittest prints the module's path before every message.

    def __init__(
        self,
        todo: int | None,
        rule: str,
        headline: str,
        details: Sequence[str] = (),
        advice: str = "",
    ) -> None:
        super().__init__(headline)
        self.todo = todo
        self.rule = rule
        self.headline = headline
        self.details = list(details)
        self.advice = advice
        self.run: list[str] = []  # The inputs and the timeline, shown above the details.
        self.printed: list[str] | None = None  # By the learner's code, in that run.
        self.event: Any = None  # The event at which a rule was broken.
        self.scenario: Any = None
        self.others: list[CheckFailed] = []  # What the same check found in other TODOs.

    def __str__(self) -> str:
        headline = f"TODO {self.todo}: {self.headline}" if self.todo else self.headline
        details = "\n".join(f"  {line}".rstrip() for line in self.run + self.details).strip("\n")
        parts = headline, details, self.advice, *map(str, self.others)
        return "\n\n".join(part for part in parts if part)


class CourseFault(CheckFailed):
    """The learner is not at fault, but the course's own files or a server."""

    __module__ = "builtins"

    def __init__(self, message: str) -> None:
        super().__init__(None, "the course's files are sound", message)


class MissingPackage(CheckFailed):
    """The kata can't run here, so nothing was checked."""

    __module__ = "builtins"

    def __init__(self, message: str) -> None:
        super().__init__(None, "the kata's package is installed", message)


def open_todo(error: BaseException | None) -> int | None:
    """The number in a starter's `raise NotImplementedError("TODO 2")`."""
    found = isinstance(error, NotImplementedError) and re.match(r"TODO (\d+)", str(error))
    return int(found[1]) if found else None


def explain(error: BaseException, todo: int | None = None) -> CheckFailed:
    """Turn anything that the learner's code raised into a failure that points at their line.

    It blames the TODO that this line stands under, or else `todo`.
    """
    if isinstance(error, CheckFailed):
        return error
    place = learner_line(error)
    if number := open_todo(error):
        return CheckFailed(number, OPEN, "not written yet.", place)
    if isinstance(error, MemoryError):
        error = guard.Stopped(guard.GROWING).with_traceback(error.__traceback__)
    if isinstance(error, guard.Stopped):
        return CheckFailed(_todo_above(error) or todo, error.rule or HANG, str(error), place)
    if stray := stray_file(error):
        return CheckFailed(None, CRASH, stray)
    if isinstance(error, SyntaxError):
        return CheckFailed(None, CRASH, f"Python can't read your file: {error.msg}.", place)
    if isinstance(error, SystemExit):
        return CheckFailed(todo, CRASH, "your code exits the program. Return instead.", place)
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType) and not place:
        return CheckFailed(None, CRASH, f"Your file has no {error.name}. Keep the given names.")
    what = shorten(f"{type(error).__name__}: {error}".removesuffix(": "), 200)
    if place:
        return CheckFailed(_todo_above(error) or todo, CRASH, f"your code raised {what}", place)
    advice = "Something that your code returned or stored is missing, or is not of the given type."
    return CheckFailed(todo, CRASH, f"the check could not use your code: {what}", advice=advice)


def _todo_above(error: BaseException) -> int | None:
    """The TODO comment above the innermost line of the learner's code that has one."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if file not in guard.watched:
            continue
        above = "".join(linecache.getlines(file)[frame.f_code.co_firstlineno - 1 : line])
        if numbers := re.findall(r"# TODO (\d+)", above):
            return int(numbers[-1])
    return None


def stray_file(error: BaseException | None = None) -> str:
    """What to do if Python took a file such as json.py for a module of its standard library."""
    modules = filter(None, map(sys.modules.get, sys.stdlib_module_names))
    files = [vars(module).get("__file__") or "" for module in modules]
    if error:  # A module that raised is no longer among those.
        files += [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    folders = {os.getcwd(), ROOT}
    for folder, name in map(os.path.split, files):
        if folder in folders and name.removesuffix(".py") in sys.stdlib_module_names:
            return f"{escape(name)} hides Python's own module of that name. Rename that file."
    return ""


def learner_line(error: BaseException) -> list[str]:
    """The innermost line of the learner's code in the traceback, if there is one."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    for file, line in reversed(places):
        if file in guard.watched:
            return [guard.describe_line(file, line)]
    return []
