"""A scenario of this kata is one suspect: a supervisor, and which rules it breaks."""

from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

# Each TODO's tests have this in their names, after "test_".
PARTS = {1: "hand_off", 2: "budget", 3: "gate", 4: "property"}
NO_TODO = "no TODO"  # The part of any other test.
NOTHING = "nothing"


class Suspect(NamedTuple):
    name: str
    breaks: str  # One of PARTS, or NOTHING.
    code: str
    about: str = ""  # Its bug or its style, for one that the learner has not read.
    only: str = ""  # Run just this part's tests.
    is_from_a_file: bool = False
    counts_scripts: bool = False  # The tests must run it on many different scripts.

    def __repr__(self) -> str:
        return self.name

    def load(self) -> dict[str, Any]:
        """A fresh copy of its names, with nothing left in it from another test."""
        names: dict[str, Any] = {"__name__": __name__}
        exec(compiled(self.code), names)
        return names


@cache
def compiled(code: str) -> CodeType:
    return compile(code, "<suspect>", "exec", dont_inherit=True)


def part_of(test: str) -> str:
    """The part that a test's name is for. test_handoff counts as test_hand_off."""
    name = test.lower().replace("_", "").removeprefix("test")
    fitting = (part for part in PARTS.values() if name.startswith(part.replace("_", "")))
    return next(fitting, NO_TODO)


def tests_in(code: Any) -> dict[str, Callable[..., object]]:
    names = vars(code).items()
    return {name: test for name, test in names if name.startswith("test_") and callable(test)}
