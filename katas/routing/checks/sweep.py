"""The generated scenarios of the deep stage, smallest first.

Each scenario starts from the correct result, and builds a message that has this result.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import Any, NamedTuple

from katas.routing.checks.scenario import (
    CONTEST,
    DECISION,
    MODEL,
    ROUTES,
    RULES,
    SCORE,
    Route,
    Rule,
    Scenario,
    Truth,
)

# A word is still a whole word when one of these is next to it.
SEPARATORS = ("", " ", "\n", "\t", *",.'\"-/()+#:!?*—“")
# A word is a part of a longer word when one of these is next to it.
WORD_CHARACTERS = ("x", "s", "7", "_", "é", "发")
CASES = (str.lower, str.upper, str.title)
LONG = "Well, so. " * 300
KEYWORDS = (
    "hr",
    "PTO",
    "a",
    "sick leave",
    "c++",
    ".net",
    "été",
    "401(k)",
    "e-mail",
    "tier_2",
    "$5",
)


def _scoring(
    text: str, found: Sequence[str], absent: Sequence[str] = (), generic: bool = False
) -> Scenario:
    route = Route("desk", (*absent, *found), generic=generic)
    return Scenario(SCORE, text, (route,), Truth(keywords=tuple(found)))


def _one_keyword(text: str, keyword: str, is_whole_word: bool) -> Scenario:
    return _scoring(text, found=[keyword]) if is_whole_word else _scoring(text, [], [keyword])


def _sides(neighbours: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs (before, after) with each neighbour on the left, on the right, and on both sides."""
    others = ("", " ", "x")
    pairs = [((one, other), (other, one), (one, one)) for other in others for one in neighbours]
    return list(dict.fromkeys(pair for three in pairs for pair in three))


def neighbours() -> Iterator[Scenario]:
    """Varies the keyword, the characters next to it, its letter case and its place in the text."""
    for keyword, (before, after) in product(KEYWORDS, _sides(SEPARATORS + WORD_CHARACTERS)):
        whole = before in SEPARATORS and after in SEPARATORS
        for case in CASES if {before, after} <= {"", " "} else CASES[:1]:
            yield _one_keyword(before + case(keyword) + after, keyword, whole)
    for keyword, start, end in product(KEYWORDS, ("", "ok\n", "İßİ ", LONG), ("", " ok")):
        yield _scoring(start + keyword + end, [keyword])


def repeats() -> Iterator[Scenario]:
    """Short texts that repeat keywords, as whole words and as parts of longer words."""
    for keyword, length in product(("hr", "c++", "sick leave"), range(4)):
        for row in product((keyword, keyword.upper(), f"x{keyword}", f"{keyword}x"), repeat=length):
            whole = any("x" not in word for word in row)
            yield _one_keyword(" ".join(row), keyword, whole)
    words = ("pay", "payment", "pay day", "day", "desk")
    texts = {"pay": ["pay"], "payment": ["payment"], "pay day": ["pay", "pay day", "day"]}
    for length, generic in product(range(4), (False, True)):
        for parts in product(texts, repeat=length):
            found = [word for word in words if any(word in texts[part] for part in parts)]
            absent = [word for word in words if word not in found]
            yield _scoring(",".join(parts), found, absent, generic)
            yield _scoring(",".join(parts), found[::-1], (), generic)
    yield _scoring("the desk", [])  # A route's name is not one of its keywords.
    yield _scoring("ago go go", ["go go"])
    yield _scoring("c++", ["c", "c++"])
    yield _scoring(" ".join(many := [f"w{n}" for n in range(30)]), many)


def plain_text() -> Iterator[Scenario]:
    """Texts that match only if the keyword is treated as a regex, or is not compared exactly."""
    for keyword, texts in {
        "node.js": ("nodexjs", "node js", "node", "nodejs"),
        "c++": ("c", "cc", "c+", "c#"),
        "sick leave": ("sick", "leave sick", "sick of leave", "sickleave", "sick-leave"),
        "day off": ("day  off", "day\noff", "day, off"),
        "a|b": ("a", "b"),
        "why?": ("why", "wh"),
        "[x]": ("x",),
        "c:\\dir": ("c:7ir",),
        "café": ("cafe", "caf"),
        "invoices": ("invoice",),
    }.items():
        yield _scoring(keyword, [keyword])
        yield from (_scoring(text, [], [keyword]) for text in texts)


