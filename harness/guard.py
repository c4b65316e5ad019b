"""Keeps the learner's code from hanging the checks, flooding them or waiting for input.

A thread looks at the main thread's stack a few times a second. When the same call into the
learner's file has been there too long without progress, it interrupts that call with SIGINT,
the one signal that every system can deliver. Counting looks rather than seconds gives a busy
machine more time.
"""

import io
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from types import FrameType
from typing import Any, NoReturn, TextIO

LOOK_SECONDS = 0.05
PATIENCE = 45
PATIENCE_AFTER_A_HANG = 5  # The next checks will probably meet the same loop.
DEBUGGERS = ("bdb", "pdb", "pydevd", "_pydev")

watched: set[str] = set()
printed: deque[str] = deque(maxlen=40)
_progress: Sized = ()
_patience = PATIENCE
_paused = threading.Event()


class Stopped(BaseException):
    """Ends the learner's code. Not an Exception, so `except Exception` can't hide it."""

    def __init__(self, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.rule = rule


def begin(progress: Sized = ()) -> None:
    """Start a new case. For as long as `progress` keeps growing, the code is not hanging."""
    global _progress
    _progress = progress
    printed.clear()


@contextmanager
def paused() -> Iterator[None]:
    """Wait for a person, for as long as they take."""
    _paused.set()
    try:
        yield
    finally:
        _paused.clear()


@contextmanager
def guarded() -> Iterator[None]:
    """Run the body under watch, with what it prints kept in `printed`."""
    streams = sys.stdin, sys.stdout, sys.stderr
    tracer = sys.gettrace()
    watchdog = _Watchdog()
    begin()
    previous = signal.signal(signal.SIGINT, watchdog.on_interrupt)
    sys.stdin, sys.stdout, sys.stderr = (_Console(stream) for stream in streams)
    watchdog.start()
    try:
        yield
    finally:
        watchdog.done.set()
        watchdog.join()
        sys.stdin, sys.stdout, sys.stderr = streams
        signal.signal(signal.SIGINT, previous)
        if watchdog.fired:
            sys.settrace(tracer)


def _learner_stack(frame: FrameType | None) -> list[FrameType]:
    """The frames from `frame` out to the outermost one of the learner's; none if there is none."""
    frames = []
    while frame:
        frames.append(frame)
        frame = frame.f_back
    while frames and frames[-1].f_code.co_filename not in watched:
        frames.pop()
    return frames


def _debugging(frames: list[FrameType]) -> bool:
    return any(str(frame.f_globals.get("__name__")).startswith(DEBUGGERS) for frame in frames)


def _stop() -> NoReturn:
    raise Stopped("your code kept running and was stopped here. Look for a loop with no way out.")


def _stop_at_next_line(frame: FrameType, event: str, argument: object) -> Any:
    return _stop() if event == "line" else _stop_at_next_line


class _Watchdog(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.done = threading.Event()
        self.overdue = False
        self.fired = False
        self.main = threading.get_ident()

    def run(self) -> None:
        last, looks = None, 0
        while not self.done.wait(LOOK_SECONDS):
            frames = _learner_stack(sys._current_frames()[self.main])
            if not frames or _paused.is_set():
                continue
            now = frames[-1], len(_progress)
            looks = looks + 1 if now == last and not _debugging(frames) else 0
            last = now
            if looks >= _patience:
                self.overdue = self.fired = True
                if sys.platform == "win32":
                    signal.raise_signal(signal.SIGINT)
                else:
                    signal.pthread_kill(self.main, signal.SIGINT)

    def on_interrupt(self, number: int, frame: FrameType | None) -> None:
        global _patience
        if not self.overdue:
            raise KeyboardInterrupt
        self.overdue = False
        if frames := _learner_stack(frame):
            _patience = PATIENCE_AFTER_A_HANG
            # A bare `except:` would catch the first stop, so its handler gets a second one.
            for outer in frames:
                if outer.f_code.co_filename in watched:
                    outer.f_trace = _stop_at_next_line
            sys.settrace(lambda *_: None)
            _stop()


class _Console(io.TextIOBase):
    """A standard stream that only a debugger gets through."""

    def __init__(self, real: TextIO) -> None:
        self.real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)

    def write(self, text: str) -> int:
        if _debugging(_learner_stack(sys._getframe())):
            self.real.write(text)
            self.real.flush()
        else:
            printed.append(text[:500])
        return len(text)

    def read(self, size: int | None = -1) -> NoReturn:
        raise Stopped(
            "your code waits for the keyboard. Use only what it is passed.",
            rule="the code reads no input",
        )

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        if _debugging(_learner_stack(sys._getframe())):
            return self.real.readline(size)
        self.read()
