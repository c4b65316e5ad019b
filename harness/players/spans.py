"""Spans, for katas whose calls are async: which call was made inside which, and how it ended.

A span is one call, from its first event to its last. A player puts a span around each piece of
the learner's code and each stub. A rule can then judge one piece by its own inputs and outputs,
however the pieces are combined and whichever tasks they run in.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ..crashes import learner_line
from ..events import CALLS, CANCELLED, RAISES, RETURNS, Event, Log
from ..guard import describe_line
from ..view import show
from .clock import awaits_at
from .errors import Abort

CANCELS, STOPPING = "cancels the call", "gets the cancel"
TOLERANCE = 0.0005  # Times that differ by less are the same moment.


@dataclass(eq=False)
class Span:
    name: str
    role: Any  # The part of the scenario that it plays.
    parent: "Span | None"
    start: Event
    first: int  # The positions of `start` and `end` in the log.
    last: float = math.inf
    end: Event | None = None
    cancel: Event | None = None  # The scenario cancelled the caller while this span was open.
    cancel_position: float = math.inf
    cancelled_at: str = ""  # The learner's line at which a CancelledError arrived.
    stopping: Event | None = None  # A stub received a cancel, from anyone.
    task: object = field(default_factory=asyncio.current_task)
    children: "list[Span]" = field(default_factory=list)

    def walk(self) -> "Iterator[Span]":
        """This span and all that are inside it."""
        yield self
        for child in self.children:
            yield from child.walk()

    def ended(self, kind: str) -> bool:
        return self.end is not None and self.end.kind == kind

    @property
    def value(self) -> Any:
        return self.end.data.get("value") if self.end else None

    @property
    def error(self) -> BaseException | None:
        return self.end.data.get("error") if self.end else None

    @property
    def end_time(self) -> float:
        return self.end.time if self.end else math.inf

    def raised(self, name: str) -> bool:
        """By name, because each copy of the learner's file has its own error classes."""
        return any(kind.__name__ == name for kind in type(self.error).__mro__)

    @property
    def outcome(self) -> str:
        """How it ended, as a part of a sentence."""
        if self.ended(RAISES):
            return f"raised {show(self.error, 70)}"
        if self.ended(RETURNS):
            return f"returned {show(self.value, 70)}"
        return "raised CancelledError" if self.end else "did not end"


CURRENT: ContextVar[Span | None] = ContextVar("span", default=None)


def current(log: Log) -> Span:
    """Code that drops its context is taken to be inside the last span that is still open."""
    span: Span = CURRENT.get() or next(s for s in reversed(log.spans) if s.end is None)
    return span


def begin(log: Log, name: str, role: object, start: Event, parent: Span | None) -> Span:
    span = Span(name, role, parent, start, len(log.events))
    if not log.closed:
        log.spans.append(span)
        if parent:
            parent.children.append(span)
    return span


def finish(log: Log, span: Span, end: Event) -> None:
    if not log.closed:
        span.end, span.last = end, len(log.events)


def call(log: Log, parent: Span | None, name: str, role: object, /, **shown: Any) -> Span:
    """Record a call by `parent`. Then await its work with `inside`."""
    start = log.add(parent.name if parent else "user", CALLS, to=name, **shown)
    return begin(log, name, role, start, parent)


async def inside(log: Log, span: Span, work: Callable[..., Awaitable[Any]], *values: Any) -> Any:
    """Await `work(*values)` as the span's body. Its result or error is recorded and passed on."""
    caller, outer = span.start.actor, CURRENT.get()

    def end(kind: str, **data: object) -> None:
        CURRENT.set(outer)
        finish(log, span, log.add(span.name, kind, to=caller, **data))

    CURRENT.set(span)
    try:
        value = await work(*values)
    except asyncio.CancelledError as error:
        span.cancelled_at = span.cancelled_at or "".join(learner_line(error))
        end(CANCELLED)
        raise
    except (Exception, Abort) as error:
        end(RAISES, error=error)
        raise
    end(RETURNS, value=dict(value) if type(value) is dict else value)
    return value


async def take_time(log: Log, span: Span, seconds: float, stops_in: float) -> None:
    """A stub's work. After a cancel it needs `stops_in` seconds, as closing a connection does."""
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        if not log.closed:
            span.stopping = log.add(span.name, STOPPING)
        if stops_in:
            await asyncio.sleep(stops_in)
        raise


def cancel(log: Log, span: Span, task: "asyncio.Task[Any]") -> None:
    """Cancel the task that `span` runs in, unless the span has ended."""
    if span.end is None:
        event = log.add(span.start.actor, CANCELS)
        frame = awaits_at(task)
        line = describe_line(frame.f_code.co_filename, frame.f_lineno) if frame else ""
        for inner in span.walk():
            if inner.end is None:
                inner.cancel, inner.cancel_position = event, len(log.events)
                inner.cancelled_at = line
        task.cancel()


class Moments:
    """Waits for a scenario's moments, in order.

    Each comes a ten-millionth of a second later than the one before would. So what earlier
    moments set off for the same time has all happened, on every Python. The log's clock is
    rounded, which hides the difference.
    """

    def __init__(self, log: Log) -> None:
        self.time = asyncio.get_running_loop().time
        self.count = 0
        log.clock = lambda: round(self.time(), 4)

    async def reach(self, seconds: float) -> None:
        await asyncio.sleep(self._next(seconds) - self.time())

    def at(self, seconds: float, callback: Callable[[], object]) -> None:
        """The same moment, as a timer. That costs less than a task that wakes up for it."""
        asyncio.get_running_loop().call_at(self._next(seconds), callback)

    def _next(self, seconds: float) -> float:
        self.count += 1
        return seconds + self.count * 1e-7


class Words(str):
    """An input that the view shows without quotes."""

    def __repr__(self) -> str:
        return str(self)
