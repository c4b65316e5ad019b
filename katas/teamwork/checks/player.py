"""Plays a scenario on the learner's code, with a span around each step and each specialist."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, NamedTuple

from harness.events import CALLS, RAISES, Event, Log
from harness.players import spans
from harness.players.errors import Abort, CtrlC, Down, error_named
from harness.players.spans import Span
from katas.teamwork.checks.scenario import (
    FUNCTIONS,
    Ask,
    Block,
    Chain,
    Parallel,
    Scenario,
    Specialist,
    Step,
    Together,
)

REFUSED, CHANGED = "has no turn left for", "has changed its argument"
PRESSES_CTRL_C = "presses Ctrl-C"
# After the last step, the player waits this long, to record any work that is still running.
FINAL_WAIT_SECONDS = 100_000
MISSING = Specialist(0, error="KeyError")


class Used(NamedTuple):
    """The role of a span of in_parallel, in_sequence or by_label."""

    step: Step
    turns_left: int | None  # The turns that the active budgets had left when the call began.


class Opened(NamedTuple):
    """The role of a block's span."""

    turns: int
    body: list[BaseException | None]  # What its body raised, or None. Empty if it never ran.


class Refusal(NamedTuple):
    """The role of a span for an `Ask` that raised OutOfBudget."""


class Team(dict[str, Callable[[str], Awaitable[str]]]):
    """Asking a name that is not in the team costs a turn too, so it is recorded."""

    def __init__(self, player: "Player") -> None:
        self.player = player
        for name, specialist in player.scenario.team.items():
            self[name] = partial(player.asked, name, specialist)

    def __missing__(self, name: str) -> Callable[[str], Awaitable[str]]:
        log = self.player.log
        span = spans.call(log, spans.current(log), str(name), MISSING)
        error = KeyError(name)
        spans.finish(log, span, log.add(span.name, RAISES, to=span.start.actor, error=error))
        raise error


class Player:
    def __init__(self, code: Any, scenario: Scenario, log: Log) -> None:
        self.code, self.scenario, self.log = code, scenario, log
        self.team = Team(self)

    async def asked(self, name: str, specialist: Specialist, text: str) -> Any:
        span = spans.call(self.log, spans.current(self.log), name, specialist, text=text)
        return await spans.inside(self.log, span, self.work, span, text)

    async def work(self, span: Span, text: str) -> str:
        specialist: Specialist = span.role
        if specialist.steps:
            try:
                await asyncio.create_task(self.take_all(specialist.steps))
            except asyncio.CancelledError:
                span.stopping = self.log.add(span.name, spans.STOPPING)
                raise
        try:
            await spans.take_time(self.log, span, specialist.seconds, specialist.stops_in)
        except asyncio.CancelledError:
            if specialist.fails_to_stop:
                raise Down("the clean-up failed") from None
            raise
        if specialist.error == "KeyboardInterrupt":
            self.log.add("user", PRESSES_CTRL_C)
            raise CtrlC
        if specialist.error:
            raise error_named(specialist.error, self.code, f"from {span.name}")
        return f"Re: {text}" if specialist.reply is None else specialist.reply

    async def take_all(self, steps: Sequence[Step]) -> None:
        for step in steps:
            await self.take(step)

    async def take(self, step: Step) -> None:
        if isinstance(step, Ask):
            await self.ask(step)
        elif isinstance(step, Together):
            await asyncio.gather(*map(self.take, step.steps))
        elif isinstance(step, Block):
            await self.block(step)
        else:
            await self.use(step)

    async def ask(self, step: Ask) -> None:
        parent = spans.current(self.log)
        for _ in range(step.times):
            try:
                await self.code.ask(self.team, step.name, step.text)
            except self.code.OutOfBudget:
                event = self.log.add(parent.name, REFUSED, text=step.name)
                spans.finish(
                    self.log, spans.begin(self.log, "ask", Refusal(), event, parent), event
                )
                return
            except Exception as error:
                if not any(span.error is error for span in reversed(self.log.spans)):
                    raise  # No specialist raised this error, so BUDGETS has a wrong value.

    async def use(self, step: Step) -> None:
        arguments: list[Any] = [copy(value) for value in step]
        if isinstance(step, Chain):
            arguments[0] = [self.code.Link(*link) for link in step.links]
        elif isinstance(step, Parallel):
            arguments[0] = list(step.requests)
        arguments.insert(0, self.team)
        before = [dict(value) if isinstance(value, dict) else copy(value) for value in arguments]
        left = min((budget.left for budget in self.code.BUDGETS.get()), default=None)
        name = FUNCTIONS[type(step)]
        span = spans.call(self.log, spans.current(self.log), name, Used(step, left))
        with suppress(Exception, Abort):  # The span has recorded it.
            await spans.inside(self.log, span, getattr(self.code, name), *arguments)
        for key, old, new in zip(("team", *step._fields), before, arguments, strict=True):
            if old != new:
                self.log.add(name, CHANGED, text=key, now=list(new) if key == "team" else copy(new))

    async def block(self, step: Block) -> None:
        """The span records what the `with` statement raised. Its role has what the body raised."""
        parent, log = spans.current(self.log), self.log
        start = log.add(parent.name, "opens a budget", turns=step.turns)
        span = spans.begin(log, parent.name, role := Opened(step.turns, []), start, parent)
        spans.CURRENT.set(span)
        escaped: BaseException | None = None
        try:
            with self.code.turn_budget(step.turns):
                role.body.append(None)
                try:
                    await self.take_all(step.steps)
                    if step.error:
                        raise error_named(step.error, self.code, "inside the block")
                except (Exception, Abort, asyncio.CancelledError) as error:
                    role.body[0] = error
                    raise
        except (Exception, Abort, asyncio.CancelledError) as error:
            escaped = error
        spans.CURRENT.set(parent)
        if escaped is None:
            spans.finish(log, span, log.add(span.name, "leaves a budget", turns=step.turns))
        else:
            spans.finish(log, span, log.add(span.name, RAISES, error=escaped))
            if span.cancel or (role.body == [escaped] and not step.error):
                raise escaped


async def play(code: Any, scenario: Scenario, log: Log) -> None:
    moments, player = spans.Moments(log), Player(code, scenario, log)
    # The supervisor's span has no events of its own. It holds the spans of all its steps.
    top = spans.begin(log, "supervisor", None, Event(0, "user", CALLS, {}), None)
    spans.CURRENT.set(top)
    if scenario.turns_left is not None:
        code.BUDGETS.set((code.Budget(scenario.turns_left),))
    task = asyncio.create_task(player.take_all(scenario.steps))
    if scenario.cancel_at is not None:
        await moments.reach(scenario.cancel_at)
        if not task.done():
            spans.cancel(log, top, task)
    with suppress(asyncio.CancelledError):
        await task
    await asyncio.sleep(FINAL_WAIT_SECONDS)
    calls = sum(isinstance(span.role, Specialist) for span in log.spans)
    log.outcome = "1 call to a specialist" if calls == 1 else f"{calls} calls to specialists"
