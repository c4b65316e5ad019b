"""A routing scenario: one message, what the router is given, and what the message really holds."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}

# Which of the learner's functions are played. Each one's helpers come first, so that a wrong
# helper gets the blame.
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
    """A sweep starts from this, and builds a message to match."""

    keywords: tuple[str, ...] = ()  # Those that are whole words of the message.
    patterns: tuple[str, ...] = ()  # Those that match it.
    mentions: tuple[str, ...] = ()  # The routes that it mentions, in order.
    holding: tuple[Rule, ...] = ()  # The rules that hold, in the order of the list.
    named: tuple[str, ...] = ()  # The routes that the model's reply names, each once.

    def evidence(self, route: Route) -> list[str]:
        """What earns the route its points."""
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
    container: type = list  # What the routes and the rules are passed in.


# The help desk of routing.py. It is a copy, so that a learner is free to tune theirs.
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
        name = f"route {route.name}" + " (generic)" * route.generic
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
