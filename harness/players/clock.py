"""An asyncio event loop with a virtual clock and no sockets.

Whenever every task is waiting, the clock jumps to the next timer. `asyncio.sleep(3600)` and
`asyncio.wait_for` therefore work as usual but take no real time, and tasks run in the same
order however busy the machine is. Work in a thread takes no virtual time: the clock stands
still until that work is done.
"""

import asyncio
import math
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import suppress
from types import CoroutineType, FrameType
from typing import Any, NoReturn, TypeVar

from ..guard import process
from ..guard.frames import (
    Stopped,
    describe_line,
    place,
    raise_at_next_line,
    runaways,
    watched,
)
from ..guard.state import state
from ..text import quote

T = TypeVar("T")

# These limits count from the case's last progress. See guard.begin.
MAX_ROUNDS = 50_000  # Rounds of the loop with the clock standing still.
MAX_JUMPS = 100_000  # Enough to poll every 0.01 s for 1,000 s.
MAX_JUMPS_AGAIN = 25_000  # At a line that has run away before.
MAX_TASKS = 10_000
CLEAN_UP_ROUNDS = 2_000
WAIT_SECONDS = 0.01  # One wait for a thread, in real time.
WAITS_FOR_A_PLAIN_THREAD = 100  # After these, it counts as a background thread.
MAX_RUNS_THAT_LEAVE_A_THREAD = 2

NEVER_HAPPENS = "your code waits for something that never happens."
NEVER_FINISHES = "your code never finishes. Look for an endless loop."
TOO_MANY_TASKS = (
    f"your code started more than {MAX_TASKS:,} tasks and was stopped here. "
    "Look for an endless loop that starts tasks."
)
LEAVES_THREADS = (
    "your code keeps starting threads that do not end, such as {}. "
    "Use a task, or wait for the thread before you return."
)

_left_behind: list[threading.Thread] = []  # One of each run that has left any.


