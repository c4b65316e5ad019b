"""The routing kata: send each message to one specialist.

The router below is naive: it sends "I have three monitors" to hr. In TODO 1, 2 and 4, replace
the naive line. In TODO 3, add your code and keep the two lines below it.
Run:  python3 -m unittest -v katas/routing/test_routing.py

Routes and rules are data. Use the ones passed in, which can have any names. Don't change them.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class Route(NamedTuple):
    name: str  # One lower-case word, such as "hr" or "tier_2".
    keywords: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    generic: bool = False  # A catch-all route: its keywords could be in any message.


TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}


class Rule(NamedTuple):
    """Picks a route from one fact about the user or the message."""

    fact: str
    test: str
    value: Any
    route: str
    priority: int

    def holds(self, facts: Mapping[str, Any]) -> bool:
        if facts.get(self.fact) is None:
            return False  # An unknown language is not "a language other than English".
        try:
            return bool(TESTS[self.test](facts[self.fact], self.value))
        except TypeError:
            return False  # A sentiment of "bad" is not below -0.5.


class Decision(NamedTuple):
    route: str
    why: str  # "mention", "rule", "score" or "default"


ROUTES = (
    Route("finance", ("invoice", "payment", "budget", "expense", "finance"), (r"\bINV-\d+",)),
    Route("hr", ("salary", "benefits", "leave", "vacation", "hr", "employee")),
    Route("support", ("help", "support", "question", "issue"), generic=True),
)
RULES = (
    Rule("sentiment", "<", -0.5, route="support", priority=1),
    Rule("language", "!=", "en", route="support", priority=2),
    Rule("plan", "==", "enterprise", route="finance", priority=3),
)


def score(text: str, route: Route) -> int:
    # TODO 1: whole words.
    # One point for each keyword that is in the text as a whole word, and one for each regex
    # pattern that matches anywhere. Both ignore letter case, and earn one point however often
    # they are in the text. No route lists the same keyword or pattern twice.
    # A keyword is plain text ("sick leave", "c++"). It is whole when no letter, digit or
    # underscore comes right before it or right after it.
    return int(any(keyword in text.lower() for keyword in route.keywords))


def best_route(text: str, routes: Sequence[Route]) -> str | None:
    # TODO 2: the best score wins.
    # Return the name of the route with the highest score, or None if every score is 0.
    # A generic route can win only when no other kind of route scores at all.
    # On a tie, the route that comes first in `routes` wins.
    return next((route.name for route in routes if score(text, route)), None)


def decide(
    text: str,
    facts: Mapping[str, Any],
    routes: Sequence[Route] = ROUTES,
    rules: Sequence[Rule] = RULES,
    default: str = "support",
) -> Decision:
    # TODO 3: precedence. Before the score, try these two, in this order:
    # - "mention": the first "@name" in the text that is a route's whole name, in any letter
    #   case. An "@" right after a letter, digit or underscore is part of an email address.
    #   "@hr," and "@hr--" mention hr, and "@hrs" doesn't. "@hr-team" is up to you.
    # - "rule": of the rules that hold (see Rule.holds), the one with the lowest priority
    #   number; on a tie, the first in `rules`. Its route need not be in `routes`.
    # If neither applies, the last two lines of this function decide. Keep them.
    name = best_route(text, routes)
    return Decision(name, "score") if name else Decision(default, "default")


def route_by_model(
    text: str, ask: Callable[[str], str], routes: Sequence[Route], fallback: str
) -> str:
    """`ask` is an LLM with no tools: it takes a prompt, and returns its reply."""
    names = [route.name for route in routes]
    reply = ask(f"Reply with one of these names: {', '.join(names)}.\nMessage: {text}")
    # TODO 4: validate the model's reply.
    # The reply can be any text. It chooses a route only if it names that route and no other, once
    # or more. A name counts as a whole word, in any letter case.
    # Return the chosen route's name, or `fallback` if there is none. Don't ask again.
    return reply


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/routing/test_routing.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
