"""Stops the learner's code if it runs, waits or grows without progress.

A thread sends a signal 20 times a second, and does nothing else. The signal's handler runs in
the main thread, so it can safely read that thread's frames. It adds up what the code has used
since it last made progress, and raises Stopped past a limit. Progress is a new case, growth of
the case's `progress`, or a new call from the check.

Code that can't be stopped that way ends the process, with the verdict and the exit status 124.
"""

import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType

from . import process
from .frames import (
    Place,
    Stopped,
    debugging,
    describe_line,
    importing,
    learner_frames,
    place,
    raise_at_next_line,
    runaways,
)
from .state import state

LOOK_SECONDS = 0.05
CPU_SECONDS = 2.0
WAIT_SECONDS = 5.0
# Code that waits its turn for a busy CPU looks like code that sleeps, except that it gets work
# done. So each CPU second excuses this much waiting.
EXCUSED_SECONDS = 12.0
IMPORT_SECONDS = 60.0
REPEAT_SECONDS = 0.3  # At a line that has run away before. The next checks will meet it too.
SLOW_SECONDS = 2.0  # Of waiting at one line, over many cases.
MANY_CASES = 20
MEGABYTES = 200
MAX_DEPTH = 50_000  # Calls. Only code that raises Python's own limit gets this deep.
GIVE_UP_SECONDS = 2.0

RUNNING = "your code kept running and was stopped here. Look for an endless loop."
WAITING = (
    "your code kept running, mostly waiting, and was stopped here. "
    "Look for a long sleep, an endless loop that sleeps, or a wait that never ends."
)
BLOCKING = (
    "your code blocks the event loop here, so no other task can run. "
    "To pause in async code, use `await asyncio.sleep(seconds)`."
)
RECURSING = "your code has an endless recursion, and was stopped here."
IMPORTING = "an import in your code did not finish, and was stopped here."
GROWING = (
    "your code used too much memory and was stopped here. "
    "Look for a list or a string that keeps growing or doubling."
)


@dataclass
class Stall:
    """The seconds that the learner's code has used since it last made progress."""

    key: object = None
    cpu: float = 0
    waited: float = 0
    imported: float = 0
    repeated: float = 0
    overdue: float = 0  # Since the verdict.
    verdict: str = ""
    places: set[Place] = field(default_factory=set)

    def judge(self) -> str:
        repeats = self.repeated > REPEAT_SECONDS
        if self.imported > IMPORT_SECONDS or (repeats and self.imported > self.cpu + self.waited):
            return IMPORTING
        idle = self.waited - EXCUSED_SECONDS * self.cpu
        if idle > WAIT_SECONDS or (repeats and idle > 0):
            return WAITING
        return RUNNING if self.cpu > CPU_SECONDS or repeats else ""