class VirtualClockLoop(asyncio.BaseEventLoop):
    """BaseEventLoop leaves `_selector`, `_process_events` and `_write_to_self` to subclasses."""

    _ready: Any  # BaseEventLoop's queue of callbacks to run.
    _asyncgens: Any

    def __init__(self) -> None:
        super().__init__()
        self._selector = self
        self._clock_resolution = 1e-9  # Not the system's, which differs on Windows.
        self.now = 0.0
        self.rounds = self.jumps = 0
        self.main: asyncio.Task[Any] | None = None
        self.waiting = False  # For a thread, in real time.
        self.aborted: Stopped | None = None
        self._rounds_left = math.inf
        self._progress = (0, 0)
        self._tasks_made = 0
        # Not a SimpleQueue: if a signal comes as its time-out ends, that waits for ever.
        self._wake_up = threading.Event()
        self._jobs: set[asyncio.Future[Any]] = set()
        self._kept: set[asyncio.Task[Any]] = set()
        self._background = set(threading.enumerate())
        self._slow: set[threading.Thread] = set()  # Background threads that this run started.
        self._plain_waits = 0

    def time(self) -> float:
        return self.now

    def select(self, timeout: float | None) -> list[object]:
        """Called once a round. `timeout` is the time to the next timer, or None if none is set."""
        if self.aborted:
            raise self.aborted
        self._count_round()
        working = self._jobs and not all(job.done() for job in self._jobs)
        if working or (timeout != 0 and self._plain_thread_runs(timeout)):
            self._wait_for_a_thread(WAIT_SECONDS if timeout != 0 else WAIT_SECONDS / 10)
        elif timeout == 0 or self._ready:  # A thread may have added a callback, and then ended.
            pass
        elif timeout is None:
            self._stop(NEVER_HAPPENS)
        else:
            self._jump(timeout)
        return []

    def _count_round(self) -> None:
        if (progress := (state.case, len(state.progress))) != self._progress:
            self._progress, self.rounds, self.jumps = progress, 0, 0
        self.rounds += 1
        self._rounds_left -= 1
        if self.rounds > MAX_ROUNDS or self._rounds_left < 0:
            self._stop(NEVER_FINISHES)

    def _jump(self, seconds: float) -> None:
        self.now += seconds
        if self.now > 1e6:  # Or a float this large could never pass a timer that it equals.
            self._clock_resolution = 2 * math.ulp(self.now) + 1e-9
        self.jumps += 1
        self.rounds = max(0, self.rounds - 100)  # The rounds that one step of polling may take.
        if self.jumps % MAX_JUMPS_AGAIN == 0:
            frame = self.awaiting_frame()
            if self.jumps >= MAX_JUMPS or (frame and place(frame) in runaways):
                runaways.update([place(frame)] if frame else [])
                self._stop(NEVER_FINISHES)

    def _stop(self, message: str) -> NoReturn:
        raise Stopped(message).at(self.awaiting_frame())

    def abort(self, stop: Stopped) -> None:
        """End the run with `stop`, even if the task that it is raised in hides it."""
        self.aborted = self.aborted or stop
        self._kept |= asyncio.all_tasks(self)  # Until clean_up. Only the callbacks hold some.
        for callback in list(self._ready):
            callback.cancel()

    def awaiting_frame(self) -> FrameType | None:
        """Where the learner's code awaits: the one such line, or else the main task's."""
        found = {task: frame for task in asyncio.all_tasks(self) if (frame := awaits_at(task))}
        if len({place(frame) for frame in found.values()}) == 1:
            return found.popitem()[1]
        return found.get(self.main) if self.main else None

    def create_task(self, coro: Any, **options: Any) -> "asyncio.Task[Any]":
        self._tasks_made += 1
        if self._tasks_made % 1000 == 0 and len(asyncio.all_tasks(self)) > MAX_TASKS:
            self.abort(Stopped(TOO_MANY_TASKS))
        if self.aborted:
            for unused in [coro, *_coroutines_held(getattr(coro, "cr_frame", None))]:
                unused.close()
            raise self.aborted
        return super().create_task(coro, **options)

    def run_in_executor(  # type: ignore[override]
        self, executor: Any, func: Any, *args: Any
    ) -> "asyncio.Future[Any]":
        before = threading.enumerate()
        job: asyncio.Future[Any] = super().run_in_executor(executor, func, *args)
        self._background.update(set(threading.enumerate()).difference(before))  # Idle after it.
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)
        return job

    def _plain_thread_runs(self, timeout: float | None) -> bool:
        """Whether to wait for a thread that is no executor's, and may yet call the loop."""
        alive = threading.enumerate()
        new = not self._background.issuperset(alive)
        if timeout is None:
            return new or any(thread.is_alive() for thread in self._slow)
        self._plain_waits += new
        if self._plain_waits > WAITS_FOR_A_PLAIN_THREAD:
            self._plain_waits = 0
            self._slow.update(set(alive) - self._background)
            self._stop_if_threads_pile_up()
            self._background.update(alive)
        return new

    def _stop_if_threads_pile_up(self) -> None:
        """Each one costs a second of waiting, and a sweep has thousands of runs."""
        _left_behind.append(min(self._slow, key=lambda thread: thread.name))
        _left_behind[:] = [thread for thread in _left_behind if thread.is_alive()]
        if len(_left_behind) >= MAX_RUNS_THAT_LEAVE_A_THREAD:
            self._stop(LEAVES_THREADS.format(quote(_left_behind[0].name)))

    def _wait_for_a_thread(self, seconds: float) -> None:
        self.waiting = True
        try:
            self._wake_up.wait(seconds)
            self._wake_up.clear()
        finally:
            self.waiting = False
        if self.aborted:
            raise self.aborted

    def _process_events(self, events: list[object]) -> None:
        """There are no files or sockets to hear from."""

    def _write_to_self(self) -> None:
        self._wake_up.set()

    def clean_up(self) -> None:
        """Cancel the tasks that are left, and close those that do not end."""
        left = asyncio.all_tasks(self)
        if not left and not self._asyncgens:
            return
        held = [c for task in left for frame in _frames(task) for c in _coroutines_held(frame)]
        if not self.aborted:
            self.rounds, self.jumps, self._rounds_left = 0, 0, CLEAN_UP_ROUNDS + len(left)
            self._jobs.clear()
            self._background.update(threading.enumerate())
            for task in left:
                task.cancel()
            with suppress(Stopped, SystemExit):
                if left:
                    self.run_until_complete(asyncio.wait(left))
                if self._asyncgens:
                    self.run_until_complete(self.shutdown_asyncgens())
        self._close([*(task.get_coro() for task in asyncio.all_tasks(self)), *held])

    def _close(self, coroutines: list[Any]) -> None:
        """Left to the garbage collector, these would print warnings, or run with no guard."""
        tracer, running = sys.gettrace(), asyncio._get_running_loop()
        self.aborted = self.aborted or Stopped(NEVER_FINISHES)  # So that no task can start.
        asyncio._set_running_loop(self)
        try:
            for coroutine in coroutines:
                if getattr(coroutine, "cr_frame", None):
                    raise_at_next_line(Stopped(NEVER_FINISHES), [])
                    with suppress(Exception, Stopped, asyncio.CancelledError, SystemExit):
                        coroutine.close()
                if frame := getattr(coroutine, "cr_frame", None):  # It catches everything.
                    process.give_up(NEVER_FINISHES, describe_line(*place(frame)[::2]))
        finally:
            if sys.gettrace() is not tracer:
                sys.settrace(tracer)
            asyncio._set_running_loop(running)


