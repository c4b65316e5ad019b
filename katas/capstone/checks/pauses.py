"""Finds out whether the learner's code waits before a retry, without making the checks wait.

The server never asks for a pause. So after a run's first 429, the given post() is made to ask
for one, and the learner's time.sleep counts its seconds at once. Any other way to wait is timed.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from harness.chat.recorder import FAILS, SUPERVISOR
from harness.events import Log

PAUSE = 1.5  # Longer than the usual fixed wait of one second.
SLACK = 0.05  # On Windows, a wait can end a little early.
HURRIES = "retries before the pause is over"


@contextmanager
def watched(code: Any, log: Log) -> Iterator[None]:
    names, post = vars(code), code.post
    due, asked = 0.0, False  # When the pause ends, and whether this run has had one.

    def paced(*values: Any, **options: Any) -> Any:
        nonlocal due, asked
        if time.perf_counter() < due - SLACK:
            log.add(SUPERVISOR, HURRIES)
        due = 0.0
        try:
            return post(*values, **options)
        except code.ServerError as error:
            statuses = [getattr(one.data["error"], "status", None) for one in log.of(FAILS)]
            if not asked and statuses[-1:] == [429]:
                error.pause, due, asked = PAUSE, time.perf_counter() + PAUSE, True
            raise

    def sleep(seconds: float) -> None:
        nonlocal due
        if time.perf_counter() < due:
            due -= seconds
        else:
            time.sleep(seconds)

    swaps: dict[str, object] = {"post": paced}
    for name, value in names.items():
        if value is time:
            swaps[name] = SimpleNamespace(**vars(time) | {"sleep": sleep})
        elif value is time.sleep:
            swaps[name] = sleep
    originals = {name: names[name] for name in swaps}
    names.update(swaps)
    try:
        yield
    finally:
        names.update(originals)
