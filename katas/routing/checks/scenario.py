"""A routing scenario: one message, the router's other arguments, and what the message contains."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}

# The learner's functions that a scenario calls. A helper is called before the function that uses
# it, so that a bug in the helper is reported for the helper's TODO.
SCORE = ("score",)
CONTEST = (*SCORE, "best_route")
DECISION = (*CONTEST, "decide")
MODEL = ("route_by_model",)


class Route(NamedTuple):
    name: str
    keywords: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    generic: bool = False


class Rule(NamedTuple):
    fact: str
    test: str
    value: Any
    route: str
    priority: int


class Truth(NamedTuple):
    """What a correct router finds. A sweep starts from these values, and builds the message."""

    keywords: tuple[str, ...] = ()  # The keywords that are whole words of the message.
    patterns: tuple[str, ...] = ()  # The patterns that match the message.
    mentions: tuple[str, ...] = ()  # The routes that the message mentions, in order.
    holding: tuple[Rule, ...] = ()  # The rules that apply, in the order of the scenario's rules.
    named: tuple[str, ...] = ()  # The routes that the model's reply names, without duplicates.

    def evidence(self, route: Route) -> list[str]:
        """The keywords and patterns that earn a point for this route."""
        words = [word for word in route.keywords if word in self.keywords]
        return words + [pattern for pattern in route.patterns if pattern in self.patterns]


class Scenario(NamedTuple):
    functions: tuple[str, ...]
    message: str
    routes: tuple[Route, ...]
    truth: Truth
    facts: Mapping[str, Any] = {}
    rules: tuple[Rule, ...] = ()
    default: str = "support"  # Also the fallback for a model's reply.
    reply: str = ""
    container: type = list  # The learner's code gets the routes and rules as a list or a tuple.


# A copy of the routes and rules in routing.py, so that learners can change their own.
ROUTES = (
    Route("finance", ("invoice", "payment", "budget", "expense", "finance"), (r"\bINV-\d+",)),
    Route("hr", ("salary", "benefits", "leave", "vacation", "hr", "employee")),
    Route("support", ("help", "support", "question", "issue"), generic=True),
)
RULES = (
    Rule("sentiment", "<", -0.5, "support", 1),
    Rule("language", "!=", "en", "support", 2),
    Rule("plan", "==", "enterprise", "finance", 3),
)


def given(scenario: Scenario) -> dict[str, object]:
    shown: dict[str, object] = {"message": scenario.message}
    for route in scenario.routes:
        name = f"route {route.name} (generic)" if route.generic else f"route {route.name}"
        shown[name] = route.keywords
        if route.patterns:
            shown[f"  {route.name}'s patterns"] = route.patterns
    if not scenario.routes:
        shown["routes"] = ()
    if scenario.functions == MODEL:
        shown["fallback"] = scenario.default
    if scenario.functions == DECISION:
        shown |= {f"rule {n}": tuple(rule) for n, rule in enumerate(scenario.rules, 1)}
        shown |= {"facts": scenario.facts, "default": scenario.default}
    return shown
