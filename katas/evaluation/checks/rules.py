"""Judges the learner's figures against the counts that their input was built from."""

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
    "routing_scores_keys": Rule("each listed or expected route has a Score, and no other"),
    "routing_scores_values": Rule("a route is scored on the cases that should take it"),
    "confusion_keys": Rule("the table has each pair (expected, routed) that occurs, and no other"),
    "confusion_values": Rule("the table counts each case once"),
    "specialist_scores_keys": Rule("each listed specialist has a Score, and no other"),
    "specialist_scores_values": Rule("a specialist is scored on its own graded cases"),
    "metrics": Rule("each delegation metric follows its definition"),
    "alert": Rule("the alert is True only if fallback_rate is above alert_above"),
    **pure.rules(*ALL_FIGURES, "delegation_metrics"),
}


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    for event in log.of(RETURNS, RAISES):
        yield from caught(JUDGES[event.actor], scenario, event)
    yield from pure.judge(log)


def _is_count(value: object, count: int) -> bool:
    """An object can claim to equal anything, so this compares the number itself."""
    return isinstance(value, Real) and float(value) == count


def _is_share(value: object, part: float, whole: int) -> bool:
    """The order in which floats are added doesn't matter."""
    if not whole:
        return value is None
    return isinstance(value, Real) and math.isclose(value, part / whole, rel_tol=1e-11)


def _share(part: float, whole: int) -> str:
    return f"{part:g} / {whole}, unrounded" if whole else "None, as there is nothing to divide by"


def _entries(event: Event, keys: Collection[Any], why_not: str) -> Iterator[tuple[Any, Any]]:
    """The result's entries, which must have just these keys."""
    table, rule = returned(event), f"{event.actor}_keys"
    if not isinstance(table, Mapping):
        raise Violation(rule, event, f"{event.actor} gave {show(table, 40)}, not a dict.")
    for key in keys:
        if key not in table:
            raise Violation(rule, event, f"the result has no entry for {show(key)}. It needs one.")
    for key in table:
        if key not in keys:
            raise Violation(rule, event, f"the result should not have {show(key)}: {why_not}.")
    return ((key, table[key]) for key in keys)


def _scores(event: Event, counts: Mapping[str, list[int]], why_not: str, counted: str) -> None:
    rule = f"{event.actor}_values"
    for name, score in _entries(event, counts, why_not):
        right, total = counts[name]
        if getattr(score, "_fields", None) != ("right", "total", "accuracy"):
            raise Violation(rule, event, f"{show(name)} has {show(score, 40)}, not a Score.")
        if not (_is_count(score.right, right) and _is_count(score.total, total)):
            scored = f"{show(name)} is scored {show(score.right, 20)} of {show(score.total, 20)}"
            raise Violation(rule, event, f"{scored}. It should be {right} of {total}: {counted}.")
        if not _is_share(score.accuracy, right, total):
            headline = f"the accuracy of {show(name)} is {show(score.accuracy, 30)}."
            raise Violation(rule, event, f"{headline} It should be {_share(right, total)}.")


def _routing_scores(scenario: Scenario, event: Event) -> None:
    counts = {name: [0, 0] for name in scenario.routes}
    for number, expected, routed, _ in scenario.cases:
        count = counts.setdefault(expected, [0, 0])
        count[0] += number * (routed == expected)
        count[1] += number
    why_not = "it is not in routes, and no case expects it"
    _scores(event, counts, why_not, "count the cases that should take it")


def _confusion(scenario: Scenario, event: Event) -> None:
    counts: dict[tuple[str, str], int] = {}
    for number, expected, routed, _ in scenario.cases:
        counts[expected, routed] = counts.get((expected, routed), 0) + number
    for pair, count in _entries(event, counts, "no case has that (expected, routed)"):
        if not _is_count(count, counts[pair]):
            headline = f"{show(pair)} has the count {show(count, 30)}. It should be {counts[pair]}."
            raise Violation("confusion_values", event, headline)


def _specialist_scores(scenario: Scenario, event: Event) -> None:
    counts = {name: [0, 0] for name in scenario.routes}
    for number, expected, routed, grade in scenario.cases:
        if expected == routed and routed in counts and grade is not None:
            counts[routed][0] += number * grade
            counts[routed][1] += number
    _scores(event, counts, "it is not in routes", "count its graded, rightly routed cases")


def _metrics(scenario: Scenario, event: Event) -> None:
    metrics = returned(event)
    if getattr(metrics, "_fields", None) != METRICS:
        raise Violation("metrics", event, f"the result is {show(metrics, 40)}, not a Metrics.")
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
        ("success_rate", succeeded, delegated, "those that ended ok / delegated requests"),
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
    # 3/10 is above the float 0.3 as an exact fraction, and not as a float. Either may decide.
    rates = (fell_back / delegated, Fraction(fell_back, delegated)) if delegated else ()
    allowed = [rate > threshold for rate in rates] or [False]
    if any(metrics.alert is alert for alert in allowed):
        return
    rate = f"{fell_back} / {delegated}" if delegated else "None"
    reason = f"a fallback_rate of {rate} is {'above' if allowed[0] else 'not above'} {threshold}"
    details = []
    if delegated and (metrics.fallback_rate > threshold) != allowed[0]:
        details = ["Your fallback_rate has a float rounding error. Compute it with one division."]
    headline = f"alert is {show(metrics.alert, 30)}. It should be {allowed[0]}: {reason}."
    raise Violation("alert", event, headline, details)


JUDGES = {
    "routing_scores": _routing_scores,
    "confusion": _confusion,
    "specialist_scores": _specialist_scores,
    "delegation_metrics": _metrics,
}
