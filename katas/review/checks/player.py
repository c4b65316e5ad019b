"""Runs the learner's tests on one suspect, and records how each ends."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

from harness import guard
from harness.events import Log, refuse_async
from harness.failure import CourseFault
from harness.text import shorten
from katas.review.checks.scenario import NOTHING, Suspect, part_of, tests_in

PASSES, FAILS = "passes", "fails"  # value: a Trial
MOST_RUNS = 5_000


class Trial(NamedTuple):
    error: BaseException | None
    runs: int
    history: object  # Of the last run, as its model last saw it.
    outcome: object  # What the last run returned or raised.

    def __repr__(self) -> str:
        text = f"after {self.runs:,} run{'s' * (self.runs != 1)} of the suspect"
        error = self.error and f"{type(self.error).__name__}: {self.error}".removesuffix(": ")
        return f"{text}, with {shorten(error, 120)}" if error else text


def play(code: Any, suspect: Suspect, log: Log) -> None:
    wanted = suspect.only or ("" if suspect.breaks == NOTHING else suspect.breaks)
    for name, test in tests_in(code).items():
        if wanted in ("", part_of(name)):
            trial = try_test(test, suspect)
            log.add(name, FAILS if trial.error else PASSES, value=trial)
    failed = len(log.of(FAILS))
    log.outcome = f"{failed} of {len(log.events)} tests failed on the suspect"


def try_test(test: Callable[..., object], suspect: Suspect) -> Trial:
    try:
        supervise = suspect.load()["run_supervisor"]
    except Exception as error:
        raise CourseFault(f"A suspect can't be loaded: {shorten(repr(error), 200)}") from None
    runs, model, outcome = 0, None, None

    def run_supervisor(*values: Any, **options: Any) -> object:
        """Every suspect looks like this from outside."""
        nonlocal runs, model, outcome
        if (runs := runs + 1) > MOST_RUNS:
            headline = f"your test calls run_supervisor over {MOST_RUNS:,} times."
            raise guard.Stopped(headline, "a test stays small")
        model = values[1] if len(values) > 1 else options.get("model")
        try:
            outcome = supervise(*values, **options)
        except Exception as error:
            outcome = error
            raise
        return outcome

    random.seed(0)  # A test that draws random scripts gets the same verdict each time.
    failure = None
    try:
        refuse_async(test(run_supervisor), "a test")
    except (guard.Stopped, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:
        failure = error
    seen = getattr(model, "seen", None)
    return Trial(failure, runs, seen[-1] if isinstance(seen, list) and seen else None, outcome)