def awaits_at(task: "asyncio.Task[Any]") -> FrameType | None:
    """The innermost frame of the learner's code in which the task is waiting."""
    own = [frame for frame in _frames(task) if frame.f_code.co_filename in watched]
    return own[-1] if own else None


def _frames(task: "asyncio.Task[Any]") -> Iterator[FrameType]:
    """The frames of a task's chain of awaits, outermost first."""
    link: Any = task.get_coro()
    while frame := getattr(link, "cr_frame", None):
        yield frame
        link = link.cr_await


def _coroutines_held(frame: FrameType | None) -> list[Any]:
    """Coroutines in a frame's variables. One that nothing awaits has to be closed."""
    values = frame.f_locals.values() if frame else ()
    return [value for value in values if isinstance(value, CoroutineType)]


def run(work: Coroutine[Any, Any, T]) -> T:
    loop, outer = VirtualClockLoop(), state.loop
    loop.set_exception_handler(lambda loop, context: None)  # The checks report what matters.
    main: asyncio.Task[T] = asyncio.ensure_future(work, loop=loop)
    loop.main, state.loop = main, loop
    try:
        result: T = loop.run_until_complete(main)
        if loop.aborted:
            raise loop.aborted
        return result
    except Stopped:
        if not main.done() or main.cancelled() or not isinstance(main.exception(), AssertionError):
            raise
    finally:
        try:
            loop.clean_up()
        finally:
            state.loop = outer
            loop.close()
    return main.result()  # Raises: the check has put the stop into its own words.


def now() -> float:
    return asyncio.get_running_loop().time()


async def in_steps(
    steps: Sequence[T],
    after: Callable[[T], float | None],
    take: Callable[[int, T], Coroutine[Any, Any, None]],
) -> None:
    """Run `take(number, step)` for each step, in a task of its own. A step starts `after(step)`
    seconds after the one before it began, or with None when all before it have ended."""
    running: list[asyncio.Task[None]] = []
    for number, step in enumerate(steps, 1):
        if (seconds := after(step)) is None:
            while running:
                await running.pop()
        elif seconds:
            await asyncio.sleep(seconds)
        running.append(asyncio.create_task(take(number, step)))
    for task in running:
        await task
