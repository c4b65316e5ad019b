"""The failures kata: protect a supervisor from specialists that are slow or that fail.

A wrapper takes a specialist and returns a safer specialist. So you can nest wrappers:
    validated(Breaker(with_retry(with_timeout(finance, 5), 3, safe_to_repeat=True)))

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/failures/test_failures.py

These rules apply to all four TODOs. "The caller" is the code that awaits your function.
- A specialist "fails" when it raises an Exception, of any subclass.
- Give the caller's text to the specialist unchanged. Give the specialist's reply or exception
  to the caller unchanged, unless a TODO says something different.
- If the caller is cancelled, the running call to the specialist must be cancelled too, and the
  CancelledError must propagate to the caller. A cancellation is not a failure.
- Some other errors are also not subclasses of Exception, such as KeyboardInterrupt (Ctrl-C).
  These errors are not failures. Let them propagate, so that Ctrl-C ends the program.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from katas.records import Attempt  # Import error? Start test_failures.py, not this file.

Reply = Mapping[str, Any]
Specialist = Callable[[str], Awaitable[Reply]]
Clock = Callable[[], float]

HUMAN = "human"
HUMAN_REPLY = {"text": "We can't answer this right now, so a person will get back to you."}


class TimedOut(Exception):
    """The specialist took too long."""


class CircuitOpen(Exception):
    """The specialist was not called, because its circuit breaker is open."""


class BadReply(Exception):
    """The specialist replied, but the reply is not good enough to show to the user."""


class Outcome(NamedTuple):
    """What with_fallback returns."""

    handled_by: str  # The name of the specialist that replied, or HUMAN.
    reply: Reply
    attempts: list[Attempt]  # For example: [Attempt(specialist="finance", ok=True, seconds=1.5)]


def validated(
    specialist: Specialist, required: Sequence[str] = ("text",), least_confidence: float = 0.7
) -> Specialist:
    """A finished example of a wrapper. It rejects an incomplete or low-confidence reply."""

    async def call(text: str) -> Reply:
        reply = await specialist(text)
        for field in required:
            if reply.get(field) in (None, ""):
                raise BadReply(f"the reply has no {field}")
        confidence = reply.get("confidence")
        # This uses "not >=" instead of "<", so that a confidence of NaN is rejected too.
        if not isinstance(confidence, int | float) or not confidence >= least_confidence:
            raise BadReply(f"the reply's confidence is not at least {least_confidence}")
        return reply

    return call


def with_timeout(specialist: Specialist, seconds: float) -> Specialist:
    async def call(text: str) -> Reply:
        # TODO 1: call the specialist, and cancel the call if it takes too long.
        # If the specialist has not replied after `seconds`, do these things in this order:
        #   1. Cancel the call.
        #   2. Wait until the call has stopped.
        #   3. Raise TimedOut.
        # Measure the time with asyncio's own timers, such as a `timeout` argument.
        #
        # In three special cases, you can choose. The checks accept both choices.
        # - The specialist itself raises TimeoutError. Let it propagate, or raise TimedOut.
        # - You cancel the call, but the specialist catches the CancelledError and then replies
        #   or fails. Give that reply or exception to the caller, or raise TimedOut.
        # - The caller is cancelled at the same moment as the reply arrives. Return the reply,
        #   or let the CancelledError propagate.
        #
        # Replace the code below. It stops waiting, but it does not cancel the call.
        work = asyncio.ensure_future(specialist(text))
        await asyncio.wait([work], timeout=seconds)
        if not work.done():
            raise TimedOut(f"no reply within {seconds} seconds")
        return work.result()

    return call


def with_retry(specialist: Specialist, attempts: int, safe_to_repeat: bool) -> Specialist:
    async def call(text: str) -> Reply:
        # TODO 2: call the specialist again after a failure, but only a limited number of times.
        # - When the specialist replies, return that reply.
        # - If `safe_to_repeat` is True, make at most `attempts` attempts, including the first
        #   attempt. `attempts` is always 1 or more. Each new call from a caller starts a new count.
        # - If `safe_to_repeat` is False, make only one attempt. A call that failed may still
        #   have done its work, such as a payment. This is also true after a time-out.
        # - If the last attempt fails, raise the exception of that last attempt.
        # Example: with attempts=3 and safe_to_repeat=True, a specialist that always fails is
        # called 3 times. The caller gets the third exception.
        #
        # Replace the code below. It also repeats work that is not safe to repeat.
        try:
            return await specialist(text)
        except Exception:
            return await specialist(text)

    return call


@dataclass
class Breaker:
    """A circuit breaker for one specialist."""

    specialist: Specialist
    threshold: int = 5
    cool_down: float = 30.0
    clock: Clock = time.monotonic
    # You can use these fields to store the breaker's state:
    failures: int = 0
    opened_at: float | None = None
    trial_running: bool = False
    times_opened: int = 0  # You don't have to use this field. The end of TODO 3 explains it.

    async def __call__(self, text: str) -> Reply:
        # TODO 3: stop calling a specialist that keeps failing, and test later if it works again.
        # The breaker has three states. It starts in the closed state.
        # Closed:
        # - Call the specialist. Several calls can run at the same time.
        # - After `threshold` failures in a row, the breaker opens and the cool-down starts.
        #   A successful call resets this count of failures to 0.
        # Open:
        # - Raise CircuitOpen immediately. Do not call the specialist.
        # Half-open (the breaker has been open for `cool_down` seconds or more, on self.clock()):
        # - Allow one call to the specialist. This is the trial call.
        # - While the trial call runs, raise CircuitOpen immediately for all other calls.
        # - If the trial call succeeds, the breaker closes.
        # - If the trial call fails, the breaker opens again. A new cool-down starts at that moment.
        # - If the trial call is cancelled, the next call becomes the trial call.
        #
        # A special case is an "old call": it starts while the breaker is closed, and it ends after
        # the breaker has opened.
        # - You may ignore the result of an old call. You may also use that result: a success may
        #   close the breaker, and a failure may count as a failure. The checks accept both ways.
        # - An old call is never the trial call. If an old call ends while the trial call is
        #   running, a second trial call must not start.
        # - Tip: your code can add 1 to `times_opened` each time that the breaker opens. A call is
        #   an old call if `times_opened` has changed between the start and the end of that call.
        raise NotImplementedError("TODO 3")


async def with_fallback(
    text: str, chain: Sequence[tuple[str, Specialist]], clock: Clock = time.monotonic
) -> Outcome:
    """`chain` holds (name, specialist) pairs, such as [("finance", finance), ("hr", hr)]."""
    # TODO 4: call the specialists in `chain` until one replies, so the user always gets an answer.
    # - Call the specialists in the order of `chain`. Call each specialist at most once.
    # - When a specialist replies, return Outcome(the specialist's name, the reply, attempts).
    # - If no specialist replies, return Outcome(HUMAN, HUMAN_REPLY, attempts).
    # - `attempts` is a list with one Attempt for each specialist that you called. In an Attempt,
    #   `ok` says whether the specialist replied. `seconds` is how long the call took, measured
    #   with clock(). Do not add an Attempt for the human.
    # Example: finance fails after 5 seconds, and then hr replies after 1 second. The result is
    #   Outcome("hr", reply, [Attempt("finance", False, 5), Attempt("hr", True, 1)])
    raise NotImplementedError("TODO 4")


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/failures/test_failures.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
