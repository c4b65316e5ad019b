"""A scenario of this kata is one suspect: a supervisor, and which rules it breaks."""

from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

# Each TODO's tests have this in their names, after "test_".
PARTS = {1: "hand_off", 2: "budget", 3: "gate", 4: "property"}
NO_TODO = "no TODO"  # The part of a test whose name fits none of PARTS.
NOTHING = "nothing"


class Suspect(NamedTuple):
    name: str
    breaks: str  # One of PARTS, or NOTHING.
    code: str
    about: str = ""  # One sentence on the bug, or on what is unusual about a correct suspect.
    only: str = ""  # If this is set, only the tests of this part run.
    is_from_a_file: bool = False
    counts_scripts: bool = False  # The tests must run the suspect on many different scripts.

    def __repr__(self) -> str:
        return self.name

    def load(self) -> dict[str, Any]:
        """Run the suspect's code again, so that no state is left from another test."""
        names: dict[str, Any] = {"__name__": __name__}
        exec(compiled(self.code), names)
        return names


@cache
def compiled(code: str) -> CodeType:
    return compile(code, "<suspect>", "exec", dont_inherit=True)


def part_of(test: str) -> str:
    """Return the part that a test belongs to. test_handoff counts as test_hand_off."""
    name = test.lower().replace("_", "").removeprefix("test")
    fitting = (part for part in PARTS.values() if name.startswith(part.replace("_", "")))
    return next(fitting, NO_TODO)


def tests_in(code: Any) -> dict[str, Callable[..., object]]:
    names = vars(code).items()
    return {name: test for name, test in names if name.startswith("test_") and callable(test)}
