"""Runs the learner's tests on one suspect, and records how each test ends."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

from harness import guard
from harness.events import Log, refuse_async
from harness.failure import CourseFault
from harness.text import shorten
from katas.review.checks.scenario import NOTHING, Suspect, part_of, tests_in

PASSES, FAILS = "passes", "fails"  # value: a Trial
MAX_RUNS = 5_000
ASSERT_IS_OFF = (
    "assert is switched off, so your tests can't fail. "
    "Run Python without -O, and without the environment variable PYTHONOPTIMIZE."
)


class Trial(NamedTuple):
    error: BaseException | None
    runs: int
    scripts: frozenset[str]  # The different scripts of the runs, if the suspect counts scripts.
    history: object  # The last history that the model saw in the last run.
    outcome: object  # What the last run returned or raised.

    def __repr__(self) -> str:
        text = f"after {self.runs:,} run{'s' * (self.runs != 1)} of the suspect"
        error = self.error and f"{type(self.error).__name__}: {self.error}".removesuffix(": ")
        return f"{text}, with {shorten(error, 120)}" if error else text


class Script:
    """Wraps the test's model and approver, and records their steps and replies."""

    def __init__(self, model: Any, approve: Any, budget: object) -> None:
        self._model, self._approve = model, approve
        self.played = [budget]

    def next_step(self, history: list[str]) -> Any:
        step = self._model.next_step(history)
        self.played.append([getattr(step, field, None) for field in ("kind", "name", "text")])
        return step

    def approve(self, step: Any) -> object:
        self.played.append("asked")
        answer = self._approve(step)
        self.played.append(answer if isinstance(answer, int | str | None) else type(answer))
        return answer


def play(code: Any, suspect: Suspect, log: Log) -> None:
    if not __debug__:
        raise CourseFault(ASSERT_IS_OFF)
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
    runs, last_model, outcome = 0, None, None
    scripts: set[str] = set()

    def run_supervisor(
        task: Any,
        model: Any,
        specialists: Any,
        actions: Any,
        approve: Any,
        *more: Any,
        **named: Any,
    ) -> object:
        """A test gets this wrapper, so that all suspects look the same to the test."""
        nonlocal runs, last_model, outcome
        if (runs := runs + 1) > MAX_RUNS:
            headline = (
                f"your test calls run_supervisor more than {MAX_RUNS:,} times, which is the limit. "
                "Use fewer or shorter scripts."
            )
            raise guard.Stopped(headline, "a test stays within the limit of runs")
        last_model, script = model, Script(model, approve, budget=(more, named))
        try:
            outcome = supervise(task, script, specialists, actions, script.approve, *more, **named)
        except Exception as error:
            outcome = error
            script.played.append(runs)  # The later steps are unknown, so count a new script.
            raise
        finally:
            if suspect.counts_scripts:
                scripts.add(repr(script.played))
        return outcome

    random.seed(0)  # A test that draws random scripts gets the same verdict each time.
    failure = None
    try:
        refuse_async(test(run_supervisor), "a test")
    except (guard.Stopped, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:
        failure = error
    seen = getattr(last_model, "seen", None)
    history = seen[-1] if isinstance(seen, list) and seen else None
    return Trial(failure, runs, frozenset(scripts), history, outcome)
