"""What the checks tell the guard."""

from collections.abc import Iterator, Sized
from contextlib import contextmanager
from types import FrameType
from typing import Protocol

from .frames import Stopped


class Loop(Protocol):
    """An event loop that runs the learner's tasks."""

    waiting: bool  # For a thread, in real time.

    def awaiting_frame(self) -> FrameType | None: ...

    def abort(self, stop: Stopped) -> None: ...


class State:
    def __init__(self) -> None:
        self.guarding = False
        self.case = 0
        self.progress: Sized = ()
        self.pauses: list[None] = []  # A list, because threads can share one without a lock.
        self.loop: Loop | None = None


state = State()


@contextmanager
def paused() -> Iterator[None]:
    """Wait for a person or a real model, for as long as they take."""
    state.pauses.append(None)
    try:
        yield
    finally:
        state.pauses.pop()
