"""Given code: the two routers that the command can evaluate."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from katas.evaluation.command.keywords import KEYWORDS, route

Keywords = Mapping[str, Sequence[str]]


class Router(NamedTuple):
    route: Callable[[str], str]
    routes: list[str]
    default: str


def naive(keywords: Keywords | None) -> Router:
    used = keywords or KEYWORDS
    return Router(lambda text: route(text, used), list(used), list(used)[-1])


def mine(routing: Any, keywords: Keywords | None) -> Router:
    """Use the routing kata's `decide` with no rules, because the files have no user facts."""
    routes, default = routing.ROUTES, "support"
    if keywords:
        default = list(keywords)[-1]
        routes = [
            routing.Route(name, tuple(dict.fromkeys(words)), generic=name == default)
            for name, words in keywords.items()
        ]
    names = list(dict.fromkeys([*(one.name for one in routes), default]))
    return Router(lambda text: routing.decide(text, {}, routes, (), default).route, names, default)
