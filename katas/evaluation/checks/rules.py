"""Compares the learner's results with the counts in the scenario."""

import math
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any

from harness.events import RAISES, RETURNS, Event, Log
from harness.players import pure
from harness.rules import Finding, Rule, Violation, caught, returned
from harness.view import show
from katas.evaluation.checks.scenario import ALL_FIGURES, Scenario

DEFAULT_THRESHOLD = 0.2
METRICS = ("delegation_rate", "success_rate", "mean_seconds", "fallback_rate", "alert")

RULES = {
    "routing_scores_keys": Rule("only the routes in `routes` and the expected routes have a Score"),
    "routing_scores_values": Rule("a route's Score counts the cases that expect this route"),
    "confusion_keys": Rule("the confusion matrix has exactly the pairs that the cases have"),
    "confusion_values": Rule("the confusion matrix counts each case once"),
    "specialist_scores_keys": Rule("exactly the specialists in `routes` have a Score"),
    "specialist_scores_values": Rule(
        "a specialist's Score counts its correctly routed cases that have a grade"
    ),
    "metrics": Rule("each delegation metric follows its definition"),
    "alert": Rule("`alert` is True only if fallback_rate is greater than alert_above"),
    **pure.rules(*ALL_FIGURES, "delegation_metrics"),
}


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    for event in log.of(RETURNS, RAISES):
        yield from caught(JUDGES[event.actor], scenario, event)
    yield from pure.judge(log)


def _is_count(value: object, count: int) -> bool:
    """Convert the value to a float first, because an object's __eq__ could always return True."""
    return isinstance(value, Real) and float(value) == count


def _is_share(value: object, part: float, whole: int) -> bool:
    """Allow a tiny difference, because a sum of floats depends on the order of the additions."""
    if not whole:
        return value is None
    return isinstance(value, Real) and math.isclose(value, part / whole, rel_tol=1e-11)


def _share(part: float, whole: int) -> str:
    if not whole:
        return "None, because you can't divide by zero"
    return f"{part:g} / {whole}, without rounding"


def _entries(event: Event, keys: Collection[Any], why_not: str) -> Iterator[tuple[Any, Any]]:
    """Check that the result has exactly these keys, and return its entries."""
    table, rule = returned(event), f"{event.actor}_keys"
    if not isinstance(table, Mapping):
        headline = f"{event.actor} returned {show(table, 40)}, but should return a dict."
        raise Violation(rule, event, headline)
    for key in keys:
        if key not in table:
            headline = f"the dict from {event.actor} has no key {show(key)}. Add that key."
            raise Violation(rule, event, headline)
    for key in table:
        if key not in keys:
            headline = f"the dict from {event.actor} should not have the key {show(key)}"
            raise Violation(rule, event, f"{headline}, because {why_not}.")
    return ((key, table[key]) for key in keys)


def _scores(event: Event, counts: Mapping[str, list[int]], why_not: str, advice: str) -> None:
    rule = f"{event.actor}_values"
    for name, score in _entries(event, counts, why_not):
        right, total = counts[name]
        if getattr(score, "_fields", None) != ("right", "total", "accuracy"):
            headline = f"the value for {show(name)} is {show(score, 40)}, but should be a Score."
            raise Violation(rule, event, headline)
        if not (_is_count(score.right, right) and _is_count(score.total, total)):
            headline = (
                f"the Score for {show(name)} has right={show(score.right, 20)} and "
                f"total={show(score.total, 20)}. It should have right={right} and total={total}."
            )
            raise Violation(rule, event, f"{headline} {advice}")
        if not _is_share(score.accuracy, right, total):
            headline = f"the accuracy of {show(name)} is {show(score.accuracy, 30)}."
            raise Violation(rule, event, f"{headline} It should be {_share(right, total)}.")


