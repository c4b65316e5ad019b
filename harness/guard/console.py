"""The standard streams while the learner's code runs."""

import io
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import currentframe
from typing import Any, NoReturn, TextIO

from .frames import Stopped, debugging
from .state import paused

QUIT = ("q", "quit", "exit")

printed: deque[str] = deque(maxlen=40)
listeners: list[Callable[[str], object]] = []  # Each hears all that is printed.


def quit_debugger(*_: object) -> NoReturn:
    """By itself a debugger raises an Exception, which the learner's code may catch, and go on."""
    os.write(2, b"\nStopped in the debugger. There is no verdict.\n")
    os._exit(130)


class _Console(io.TextIOBase):
    """A standard stream that only a debugger gets through."""

    real: TextIO = sys.stderr

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)

    def write(self, text: str) -> int:
        if debugging(currentframe()):
            self.real.write(text)
            self.real.flush()
        else:
            printed.append(text[:500])
            for listener in listeners:
                listener(text)
        return len(text)

    def read(self, size: int | None = -1) -> NoReturn:
        raise Stopped(
            "your code waits for the keyboard. Use only the arguments that it is given.",
            rule="the code reads no input",
        )

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        if not debugging(currentframe()):
            self.read()
        with paused():
            line = self.real.readline(size)
        if line.strip() in QUIT or (not line and self.real.isatty()):
            quit_debugger()
        return line


# Made once. Before Python 3.12, freeing a stream while a thread prints to it is a crash.
_CONSOLES = _Console(), _Console(), _Console()


@contextmanager
def replaced() -> Iterator[None]:
    streams = sys.stdin, sys.stdout, sys.stderr
    for console, stream in zip(_CONSOLES, streams, strict=True):
        console.real = stream
    sys.stdin, sys.stdout, sys.stderr = _CONSOLES
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
