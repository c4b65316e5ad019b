"""The failures kata: specialists hang, crash and guess.

Each wrapper takes a specialist and gives back a safer one, so you can nest them:
    validated(Breaker(with_retry(with_timeout(finance, 5), 3, safe_to_repeat=True)))

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/failures/test_failures.py

These hold everywhere:
- A failure is any Exception. Unless a TODO says otherwise, a wrapper passes on the text, the
  reply and the error unchanged.
- When the caller is cancelled, the call under way is cancelled too, and the CancelledError
  reaches the caller. It is not a failure, and it is never swallowed.
- Nothing else that is not an Exception is a failure either. Let it propagate, so that Ctrl-C
  (KeyboardInterrupt) ends the program.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from katas.records import Attempt  # Not found? Run the test file.

Reply = Mapping[str, Any]
Specialist = Callable[[str], Awaitable[Reply]]
Clock = Callable[[], float]

HUMAN = "human"
HUMAN_REPLY = {"text": "We can't answer this right now, so a person will get back to you."}


class TimedOut(Exception):
    """The specialist took too long."""


class CircuitOpen(Exception):
    """The specialist was not asked, because it has been failing."""


class BadReply(Exception):
    """The specialist replied, but not well enough to show the user."""


class Outcome(NamedTuple):
    handled_by: str
    reply: Reply
    attempts: list[Attempt]  # Each is Attempt(specialist=its name, ok, seconds).


def validated(
    specialist: Specialist, required: Sequence[str] = ("text",), least_confidence: float = 0.7
) -> Specialist:
    """Given, and the pattern for the others: rejects an incomplete or low-confidence reply."""

    async def call(text: str) -> Reply:
        reply = await specialist(text)
        for field in required:
            if reply.get(field) in (None, ""):
                raise BadReply(f"the reply has no {field}")
        confidence = reply.get("confidence")
        # "not >=" rather than "<", so that NaN is refused as well.
        if not isinstance(confidence, int | float) or not confidence >= least_confidence:
            raise BadReply(f"the reply's confidence is not at least {least_confidence}")
        return reply

    return call


def with_timeout(specialist: Specialist, seconds: float) -> Specialist:
    async def call(text: str) -> Reply:
        # TODO 1: a time-out that cancels.
        # If the specialist has not replied after `seconds`, cancel its call, wait until that
        # has stopped, and raise TimedOut. Use asyncio's own timers.
        # You may choose in three cases. If the specialist raises a TimeoutError of its own, let it
        # propagate or raise TimedOut. If it catches your cancel and then replies or fails,
        # pass that on or raise TimedOut. If the caller's cancel comes at the same moment as the
        # reply, either may win.
        # Replace the code below: it stops waiting, but the call runs on.
        # BEGIN SOLUTION
        # starter: work = asyncio.ensure_future(specialist(text))
        # starter: await asyncio.wait([work], timeout=seconds)
        # starter: if not work.done():
        # starter:     raise TimedOut(f"no reply within {seconds} seconds")
        # starter: return work.result()
        # Not wait_for: before Python 3.12, it swallows a cancel that comes with the reply.
        work = asyncio.ensure_future(specialist(text))
        try:
            in_time, _ = await asyncio.wait([work], timeout=seconds)
        finally:  # Also when the caller is cancelled.
            if work.cancel():
                await asyncio.wait([work])
        if not in_time:
            raise TimedOut(f"no reply within {seconds} seconds")
        return work.result()
        # END SOLUTION

    return call


def with_retry(specialist: Specialist, attempts: int, safe_to_repeat: bool) -> Specialist:
    async def call(text: str) -> Reply:
        # TODO 2: a bounded retry.
        # Return the first reply. After a failure try again, up to `attempts` tries in all
        # for each call, and then raise the last error. `attempts` is always 1 or more.
        # If the work is not idempotent (safe to repeat), try once only: a call that failed,
        # even by timing out, may still have had its effect.
        # Replace the code below: it repeats any work.
        # BEGIN SOLUTION
        # starter: try:
        # starter:     return await specialist(text)
        # starter: except Exception:
        # starter:     return await specialist(text)
        retries = attempts - 1 if safe_to_repeat else 0
        for _ in range(retries):
            try:
                return await specialist(text)
            except Exception:
                continue
        return await specialist(text)
        # END SOLUTION

    return call


@dataclass
class Breaker:
    """A circuit breaker for one specialist."""

    specialist: Specialist
    threshold: int = 5
    cool_down: float = 30.0
    clock: Clock = time.monotonic
    # Yours to use:
    failures: int = 0
    opened_at: float | None = None
    trial_running: bool = False
    times_opened: int = 0  # Optional: it can tell you that the breaker opened during a call.

    async def __call__(self, text: str) -> Reply:
        # TODO 3: stop asking a specialist that is down, and find out when it is back.
        # Closed: calls go through, side by side. `threshold` failures in a row open it.
        # Open: raise CircuitOpen at once, without asking.
        # Half-open: when `cool_down` or more has passed on self.clock(), let one trial call
        # through, and refuse others while it runs. If the trial succeeds, close. If it fails,
        # start a new cool-down from then. If it is cancelled, the next call is the trial.
        # You may choose in one case: a call that began before the breaker opened, and ends
        # after that. Count its outcome or ignore it; the checks accept both. But it is not
        # the trial: if it ends while the trial runs, still let no second trial start.
        # BEGIN SOLUTION
        is_trial, times_opened = self.opened_at is not None, self.times_opened
        if self.opened_at is not None:
            if self.trial_running or self.clock() - self.opened_at < self.cool_down:
                raise CircuitOpen("the circuit is open")
            self.trial_running = True
        try:
            reply = await self.specialist(text)
        except Exception:
            if times_opened == self.times_opened:  # If it opened meanwhile, ignore this call.
                self.failures += 1
                if self.failures >= self.threshold:
                    self.opened_at, self.times_opened = self.clock(), times_opened + 1
            raise
        finally:
            if is_trial:
                self.trial_running = False
        if times_opened == self.times_opened:
            self.failures, self.opened_at = 0, None
        return reply
        # END SOLUTION


async def with_fallback(
    text: str, chain: Sequence[tuple[str, Specialist]], clock: Clock = time.monotonic
) -> Outcome:
    """`chain` holds names and specialists: the specialist first, then a generalist."""
    # TODO 4: the user always gets an answer.
    # Ask them in order, once each, until one replies, and return its name and reply.
    # If all fail, the Outcome is HUMAN with HUMAN_REPLY. Record an Attempt for each one that
    # was asked, with the seconds that it took on `clock`. The human is not an attempt.
    # BEGIN SOLUTION
    attempts = []
    for name, specialist in chain:
        started = clock()
        try:
            reply = await specialist(text)
        except Exception:
            attempts.append(Attempt(name, ok=False, seconds=clock() - started))
        else:
            attempts.append(Attempt(name, ok=True, seconds=clock() - started))
            return Outcome(name, reply, attempts)
    return Outcome(HUMAN, HUMAN_REPLY, attempts)
    # END SOLUTION


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/failures/test_failures.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
