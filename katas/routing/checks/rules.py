"""Judges a router's answers. Each `against_...` gives its objection to an answer, or None."""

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
    "needs_points": Rule("a route wins if, and only if, some route has points"),
    "specific_first": Rule("a specific route beats a generic one"),
    "most_points": Rule("more points beat fewer"),
    "first_route": Rule("on a tie, the first route wins"),
    "a_decision": Rule("decide returns a Decision"),
    "mention_first": Rule("the first mention of a route decides"),
    "rule_second": Rule("without a mention, the rule with the lowest priority number decides"),
    "score_last": Rule("without a mention or a rule, the score or the default decides"),
    "one_name": Rule("a reply counts only if it names exactly one route"),
    "asks_once": Rule("the model is asked once"),
    **pure.rules("best_route", "decide", "route_by_model"),
}

Objection = tuple[str, str] | None  # A rule's id, and the reason.


def against_score(scenario: Scenario, route: Route, points: Any) -> Objection:
    evidence = scenario.truth.evidence(route)
    if isinstance(points, Real) and float(points) == len(evidence):
        return None
    earned = f"one for each of {show(evidence, 70)}"
    if len(evidence) < 2:
        earned = (
            f"for {show(evidence[0])}" if evidence else "as it has no whole word or pattern here"
        )
    too_many = isinstance(points, int | float) and points > len(evidence)
    return "whole_words" if too_many else "every_point", f"It should be {len(evidence)}, {earned}."


def against_winner(scenario: Scenario, name: Any) -> Objection:
    points = [len(scenario.truth.evidence(route)) for route in scenario.routes]
    names = [route.name for route in scenario.routes]
    if name is None:
        return ("needs_points", "Some route has points.") if any(points) else None
    if type(name) is not str or name not in names:
        return "needs_points", "That is not the name of a route that it was given."
    place = names.index(name)
    if not points[place]:
        return "needs_points", "A route with 0 points can't win."
    for other, rival in enumerate(scenario.routes):
        if rival.generic != scenario.routes[place].generic:
            if points[other] and not rival.generic:
                return "specific_first", "A generic route can't win while a specific one scores."
        elif points[other] > points[place]:
            return "most_points", f"{rival.name} has more points."
        elif points[other] == points[place] and other < place:
            return "first_route", "On a tie, the first route wins."
    return None


def against_decision(scenario: Scenario, decision: tuple[Any, Any]) -> Objection:
    truth, (route, why) = scenario.truth, decision
    if type(route) is not str or type(why) is not str:
        return "a_decision", "A Decision's route and its reason are strings."
    if truth.mentions:
        right = decision == (truth.mentions[0], "mention")
        return None if right else ("mention_first", "The first mention of a route decides.")
    if why == "mention":
        return "mention_first", "The message mentions none of the routes."
    if truth.holding:
        ranks = [rule.priority for rule in truth.holding]
        if decision == (truth.holding[ranks.index(min(ranks))].route, "rule"):
            return None
        tie = ", and on a tie the first" * (ranks.count(min(ranks)) > 1)
        return "rule_second", f"Of the rules that hold, the lowest priority number decides{tie}."
    if why == "rule":
        return "rule_second", "No rule holds."
    if against_winner(scenario, None):
        right = why == "score" and not against_winner(scenario, route)
        return None if right else ("score_last", "With no mention or rule, the score decides.")
    right = decision == (scenario.default, "default")
    return None if right else ("score_last", "Nothing scores, so the default applies.")


def against_choice(scenario: Scenario, name: Any) -> Objection:
    named = scenario.truth.named
    if type(name) is not str:
        return "one_name", "A name is a string."
    if len(named) == 1:
        return None if name == named[0] else ("one_name", "The reply names only that route.")
    reason = f"The reply names {len(named) or 'no'} routes."
    return None if name == scenario.default else ("one_name", reason)


def destinations(scenario: Scenario) -> list[str]:
    listed = [route.name for route in scenario.routes] + [rule.route for rule in scenario.rules]
    return [*listed, scenario.default]


def decisions(scenario: Scenario) -> list[tuple[str, str]]:
    reasons = ("mention", "rule", "score", "default")
    return [(name, why) for name in destinations(scenario) for why in reasons]


def _hold(
    scenario: Scenario,
    event: Event,
    answer: Any,
    against: Callable[[Scenario, Any], Objection],
    candidates: Callable[[Scenario], list[Any]],
) -> None:
    if objection := against(scenario, answer):
        right = next(one for one in candidates(scenario) if not against(scenario, one))
        headline = f"{event.actor} gave {show(answer, 40)} instead of {show(right, 40)}."
        raise Violation(objection[0], event, f"{headline} {objection[1]}")


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    """A function that is wrong only where its helper is wrong can't be judged."""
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
            headline = f"{route.name} got a score of {show(answer, 40)}. {objection[1]}"
            raise Violation(objection[0], event, headline)
    elif event.actor == "best_route":
        _hold(scenario, event, answer, against_winner, lambda one: [None, *destinations(one)])
    elif event.actor == "decide":
        if getattr(answer, "_fields", None) != ("route", "why"):
            headline = f"decide gave {show(answer, 40)}. It should give a Decision."
            raise Violation("a_decision", event, headline)
        _hold(scenario, event, tuple(answer), against_decision, decisions)
    else:
        if len(asked := log.of(ASKS)) != 1:
            headline = f"the model was asked {len(asked)} times. It should be asked once."
            raise Violation("asks_once", asked[1] if asked else event, headline)
        _hold(scenario, event, answer, against_choice, destinations)
