"""Given code: builds the command's report. Your code in evaluation.py calculates the numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.text import shorten
from katas.evaluation.checks.scenario import Requests
from katas.records import Attempt

BAR = 20


def report(code: Any, cases: Sequence[Any], routes: list[str]) -> list[str]:
    scores = code.routing_scores(cases, routes)
    names = {name: shorten(name, 30) for name in scores}
    width = max(map(len, names.values()))
    lines = [f"Overall: {code.overall_accuracy(cases):.1%} of {len(cases)} messages", ""]
    for name, (right, total, accuracy) in scores.items():
        count = f"{right} of {total}".rjust(2 * len(str(len(cases))) + 4)
        if accuracy is None:
            result = "no cases"
        else:
            result = f"[{'#' * round(accuracy * BAR):.<{BAR}}] {accuracy:6.1%}"
        note = "" if name in routes else "  (the router has no such route)"
        lines.append(f"{names[name]:<{width}}  {count}  {result}{note}")
    wrong = [(pair, count) for pair, count in code.confusion(cases).items() if pair[0] != pair[1]]
    title = "Most frequent confusions (messages that went to a wrong route):"
    lines += ["", title if wrong else "Every message went to the correct route."]
    for (expected, routed), count in sorted(wrong, key=lambda item: (-item[1], item[0]))[:5]:
        lines.append(f"  {count} should go to {names[expected]}, but went to {shorten(routed, 30)}")
    return lines


def simulated_requests(pairs: Mapping[tuple[str, str], int], default: str) -> list[Requests]:
    """A specialist fails on a wrongly routed message. The default route then tries that message."""
    requests = []
    for (expected, routed), number in pairs.items():
        tried = [routed] if routed in (expected, default) else [routed, default]
        attempts = tuple(Attempt(name, name == expected, 1.0) for name in tried)
        requests.append(Requests(number, attempts))
    return requests


def delegation(code: Any, groups: Sequence[Requests], default: str) -> list[str]:
    requests = []
    for number, attempts in groups:
        requests += [list(attempts)] * number
    metrics = code.delegation_metrics(requests)
    alert = "  ALERT: too many first attempts fail" if metrics.alert else ""
    return [
        "Delegation metrics (simulated). Each attempt takes 1 second. A specialist fails on a",
        f"wrongly routed message, and then {shorten(default, 30)} tries to answer that message.",
        f"  delegation rate  {metrics.delegation_rate:6.1%}",
        f"  success rate     {metrics.success_rate:6.1%}",
        f"  fallback rate    {metrics.fallback_rate:6.1%}{alert}",
        f"  mean time        {metrics.mean_seconds:4.2f} s",
    ]
