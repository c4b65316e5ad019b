"""Plays a scenario on the learner's run(), with the judge's model behind a real server."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from harness import guard
from harness.chat.recorder import SUPERVISOR
from harness.chat.scenario import Scenario
from harness.chat.server import Server
from harness.events import RAISES, RETURNS, Log, refuse_async
from harness.failure import open_todo
from harness.judge import tools
from harness.judge.model import Model
from harness.judge.player import LATE_SECONDS
from harness.text import escape, quote
from katas.capstone.checks import pauses

GIVES_UP = "raises NoAnswer:"


def model_for(scenario: Scenario, log: Log) -> Model:
    return Model(scenario, log, tools.plain(scenario.tools), (), set())


@contextmanager
def served(model: Model) -> Iterator[str]:
    """Gives the base URL."""
    with closing(Server()) as server, server.serving(model.serve, model.reject) as base_url:
        yield base_url
    for cause in server.unsupported:
        headline = f"the checks can't serve your request: {escape(cause)}."
        raise guard.Stopped(headline, "the request is one that is served")


def play(code: Any, scenario: Scenario, log: Log, model: Model | None = None) -> None:
    model = model or model_for(scenario, log)
    given = model.stand_ins(is_action=False), model.stand_ins(is_action=True), model.ask
    threads = threading.enumerate()
    with closing(model), served(model) as base_url, pauses.watched(code, log):
        try:
            answer = code.run(scenario.task, base_url, *given, scenario.max_turns)
        except code.NoAnswer as error:
            log.add(SUPERVISOR, GIVES_UP, text=str(error))
            log.outcome = f"no answer: {error}"
        except Exception as error:
            event = log.add(SUPERVISOR, RAISES, error=error)
            log.unwritten = event if open_todo(error) else None
            log.outcome = f"raised {type(error).__name__}"
        else:
            refuse_async(answer, "run")
            log.add(SUPERVISOR, RETURNS, value=answer)
            log.outcome = f"returned {quote(answer, 300)}"
    deadline = time.monotonic() + LATE_SECONDS
    for thread in set(threading.enumerate()).difference(threads):  # Its tools still count.
        if thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))
