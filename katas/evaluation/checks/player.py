"""Plays a scenario on the learner's code, and records what happens. It judges nothing."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from harness.events import Log
from harness.players import pure
from katas.evaluation.checks.scenario import Scenario


def _mixed(groups: Sequence[tuple[int, Any]]) -> list[Any]:
    """One item of each group comes first, so that equal items are not all next to each other."""
    items = [item for _, item in groups]
    for number, item in groups:
        items += [item] * (number - 1)
    return items


def _arguments(code: Any, scenario: Scenario, function: str) -> dict[str, Any]:
    passed_as = scenario.container
    if function == "delegation_metrics":
        requests = passed_as(map(passed_as, _mixed(scenario.requests)))
        threshold = {} if scenario.alert_above is None else {"alert_above": scenario.alert_above}
        return {"requests": requests, **threshold}
    # Copy `routed`, so that code which compares names with `is` fails, as it would on a real file.
    groups = [
        (number, code.Case(expected, "".join(list(routed)), grade))
        for number, expected, routed, grade in scenario.cases
    ]
    cases = {"cases": passed_as(_mixed(groups))}
    return cases if function == "confusion" else cases | {"routes": passed_as(scenario.routes)}


def play(code: Any, scenario: Scenario, log: Log) -> None:
    for function in scenario.functions:
        pure.call(log, "the checks", code, function, partial(_arguments, code, scenario, function))
