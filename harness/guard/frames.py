"""Finds the learner's code on a stack, and ends it."""

import linecache
import os
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, TracebackType
from typing import Any

from ..text import shorten

DEBUGGERS = ("bdb", "pdb", "pydevd", "_pydev")

Place = tuple[str, CodeType, int]

watched: set[str] = set()  # The paths of the learner's files.
runaways: set[Place] = set()  # The lines at which code has had to be stopped.


class Stopped(BaseException):
    """Ends the learner's code. Not an Exception, so `except Exception` can't hide it."""

    def __init__(self, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.rule = rule

    def at(self, frame: FrameType | None) -> "Stopped":
        """Make the traceback end at a frame of another task."""
        if frame is None:
            return self
        return self.with_traceback(TracebackType(None, frame, frame.f_lasti, frame.f_lineno or 0))


def place(frame: FrameType) -> Place:
    return frame.f_code.co_filename, frame.f_code, frame.f_lineno or frame.f_code.co_firstlineno


def describe_line(file: str, line: int) -> str:
    source = shorten(linecache.getline(file, line).strip(), 90)
    return f"{os.path.basename(file)}, line {line}: {source}"


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def learner_frames(frame: FrameType | None) -> list[FrameType]:
    """The learner's frames on this stack, innermost first."""
    return [outer for outer in _outwards(frame) if outer.f_code.co_filename in watched]


def debugging(frame: FrameType | None) -> bool:
    """Whether a debugger has paused the learner's code. One that only launched it has not."""
    found = False
    for outer in _outwards(frame):
        if found and outer.f_code.co_filename in watched:
            return True
        found = found or str(outer.f_globals.get("__name__")).startswith(DEBUGGERS)
    return False


def importing(frame: FrameType | None) -> bool:
    """Whether the learner's current line is waiting for an import."""
    for outer in _outwards(frame):
        if outer.f_code.co_filename in watched:
            return False
        if outer.f_code.co_filename.startswith("<frozen importlib"):
            return True
    return False


def raise_at_next_line(stop: Stopped, frames: list[FrameType]) -> None:
    """Raise `stop` at the learner's next line, such as the first line of a bare `except:`.

    This replaces the thread's trace function. The caller puts the old one back.
    """
    raised_at: dict[FrameType, int] = {}

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename not in watched:
            return None
        if event == "exception":
            raised_at[frame] = frame.f_lineno
        # Python 3.14 visits an `await` once more, still inside its `try`.
        elif event == "line" and raised_at.pop(frame, None) != frame.f_lineno:
            raise stop
        return trace

    for frame in frames:
        frame.f_trace = trace
    sys.settrace(trace if not frames else lambda *_: None)
