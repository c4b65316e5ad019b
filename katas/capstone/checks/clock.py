"""The virtual clock behind the learner's time.sleep, and the pauses that a busy server asks for."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType, SimpleNamespace
from typing import Any

from harness.chat.recorder import FAILS, SUPERVISOR
from harness.events import Log
from katas.capstone.checks.events import HURRIES

# The first error 429 of a run asks for a short pause. This shows whether the code waits with
# time.sleep. If it does, the later errors ask for long pauses that grow. So code that waits for a
# fixed time, or that uses an earlier error's pause, retries too early.
FIRST_PAUSE = 0.25
VIRTUAL_PAUSES = (35.0, 45.0, 55.0)
REAL_PAUSE = 1.25
TOLERANCE = 0.05  # On Windows, a real wait can end a little early.
CLOCKS = ("monotonic", "perf_counter", "time")


class Clock:
    """time.sleep returns at once, and moves the clock. Any other way to wait takes real time."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.slept = 0.0
        self.pause = self.failed_at = 0.0  # Of the last request, if it failed.
        self.pauses = 0

    def sleep(self, seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        self.slept += seconds

    def now(self) -> float:
        return time.perf_counter() + self.slept

    def before_a_request(self) -> None:
        waited = self.now() - self.failed_at
        if self.pause and waited < self.pause - TOLERANCE:
            # Real time is left out of the report, because it differs from run to run.
            self.log.add(SUPERVISOR, HURRIES, pause=self.pause)
        self.pause = 0

    def next_pause(self) -> float:
        """The pause for the request that has just failed. The scripted server itself sends none."""
        end = self.log.events[-1] if self.log.events else None
        if end and end.kind == FAILS and getattr(end.data["error"], "status", None) == 429:
            self.pause, self.failed_at = self._length_of_the_pause(), self.now()
            self.pauses += 1
        return self.pause

    def _length_of_the_pause(self) -> float:
        if not self.pauses:
            return FIRST_PAUSE
        if not self.slept:
            return REAL_PAUSE
        return VIRTUAL_PAUSES[min(self.pauses, len(VIRTUAL_PAUSES)) - 1]

    @contextmanager
    def used_by(self, code: Any) -> Iterator[None]:
        """Works for `import time` and for `from time import sleep`, also inside a function."""
        virtual = {name: self._moved(getattr(time, name)) for name in CLOCKS}
        virtual["sleep"] = self.sleep
        swaps: dict[str, object] = {}
        for name, value in vars(code).items():
            if value is time:
                swaps[name] = SimpleNamespace(**vars(time) | virtual)
            elif (
                type(value) is BuiltinFunctionType
                and value.__self__ is time
                and value.__name__ in virtual
            ):
                swaps[name] = virtual[value.__name__]
        self.log.clock = lambda: self.slept
        with replaced(code, **swaps), replaced(time, sleep=self.sleep):
            yield

    def _moved(self, real: Callable[[], float]) -> Callable[..., object]:
        return lambda: real() + self.slept


@contextmanager
def replaced(module: Any, /, **values: object) -> Iterator[None]:
    originals = {name: vars(module)[name] for name in values if name in vars(module)}
    vars(module).update({name: values[name] for name in originals})
    try:
        yield
    finally:
        vars(module).update(originals)
