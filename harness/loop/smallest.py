"""Finds the smallest script that kata 1's deep stage fails on, and keeps it as a scenario."""

import sys
from contextlib import suppress
from itertools import chain

from harness import guard, scenarios
from harness.failure import CheckFailed
from harness.kata import Kata
from harness.loop import cast, reader, sweep
from harness.loop.player import Play
from harness.loop.scenario import Scenario
from harness.loop.verdict import failure_of
from harness.text import escape


def smallest_failing(kata: Kata) -> Scenario | None:
    """The deep stage's search, in its order."""
    failing: list[Scenario] = []

    def check(scenario: Scenario) -> None:
        if failure := failure_of(Play(code, scenario)):
            failing.append(scenario._replace(title=str(failure).splitlines()[0]))
            raise failure

    cast.require()
    with guard.guarded():
        code = kata.load()
        with suppress(CheckFailed, ImportError):
            for scenario in chain(sweep.short_scripts(), sweep.odd_scripts()):
                check(scenario)
            from harness.runner.properties import for_all

            for_all(sweep.random_scripts, check)
    return failing[-1] if failing else None


def keep_smallest(kata: Kata, path: str | None) -> Scenario | None:
    scenario = smallest_failing(kata)
    if scenario is None:
        print(f"No single script fails on {kata.file}, so there is none to keep.", file=sys.stderr)
    elif path is None:
        print(reader.to_toml(scenario), end="")
    else:
        scenarios.save(path, reader.to_toml(scenario))
        print(f"Saved {escape(path)}", file=sys.stderr)
    return scenario
