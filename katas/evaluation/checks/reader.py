"""Reads a scenario file of the evaluation kata. scenarios/README.md has the format."""

from harness.fields import Table
from harness.text import quote
from katas.evaluation.checks.scenario import ALL_FIGURES, Cases, Requests, Scenario
from katas.records import Attempt

KEYS = ("routes", "cases", "requests", "alert_above")
MAX_ROWS = 200
MAX_IN_ALL = 10_000


def read(file: Table) -> Scenario:
    if "cases" not in file and "requests" not in file:
        raise file.fault("", 'the file needs "cases", "requests" or both')
    file.needs("routes", "cases")
    file.needs("alert_above", "requests")
    routes = [_name(file, "routes", name, []) for name in file.texts("routes", [], MAX_ROWS)]
    for name in routes:
        if routes.count(name) > 1:
            raise file.fault("routes", f"{quote(name)} is listed twice")
    keys = ("expected", "routed", "answered_well", "count")
    rows = file.tables("cases", keys, "case", [], MAX_ROWS)
    if "routes" not in file:
        routes = list(dict.fromkeys(row.get("expected", str).strip().lower() for row in rows))
    cases = [_cases(row, routes) for row in rows]
    rows = file.tables("requests", ("attempts", "count"), "request", [], MAX_ROWS)
    requests = [_requests(row) for row in rows]
    for key, groups in ("cases", cases), ("requests", requests):
        if (total := sum(group.number for group in groups)) > MAX_IN_ALL:
            raise file.fault(key, f"there are {total:,} {key}, but the limit is {MAX_IN_ALL:,}")
    graded = any(group.answered_well is not None for group in cases)
    functions: tuple[str, ...] = ()
    if "cases" in file:
        functions = ALL_FIGURES if graded else ("routing_scores", "confusion")
    if "requests" in file:
        functions += ("delegation_metrics",)
    threshold = file.number("alert_above", maximum=1) if "alert_above" in file else None
    return Scenario(functions, cases, routes, requests, threshold)


def _name(table: Table, key: str, written: str, routes: list[str]) -> str:
    if not (name := written.strip().lower()):
        raise table.fault(key, "a name is empty")
    table.warn_if_near(key, name, routes)
    return name


def _cases(row: Table, routes: list[str]) -> Cases:
    expected, routed = (_name(row, key, row.get(key, str), routes) for key in Cases._fields[1:3])
    grade = row.get("answered_well", bool) if "answered_well" in row else None
    return Cases(row.whole("count", 1, 1, MAX_IN_ALL), expected, routed, grade)


def _requests(row: Table) -> Requests:
    attempts = tuple(
        Attempt(one.get("specialist", str), one.get("ok", bool), one.number("seconds", 1.0))
        for one in row.tables("attempts", Attempt._fields, "attempt", maximum=10)
    )
    if any(attempt.ok for attempt in attempts[:-1]):
        raise row.fault(
            "attempts", "only the last attempt can be ok, because a success ends a request"
        )
    return Requests(row.whole("count", 1, 1, MAX_IN_ALL), attempts)
