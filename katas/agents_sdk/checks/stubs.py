"""Records what passes between your code, the SDK's runner, the model and the approver."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn
from unittest import SkipTest

from fake_model import Runaway
from harness.events import RAISES, Log
from harness.kata import Package
from harness.players.errors import CtrlC
from katas.agents_sdk.checks import events
from katas.agents_sdk.checks.events import APPROVER, CODE, MODEL, SDK, Shown

PACKAGE = Package("agents", 'pip install "openai-agents==0.28.*"', "openai-agents", "0.28.")


@cache
def require_sdk() -> ModuleType:
    """The `agents` package. It is imported late, so that scenario files can be read without it."""
    if missing := PACKAGE.missing():
        raise SkipTest(missing)
    import_module("katas.agents_sdk.bridge")
    return import_module("agents")


class Witness:
    """Records every call to the model, to the approver and to the SDK's runner."""

    def __init__(self, model: Any, approve: Callable[[Any], Any], log: Log | None = None) -> None:
        self.model = model
        self.approver = approve
        self.log = log or Log()
        self.lend_setting = False
        self._running = False
        self._loop: asyncio.AbstractEventLoop | None = None  # The SDK's event loop.
        self._history: list[str] = []
        self._moves_left = 10  # Calls to the SDK or the approver, allowed before the next turn.

    def next_step(self, history: list[str]) -> Any:
        kept = len(self._history)
        if history[:kept] != self._history:
            self.log.add(MODEL, events.FORGETS, value=self._history)
            kept = 0
        self._history = history[:]
        asker = SDK if self._running else CODE
        self.log.add(asker, events.SHOWS, to=MODEL, arguments=tuple(history[kept:]))
        try:
            reply = self.model.next_step(history)
        except (Exception, CtrlC) as error:
            self.log.add(MODEL, RAISES, to=asker, error=error)
            raise
        steps = reply if isinstance(reply, Sequence) else [reply]
        self._moves_left = 10 + 4 * len(steps)
        self.log.add(MODEL, events.REQUESTS, to=asker, arguments=tuple(map(Shown, steps)))
        return reply

    def approve(self, step: Any) -> Any:
        self._count_move()
        self.log.add(CODE, events.ASKS, to=APPROVER, value=Shown(step))
        try:
            answer = self.approver(step)
        except (Exception, CtrlC) as error:
            self.log.add(APPROVER, RAISES, to=CODE, error=error)
            raise
        self.log.add(APPROVER, events.ANSWERS, to=CODE, value=answer)
        return answer

    def _count_move(self) -> None:
        self._moves_left -= 1
        if self._moves_left < 0:
            raise Runaway("your code is in an endless loop, and never reaches the next turn")

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Every way to run the SDK ends in AgentRunner.run."""
        sdk = require_sdk()
        runner, provider = sdk.run.AgentRunner, sdk.MultiProvider
        real_run, real_get_model = runner.run, provider.get_model

        async def run(*arguments: Any, **options: Any) -> Any:
            if self._running:  # A specialist's own run, as in Agent.as_tool().
                return await real_run(*arguments, **options)
            return await self._run(real_run, *arguments, **options)

        def stay_offline(*_: object) -> NoReturn:
            self.log.add(SDK, events.GOES_ONLINE)
            raise sdk.UserError("The checks run offline, so every Agent needs a scripted model.")

        runner.run, provider.get_model = run, stay_offline
        try:
            yield
        finally:
            runner.run, provider.get_model = real_run, real_get_model
            if any(isinstance(event.data["error"], CtrlC) for event in self.log.of(RAISES)):
                self._end_leftover_tasks()

    def _end_leftover_tasks(self) -> None:
        """Ctrl-C stops the SDK's event loop at once. The next run uses the same loop, so the tasks
        that are left would continue there, and raise the KeyboardInterrupt again."""
        while self._loop and not self._loop.is_closed() and (left := asyncio.all_tasks(self._loop)):
            for task in left:
                task.cancel()
            with suppress(CtrlC):
                self._loop.run_until_complete(asyncio.wait(left))

    async def _run(
        self, real_run: Any, runner: Any, starting_agent: Any, input: Any, **options: Any
    ) -> Any:
        sdk = require_sdk()
        self._count_move()
        config = options.get("run_config")
        noted: dict[str, Any] = {} if config else {"run_config": None}
        if isinstance(input, sdk.RunState):
            self.log.add(CODE, events.RESUMES, to=SDK, **noted)
        else:
            tools = [getattr(tool, "name", tool) for tool in getattr(starting_agent, "tools", ())]
            limit = options.get("max_turns")
            self.log.add(CODE, events.STARTS, to=SDK, tools=tools, max_turns=limit, **noted)
        if self.lend_setting and isinstance(config, sdk.RunConfig):
            options["run_config"] = replace(config, tool_not_found_behavior="return_error_to_model")
        self._running, self._loop = True, asyncio.get_running_loop()
        try:
            result = await real_run(runner, starting_agent, input, **options)
        except Exception as error:
            self.log.add(SDK, events.FAILS, to=CODE, error=error)
            raise
        finally:
            self._running = False
        if names := tuple(item.name for item in result.interruptions):
            self.log.add(SDK, events.PAUSES, to=CODE, arguments=names)
        return result
