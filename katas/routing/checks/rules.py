"""Judges a router's results. An `against_...` function returns why a result is wrong, or None."""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

from harness.events import RAISES, RETURNS, Event, Log
from harness.players import pure
from harness.rules import Finding, Rule, Violation, caught, returned
from harness.view import show
from katas.routing.checks.scenario import Route, Scenario

ASKS = "asks"

RULES = {
    "whole_words": Rule("only whole keywords and matching patterns earn a point, once each"),
    "every_point": Rule("each whole keyword and each matching pattern earns a point"),
    "needs_points": Rule(
        "best_route returns a route that has points, or None if no route has points"
    ),
    "specific_first": Rule("a specific route wins against a generic route"),
    "most_points": Rule("the route with the higher score wins"),
    "first_route": Rule("if the scores are equal, the first route wins"),
    "a_decision": Rule("decide returns a Decision"),
    "mention_first": Rule("the first mention in the text chooses the route"),
    "rule_second": Rule("without a mention, the rule with the lowest priority number decides"),
    "score_last": Rule("without a mention or a rule, the score or the default decides"),
    "one_name": Rule("a reply chooses a route only if it names exactly one route"),
    "asks_once": Rule("the model is asked once"),
    **pure.rules("best_route", "decide", "route_by_model"),
}

Objection = tuple[str, str] | None  # A rule's id, and the reason.


def against_score(scenario: Scenario, route: Route, points: Any) -> Objection:
    evidence = scenario.truth.evidence(route)
    if isinstance(points, Real) and float(points) == len(evidence):
        return None
    if not evidence:
        reason = (
            "the text has none of the route's keywords as a whole word, "
            "and none of its patterns match"
        )
    elif len(evidence) == 1:
        reason = f"only {show(evidence[0])} earns a point"
    else:
        reason = f"each of these earns one point: {show(evidence, 70)}"
    too_many = isinstance(points, int | float) and points > len(evidence)
    rule = "whole_words" if too_many else "every_point"
    return rule, f"It should return {len(evidence)}, because {reason}."


def against_winner(scenario: Scenario, name: Any) -> Objection:
    points = [len(scenario.truth.evidence(route)) for route in scenario.routes]
    names = [route.name for route in scenario.routes]
    if name is None:
        return ("needs_points", "At least one route has a score above 0.") if any(points) else None
    if type(name) is not str or name not in names:
        return "needs_points", "The result must be the name of a route in `routes`, or None."
    place = names.index(name)
    if not points[place]:
        return "needs_points", "A route with a score of 0 can't win."
    for other, rival in enumerate(scenario.routes):
        if rival.generic != scenario.routes[place].generic:
            if points[other] and not rival.generic:
                return "specific_first", "A generic route can't win if a specific route has points."
        elif points[other] > points[place]:
            return (
                "most_points",
                f"The route {show(rival.name)} has a higher score than {show(name)}.",
            )
        elif points[other] == points[place] and other < place:
            return "first_route", "If the scores are equal, the first route in `routes` wins."
    return None


def against_decision(scenario: Scenario, decision: tuple[Any, Any]) -> Objection:
    truth, (route, why) = scenario.truth, decision
    if type(route) is not str or type(why) is not str:
        return "a_decision", "Both fields of a Decision, `route` and `why`, must be strings."
    if truth.mentions:
        right = decision == (truth.mentions[0], "mention")
        return None if right else ("mention_first", "The first mention chooses the route.")
    if why == "mention":
        return "mention_first", "The message mentions none of the routes."
    if truth.holding:
        ranks = [rule.priority for rule in truth.holding]
        if decision == (truth.holding[ranks.index(min(ranks))].route, "rule"):
            return None
        reason = "If rules apply, use the rule with the lowest priority number."
        if ranks.count(min(ranks)) > 1:
            reason += " If the numbers are equal, use the rule that comes first in `rules`."
        return "rule_second", reason
    if why == "rule":
        return "rule_second", "No rule applies to these facts."
    if against_winner(scenario, None):
        right = why == "score" and not against_winner(scenario, route)
        reason = "No mention and no rule applies, so the score chooses the route."
        return None if right else ("score_last", reason)
    right = decision == (scenario.default, "default")
    reason = "No route has a score above 0, so the default route gets the message."
    return None if right else ("score_last", reason)


def against_choice(scenario: Scenario, name: Any) -> Objection:
    named = scenario.truth.named
    if type(name) is not str:
        return "one_name", "The name of a route must be a string."
    if len(named) == 1:
        return None if name == named[0] else ("one_name", "The reply names exactly one route.")
    reason = f"The reply names {len(named) or 'no'} routes, so the result must be `fallback`."
    return None if name == scenario.default else ("one_name", reason)


def destinations(scenario: Scenario) -> list[str]:
    listed = [route.name for route in scenario.routes] + [rule.route for rule in scenario.rules]
    return [*listed, scenario.default]


def decisions(scenario: Scenario) -> list[tuple[str, str]]:
    reasons = ("mention", "rule", "score", "default")
    return [(name, why) for name in destinations(scenario) for why in reasons]


def _require(
    scenario: Scenario,
    event: Event,
    answer: Any,
    against: Callable[[Scenario, Any], Objection],
    candidates: Callable[[Scenario], list[Any]],
) -> None:
    if objection := against(scenario, answer):
        right = next(one for one in candidates(scenario) if not against(scenario, one))
        headline = (
            f"{event.actor} returned {show(answer, 40)}, but should return {show(right, 40)}."
        )
        raise Violation(objection[0], event, f"{headline} {objection[1]}")


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    """If a helper is wrong, report the helper, and not the function that uses the helper."""
    routes = iter(scenario.routes)
    earlier: Finding | None = None
    for event in log.of(RETURNS, RAISES):
        route = next(routes) if event.actor == "score" else None
        for finding in caught(_judge_call, scenario, log, event, route):
            if earlier and not route:
                raise earlier
            yield (earlier := finding)
    yield from pure.judge(log)


def _judge_call(scenario: Scenario, log: Log, event: Event, route: Route | None) -> None:
    answer = returned(event)
    if route:
        if objection := against_score(scenario, route, answer):
            headline = f"score returned {show(answer, 40)} for the route {show(route.name)}."
            raise Violation(objection[0], event, f"{headline} {objection[1]}")
    elif event.actor == "best_route":
        _require(scenario, event, answer, against_winner, lambda one: [None, *destinations(one)])
    elif event.actor == "decide":
        if getattr(answer, "_fields", None) != ("route", "why"):
            headline = f"decide returned {show(answer, 40)}, but should return a Decision."
            raise Violation("a_decision", event, headline)
        _require(scenario, event, tuple(answer), against_decision, decisions)
    else:
        if len(asked := log.of(ASKS)) != 1:
            headline = f"route_by_model called `ask` {len(asked)} times, but should call it once."
            raise Violation("asks_once", asked[1] if asked else event, headline)
        _require(scenario, event, answer, against_choice, destinations)