def _routing_scores(scenario: Scenario, event: Event) -> None:
    counts = {name: [0, 0] for name in scenario.routes}
    for number, expected, routed, _ in scenario.cases:
        count = counts.setdefault(expected, [0, 0])
        count[0] += number * (routed == expected)
        count[1] += number
    why_not = "this route is not in `routes`, and no case expects it"
    _scores(event, counts, why_not, "Count only the cases whose `expected` is this route.")


def _confusion(scenario: Scenario, event: Event) -> None:
    counts: dict[tuple[str, str], int] = {}
    for number, expected, routed, _ in scenario.cases:
        counts[expected, routed] = counts.get((expected, routed), 0) + number
    for pair, count in _entries(event, counts, "no case has this pair (expected, routed)"):
        if not _is_count(count, counts[pair]):
            headline = (
                f"the count for {show(pair)} is {show(count, 30)}, but should be {counts[pair]}."
            )
            raise Violation("confusion_values", event, headline)


def _specialist_scores(scenario: Scenario, event: Event) -> None:
    counts = {name: [0, 0] for name in scenario.routes}
    for number, expected, routed, grade in scenario.cases:
        if expected == routed and routed in counts and grade is not None:
            counts[routed][0] += number * grade
            counts[routed][1] += number
    advice = "Count only the cases that were correctly routed to this specialist and have a grade."
    _scores(event, counts, "this name is not in `routes`", advice)


def _metrics(scenario: Scenario, event: Event) -> None:
    metrics = returned(event)
    if getattr(metrics, "_fields", None) != METRICS:
        headline = f"delegation_metrics returned {show(metrics, 40)}, but should return a Metrics."
        raise Violation("metrics", event, headline)
    requests = delegated = succeeded = fell_back = 0
    seconds = 0.0
    for number, attempts in scenario.requests:
        requests += number
        if attempts:
            delegated += number
            succeeded += number * attempts[-1].ok
            fell_back += number * (not attempts[0].ok)
            seconds += number * math.fsum(attempt.seconds for attempt in attempts)
    for name, part, whole, meaning in (
        ("delegation_rate", delegated, requests, "delegated requests / all requests"),
        ("success_rate", succeeded, delegated, "successful requests / delegated requests"),
        ("mean_seconds", seconds, delegated, "seconds of all attempts / delegated requests"),
        ("fallback_rate", fell_back, delegated, "failed first attempts / delegated requests"),
    ):
        if not _is_share(value := getattr(metrics, name), part, whole):
            headline = f"{name} is {show(value, 30)}. It should be {_share(part, whole)}."
            raise Violation("metrics", event, headline, [f"{name} = {meaning}"])
    threshold = DEFAULT_THRESHOLD if scenario.alert_above is None else scenario.alert_above
    _alert(event, fell_back, delegated, threshold)


def _alert(event: Event, fell_back: int, delegated: int, threshold: float) -> None:
    metrics = event.data["value"]
    # The exact fraction 3/10 is greater than the float 0.3, but the float 3 / 10 is not.
    # Accept the result of either comparison.
    rates = (fell_back / delegated, Fraction(fell_back, delegated)) if delegated else ()
    allowed = [rate > threshold for rate in rates] or [False]
    if any(metrics.alert is alert for alert in allowed):
        return
    rate = f"{fell_back} / {delegated}" if delegated else "None"
    comparison = "greater than" if allowed[0] else "not greater than"
    reason = f"fallback_rate ({rate}) is {comparison} alert_above ({threshold})"
    details = []
    if delegated and (metrics.fallback_rate > threshold) != allowed[0]:
        details = ["Your fallback_rate has a float rounding error. Compute it with one division."]
    headline = f"alert is {show(metrics.alert, 30)}. It should be {allowed[0]}, because {reason}."
    raise Violation("alert", event, headline, details)


JUDGES = {
    "routing_scores": _routing_scores,
    "confusion": _confusion,
    "specialist_scores": _specialist_scores,
    "delegation_metrics": _metrics,
}