PATTERNS = {  # pattern: (a text that matches, a text that does not match)
    r"INV-\d+": ("inv-12", "inv-x"),
    r"ref\d": ("xREF7x", "ref"),
    r"A-\D": ("a-x", "a-1"),
    r"q\S\W\B": ("q1--", "q a"),
    r"\$\d\.\d": ("$1.5", "1 5"),
    r"cat|dog": ("hotdogs", "cow"),
    r"(z)(y)\2": ("zyy", "zyz"),
    r"(k)?m{2}": ("mm", "km"),
    r"u {2}v": ("u  v", "u v"),
    r"(?s)g.h": ("g\nh", "gh"),
    r"(?=ÉTÉ)": ("été", "ete"),
}


def patterns() -> Iterator[Scenario]:
    """Each pattern alone, at several places in the text. Then each pair of patterns."""

    def scenario(text: str, listed: Sequence[str], found: Sequence[str], *words: str) -> Scenario:
        route = Route("desk", words, tuple(listed))
        whole = tuple(word for word in words if word in text.split())
        return Scenario(SCORE, text, (route,), Truth(whole, tuple(found)))

    for form, (pattern, (hit, miss)) in product(
        ("{0}", "ok\n{0} ok", "{0} {0}", LONG + "{0}"), PATTERNS.items()
    ):
        yield scenario(form.format(hit), [pattern], [pattern])
        yield scenario(form.format(miss), [pattern], [])
    for pair, hits in product(permutations(PATTERNS, 2), product((True, False), repeat=2)):
        found = [pattern for pattern, hit in zip(pair, hits, strict=True) if hit]
        text = " ; ".join(PATTERNS[pattern][0] for pattern in found)
        yield scenario(text, pair, found, "hr")
        yield scenario(f"{text} hr", pair, found, "hr")
    yield scenario("refund", ["refund"], ["refund"], "refund")
    yield scenario("refunds", ["refund"], ["refund"], "refund")
    yield scenario("inv-1", [r"INV-\d", r"\d", "^inv", "1$"], [r"INV-\d", r"\d", "^inv", "1$"])
    yield scenario(" inv-1 ", ["^inv", "1$", r"^\s"], [r"^\s"])
    yield scenario("", ["^$"], ["^$"])


class Entrant(NamedTuple):
    """A route in a contest, and the score that the message gives to that route."""

    generic: bool
    points: int


def _specific(points: int) -> Entrant:
    return Entrant(generic=False, points=points)


def _generic(points: int) -> Entrant:
    return Entrant(generic=True, points=points)


# The ways in which a route can earn its points.
STYLES = ("plain", "reversed upper case", "patterns", "unused keywords", "repeated keywords")


def _contest(entrants: Sequence[Entrant], style: str, styled_place: int = 0) -> Scenario:
    """One route for each entrant. The route at `styled_place` earns its points in `style`."""
    names = ("m", "support", "b", "finance", "hr", *(f"r{n}" for n in range(20, 0, -1)))
    routes: list[Route] = []
    words: list[str] = []
    for place, (generic, points) in enumerate(entrants):
        topic = "printer" if place % 2 else "tax"
        terms = tuple(f"{topic}{place}_{n}" for n in range(points))
        route = Route(names[place], terms, generic=generic)
        own_style = style if place == styled_place else "plain"
        words += terms
        if own_style == "patterns":
            route = route._replace(keywords=(), patterns=terms)
        elif own_style == "unused keywords":
            route = route._replace(keywords=(*terms, "hr", "our"), patterns=("never",))
            words += ["three", "hours", route.name]
        elif own_style == "repeated keywords":
            words += terms * 3
        routes.append(route)
    text = " ".join(words[::-1]).upper() if style == "reversed upper case" else " ".join(words)
    container = tuple if style == "repeated keywords" else list
    found = tuple(word for word in words if "_" in word)
    truth = Truth(keywords=found, patterns=found)
    return Scenario(CONTEST, text, tuple(routes), truth, container=container)


def contests() -> Iterator[Scenario]:
    """Varies the number of routes, which routes are generic, their scores, and the style."""
    entrants = [*map(_specific, range(4)), *map(_generic, range(4))]
    for size in range(3):
        for row, style, place in product(product(entrants, repeat=size), STYLES, range(size or 1)):
            yield _contest(row, style, place)
    yield from (_contest(row, "plain") for row in product(entrants, repeat=3))
    for row in product([_specific(0), _specific(1), _specific(2), _generic(3)], repeat=4):
        yield _contest(row, "reversed upper case")
    for generic, many in product((False, True), (10, 120)):
        for row in permutations([Entrant(generic, many), _specific(2)]):
            yield _contest(row, "plain")
    # Many routes have equal scores. Code that puts the routes in a set fails at least one of these.
    for generic, losers in product((False, True), range(12)):
        no_points, one_point = Entrant(generic, points=0), Entrant(generic, points=1)
        yield _contest([no_points] * losers + [one_point] * (14 - losers), "plain")
    shared = (Route("a", ("x",)), Route("b", ("x", "y")), Route("c", ("y", "x")))
    for routes in permutations(shared):
        yield Scenario(CONTEST, "x y", routes, Truth(("x", "y")))


