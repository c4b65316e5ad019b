"""The judge's Python API, for use in your own tests. See docs/judge.md."""

import os  # pathlib is slow to import, and a learner's first unittest run imports this package.
from importlib import import_module
from typing import TYPE_CHECKING

# Add the course's top folder to this package's path. The harness can then be imported as
# `supervisor_kata.harness`, even if the user has a module named `harness` or `specialists`.
# In an installed wheel, the course's top folder is coach/data.
_top = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_data = os.path.join(_top, "coach", "data")
__path__ += [_data if os.path.isdir(_data) else _top]

__all__ = ["RULES", "CannotJudge", "Failure", "Report", "examine", "judge"]

if TYPE_CHECKING:  # mypy does not see the change to __path__ above.
    from harness.judge.examine import RULES, CannotJudge, Failure, Report, examine, judge
else:

    def __getattr__(name):
        """Import the judge on first use, because the coach's other commands do not need it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(".harness.judge.examine", __name__), name)