class Watchdog:
    left_garbage = False  # What a runaway built is held by its traceback, in a cycle.

    def __init__(self) -> None:
        if Watchdog.left_garbage:
            Watchdog.left_garbage = False
            gc.collect()
        self.stderr = sys.stderr
        self.done = threading.Event()
        self.interrupter = process.Interrupter(self.look)
        self.is_looking = False
        self.unanswered = 0.0  # The seconds since the handler last ran.
        self.said_slow = False
        self.stall = Stall()
        self.stopped: tuple[str, str] | None = None  # The last verdict, and its line.
        self.first_case, self.first_cpu = state.case, time.process_time()
        self.last = time.monotonic(), self.first_cpu
        self.base_megabytes = process.megabytes()
        self.waits: dict[Place, float] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        tracer, recursion_limit = sys.gettrace(), sys.getrecursionlimit()
        ticker = threading.Thread(target=self.tick, daemon=True)
        # The debugger of VS Code and PyCharm pauses every thread that lacks this mark.
        ticker.pydev_do_not_trace = True  # type: ignore[attr-defined]
        try:
            with self.interrupter.installed(), process.timers():
                ticker.start()
                with process.daemon_threads() as threads:
                    try:
                        yield
                    finally:
                        self.done.set()
                        ticker.join()
        finally:
            sys.setrecursionlimit(recursion_limit)
            self.stall = Stall()  # It holds a frame, and with it whatever a runaway built.
            if self.stopped:
                sys.settrace(tracer)
                grows = self.stopped[0] == GROWING
                Watchdog.left_garbage = grows
                if not process.all_end(threads, LOOK_SECONDS if grows else GIVE_UP_SECONDS):
                    process.give_up(*self.stopped)

    def tick(self) -> None:
        """The one method that runs in another thread. It must not touch any frame."""
        while not self.done.wait(LOOK_SECONDS):
            process.put_off_the_kill()
            if state.pauses:
                continue
            if self.unanswered > WAIT_SECONDS + GIVE_UP_SECONDS:  # Windows can't end every wait.
                process.give_up("your code kept running or waiting.", "")
            is_first = not self.unanswered
            self.unanswered += LOOK_SECONDS
            if is_first:
                self.interrupter.send()
            else:
                self.interrupter.insist()

    def look(self, frame: FrameType | None) -> None:
        self.unanswered = 0
        if self.is_looking:  # On a very deep stack, a look lasts until the next signal.
            return
        self.is_looking = True
        try:
            self.examine(frame)
        finally:
            self.is_looking = False

    def examine(self, frame: FrameType | None) -> None:
        now = time.monotonic(), time.process_time()
        # A late look means a busy machine or a suspended process, not a longer wait.
        seconds, cpu = min(now[0] - self.last[0], 2 * LOOK_SECONDS), now[1] - self.last[1]
        self.last = now
        frames, loop = learner_frames(frame), state.loop
        if state.pauses or debugging(frame):
            self.stall = Stall()
        elif frames:
            self.add_up(loop or frames[-1], frames[0], importing(frame), seconds, cpu)
            if len(frames) > MAX_DEPTH:
                self.stall.verdict = RECURSING
            if loop and self.blocks_the_loop(frames[0]):
                self.stall.verdict = BLOCKING
            self.stop_if_due(frames[0], frames, seconds)
        elif loop and loop.waiting and (awaiting := loop.awaiting_frame()):
            self.add_up(loop, awaiting, False, seconds, cpu)
            self.stop_if_due(awaiting, [], seconds)

    def add_up(
        self, call: object, frame: FrameType, imports: bool, seconds: float, cpu: float
    ) -> None:
        """Count the `seconds` since the last look, of which the process used `cpu`."""
        progress = state.case, len(state.progress), call
        if progress != self.stall.key:
            self.stall = Stall(progress)
            cpu = min(cpu, seconds)  # Any more than that was used by the case before.
        stall, here = self.stall, place(frame)
        stall.places.add(here)
        if here in runaways:
            stall.repeated += seconds
        if imports:
            stall.imported += seconds
            self.base_megabytes = process.megabytes()  # A library's memory is no runaway.
        else:
            stall.cpu += cpu
            was_waiting = cpu < seconds / 4
            if was_waiting:
                stall.waited += seconds
                self.waits[here] = self.waits.get(here, 0) + seconds
        if process.megabytes() - self.base_megabytes > MEGABYTES:
            stall.verdict = GROWING
        elif not stall.verdict:
            stall.verdict = stall.judge()

    def waits_often_at(self, frame: FrameType) -> bool:
        """Whether the waits at this line, in all of the check's cases, add up to a long time."""
        _, cpu_now = self.last
        excused = EXCUSED_SECONDS * (cpu_now - self.first_cpu)
        return self.waits.get(place(frame), 0) - excused > SLOW_SECONDS

    def blocks_the_loop(self, frame: FrameType) -> bool:
        return self.stall.verdict == WAITING or self.waits_often_at(frame)

    def stop_if_due(self, frame: FrameType, running: list[FrameType], seconds: float) -> None:
        """`running` has the learner's frames, unless the code at `frame` awaits a thread."""
        file, _, line = place(frame)
        if self.stall.verdict:
            self.stop(frame, running, describe_line(file, line), seconds)
        elif self.waits_often_at(frame) and state.case - self.first_case > MANY_CASES:
            self.say_slow(describe_line(file, line))

    def stop(self, frame: FrameType, running: list[FrameType], line: str, seconds: float) -> None:
        stall = self.stall
        if stall.overdue > GIVE_UP_SECONDS:  # It has been stopped before, and has gone on.
            process.give_up(stall.verdict, line)
        stall.overdue += seconds
        runaways.update(stall.places)
        self.stopped = stall.verdict, line
        stop = Stopped(stall.verdict)
        if state.loop:
            state.loop.abort(stop if running else stop.at(frame))
        if running:
            raise_at_next_line(stop, running)  # A bare `except:` catches the first stop.
            raise stop

    def say_slow(self, line: str) -> None:
        if self.said_slow:
            return
        self.said_slow = True
        note = "This check is slow because it runs your code many times, and your code waits:"
        advice = "The checks need no pause or network call. Remove the wait to make them fast."
        print(f"\n{note}\n  {line}\n{advice}", file=self.stderr, flush=True)
