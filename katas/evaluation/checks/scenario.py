"""An evaluation scenario says how many cases or requests there are of each kind.

The player builds the learner's input from these counts. The rules calculate the correct results
from the same counts.
"""

from collections.abc import Sequence
from typing import NamedTuple

from katas.records import Attempt

ALL_FIGURES = ("routing_scores", "confusion", "specialist_scores")


class Cases(NamedTuple):
    """A group of `number` equal cases."""

    number: int
    expected: str
    routed: str
    answered_well: bool | None = None


class Requests(NamedTuple):
    """A group of `number` equal requests."""

    number: int
    attempts: tuple[Attempt, ...]


class Scenario(NamedTuple):
    functions: tuple[str, ...]  # The learner's functions that the scenario calls.
    cases: Sequence[Cases] = ()
    routes: Sequence[str] = ()
    requests: Sequence[Requests] = ()
    alert_above: float | None = None  # None means that the player does not pass this argument.
    container: type = list  # The learner's code gets its arguments as lists or as tuples.


def given(scenario: Scenario) -> dict[str, object]:
    shown: dict[str, object] = {}
    if scenario.functions != ("delegation_metrics",):
        shown["routes"] = scenario.routes
        shown["cases"] = [_Counted(*_case(*group)) for group in scenario.cases]
    if "delegation_metrics" in scenario.functions:
        shown["requests"] = [
            _Counted(number, repr([tuple(one) for one in attempts]))
            for number, attempts in scenario.requests
        ]
        if scenario.alert_above is not None:
            shown["alert_above"] = scenario.alert_above
    return shown


def _case(number: int, expected: str, routed: str, grade: bool | None) -> tuple[int, str]:
    graded = "" if grade is None else f", answered_well={grade}"
    return number, f"Case(expected={expected!r}, routed={routed!r}{graded})"


class _Counted:
    def __init__(self, number: int, text: str) -> None:
        self.text = f"{number:,} x {text}"

    def __repr__(self) -> str:
        return self.text
