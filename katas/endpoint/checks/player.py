"""Plays a scenario on the learner's code, and records what happens. It judges nothing.

Each call is named after its function and its step, as in "handle 2". The work that step 1
creates is "work 1".
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from typing import Any

from harness import guard
from harness.events import RAISES, Event, Log
from harness.players import clock
from harness.view import show
from katas.endpoint.arc import Json
from katas.endpoint.checks.events import Shown, as_request, as_response, status
from katas.endpoint.checks.scenario import (
    CREATE,
    FORWARD,
    ME,
    POST,
    REGISTER,
    VALIDATE,
    Failure,
    Scenario,
    Step,
    Stub,
)
from katas.endpoint.jobs import Job, Jobs

CALLER = "caller"
GIVES_UP, REGISTERS, CHANGES = "cancels", "registers", "changes"
RUNS, SENDS, GIVES, FAILS, ADDS = "runs", "sends", "gives", "fails", "adds a job"
STARTS, INTERRUPTED, STOPS, FINISHES = "starts", "is told to stop", "stops", "finishes"
REPORTS = "ends as"

NUMBER: ContextVar[int] = ContextVar("number")  # The step's number. New tasks inherit it.


def validate(log: Log, function: Callable[[Any], Any], by: str, number: int, request: Any) -> Event:
    before, name = deepcopy(request), f"validate {number}"
    end = log.call(by, name, lambda shown: function(request), Shown(before, show(before, 170)))
    if isinstance(before, dict) and any(request.get(key) != before[key] for key in before):
        log.add(name, CHANGES, text="the request")
    return end


class RecordedJobs(Jobs):
    def __init__(self, log: Log) -> None:
        super().__init__(keep=1e8)
        self._log = log
        self.of_step: dict[int, Job] = {}

    def add(self, task: "asyncio.Future[str]") -> Job:
        self._log.add(f"handle_task {NUMBER.get()}", ADDS)
        self.of_step[NUMBER.get()] = job = super().add(task)
        return job


class Player:
    def __init__(self, code: Any, scenario: Scenario, log: Log) -> None:
        self.code = code
        self.steps = dict(enumerate(scenario.steps, 1))
        self.log = log
        self.jobs = RecordedJobs(log)
        self.endpoint = code.Endpoint()
        for agent, methods in scenario.agents.items():
            for method in methods:
                self.endpoint.register(agent, method, partial(self.handler, agent, method, 0))
        self.registered = self.endpoint.discover()

    async def answer(self, actor: str, to: str, stub: Stub, shown: Callable[[Any], object]) -> Any:
        await asyncio.sleep(stub.takes)
        if stub.raises:
            self.log.add(actor, FAILS, to=to, error=stub.raises.new())
            raise stub.raises.new()
        self.log.add(actor, GIVES, to=to, value=shown(stub.gives))
        return deepcopy(stub.gives)

    async def handler(self, agent: str, method: str, since: int, request: Json) -> Any:
        name, stub = f"handle {NUMBER.get()}", self.steps[NUMBER.get()].stub
        handler = Shown((agent, method, since), f"{agent}'s handler for {show(method)}")
        self.log.add(name, RUNS, to=agent, value=handler, request=as_request(deepcopy(request)))
        return await self.answer(agent, name, stub, lambda result: result)

    async def post(self, number: int, step: Step) -> None:
        raw, name = isinstance(step.request, bytes), f"handle {number}"
        body = step.request if raw else json.dumps(step.request).encode()

        async def call(shown: Shown) -> Shown:
            response = await self.endpoint.handle(body)
            if self.endpoint.discover() != self.registered:
                self.log.add(name, CHANGES, text="the registered agents")
            return as_response(response)

        shown = Shown(body, show(body, 170)) if step.flaw else as_request(step.request)
        await self.log.call_async(CALLER, name, call, shown)

    def register(self, number: int, step: Step) -> None:
        agent, method = step.request["targetAgent"], step.request["method"]
        self.endpoint.register(agent, method, partial(self.handler, agent, method, number))
        self.registered = self.endpoint.discover()
        self.log.add("server", REGISTERS, arguments=(agent, method), step=number)

    async def forward(self, number: int, step: Step) -> None:
        name, request = f"forward {number}", deepcopy(step.request)

        def note_changes() -> None:
            if request != step.request:
                self.log.add(name, CHANGES, text="the request that it was given")

        def send(sent: Json) -> Awaitable[Any]:
            note_changes()
            self.log.add(name, SENDS, to="server", value=as_request(deepcopy(sent)))
            if step.stub.raises and step.stub.before_await:
                self.log.add("server", FAILS, to=name, error=step.stub.raises.new())
                raise step.stub.raises.new()
            return self.answer("server", name, step.stub, as_response)

        async def call(shown: Shown) -> Any:
            try:
                return await self.code.forward(request, send, ME)
            finally:
                note_changes()

        await self.log.call_async(CALLER, name, call, as_request(step.request))

    async def work(self, number: int, text: str) -> str:
        name, stub = f"work {number}", self.steps[number].stub
        self.log.add(name, STARTS, text=text)
        failure = stub.raises
        try:
            await asyncio.sleep(stub.takes)
        except asyncio.CancelledError:
            self.log.add(name, INTERRUPTED)
            try:
                await self.clean_up(stub.clean_up)
                if stub.then == "stops":
                    raise
            except asyncio.CancelledError:  # The `raise` above, or a second cancellation.
                self.log.add(name, STOPS)
                raise
            failure = (failure or Failure(OSError)) if stub.then == "fails" else None
        if failure:
            self.log.add(name, FAILS, error=failure.new())
            raise failure.new()
        self.log.add(name, FINISHES, text=(result := f"Done: {text}"))
        return result

    async def clean_up(self, seconds: float) -> None:
        """Reports progress to the guard, because code that polls during a clean-up is correct."""
        while seconds > 0:
            await asyncio.sleep(min(seconds, 20))
            if (seconds := seconds - 20) > 0:
                guard.begin(self.log.events)

    async def task(self, number: int, step: Step) -> None:
        request, owner = deepcopy(step.request), number if step.do == CREATE else step.job
        subject = show(request["params"], 120)
        if step.do == CREATE and not step.flaw:
            subject = show(step.text, 120)
        elif job := self.jobs.of_step.get(owner):
            request["params"]["taskId"] = job.id
            subject = f"for work {owner}, which is {status(job.describe())}"

        def described() -> Json | None:
            return self.jobs.of_step[owner].describe() if owner in self.jobs.of_step else None

        async def call(shown: Shown) -> Shown:
            result = await self.code.handle_task(request, self.jobs, partial(self.work, number))
            return Shown(result, status(result) or show(result, 160), described())

        shown = Shown(request, f"{step.do} {subject}", described())
        await self.log.call_async(CALLER, f"handle_task {number}", call, shown)

    async def take(self, number: int, step: Step) -> None:
        NUMBER.set(number)
        if step.do == REGISTER:
            return self.register(number, step)
        calls: dict[str, Callable[[int, Step], Awaitable[None]]]
        calls = {POST: self.post, FORWARD: self.forward}
        timer = step.give_up is not None and asyncio.create_task(
            self.give_up(number, step, asyncio.current_task())
        )
        with suppress(asyncio.CancelledError):  # It is in the log.
            await calls.get(step.do, self.task)(number, step)
        if timer:
            timer.cancel()

    async def give_up(self, number: int, step: Step, call: "asyncio.Task[Any] | None") -> None:
        for seconds in [step.give_up or 0, *[0] * step.rounds]:
            await asyncio.sleep(seconds)
        if call:
            self.log.add(CALLER, GIVES_UP, to=f"step {number}")
            call.cancel()

    async def run(self) -> None:
        await clock.in_steps(list(self.steps.values()), lambda step: step.after, self.take)
        if works := [step.stub for step in self.steps.values() if step.do == CREATE]:
            await asyncio.sleep(max(work.takes + work.clean_up for work in works) + 1)
        for number, job in self.jobs.of_step.items():
            described = job.describe()
            self.log.add(f"job {number}", REPORTS, value=Shown(described, str(status(described))))


def play(code: Any, scenario: Scenario, log: Log) -> Coroutine[Any, Any, None] | None:
    """A scenario that calls `validate` itself does nothing else, and needs no event loop."""
    if scenario.steps[0].do != VALIDATE:
        return _play_on_the_clock(code, scenario, log)
    for number, step in enumerate(scenario.steps, 1):
        validate(log, code.validate, CALLER, number, deepcopy(step.request))
    return None


async def _play_on_the_clock(code: Any, scenario: Scenario, log: Log) -> None:
    original = code.validate

    def recorded(request: Any) -> Any:
        end = validate(log, original, f"handle {NUMBER.get()}", NUMBER.get(), request)
        if end.kind == RAISES:
            raise end.data["error"]
        return end.data["value"]

    code.validate = recorded  # So that `handle` is not blamed for a bug in `validate`.
    try:
        await Player(code, scenario, log).run()
    finally:
        code.validate = original
