"""Describes an exception from the learner's code as a failure that points at their line."""

import linecache
import os
import re
import sys
import traceback
from types import ModuleType

from . import guard
from .failure import CheckFailed, Failure, Kind
from .manifest import ROOT, hidden_modules
from .text import shorten

IS_WRITTEN = "the TODO is written"
FINISHES = "the code finishes"
NO_CRASH = "the code does not crash"


def open_todo(error: BaseException | None) -> int | None:
    """The number in a starter's `raise NotImplementedError("TODO 2")`."""
    found = isinstance(error, NotImplementedError) and re.match(r"TODO (\d+)", str(error))
    return int(found[1]) if found else None


def describe(error: BaseException) -> Failure:
    if isinstance(error, CheckFailed):
        return error.failure
    place = learner_line(error)
    if number := open_todo(error):
        return Failure(Kind.OPEN, IS_WRITTEN, "not written yet.", place, line_todo=number)
    if isinstance(error, MemoryError):
        error = guard.Stopped(guard.GROWING).with_traceback(error.__traceback__)
    if isinstance(error, guard.Stopped):
        # One with a rule of its own was stopped for what it did, and not for how long it took.
        kind, rule = (Kind.VIOLATION, error.rule) if error.rule else (Kind.HANG, FINISHES)
        return Failure(kind, rule, str(error), place, line_todo=_todo_above(error))
    if stray := stray_file(error):
        return in_the_whole_file(stray)
    if isinstance(error, SyntaxError):
        return in_the_whole_file(f"Python can't read your file: {error.msg}.", *place)
    if isinstance(error, SystemExit):
        return Failure(
            Kind.CRASH, NO_CRASH, "your code exits the program. Use `return` instead.", place
        )
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType) and not place:
        return in_the_whole_file(
            f"Your file has no {error.name}. Don't rename or delete the given code."
        )
    if place:
        headline = f"your code raised {summary(error)}"
        return Failure(Kind.CRASH, NO_CRASH, headline, place, line_todo=_todo_above(error))
    headline = f"the check could not use your code: {summary(error)}"
    advice = "Something that your code returned or stored is missing, or has the wrong type."
    return Failure(Kind.CRASH, NO_CRASH, headline, advice=advice)


def in_the_whole_file(headline: str, *details: str) -> Failure:
    return Failure(Kind.CRASH, NO_CRASH, headline, details, is_in_no_todo=True)


def summary(error: BaseException) -> str:
    return shorten(f"{type(error).__name__}: {error}".removesuffix(": "), 200)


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
    return hidden_modules(name for folder, name in map(os.path.split, files) if folder in folders)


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
