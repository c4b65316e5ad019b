"""Hypothesis, set up to give the same verdict every time and to write nothing to the course."""

import sys
import tempfile
from collections.abc import Callable
from typing import Any

from hypothesis import HealthCheck, Phase, given, settings, strategies
from hypothesis.configuration import set_hypothesis_home_dir

# Hypothesis takes constants from the source of every local module that is loaded. Parsing them
# is slow, and the examples would depend on how the checks were started. It has
# no setting for this. In a version without this function, the line has no effect.
if providers := sys.modules.get("hypothesis.internal.conjecture.providers"):
    vars(providers)["is_local_module_file"] = lambda path: False

PROFILE = settings(
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


def for_all(
    strategy: Callable[[Any], Any], check: Callable[[Any], object], examples: int = 100
) -> None:
    """Raise what `check` raises on the smallest failing example."""
    errors: list[Exception] = []

    @settings(PROFILE, max_examples=examples)
    @given(strategy(strategies))
    def attempt(example: object) -> None:
        try:
            check(example)
        except Exception as error:
            errors[:] = [error]
            raise

    with tempfile.TemporaryDirectory() as home:
        set_hypothesis_home_dir(home)
        try:
            attempt()
        except Exception:
            # Code that keeps state does not fail every time. Report its failure, not Flaky.
            if not errors:
                raise
            raise errors[0] from None
