"""The parts of supervisor-kata that other programs import: the judge of docs/judge.md."""

import os  # Not pathlib, which is slow: a learner's first unittest run imports this package.
from importlib import import_module
from typing import TYPE_CHECKING

# The course's folders become this package's, so `supervisor_kata.harness` imports beside any
# module of the user's that is named `harness` or `specialists`. A wheel keeps them in coach/data.
_top = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_data = os.path.join(_top, "coach", "data")
__path__ += [_data if os.path.isdir(_data) else _top]

__all__ = ["RULES", "CannotJudge", "Failure", "Report", "examine", "judge"]

if TYPE_CHECKING:  # mypy can't follow the path above.
    from harness.judge.examine import RULES, CannotJudge, Failure, Report, examine, judge
else:

    def __getattr__(name):
        """Import the judge on first use, as the coach's other commands need none of it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(".harness.judge.examine", __name__), name)
