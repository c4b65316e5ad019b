"""A thread that looks at the learner's code 50 times a second, and stops it if it runs away.

It adds up what the code has used since it last made progress. Progress is a new case, growth
of the case's `progress`, or a new call from the check (or, for async code, a new run of the
pretend clock). Running is measured in CPU time and waiting is measured in looks, so a busy
machine does not count against the learner.

There are three ways to stop the code, each for when the one before it fails:
1. A signal, whose handler raises Stopped in the main thread.
2. The last resort: print the verdict, and exit with status 124. It is for code that catches
   every stop, and for waits that Windows can't interrupt, such as `Event().wait()`.
3. One long call into C can hold the GIL, so that this thread never runs. Two CPU timers, which
   each look restarts, cover that: one sends the signal, and a later one prints the stack and
   kills the process. Windows has no such timers.
"""

import faulthandler
import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sized
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TYPE_CHECKING, NoReturn

from . import memory, threads
from .stopping import (
    Place,
    Stopped,
    debugging,
    importing,
    learner_frames,
    place,
    raise_at_next_line,
    runaways,
)

if TYPE_CHECKING:
    from .players.clock import PretendLoop

LOOK_SECONDS = 0.02
CPU_SECONDS = 2.0
WAIT_SECONDS = 7.0
# Code that waits its turn for a busy CPU looks like code that sleeps, except that it gets work
# done. So each CPU second excuses this much waiting.
EXCUSED_SECONDS = 12.0
IMPORT_SECONDS = 60.0
MEGABYTES = 200
# For growth that comes in leaps. It is seen at up to twice this size, and may double once more
# before the signal is handled. With the old copy of a string, that must still fit in 500 MB.
DOUBLING_MEGABYTES = 60
IMPORT_MEGABYTES = 1000
# At a line that has run away before, because the next checks will probably meet it too.
REPEAT_SECONDS = 0.3
REPEAT_MEGABYTES = 20
SLOW_SECONDS, SLOW_CASES = 2.0, 20  # So much waiting, over so many cases, gets a note.
LAST_RESORT_SECONDS = 2.0
KILL_CPU_SECONDS = 8.0
TIMED_OUT = 124  # The exit status, as with the `timeout` command.

RUNNING = "your code kept running and was stopped here. Look for a loop with no way out."
WAITING = (
    "your code kept running, mostly waiting, and was stopped here. "
    "Look for a long sleep, an endless loop that sleeps, or a wait that never ends."
)
IMPORTING = "an import in your code did not finish, and was stopped here."
GROWING = (
    "your code used too much memory and was stopped here. "
    "Look for a list or a string that keeps growing or doubling."
)

if sys.platform == "win32":
    STOP_SIGNAL = signal.SIGINT  # The only one that ends a time.sleep there.
else:
    STOP_SIGNAL = signal.SIGVTALRM


class State:
    """What the checks tell the watchdog."""

    def __init__(self) -> None:
        self.case = 0
        self.progress: Sized = ()
        self.pauses: list[None] = []  # A list, because threads can share one without a lock.
        self.loop: PretendLoop | None = None
        self.left_garbage = False


state = State()


class Stall:
    """What the learner's code has used since it last made progress."""

    def __init__(self, key: object = None) -> None:
        self.key = key
        self.cpu = self.waited = self.imported = self.repeated = self.overdue = 0.0
        self.places: deque[Place] = deque(maxlen=50)
        self.verdict = ""
        self.next_signal = 0.0

    def judge(self) -> str:
        repeats = self.repeated > REPEAT_SECONDS
        if self.imported > IMPORT_SECONDS or (repeats and self.imported > self.cpu + self.waited):
            return IMPORTING
        idle = self.waited - EXCUSED_SECONDS * self.cpu
        if idle > WAIT_SECONDS or (repeats and self.waited > self.cpu):
            return WAITING
        return RUNNING if self.cpu > CPU_SECONDS or repeats else ""


