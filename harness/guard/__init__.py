"""Keeps the learner's code from hanging the checks, flooding them or waiting for input.

watchdog.py stops code that runs, waits or grows without progress, and holds the limits.
This package knows nothing of katas or failures.
"""

from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from itertools import count

from . import console, process
from .console import printed, quit_debugger
from .frames import Stopped, describe_line, watched
from .process import keep_stderr
from .state import paused, state
from .watchdog import GROWING, Watchdog

__all__ = [
    "GROWING",
    "Stopped",
    "also_watching",
    "begin",
    "describe_line",
    "guarded",
    "keep_stderr",
    "listening",
    "paused",
    "printed",
    "printed_kept",
    "quit_debugger",
    "state",
    "watched",
]


def begin(progress: Sized = ()) -> None:
    """Start a new case. For as long as `progress` keeps growing, the code is not hanging."""
    state.progress = progress
    state.case += 1
    printed.clear()


@contextmanager
def printed_kept() -> Iterator[None]:
    """Play more cases, and still have what this one printed."""
    kept, listeners = list(printed), console.listeners.copy()
    console.listeners.clear()
    try:
        yield
    finally:
        begin()
        printed.extend(kept)
        console.listeners += listeners


@contextmanager
def listening(listener: Callable[[str], object], limit: int = 2_000) -> Iterator[None]:
    """Pass on what the learner's code prints, up to `limit` pieces of text."""
    numbers = count(1)

    def limited(text: str) -> None:
        if (number := next(numbers)) <= limit:
            listener(text[:10_000])
        elif number == limit + 1:
            listener("\n(The rest is not shown.)\n")

    console.listeners.append(limited)
    try:
        yield
    finally:
        console.listeners.remove(limited)


@contextmanager
def also_watching(file: str) -> Iterator[None]:
    """Treat the code in this file as the learner's."""
    watched.add(file)
    try:
        yield
    finally:
        watched.discard(file)


@contextmanager
def guarded() -> Iterator[None]:
    """Run the body under watch, with what it prints kept in `printed`. Main thread only."""
    begin()
    if state.guarding:
        yield
        return
    state.guarding = True
    try:
        with Watchdog().watching(), console.replaced(), process.memory_limit():
            yield
    finally:
        state.guarding = False
        state.progress = ()  # It may hold whatever a runaway built.