TEAM = (
    Route("tier", ("reset",)),
    Route("tier_2", ("outage",)),
    Route("hr"),
    Route("büro", generic=True),
)
NAMES = tuple(route.name for route in TEAM)
ANGRY = Rule("mood", "<", 0, "manager", 1)
NO_MENTIONS = (
    *("@bob", "@", "@ hr", "hr", "hr@", "#hr", "@h", "@xhr", "@finance", "@human", "@manager"),
    *(f"@hr{after}" for after in WORD_CHARACTERS),
    *(f"{before}@hr" for before in WORD_CHARACTERS),
    *("me@hr.example", "@bob@hr"),
)


def _decision(text: str, mentions: Sequence[str], angry: bool = False, **truth: Any) -> Scenario:
    known = Truth(mentions=tuple(mentions), holding=(ANGRY,) if angry else (), **truth)
    return Scenario(DECISION, text, TEAM, known, {"mood": -1} if angry else {}, (ANGRY,), "human")


def mentions() -> Iterator[Scenario]:
    """Varies the name, its letter case, the text around it, and competing rules and scores."""
    for name, case, angry in product(NAMES, CASES, (False, True)):
        yield _decision(f"@{case(name)}", [name], angry)
        yield _decision(f"reset @{case(name)}", [name], angry, keywords=("reset",))
        yield _decision(f"@{case(name)}", [name], angry)._replace(routes=TEAM[::-1])
    for side in (*SEPARATORS, "@", "--", "..."):
        yield _decision(f"{side}@hr", ["hr"])
        yield _decision(f"ok.{side}@hr{side.strip('@')} ok", ["hr"])
    for other, angry in product(NO_MENTIONS, (False, True)):
        yield _decision(other, [], angry)
        yield _decision(f"{other} @tier", ["tier"], angry)
        yield _decision(f"@tier {other}", ["tier"], angry)
        yield _decision(f"{other} @tier @hr", ["tier", "hr"], angry)
        yield _decision(f"{other} @hr", ["hr"], angry)
    yield _decision("@outage", [], keywords=("outage",))
    yield _decision(f"{LONG}\n@hr", ["hr"])
    for length, gap in product((2, 3), (" ", ",")):
        for row in product(NAMES, repeat=length):
            yield _decision(gap.join(f"@{name}" for name in row), row)
    for text in ("@", "@ ", "@hr", "@support"):
        yield _decision(text, [])._replace(routes=())
    yield _decision("@hr", ["hr"])._replace(default="hr", rules=(), container=tuple)


def rules() -> Iterator[Scenario]:
    """Varies the number of rules, their priorities and which rules apply. Then varies the facts."""
    whom = ("hr", "manager", "tier")  # A rule may choose a route that is not in `routes`.
    routes = tuple(route for route in TEAM if route.name in ("tier", "hr"))
    for size, ranks in (1, (1, 0, -1, 10**6)), (2, (2, 0, -1, 10, 10**6)), (3, (2, 0, 10)):
        for priorities, holds, order in product(
            product(ranks, repeat=size), product((True, False), repeat=size), (1, -1)
        ):
            rows = zip(("a", "b", "c")[::order], whom[::order], priorities, strict=False)
            listed = tuple(Rule(fact, "==", 1, route, rank) for fact, route, rank in rows)
            facts = {rule.fact: int(held) for rule, held in zip(listed, holds, strict=True)}
            holding = tuple(rule for rule in listed if facts[rule.fact])
            truth = Truth(("reset",), holding=holding)
            yield Scenario(DECISION, "reset", routes, truth, dict(sorted(facts.items())), listed)
    # The rule's test, the rule's value, facts for which the rule applies, and other facts.
    tests: list[tuple[str, Any, list[Any], list[Any]]] = [
        ("<", 1, [0, -0.5], [1, 2, "bad", None]),
        (">", -1, [0, 5], [-1, "9", None]),
        ("==", False, [False], [True, None]),
        ("==", "Pro", ["Pro"], ["pro", "", None]),
        ("!=", "en", ["de", "", 0], ["en", None]),
    ]
    for (test, value, passing, failing), route in product(tests, ("hr", "support")):
        rule = Rule("Fact", test, value, route, 1)
        yield Scenario(DECISION, "", (), Truth(), {}, (rule,))
        for fact in passing + failing:
            truth = Truth(holding=(rule,) if fact in passing else ())
            yield Scenario(DECISION, "", (), truth, {"Fact": fact}, (rule,), container=tuple)
    same_fact = [
        Rule("n", ">", 0, "hr", 2),
        Rule("n", ">", 1, "tier", 1),
        Rule("n", "<", 0, "hr", 0),
    ]
    for listed in permutations(same_fact):
        holding = tuple(rule for rule in listed if rule.test == ">")
        yield Scenario(DECISION, "Hi", TEAM, Truth(holding=holding), {"n": 5}, listed)


