"""Plays a scenario on the learner's wrappers, with a span around each wrapper and each stub."""

import asyncio
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from harness.events import ACTS, CALLS, RAISES, Event, Log
from harness.players import spans
from harness.players.errors import Abort, CtrlC, error_named
from harness.players.spans import Span
from katas.failures.checks.scenario import (
    NAMES,
    Breaker,
    Call,
    Scenario,
    Specialist,
    Step,
    Validated,
    Wrapper,
)

STRAY_CANCEL = "is cancelled, after the call has ended"
PRESSES_CTRL_C = "presses Ctrl-C"
# After the last call, the player waits this long, to record work and timers that still run.
FINAL_WAIT_SECONDS = 10_000


class Layer(NamedTuple):
    """The role of a span that belongs to a specialist, or to one of the specialist's wrappers."""

    position: int  # The specialist's index in the scenario.
    wrapper: Wrapper | None  # None for the specialist itself.


class Fallback(NamedTuple):
    """The role of with_fallback's span, with the constants of the learner's file."""

    human: str
    human_reply: object


class Player:
    def __init__(self, code: Any, scenario: Scenario, log: Log) -> None:
        self.code, self.scenario, self.log = code, scenario, log
        self.users: dict[int, Span] = {}  # By the number of the call, from 1.
        self.tasks: dict[int, asyncio.Task[None]] = {}
        self.calls_left = len(scenario.calls)
        self.all_calls_ended, self.run_ended = asyncio.Event(), asyncio.Event()
        self.asked: Counter[tuple[int, int]] = Counter()
        self.chain = [
            (specialist.name, self.built(position, specialist))
            for position, specialist in enumerate(scenario.specialists)
        ]

    def clock(self) -> float:
        return self.log.clock() * self.scenario.clock_speed

    def built(self, position: int, specialist: Specialist) -> Callable[[str], Any]:
        layer = partial(self.called, specialist.name, position)
        for wrapper in specialist.wrappers:
            name, options = NAMES[type(wrapper)], wrapper._asdict()
            if isinstance(wrapper, Breaker):
                wrapped = self.code.Breaker(layer, clock=self.clock, **options)
            elif isinstance(wrapper, Validated):
                wrapped = self.code.validated(layer, **options)
            else:
                wrapped = getattr(self.code, name)(layer, *wrapper)
            layer = partial(self.traced, name, Layer(position, wrapper), wrapped)
        return layer

    async def traced(self, name: str, role: object, work: Callable[[str], Any], text: str) -> Any:
        span = spans.call(self.log, spans.current(self.log), name, role, text=text)
        return await spans.inside(self.log, span, work, text)

    def next_step(self, position: int) -> tuple[Step, tuple[int, int]]:
        """What the specialist does next, and the key of its count in `asked`."""
        user = spans.current(self.log)
        while user.parent:
            user = user.parent
        own = self.scenario.calls[user.role - 1].script
        script = own or self.scenario.specialists[position].script
        counted = position, user.role if own else 0
        return script[min(self.asked[counted], len(script) - 1)], counted

    def called(self, name: str, position: int, text: str) -> Any:
        role, (step, counted) = Layer(position, None), self.next_step(position)
        if not step.before_await:
            return self.traced(name, role, partial(self.stub, position), text)
        self.asked[counted] += 1
        span = spans.call(self.log, spans.current(self.log), name, role, text=text)
        error = error_named(step.error, self.code, f"attempt {self.asked[counted]}")
        spans.finish(self.log, span, self.log.add(name, RAISES, to=span.start.actor, error=error))
        raise error

    async def stub(self, position: int, text: str) -> object:
        span, (step, counted) = spans.current(self.log), self.next_step(position)
        self.asked[counted] += 1
        message = step.message or f"attempt {self.asked[counted]}"
        await spans.take_time(self.log, span, step.seconds, step.stops_in)
        if step.effect:
            self.log.add(span.name, ACTS, text=step.effect)
        if step.error == "KeyboardInterrupt":
            self.log.add("user", PRESSES_CTRL_C)
            raise CtrlC
        if step.error:
            raise error_named(step.error, self.code, message)
        return dict(step.reply)

    async def user(self, number: int, call: Call) -> None:
        name = f"user {number}" if len(self.scenario.calls) > 1 else "user"
        # The user's span has no events of its own. It links the spans inside it to this call.
        self.users[number] = Span(name, number, None, Event(call.at, name, CALLS, {}), 0)
        spans.CURRENT.set(self.users[number])
        try:
            if self.scenario.fallback:
                role = Fallback(self.code.HUMAN, dict(self.code.HUMAN_REPLY))
                await self.traced("with_fallback", role, self.with_fallback, call.text)
            else:
                await self.chain[0][1](call.text)
        except (Exception, Abort, asyncio.CancelledError):
            pass  # The span has recorded it.
        finally:
            self.calls_left -= 1
            if not self.calls_left:
                self.all_calls_ended.set()
        try:
            await self.run_ended.wait()
        except asyncio.CancelledError:
            self.log.add(name, STRAY_CANCEL)

    def start(self, numbers: list[int]) -> None:
        for number in numbers:
            work = self.user(number, self.scenario.calls[number - 1])
            self.tasks[number] = asyncio.create_task(work)

    def cancel(self, numbers: list[int]) -> None:
        for number in numbers:
            for span in self.users[number].children[:1]:
                spans.cancel(self.log, span, self.tasks[number])

    async def with_fallback(self, text: str) -> Any:
        return await self.code.with_fallback(text, self.chain, self.clock)


async def play(code: Any, scenario: Scenario, log: Log) -> None:
    moments, player = spans.Moments(log), Player(code, scenario, log)
    calls = dict(enumerate(scenario.calls, 1))
    moves = [(call.at, False, n) for n, call in calls.items()]
    moves += [(call.cancel_at, True, n) for n, call in calls.items() if call.cancel_at is not None]
    for (time, cancels), together in groupby(sorted(moves), key=lambda move: move[:2]):
        numbers = [number for *_, number in together]
        moments.at(time, partial(player.cancel if cancels else player.start, numbers))
    if calls:
        await player.all_calls_ended.wait()
    await asyncio.sleep(FINAL_WAIT_SECONDS)
    player.run_ended.set()
    for task in player.tasks.values():
        await task
    # After each run, asyncio visits every task that is still in memory. So release these tasks.
    player.tasks.clear()
    for span in [*log.spans, *player.users.values()]:
        span.task = id(span.task)
    if len(calls) == 1:
        (span,) = player.users[1].children
        log.outcome = f"{span.name} {span.outcome}"