class Watchdog(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.done = threading.Event()
        self.main = threading.get_ident()
        self.stderr = sys.stderr
        self.first_case = state.case
        self.stall = Stall()
        self.grown = self.grown_in_imports = 0.0  # In megabytes.
        self.waits: dict[Place, float] = {}
        self.noted = self.fired = False
        self.pending = ""  # The verdict that the signal carries.
        self.cpu_at_last_look = time.process_time()

    @contextmanager
    def watching(self) -> Iterator[None]:
        if state.left_garbage:
            state.left_garbage = False
            gc.collect()
        tracer = sys.gettrace()
        handler = signal.signal(STOP_SIGNAL, self.on_signal)
        self.last = time.monotonic(), time.process_time(), memory.resident()
        with _cpu_timers():
            try:
                self.start()
                yield
            finally:
                self.done.set()
                if self.ident:
                    self.join()
                _set_cpu_timers(0, 0)
                signal.signal(STOP_SIGNAL, handler)
                if self.fired:
                    sys.settrace(tracer)

    def run(self) -> None:
        if not (memory.loaded() or self.done.wait(LOOK_SECONDS)):
            self.ask_for_reader()  # Before the first look, as reading without it lets code grow.
        while not self.done.wait(LOOK_SECONDS):
            if not memory.loading:  # Or the learner's growth would be put down to that import.
                self.look()

    def ask_for_reader(self) -> None:
        if sys.platform == "linux" and not memory.loaded():
            signal.pthread_kill(self.main, STOP_SIGNAL)  # With no verdict, it loads the reader.

    def measure(self) -> tuple[float, float, float]:
        """The seconds, CPU seconds and megabytes since the last look."""
        self.cpu_at_last_look = time.process_time()
        _set_cpu_timers(CPU_SECONDS, KILL_CPU_SECONDS)
        now = time.monotonic(), self.cpu_at_last_look - time.thread_time(), memory.resident()
        seconds, cpu, size = (new - old for new, old in zip(now, self.last, strict=True))
        self.last = now
        # A late look means a busy machine or a suspended process, not a longer wait.
        return min(seconds, 2 * LOOK_SECONDS), max(cpu, 0), size / 1e6

    def look(self) -> None:
        seconds, cpu, megabytes = self.measure()
        main, loop = sys._current_frames()[self.main], state.loop
        others = list(threads.stacks().values())
        if state.pauses or any(map(debugging, [main, *others])):
            self.stall = Stall()
            return
        self.ask_for_reader()
        frames = learner_frames(main)
        active = bool(frames or (loop and loop.waiting))
        elsewhere = [found[0] for found in map(learner_frames, others) if found]
        imports = any(map(importing, [main, *others]))
        if imports and megabytes > 0:
            self.grown_in_imports += megabytes if active else 0
        elif active or elsewhere or megabytes < 0:
            self.grown = max(0, self.grown + megabytes)
        if not active:
            if elsewhere and self.grown > DOUBLING_MEGABYTES:
                threads.end_learners()
            return

        key = state.case, len(state.progress), loop or frames[-1]
        if key != self.stall.key:
            # What this look measured may belong to the case before.
            self.stall, cpu = Stall(key), min(cpu, seconds)
        stall = self.stall
        frame = _blamed(frames, loop)
        here = place(frame) if frame else None
        if here:
            stall.places.append(here)
        if repeats := here in runaways:
            stall.repeated += seconds
        if imports:
            stall.imported += seconds
        else:
            stall.cpu += cpu
            if cpu < seconds / 4:
                stall.waited += seconds
                self.note_if_slow(here, seconds)

        most = DOUBLING_MEGABYTES if megabytes > self.grown / 4 else MEGABYTES
        if repeats and megabytes > 0:
            most = REPEAT_MEGABYTES
        if self.grown > most or self.grown_in_imports > IMPORT_MEGABYTES:
            self.grown = self.grown_in_imports = 0
            state.left_garbage = True
            stall.verdict, stall.next_signal = GROWING, 0
        stall.verdict = stall.verdict or stall.judge()
        if stall.verdict:
            runaways.update(stall.places)
            if stall.overdue > LAST_RESORT_SECONDS:
                _last_resort(stall.verdict, here)
            if stall.overdue >= stall.next_signal:
                stall.next_signal = stall.overdue + 0.1
                self.interrupt(stall.verdict)
            stall.overdue += seconds

    def interrupt(self, verdict: str) -> None:
        unanswered, self.pending = self.pending, verdict
        if sys.platform != "win32":
            signal.pthread_kill(self.main, STOP_SIGNAL)
        elif not unanswered:  # A second SIGINT could be mistaken for Ctrl-C.
            signal.raise_signal(STOP_SIGNAL)
        threads.end_learners()

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        verdict, self.pending = self.pending, ""
        frames, loop = learner_frames(frame), state.loop
        if not verdict:
            if number == signal.SIGINT:
                raise KeyboardInterrupt
            if state.pauses or importing(frame) or debugging(frame):
                return
            memory.load()
            if time.process_time() - self.cpu_at_last_look < CPU_SECONDS / 2:
                return
            verdict = RUNNING  # The CPU timer ran out, with no look in between.
        stop = Stopped(verdict)
        if loop and (frames or loop.waiting):
            loop.abort(stop if frames else stop.at(_blamed(frames, loop)))
        if frames:
            self.fired = True
            raise_at_next_line(stop, frames)  # A bare `except:` catches the first stop.
            raise stop

    def note_if_slow(self, here: Place | None, seconds: float) -> None:
        if self.noted or here is None:
            return
        self.waits[here] = self.waits.get(here, 0) + seconds
        if self.waits[here] > SLOW_SECONDS and state.case - self.first_case > SLOW_CASES:
            self.noted = True
            note = "This check is slow because it runs your code many times, and your code waits:"
            advice = "The checks need no pause or network call. Remove it, and they run quickly."
            print(f"\n{note}\n  {_describe(here)}\n{advice}", file=self.stderr, flush=True)


def _blamed(frames: list[FrameType], loop: "PretendLoop | None") -> FrameType | None:
    """The learner's frame to point at: the one that runs, or the one that awaits a thread."""
    if frames:
        return frames[0]
    return loop.awaiting_frame() if loop else None


def _describe(here: Place) -> str:
    from .failure import describe_line  # It imports the guard.

    file, _, line = here
    return describe_line(file, line)


def _last_resort(verdict: str, here: Place | None) -> NoReturn:
    try:
        if capture := sys.modules.get("_pytest.capture"):  # pytest has redirected stderr.
            for found in gc.get_objects():
                if type(found) is capture.CaptureManager:
                    found.suspend_global_capture()
        line = f"\n  {_describe(here)}\n" if here else ""
        ending = "It could not be interrupted, so the checks end here."
        text = f"\nFAILED: {verdict}\n{line}\n{ending}\n"
        os.write(2, text.encode(errors="replace"))
    finally:
        os._exit(TIMED_OUT)


@contextmanager
def _cpu_timers() -> Iterator[None]:
    if sys.platform == "win32":
        yield
    else:
        with suppress(OSError, RuntimeError):  # There may be no stderr.
            faulthandler.register(signal.SIGPROF, 2, all_threads=False, chain=True)
        _set_cpu_timers(CPU_SECONDS, KILL_CPU_SECONDS)
        try:
            yield
        finally:
            _set_cpu_timers(0, 0)
            faulthandler.unregister(signal.SIGPROF)


def _set_cpu_timers(stop: float, kill: float) -> None:
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_VIRTUAL, stop, stop)
        signal.setitimer(signal.ITIMER_PROF, kill)
