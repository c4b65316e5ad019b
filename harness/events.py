"""The record of a played scenario. A player writes it; the rules and the view read it."""

from collections.abc import Awaitable, Callable, Mapping
from types import CoroutineType
from typing import Any, NamedTuple

from . import guard
from .crashes import open_todo

MAX_EVENTS = 20_000

# The kinds that the harness knows. A kata adds its own: short verbs, such as "replies".
CALLS, RETURNS, RAISES, CANCELLED = "calls", "returns", "raises", "is cancelled"
PRINTS = "prints"  # Only replay adds these, after the run has been judged.
ACTS = "acts"  # An action had its effect. Replay lists these as the outbox.


class Event(NamedTuple):
    time: float  # Seconds on the virtual clock.
    actor: str
    kind: str
    data: dict[str, Any]
    to: str = ""  # Who it was addressed to, if anyone.


def refuse_async(value: object, name: str) -> None:
    """Stop if the learner's function gave back a coroutine. None of its body has run."""
    if isinstance(value, CoroutineType):
        value.close()
        headline = f"{name} should not be async. Write def, not async def."
        raise guard.Stopped(headline, "the given signatures are kept")


class Log:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.outcome = ""  # How the run ended, in one line for replay.
        self.spans: list[Any] = []  # For a player that uses spans.py: its calls, as they began.
        self.clock: Callable[[], float] = float
        self.person: Callable[[str], bool] | None = None  # Answers in place of the script.
        self.closed = False  # What the clean-up after a run does is not recorded.
        self.open_todo_error: BaseException | None = None  # The first that was recorded.

    def add(self, actor: str, kind: str, /, *, to: str = "", **data: Any) -> Event:
        """Values are not copied. Pass a copy of anything that may change later."""
        event = Event(self.clock(), actor, kind, data, to)
        if not self.closed:
            if len(self.events) >= MAX_EVENTS:
                raise guard.Stopped(
                    "your code never stops repeating its work. It was stopped here."
                )
            self.events.append(event)
            if kind == RAISES and not self.open_todo_error and open_todo(data.get("error")):
                self.open_todo_error = data["error"]
        return event

    def of(self, *kinds: str, actor: str | None = None) -> list[Event]:
        return [e for e in self.events if e.kind in kinds and actor in (None, e.actor)]

    def call(
        self, caller: str, name: str, function: Callable[..., Any], /, *values: Any, **options: Any
    ) -> Event:
        """Call the learner's function, and give back the RETURNS or RAISES event."""
        self._called(caller, name, values, options)
        try:
            value = function(*values, **options)
        except Exception as error:
            return self._raised(caller, name, error)
        refuse_async(value, name)
        return self.add(name, RETURNS, to=caller, value=value)

    async def call_async(
        self,
        caller: str,
        name: str,
        function: Callable[..., Awaitable[Any]],
        /,
        *values: Any,
        **options: Any,
    ) -> Event:
        """Like `call`. A cancellation is recorded as CANCELLED, and then propagates."""
        from asyncio import CancelledError  # Slow to import, and most katas need none.

        self._called(caller, name, values, options)
        try:
            value = await function(*values, **options)
        except CancelledError:
            self.add(name, CANCELLED, to=caller)
            raise
        except Exception as error:
            return self._raised(caller, name, error)
        return self.add(name, RETURNS, to=caller, value=value)

    def _raised(self, caller: str, name: str, error: Exception) -> Event:
        return self.add(name, RAISES, to=caller, error=error)

    def _called(self, caller: str, name: str, values: object, options: Mapping[str, Any]) -> None:
        data = self.add(caller, CALLS, to=name, arguments=values).data
        data.update(options)  # Not as keywords, since an option may be named `to`.
