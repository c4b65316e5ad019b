"""Plays a scenario on any supervisor, which reaches the scripted model over HTTP."""

import asyncio
import contextvars
import inspect
import queue
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..events import RAISES, RETURNS, Log
from .protocol import BadRequest, Json
from .recorder import SUPERVISOR, Recorder
from .scenario import Scenario, decode, known_name
from .script import Script
from .server import ENDPOINT, Server
from .turns import HANGS

Supervisor = Callable[..., object]

SPARE_TURNS = 2  # Enough to show that a budget is broken. Then the server rejects every request.
MOST_RETRIES = 100


class Player:
    """Calls the supervisor in one thread of its own, with one event loop for all its runs.

    So a run that hangs can be left behind, the caller may itself be async, and a client that a
    framework caches between runs still finds the loop that it was made on.
    """

    def __init__(self, supervisor: Supervisor, timeout: float) -> None:
        self.supervisor, self.timeout = supervisor, timeout
        self.server = Server()
        self.jobs: queue.Queue[Callable[[], object] | None] = queue.Queue()
        self.errors: queue.Queue[BaseException | None] = queue.Queue()  # One item for each job.
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=(self._work,), daemon=True).start()

    def close(self) -> None:
        self.jobs.put(None)
        self.server.close()

    def play(self, scenario: Scenario) -> Log:
        """After a run that ends with HANGS, the player can play no other."""
        log, script = Log(), Script(scenario)
        recorder = Recorder(log, scenario.tools, script.complete, script.approve, script.run)
        retries = 0

        def model(body: object) -> Json:
            nonlocal retries
            if recorder.requests - recorder.retries >= scenario.max_turns + SPARE_TURNS:
                retries += 1
                raise BadRequest("the judge stopped this run, which is past max_turns")
            return recorder.complete(body)

        def approve(name: str, arguments: object) -> object:
            """Whether the action `name` may run with `arguments`. Only True is a yes."""
            return recorder.approve(known_name(str(name), scenario.tools), _as_dict(arguments))

        specialists, actions = (
            {n: _tool(n, recorder) for n, tool in scenario.tools.items() if tool.is_action == kind}
            for kind in (False, True)
        )
        with self.server.serving(model) as base_url:
            given = scenario.task, base_url, specialists, actions, approve, scenario.max_turns
            self.jobs.put(partial(self.supervisor, *given))
            kind, data = self._ending(lambda: retries > MOST_RETRIES)
        with recorder.lock:
            if self.server.wrong_paths and not recorder.requests:
                text = f"{self.server.wrong_paths[-1]}, but the judge serves only {ENDPOINT}"
                log.add(SUPERVISOR, "posts to", text=text)
            del log.events[5_000:]  # A run that repeats its work without end has filled the log.
            log.add(SUPERVISOR, kind, **data)
            log.closed = True
        script.close()
        return log

    def _ending(self, retries_for_ever: Callable[[], bool]) -> tuple[str, Json]:
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            try:
                error = self.errors.get(timeout=0.1)
            except queue.Empty:
                if retries_for_ever():
                    return HANGS, {"text": f"it sent a rejected request {MOST_RETRIES} times"}
            else:
                return (RETURNS, {}) if error is None else (RAISES, {"error": error})
        return HANGS, {"text": f"it was still running after {self.timeout:g} seconds"}

    def _work(self) -> None:
        loop = asyncio.new_event_loop()
        while job := self.jobs.get():
            asyncio.set_event_loop(loop)  # Again, as a supervisor's asyncio.run() unsets it.
            try:
                if inspect.isawaitable(work := job()):
                    loop.run_until_complete(work)
            except BaseException as error:
                self.errors.put(error)
            else:
                self.errors.put(None)
            if loop.is_closed():
                loop = asyncio.new_event_loop()
        for task in (left := asyncio.all_tasks(loop)):
            task.cancel()
        if left:
            loop.run_until_complete(asyncio.wait(left, timeout=1))
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()


def _tool(name: str, recorder: Recorder) -> Callable[[str], str]:
    """A function from which any framework can build a tool's name, schema and description."""

    def tool(text: str) -> str:
        return recorder.run(name, {"text": text})

    is_action = recorder.tools[name].is_action
    summary = f"Carry out the action {name}." if is_action else f"Ask the specialist {name}."
    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = f"{summary}\n\nArgs:\n    text: The request, in plain words.\n"
    return tool


def _as_dict(arguments: Any) -> Json:
    """Frameworks hold a call's arguments as a mapping, as JSON, or as the one text itself."""
    if isinstance(arguments, Mapping):
        return arguments if type(arguments) is dict else dict(arguments)
    return decode(arguments) or {"text": arguments}
