"""The deep stage's scenarios, smallest first. Each starts from its answer, and builds a message."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import Any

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

APART = ("", " ", "\n", "\t", *",.'\"-/()+#:!?*—“")  # What may stand next to a whole word.
TOUCHING = tuple("xs7_é发")  # What makes it a part of a longer word.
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


def _sides(neighbours: Sequence[str]) -> list[tuple[str, str]]:
    """Each neighbour on the left, on the right, and on both sides."""
    others = ("", " ", "x")
    pairs = [((one, other), (other, one), (one, one)) for other in others for one in neighbours]
    return list(dict.fromkeys(pair for three in pairs for pair in three))


def neighbours() -> Iterator[Scenario]:
    """Keyword x what stands on each side x letter case x place in the message."""
    for keyword, (before, after) in product(KEYWORDS, _sides(APART + TOUCHING)):
        whole = before in APART and after in APART
        for case in CASES if {before, after} <= {"", " "} else CASES[:1]:
            text = before + case(keyword) + after
            yield _scoring(text, [keyword] * whole, [keyword] * (not whole))
    for keyword, start, end in product(KEYWORDS, ("", "ok\n", "İßİ ", LONG), ("", " ok")):
        yield _scoring(start + keyword + end, [keyword])


def repeats() -> Iterator[Scenario]:
    """Every short row of whole and partial uses, of one keyword and of several."""
    for keyword, length in product(("hr", "c++", "sick leave"), range(4)):
        for row in product((keyword, keyword.upper(), f"x{keyword}", f"{keyword}x"), repeat=length):
            whole = any("x" not in word for word in row)
            yield _scoring(" ".join(row), [keyword] * whole, [keyword] * (not whole))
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
    """Texts that only a regex, or a looser comparison, would take for the keyword."""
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


PATTERNS = {  # A pattern, a text that it matches, and one that it doesn't.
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
    """Pattern x match or not x place and repeats; then pairs, with and without a keyword."""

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


STYLES = ("plain", "reversed", "patterns", "unused", "repeated")


def _contest(claims: Sequence[tuple[bool, int]], style: str, odd_one: int = 0) -> Scenario:
    """A route for each (generic, points). One of them earns its points in an unusual style."""
    names = ("m", "support", "b", "finance", "hr", *(f"r{n}" for n in range(20, 0, -1)))
    routes: list[Route] = []
    words: list[str] = []
    for place, (generic, points) in enumerate(claims):
        terms = tuple(f"{('tax', 'printer')[place % 2]}{place}_{n}" for n in range(points))
        route = Route(names[place], terms, generic=generic)
        own = style if place == odd_one else "plain"
        words += terms
        if own == "patterns":
            route = route._replace(keywords=(), patterns=terms)
        elif own == "unused":
            route = route._replace(keywords=(*terms, "hr", "our"), patterns=("never",))
            words += ["three", "hours", route.name]
        elif own == "repeated":
            words += terms * 3
        routes.append(route)
    text = " ".join(words[::-1]).upper() if style == "reversed" else " ".join(words)
    container = tuple if style == "repeated" else list
    found = tuple(word for word in words if "_" in word)
    truth = Truth(keywords=found, patterns=found)
    return Scenario(CONTEST, text, tuple(routes), truth, container=container)


def contests() -> Iterator[Scenario]:
    """Number of routes x generic or not x points x how the points were earned."""
    claims = list(product((False, True), range(4)))
    for size in range(3):
        for row, style, odd_one in product(product(claims, repeat=size), STYLES, range(size or 1)):
            yield _contest(row, style, odd_one)
    yield from (_contest(row, "plain") for row in product(claims, repeat=3))
    for row in product([(False, 0), (False, 1), (False, 2), (True, 3)], repeat=4):
        yield _contest(row, "reversed")
    for generic, many in product((False, True), (10, 120)):
        for row in permutations([(generic, many), (False, 2)]):
            yield _contest(row, "plain")
    for generic, start in product((False, True), range(12)):  # No order of a set passes them all.
        yield _contest([(generic, 0)] * start + [(generic, 1)] * (14 - start), "plain")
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
    *(f"@hr{after}" for after in TOUCHING),
    *(f"{before}@hr" for before in TOUCHING),
    *("me@hr.example", "@bob@hr"),
)


def _decision(text: str, mentions: Sequence[str], angry: bool = False, **truth: Any) -> Scenario:
    known = Truth(mentions=tuple(mentions), holding=(ANGRY,) * angry, **truth)
    return Scenario(DECISION, text, TEAM, known, {"mood": -1} if angry else {}, (ANGRY,), "human")


def mentions() -> Iterator[Scenario]:
    """Name x letter case x neighbours x what comes before it x the rule and score that it beats."""
    for name, case, angry in product(NAMES, CASES, (False, True)):
        yield _decision(f"@{case(name)}", [name], angry)
        yield _decision(f"reset @{case(name)}", [name], angry, keywords=("reset",))
        yield _decision(f"@{case(name)}", [name], angry)._replace(routes=TEAM[::-1])
    for side in (*APART, "@", "--", "..."):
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
    """Number of rules x their priorities x which hold; then each test on each kind of fact."""
    whom = ("hr", "manager", "tier")  # A rule may pick someone who is not among the routes.
    for size, ranks in (1, (1, 0, -1, 10**6)), (2, (2, 0, -1, 10, 10**6)), (3, (2, 0, 10)):
        for priorities, holds, order in product(
            product(ranks, repeat=size), product((True, False), repeat=size), (1, -1)
        ):
            rows = zip("abc"[::order], whom[::order], priorities, strict=False)
            listed = tuple(Rule(fact, "==", 1, route, rank) for fact, route, rank in rows)
            facts = {rule.fact: int(held) for rule, held in zip(listed, holds, strict=True)}
            holding = tuple(rule for rule in listed if facts[rule.fact])
            truth = Truth(("reset",), holding=holding)
            yield Scenario(
                DECISION, "reset", TEAM[:3:2], truth, dict(sorted(facts.items())), listed
            )
    tests: list[tuple[str, Any, list[Any], list[Any]]] = [  # Facts that pass, and that don't.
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
            truth = Truth(holding=(rule,) * (fact in passing))
            yield Scenario(DECISION, "", (), truth, {"Fact": fact}, (rule,), container=tuple)
    same_fact = [
        Rule("n", ">", 0, "hr", 2),
        Rule("n", ">", 1, "tier", 1),
        Rule("n", "<", 0, "hr", 0),
    ]
    for listed in permutations(same_fact):
        holding = tuple(rule for rule in listed if rule.test == ">")
        yield Scenario(DECISION, "Hi", TEAM, Truth(holding=holding), {"n": 5}, listed)


def last_resorts() -> Iterator[Scenario]:
    """With no mention and no rule: own or stock routes x own or stock rules x the default."""
    stock_facts = {"sentiment": -0.9, "language": "de", "plan": "enterprise"}
    for word, routes, default in product(
        ("", "invoice", "help", "reset"), ((), TEAM, ROUTES), ("support", "human", "tier")
    ):
        truth = Truth((word,))
        yield Scenario(DECISION, word, routes, truth, stock_facts, (), default)
        yield Scenario(DECISION, word, routes, truth, {"plan": "free"}, RULES, default)
    for style, row in product(STYLES, permutations([(True, 3), (False, 1), (False, 2)])):
        yield _contest(row, style)._replace(functions=DECISION)
    route = Route("desk", patterns=(r"@bob$",))  # The score sees the whole message.
    yield Scenario(DECISION, "ask @bob", (route,), Truth(patterns=route.patterns))


def _reply(reply: str, named: Sequence[str], fallback: str = "human", text: str = "Hi") -> Scenario:
    truth = Truth(named=tuple(dict.fromkeys(named)))
    return Scenario(MODEL, text, TEAM, truth, default=fallback, reply=reply)


def replies() -> Iterator[Scenario]:
    """Name x letter case x neighbours; then every short row of names and other words."""
    for name, case in product(NAMES, CASES):
        yield _reply(case(name), [name])
    for name, (before, after) in product(NAMES[1:], _sides((*APART, "@", *TOUCHING))):
        yield _reply(before + name + after, [name] * (not {before, after} & {*TOUCHING}))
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
    for reply, size in product(("", "hr", "ok"), (0, 1)):
        alone = _reply(reply, ["hr"] * (reply == "hr") * size)
        yield alone._replace(routes=(Route("hr"),) * size, container=tuple)


def at_random(st: Any) -> Any:
    """For Hypothesis: longer rows of whole and partial words, as a message and as a reply."""
    words = [(word, True) for word in NAMES] + [(f"x{word}", False) for word in NAMES]
    routes = tuple(route._replace(keywords=NAMES[n : n + 2]) for n, route in enumerate(TEAM))

    def build(row: list[tuple[str, bool]], gap: str, case: Any, to_model: bool) -> Scenario:
        text, whole = case(gap.join(word for word, _ in row)), [word for word, ok in row if ok]
        if to_model:
            return _reply(text, whole)
        return Scenario(DECISION, text, routes, Truth(tuple(whole)))

    row = st.lists(st.sampled_from(words))
    gap = st.sampled_from([one + other for one in APART[1:] for other in APART])  # st.text is slow.
    return st.builds(build, row, gap, st.sampled_from(CASES), st.booleans())
