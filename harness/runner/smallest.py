"""Finds the smallest run that a kata's deep stage fails on, and writes it as a scenario file."""

import io
import sys
import unittest
from collections.abc import Iterator
from contextlib import redirect_stderr, suppress
from typing import Any

from .. import fields, guard, scenarios
from ..checks import Deep
from ..failure import CourseFault, Failure
from ..kata import Kata
from ..scenarios import exact
from .command import playbook_of


def smallest_failing(kata: Kata) -> str | None:
    """The file's text, or None if nothing fails. Raises CourseFault if it can't be written."""
    failures = _deep_failures(kata)
    if not failures:
        return None
    for failure in failures:
        if failure.scenario is not None:
            for text in _texts(kata, failure):
                with suppress(ValueError):
                    if _fails(kata, _read(kata, text), failure):
                        return text
    raise CourseFault(f"No single scenario shows this failure, so none was saved.\n\n{failures[0]}")


def as_played(kata: Kata, failure: Failure) -> str:
    """The failure's own run as a file's text, or "" if no file fails in the same way."""
    if failure.scenario is not None:
        with suppress(ValueError, CourseFault, unittest.SkipTest):
            text = fields.to_toml({"kata": kata.layout.name}) + exact.to_toml(failure.scenario)
            scenario = _read(kata, text)
            if failure.is_unfinished or _fails(kata, scenario, failure):
                return text
    return ""


def _deep_failures(kata: Kata) -> list[Failure]:
    for stage in list(vars(sys.modules[kata.layout.module]).values()):
        if isinstance(stage, type) and issubclass(stage, Deep) and hasattr(stage, "kata"):
            stage.kata = kata
            with redirect_stderr(io.StringIO()):
                unittest.defaultTestLoader.loadTestsFromTestCase(stage).run(unittest.TestResult())
    return [first.failure for first in kata.verdicts.first_failures.values()]


def _fails(kata: Kata, scenario: Any, failure: Failure) -> bool:
    """In the same way, and on fresh code."""
    with guard.guarded():
        again = playbook_of(kata).run(kata.load(), scenario).failures
    return any(one.rule == failure.rule and one.todo in (failure.todo, None) for one in again)


def _texts(kata: Kata, failure: Failure) -> Iterator[str]:
    """With the kata's own keys if they can describe the run, and otherwise as an exact run."""
    playbook, scenario = playbook_of(kata), failure.scenario
    while playbook.simpler:
        failing = (one for one in playbook.simpler(scenario) if _fails(kata, one, failure))
        if (simpler := next(failing, None)) is None:
            break
        scenario = simpler
    head = {"kata": kata.layout.name, "title": str(failure).splitlines()[0]}
    if playbook.write:
        yield fields.to_toml(head | playbook.write(scenario))
    yield fields.to_toml(head) + exact.to_toml(scenario)


def _read(kata: Kata, text: str) -> Any:
    playbook = playbook_of(kata)
    return scenarios.from_text(text, kata.layout.name, playbook.keys, playbook.read).scenario
