"""The order of a kata's checks under unittest, which by itself follows the alphabet."""

import sys
import unittest
from collections.abc import Iterable, Iterator
from typing import Any

from ..failure import CourseFault
from . import closing

__unittest = True  # unittest leaves this module's frames out of tracebacks.

_selected: list[unittest.TestCase] = []  # The checks of every file that was loaded.


def position(kind: type) -> tuple[int, int]:
    """Readable checks come before the deep stage. Otherwise, classes run as they were written."""
    return getattr(kind, "position", (0, 0))


def load_tests(loader: Any, tests: unittest.TestSuite, pattern: Any) -> unittest.TestSuite:
    """unittest calls the function of this name in a file of checks. `Check` puts it there."""
    checks = sorted(_flat(tests), key=lambda check: position(type(check)))
    _selected.extend(checks)
    return _Suite(checks or [_NothingSelected()])


class _Suite(unittest.TestSuite):
    """Prints the closing lines before unittest's summary, so a green run still ends with OK."""

    def run(self, result: unittest.TestResult, debug: bool = False) -> unittest.TestResult:
        kata = getattr(next(iter(self)), "kata", None)
        super().run(result, debug)
        if kata and isinstance(result, unittest.TextTestResult) and (lines := closing.lines(kata)):
            print("", *lines, sep="\n", file=sys.stderr)
        return result


def _flat(tests: Iterable[Any]) -> Iterator[unittest.TestCase]:
    for test in tests:
        yield from _flat(test) if isinstance(test, unittest.TestSuite) else [test]


class _NothingSelected(unittest.TestCase):
    """Before Python 3.12, unittest ends with OK when -k matches nothing."""

    def __str__(self) -> str:
        return "no check was selected"

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult | None:
        return result if _selected else super().run(result)

    def runTest(self) -> None:
        raise CourseFault("No check has that name. Run the same command without -k.")
