"""The evaluation kata: find which route is failing.

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/evaluation/test_evaluation.py

Shares run from 0.0 to 1.0, unrounded. A share or a mean of nothing is None: not 0, and not 1.
No function here changes its arguments. A name that stands twice in `routes` changes no figure.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from katas.records import Attempt  # Not found? Run the test file.


class Case(NamedTuple):
    expected: str  # The route that the message should take.
    routed: str  # The route that it took.
    answered_well: bool | None = None  # None: nobody has graded the answer.


class Score(NamedTuple):
    right: int
    total: int
    accuracy: float | None


class Metrics(NamedTuple):
    delegation_rate: float | None
    success_rate: float | None
    mean_seconds: float | None
    fallback_rate: float | None
    alert: bool


def overall_accuracy(cases: Sequence[Case]) -> float | None:
    """The share of all cases that were routed rightly. It can hide a small, broken route."""
    return sum(case.routed == case.expected for case in cases) / len(cases) if cases else None


def routing_scores(cases: Sequence[Case], routes: Sequence[str]) -> dict[str, Score]:
    # TODO 1: accuracy for each route (its recall). Replace the naive lines, which give every
    # route the overall figure.
    # Of the cases that should take a route, how many did? Give a Score for every name in
    # `routes`, even one with no cases, and for any other route that some case expects.
    # BEGIN SOLUTION
    # starter: right = sum(case.routed == case.expected for case in cases)
    # starter: return dict.fromkeys(routes, Score(right, len(cases), overall_accuracy(cases)))
    totals = Counter(case.expected for case in cases)
    right = Counter(case.expected for case in cases if case.routed == case.expected)
    return {
        name: Score(right[name], totals[name], right[name] / totals[name] if totals[name] else None)
        for name in (*routes, *totals)
    }
    # END SOLUTION


def confusion(cases: Sequence[Case]) -> dict[tuple[str, str], int]:
    # TODO 2: the confusion matrix. Replace the naive line, which counts nothing.
    # Count the cases for each pair (expected, routed) that occurs, rightly routed ones too.
    # Leave out the pairs that never occur.
    # BEGIN SOLUTION
    # starter: return {}
    return dict(Counter((case.expected, case.routed) for case in cases))
    # END SOLUTION


def specialist_scores(cases: Sequence[Case], routes: Sequence[str]) -> dict[str, Score]:
    # TODO 3: each specialist's own accuracy.
    # Of the graded cases that were rightly routed to a specialist, how many did it answer well?
    # A wrongly routed case is the router's fault, and counts for no specialist.
    # Give a Score for every name in `routes`, and for no other.
    # BEGIN SOLUTION
    own = [case for case in cases if case.routed == case.expected]
    scores = {}
    for name in routes:
        grades = [case.answered_well for case in own if case.routed == name]
        right, total = grades.count(True), len(grades) - grades.count(None)
        scores[name] = Score(right, total, right / total if total else None)
    return scores
    # END SOLUTION


def delegation_metrics(requests: Sequence[Sequence[Attempt]], alert_above: float = 0.2) -> Metrics:
    """Each request is the list of its attempts, in order. Only the last can have been ok.

    A request with no attempts was not delegated: the supervisor answered it itself.
    """
    # TODO 4: the delegation metrics.
    # delegation_rate: the share of all requests that were delegated.
    # The others are about delegated requests only:
    # success_rate: the share that ended with an attempt that was ok.
    # mean_seconds: the mean time of a request, all of its attempts together.
    # fallback_rate: the share whose first attempt failed, whether or not another one followed.
    # alert: True if fallback_rate is above `alert_above`, else False.
    # BEGIN SOLUTION
    delegated = [attempts for attempts in requests if attempts]
    count = len(delegated)
    if not count:
        return Metrics(0.0 if requests else None, None, None, None, alert=False)
    fallback_rate = sum(not attempts[0].ok for attempts in delegated) / count
    return Metrics(
        delegation_rate=count / len(requests),
        success_rate=sum(attempts[-1].ok for attempts in delegated) / count,
        mean_seconds=sum(one.seconds for attempts in delegated for one in attempts) / count,
        fallback_rate=fallback_rate,
        alert=fallback_rate > alert_above,
    )
    # END SOLUTION


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/evaluation/test_evaluation.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
