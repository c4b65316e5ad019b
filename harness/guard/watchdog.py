"""Stops the learner's code if it runs, waits or grows without progress.

A thread sends a signal 20 times a second, and does nothing else. The signal's handler runs in
the main thread, so it can safely read that thread's frames. It adds up what the code has used
since it last made progress, and raises Stopped past a limit. Progress is a new case, growth of
the case's `progress`, or a new call from the check.

Code that can't be stopped that way ends the process, with the verdict and the exit status 124.
"""

import gc
import signal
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
MEGABYTES = 200
GIVE_UP_SECONDS = 2.0

RUNNING = "your code kept running and was stopped here. Look for a loop with no way out."
WAITING = (
    "your code kept running, mostly waiting, and was stopped here. "
    "Look for a long sleep, an endless loop that sleeps, or a wait that never ends."
)
BLOCKING = (
    "your code blocks the event loop here, so no other task can run. "
    "To pause in async code, use `await asyncio.sleep(seconds)`."
)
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
        if idle > WAIT_SECONDS or (repeats and self.waited > self.cpu):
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
        tracer = sys.gettrace()
        handler = signal.signal(process.SIGNAL, self.look)
        ticker = threading.Thread(target=self.tick, daemon=True)
        ticker.start()
        try:
            with process.timers(), process.daemon_threads() as threads:
                try:
                    yield
                finally:
                    self.done.set()
                    ticker.join()
        finally:
            signal.signal(process.SIGNAL, handler)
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
            if is_first:  # On Windows, a second one would be taken for Ctrl-C.
                process.send_signal()

    def look(self, number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT and not self.unanswered:
            raise KeyboardInterrupt
        self.unanswered = 0
        now = time.monotonic(), time.process_time()
        # A late look means a busy machine or a suspended process, not a longer wait.
        seconds, cpu = min(now[0] - self.last[0], 2 * LOOK_SECONDS), now[1] - self.last[1]
        self.last = now
        frames, loop = learner_frames(frame), state.loop
        if state.pauses or debugging(frame):
            self.stall = Stall()
        elif frames:
            self.add_up(loop or frames[-1], frames[0], importing(frame), seconds, cpu)
            self.stop_if_due(frames[0], frames, seconds)
        elif loop and loop.waiting and (awaiting := loop.awaiting_frame()):
            self.add_up(loop, awaiting, False, seconds, cpu)
            self.stop_if_due(awaiting, [], seconds)

    def add_up(
        self, call: object, frame: FrameType, imports: bool, seconds: float, cpu: float
    ) -> None:
        if (key := (state.case, len(state.progress), call)) != self.stall.key:
            # What this look measured may belong to the case before.
            self.stall, cpu = Stall(key), min(cpu, seconds)
        stall, here = self.stall, place(frame)
        stall.places.add(here)
        stall.repeated += seconds * (here in runaways)
        if imports:
            stall.imported += seconds
            self.base_megabytes = process.megabytes()
        else:
            stall.cpu += cpu
            if cpu < seconds / 4:
                stall.waited += seconds
                self.waits[here] = self.waits.get(here, 0) + seconds
        if process.megabytes() - self.base_megabytes > MEGABYTES:
            stall.verdict = GROWING
        stall.verdict = stall.verdict or stall.judge()

    def stop_if_due(self, frame: FrameType, running: list[FrameType], seconds: float) -> None:
        """`running` is empty if the code at `frame` awaits a thread."""
        stall, here, loop = self.stall, place(frame), state.loop
        idle = self.waits.get(here, 0) - EXCUSED_SECONDS * (self.last[1] - self.first_cpu)
        if loop and running and (stall.verdict == WAITING or idle > SLOW_SECONDS):
            stall.verdict = BLOCKING
        line = describe_line(here[0], here[2]) if stall.verdict or idle > SLOW_SECONDS else ""
        if not stall.verdict:
            if line and state.case - self.first_case > 20 and not self.said_slow:
                self.say_slow(line)
            return
        if stall.overdue > GIVE_UP_SECONDS:
            process.give_up(stall.verdict, line)
        stall.overdue += seconds
        runaways.update(stall.places)
        self.stopped, stop = (stall.verdict, line), Stopped(stall.verdict)
        if loop:
            loop.abort(stop if running else stop.at(frame))
        if running:
            raise_at_next_line(stop, running)  # A bare `except:` catches the first stop.
            raise stop

    def say_slow(self, line: str) -> None:
        self.said_slow = True
        note = "This check is slow because it runs your code many times, and your code waits:"
        advice = "The checks need no pause or network call. Remove it, and they run quickly."
        print(f"\n{note}\n  {line}\n{advice}", file=self.stderr, flush=True)
