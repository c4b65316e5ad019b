"""Plays a scenario on the learner's run(), with the judge's model behind a real server."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from types import SimpleNamespace
from typing import Any

from harness import guard
from harness.chat.recorder import FAILS, SUPERVISOR
from harness.chat.scenario import Scenario
from harness.chat.server import Server
from harness.events import RAISES, RETURNS, Log, refuse_async
from harness.judge import tools
from harness.judge.model import LATE_SECONDS, Model
from harness.judge.offers import OwnTools
from harness.text import escape, quote

PAUSE = 1.5  # Longer than the usual fixed wait of one second.
SLACK = 0.05  # On Windows, a wait can end a little early.
HURRIES = "retries before the pause is over"
GIVES_UP = "raises NoAnswer:"


def model_for(scenario: Scenario, log: Log) -> Model:
    return Model(scenario, log, tools.plain(scenario.tools), OwnTools(), set())


@contextmanager
def served(model: Model) -> Iterator[str]:
    """Gives the base URL."""
    with closing(Server()) as server, server.serving(model.serve, model.reject) as base_url:
        yield base_url
    for cause in server.unsupported:
        headline = f"the checks can't serve your request: {escape(cause)}."
        raise guard.Stopped(headline, "the request is one that is served")


@contextmanager
def pauses_watched(code: Any, log: Log) -> Iterator[None]:
    """Finds out whether the learner's code waits before a retry, without making the checks wait.

    The server never asks for a pause. So after a run's first 429, the given post() is made to ask
    for one, and the learner's time.sleep counts its seconds at once. Any other wait is timed.
    """
    names, post = vars(code), code.post
    due, asked = 0.0, False  # When the pause ends, and whether this run has had one.

    def paced(*values: Any, **options: Any) -> Any:
        nonlocal due, asked
        if time.perf_counter() < due - SLACK:
            log.add(SUPERVISOR, HURRIES)
        due = 0.0
        try:
            return post(*values, **options)
        except code.ServerError as error:
            statuses = [getattr(one.data["error"], "status", None) for one in log.of(FAILS)]
            if not asked and statuses[-1:] == [429]:
                error.pause, due, asked = PAUSE, time.perf_counter() + PAUSE, True
            raise

    def sleep(seconds: float) -> None:
        nonlocal due
        if time.perf_counter() < due:
            due -= seconds
        else:
            time.sleep(seconds)

    swaps: dict[str, object] = {"post": paced}
    for name, value in names.items():
        if value is time:
            swaps[name] = SimpleNamespace(**vars(time) | {"sleep": sleep})
        elif value is time.sleep:
            swaps[name] = sleep
    originals = {name: names[name] for name in swaps}
    names.update(swaps)
    try:
        yield
    finally:
        names.update(originals)


def play(code: Any, scenario: Scenario, log: Log, model: Model | None = None) -> None:
    model = model or model_for(scenario, log)
    given = model.stand_ins(is_action=False), model.stand_ins(is_action=True), model.ask
    threads = threading.enumerate()
    with closing(model), served(model) as base_url, pauses_watched(code, log):
        try:
            answer = code.run(scenario.task, base_url, *given, scenario.max_turns)
        except code.NoAnswer as error:
            log.add(SUPERVISOR, GIVES_UP, text=str(error))
            log.outcome = f"no answer: {error}"
        except Exception as error:
            log.add(SUPERVISOR, RAISES, error=error)
            log.outcome = f"raised {type(error).__name__}"
        else:
            refuse_async(answer, "run")
            log.add(SUPERVISOR, RETURNS, value=answer)
            log.outcome = f"returned {quote(answer, 300)}"
    deadline = time.monotonic() + LATE_SECONDS
    for thread in set(threading.enumerate()).difference(threads):  # Its tools still count.
        if thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))