def score_or_default() -> Iterator[Scenario]:
    """No mention and no rule applies. Varies the routes, the rules and the default route."""
    # Each of the kata's own RULES would apply to these facts.
    facts = {"sentiment": -0.9, "language": "de", "plan": "enterprise"}
    for word, routes, default in product(
        ("", "invoice", "help", "reset"), ((), TEAM, ROUTES), ("support", "human", "tier")
    ):
        truth = Truth((word,))
        yield Scenario(DECISION, word, routes, truth, facts, (), default)
        yield Scenario(DECISION, word, routes, truth, {"plan": "free"}, RULES, default)
    for style, row in product(STYLES, permutations([_generic(3), _specific(1), _specific(2)])):
        yield _contest(row, style)._replace(functions=DECISION)
    route = Route("desk", patterns=(r"@bob$",))  # `score` must get the whole message.
    yield Scenario(DECISION, "ask @bob", (route,), Truth(patterns=route.patterns))


def _reply(reply: str, named: Sequence[str], fallback: str = "human", text: str = "Hi") -> Scenario:
    truth = Truth(named=tuple(dict.fromkeys(named)))
    return Scenario(MODEL, text, TEAM, truth, default=fallback, reply=reply)


def replies() -> Iterator[Scenario]:
    """Varies the name, its letter case and the text around it. Then short lists of words."""
    for name, case in product(NAMES, CASES):
        yield _reply(case(name), [name])
    for name, (before, after) in product(NAMES[1:], _sides((*SEPARATORS, "@", *WORD_CHARACTERS))):
        whole = before not in WORD_CHARACTERS and after not in WORD_CHARACTERS
        yield _reply(before + name + after, [name] if whole else [])
    for form in ('{"route":"%s"}', "Route: %s.", "not %s", "ok\n%s\nok", "%s's", LONG + "%s"):
        yield _reply(form % "hr", ["hr"])
        yield _reply("tier\n" + form % "hr", ["tier", "hr"])
    words = (*NAMES, "HR", "human", "three", "outage")
    for length, gap in (0, ""), (1, ""), (2, " "), (2, "/"), (2, "\n"), (2, "-"), (3, ", "):
        for row in product(words, repeat=length):
            yield _reply(gap.join(row), [word.lower() for word in row if word.lower() in NAMES])
    for reply, fallback, text in product(
        ("", " ", "h", "finance", "tier 2", "hr", "hr tier", "büro hr"),
        ("human", "hr", "tier_2", "Front Desk"),
        ("Hi", "@tier reset", ""),
    ):
        yield _reply(reply, [word for word in reply.split() if word in NAMES], fallback, text)
    for reply, routes in product(("", "hr", "ok"), ((), (Route("hr"),))):
        named = [route.name for route in routes if route.name == reply]
        yield _reply(reply, named)._replace(routes=routes, container=tuple)


def at_random(st: Any) -> Any:
    """For Hypothesis: longer lists of whole and partial words, used as a message or as a reply."""
    words = [(word, True) for word in NAMES] + [(f"x{word}", False) for word in NAMES]
    routes = tuple(route._replace(keywords=NAMES[n : n + 2]) for n, route in enumerate(TEAM))

    def build(row: list[tuple[str, bool]], gap: str, case: Any, to_model: bool) -> Scenario:
        text, whole = case(gap.join(word for word, _ in row)), [word for word, ok in row if ok]
        if to_model:
            return _reply(text, whole)
        return Scenario(DECISION, text, routes, Truth(tuple(whole)))

    row = st.lists(st.sampled_from(words))
    # A fixed list, because st.text is slow.
    gap = st.sampled_from([one + other for one in SEPARATORS[1:] for other in SEPARATORS])
    return st.builds(build, row, gap, st.sampled_from(CASES), st.booleans())
