"""The evaluation kata: find which route is failing.

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/evaluation/test_evaluation.py

In every TODO:
- An accuracy or a rate is a number from 0.0 to 1.0. Don't round it.
- If you would have to divide by zero, the accuracy, rate or mean is None. It is not 0 or 1.
  For example, a route with no cases has Score(right=0, total=0, accuracy=None).
- Don't change the arguments of your function.
- If a name is in `routes` twice, the result is the same as if the name were there once.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from katas.records import Attempt  # Import error? Start test_evaluation.py, not this file.


class Case(NamedTuple):
    """One test message. The case is "correctly routed" if `routed` equals `expected`."""

    expected: str  # The correct route for the message.
    routed: str  # The route that the router chose.
    answered_well: bool | None = None  # The grade of the answer. None if nobody has graded it.


class Score(NamedTuple):
    right: int
    total: int
    accuracy: float | None  # right / total


class Metrics(NamedTuple):
    delegation_rate: float | None
    success_rate: float | None
    mean_seconds: float | None
    fallback_rate: float | None
    alert: bool


def overall_accuracy(cases: Sequence[Case]) -> float | None:
    """Correctly routed cases / all cases. This can be high even if a small route is broken."""
    return sum(case.routed == case.expected for case in cases) / len(cases) if cases else None


def routing_scores(cases: Sequence[Case], routes: Sequence[str]) -> dict[str, Score]:
    # TODO 1: the accuracy of each route (its recall).
    # Return a dict that maps the name of each route to its Score. Replace the two lines of code
    # below, which give every route the overall accuracy.
    # - `total` is the number of cases whose `expected` is this route.
    # - `right` is the number of those cases that were correctly routed.
    # - Include every name in `routes`, even if no case expects that route.
    # - Also include every route that a case expects, even if that route is not in `routes`.
    right = sum(case.routed == case.expected for case in cases)
    return dict.fromkeys(routes, Score(right, len(cases), overall_accuracy(cases)))


def confusion(cases: Sequence[Case]) -> dict[tuple[str, str], int]:
    # TODO 2: the confusion matrix.
    # Return a dict that maps each pair (expected, routed) to the number of cases with that pair.
    # Replace the line of code below, which counts nothing.
    # - Count the correctly routed cases too.
    # - Don't include a pair that no case has.
    # Example: two cases should go to "tax" but went to "hr". The result is {("tax", "hr"): 2}.
    return {}


def specialist_scores(cases: Sequence[Case], routes: Sequence[str]) -> dict[str, Score]:
    # TODO 3: the accuracy of each specialist's answers.
    # Return a dict that maps the name of each specialist to a Score for its answers.
    # - Include every name in `routes`, and no other name.
    # - `total` is the number of cases that were correctly routed to this specialist and that
    #   have a grade.
    # - `right` is the number of those cases that the specialist answered well.
    # - Don't count a wrongly routed case for any specialist. That case is the router's mistake.
    raise NotImplementedError("TODO 3")


def delegation_metrics(requests: Sequence[Sequence[Attempt]], alert_above: float = 0.2) -> Metrics:
    """Measure what happens when the supervisor delegates requests (gives them to specialists).

    Each request is a list of Attempts, in order. An Attempt is one call to one specialist. It has
    the fields `specialist` (a name), `ok` (True if the call succeeded) and `seconds`. Only the last
    attempt of a request can be ok.

    A request is "delegated" if it has at least one attempt. An empty list is a request that the
    supervisor answered without a specialist.
    """
    # TODO 4: the delegation metrics.
    # Return a Metrics with these five values. In the list, "/" means "divided by".
    # - delegation_rate: delegated requests / all requests.
    # - success_rate: requests whose last attempt was ok / delegated requests.
    # - mean_seconds: the sum of the seconds of all attempts / delegated requests.
    # - fallback_rate: requests whose first attempt failed / delegated requests.
    #   Count such a request even if it has no second attempt.
    # - alert: True if fallback_rate is greater than `alert_above`. Otherwise False, also when
    #   fallback_rate is None.
    raise NotImplementedError("TODO 4")


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/evaluation/test_evaluation.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
