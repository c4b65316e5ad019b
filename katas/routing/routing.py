"""The routing kata: send each message to one specialist.

The router below is too simple: it sends "I have three monitors" to the route "hr".
Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/routing/test_routing.py

In every TODO:
- Use the routes and rules that your function gets as arguments. They can have any names, not only
  the names in ROUTES and RULES.
- Don't change those routes and rules.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class Route(NamedTuple):
    """A specialist that the router can choose, and the words that give it points."""

    name: str  # One lower-case word, such as "hr" or "tier_2".
    keywords: tuple[str, ...] = ()  # Plain text.
    patterns: tuple[str, ...] = ()  # Regular expressions.
    # A generic route has keywords that could be in any message, such as "help".
    # A route that is not generic is called a specific route.
    generic: bool = False


TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}


class Rule(NamedTuple):
    """Chooses a route from one fact about the user or the message.

    For example, Rule("sentiment", "<", -0.5, route="support", priority=1) means:
    if facts["sentiment"] < -0.5, send the message to support.
    """

    fact: str
    test: str
    value: Any
    route: str
    priority: int

    def holds(self, facts: Mapping[str, Any]) -> bool:
        """Return True if this rule applies to these facts."""
        if facts.get(self.fact) is None:
            return False  # A rule about an unknown fact never applies, even if its test is "!=".
        try:
            return bool(TESTS[self.test](facts[self.fact], self.value))
        except TypeError:
            return False  # The values can't be compared, as in "bad" < -0.5.


class Decision(NamedTuple):
    route: str
    why: str  # What chose the route: "mention", "rule", "score" or "default".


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
    # TODO 1: count whole words.
    # Return the number of points that `text` earns for `route`. Replace the line of code below.
    # - Give one point for each keyword that is in the text as a whole word. A whole word has no
    #   letter, digit or underscore directly before it or directly after it.
    # - A keyword is plain text. It can contain spaces and symbols, as in "sick leave" or "c++".
    # - Give one point for each pattern that matches anywhere in the text.
    # - Ignore letter case, both for keywords and for patterns.
    # - A keyword or pattern that is in the text several times still earns only one point.
    # You can assume that no route lists the same keyword or pattern twice.
    # Example: for the keywords "hr" and "leave", "HR? Leave, leave!" earns 2 and "three" earns 0.
    return int(any(keyword in text.lower() for keyword in route.keywords))


def best_route(text: str, routes: Sequence[Route]) -> str | None:
    # TODO 2: choose the route with the best score.
    # Return the name of the route that has the highest score. Replace the line of code below.
    # - If no route has a score above 0, return None.
    # - A generic route can win only if no specific route has a score above 0. For example, a
    #   specific route with 1 point wins against a generic route with 3 points.
    # - If the scores are equal, the route that comes first in `routes` wins.
    return next((route.name for route in routes if score(text, route)), None)


def decide(
    text: str,
    facts: Mapping[str, Any],
    routes: Sequence[Route] = ROUTES,
    rules: Sequence[Rule] = RULES,
    default: str = "support",
) -> Decision:
    # TODO 3: try mentions and rules before the score.
    # Return a Decision if a mention or a rule chooses the route. Add your code above the last two
    # lines of this function. Keep those lines: they choose the route if your code finds no mention
    # and no rule that applies.
    #
    # First, if the text mentions a route, return Decision(the route's name, "mention").
    # - A mention is "@" followed by the whole name of a route, in any letter case.
    #   "@hr," and "@HR--" mention the route "hr". "@hrs" does not mention that route.
    #   You may choose whether "@hr-team" is a mention.
    # - An "@" directly after a letter, digit or underscore is part of an email address, so
    #   "me@hr.example" has no mention.
    # - If the text mentions several routes, use the first mention in the text.
    #
    # Second, if a rule applies, return Decision(rule.route, "rule").
    # - A rule applies if rule.holds(facts) returns True.
    # - If several rules apply, use the rule with the lowest priority number. If the numbers are
    #   equal, use the rule that comes first in `rules`.
    # - Use the rule's route even if that route is not in `routes`.
    name = best_route(text, routes)
    return Decision(name, "score") if name else Decision(default, "default")


def route_by_model(
    text: str, ask: Callable[[str], str], routes: Sequence[Route], fallback: str
) -> str:
    """Let an LLM choose the route. `ask(prompt)` returns the reply of an LLM that has no tools."""
    names = [route.name for route in routes]
    reply = ask(f"Reply with one of these names: {', '.join(names)}.\nMessage: {text}")
    # TODO 4: validate the model's reply.
    # Return the name of the route that `reply` chooses. Replace the line of code below.
    # - The reply can be any text. Search it for the names of the routes. A name counts only as a
    #   whole word, in any letter case.
    # - If you find the name of exactly one route, return that name. The reply may repeat the
    #   name. For example, "HR. Yes, hr." gives "hr".
    # - If you find no name, or two or more different names, return `fallback`.
    # - Don't call `ask` a second time.
    return reply


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/routing/test_routing.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
