"""An asyncio event loop with a pretend clock and no sockets.

Whenever every task is waiting, the clock jumps to the next timer. `asyncio.sleep(3600)` and
`asyncio.wait_for` therefore work as usual but take no real time, and tasks run in the same
order however busy the machine is.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from harness.guard import Stopped

T = TypeVar("T")

MOST_ROUNDS = 50_000


class PretendLoop(asyncio.BaseEventLoop):
    """BaseEventLoop leaves `_selector`, `_process_events` and `_write_to_self` to subclasses."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self
        self.now = 0.0
        self.rounds = 0

    def time(self) -> float:
        return self.now

    def select(self, timeout: float | None) -> list[object]:
        self.rounds += 1
        if timeout is None:
            raise Stopped("your code waits for something that never happens.")
        if self.rounds > MOST_ROUNDS:
            raise Stopped("your code never finishes. Look for a loop with no way out.")
        self.now += timeout
        return []

    def _process_events(self, events: list[object]) -> None:
        """There are no files or sockets to hear from."""

    def _write_to_self(self) -> None:
        """The loop never sleeps, so it needs no waking."""


def run(work: Coroutine[Any, Any, T]) -> T:
    loop = PretendLoop()
    loop.set_exception_handler(lambda loop, context: None)  # The checks report what matters.
    try:
        return loop.run_until_complete(work)
    finally:
        loop.rounds = 0
        if left := asyncio.all_tasks(loop):
            for task in left:
                task.cancel()
            with suppress(Stopped):
                loop.run_until_complete(asyncio.wait(left))
        loop.close()


def now() -> float:
    return asyncio.get_running_loop().time()
