"""Plays a scenario on any supervisor, which reaches the scripted model over HTTP."""

import asyncio
import contextvars
import inspect
import queue
import threading
import time
from collections.abc import Callable
from functools import partial

from ..chat.protocol import Json
from ..chat.recorder import SUPERVISOR
from ..chat.server import Server
from ..chat.turns import HANGS
from ..events import RAISES, RETURNS
from ..text import escape
from . import CannotJudge
from .model import LATE_SECONDS, Model
from .surroundings import captured_output

Supervisor = Callable[..., object]

MAX_RETRIES = 100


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

    def play(self, model: Model) -> None:
        """The log stays open for late work. After HANGS, the player can play no other run."""
        scenario, recorder = model.scenario, model.recorder
        with self.server.serving(model.serve, model.reject) as base_url:
            tools = model.stand_ins(is_action=False), model.stand_ins(is_action=True)
            given = scenario.task, base_url, *tools, model.ask, scenario.max_turns
            self.jobs.put(partial(self.supervisor, *given))
            kind, data = self._ending(lambda: model.turned_away > MAX_RETRIES)
        causes = self.server.unsupported or self.server.lookups * (not recorder.requests)
        if causes:
            raise CannotJudge(escape(f"The judge can't serve a request: {causes[0]}."))
        self.server.lookups.clear()
        with recorder.lock:
            del model.log.events[5_000:]  # A run that repeats its work without end has filled it.
            model.log.add(SUPERVISOR, kind, **data)

    def wait_for_late_work(self) -> None:
        """The event loop runs meanwhile, for the tasks that a run has left on it."""
        self.jobs.put(partial(asyncio.sleep, LATE_SECONDS))
        with captured_output():
            self._ending(lambda: False)

    def _ending(self, retries_for_ever: Callable[[], bool]) -> tuple[str, Json]:
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline and not self.server.unsupported:
            try:
                error = self.errors.get(timeout=0.1)
            except queue.Empty:
                if retries_for_ever():
                    return HANGS, {"text": f"it sent a rejected request {MAX_RETRIES} times"}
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
