"""Reads a scenario file of the routing kata. scenarios/README.md has the format."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from harness import guard
from harness.fields import Table
from harness.text import quote
from katas.routing.checks import rules as judged
from katas.routing.checks.scenario import (
    DECISION,
    MODEL,
    ROUTES,
    RULES,
    TESTS,
    Route,
    Rule,
    Scenario,
    Truth,
)

KEYS = ("message", "facts", "routes", "rules", "default", "reply", "expect")
MAX_CHARACTERS = 2_000
MAX_ITEMS = 50
MAX_TERMS = 200


def read(file: Table) -> Scenario:
    message, reply = _text(file, "message"), _text(file, "reply") if "reply" in file else ""
    routes = tuple(_routes(file)) if "routes" in file else ROUTES
    names = [route.name for route in routes]
    rules: tuple[Rule, ...] = () if "routes" in file else RULES
    if "rules" in file:
        tables = file.tables("rules", Rule._fields, "rule", maximum=MAX_ITEMS)
        rules = tuple(_rule(table, names) for table in tables)
    facts = file.table("facts")
    if len(facts.data) > MAX_ITEMS:
        raise facts.fault("", f"they are over the limit of {MAX_ITEMS}")
    for fact in facts:
        facts.warn_if_near(fact, fact, [rule.fact for rule in rules])
    if "default" not in file and "support" not in [*names, *(rule.route for rule in rules)]:
        raise file.fault("", '"default" is missing. Name the route for a message that fits none')
    default = _name(file, "default", names) if "default" in file else "support"
    keywords = [word for route in routes for word in route.keywords]
    patterns = [pattern for route in routes for pattern in route.patterns]
    truth = Truth(
        tuple(word for word in keywords if _stands_in(file, "message", word)),
        tuple(pattern for pattern in patterns if _matches(file, pattern, message)),
        tuple(_mentions(file, message, names)),
        tuple(rule for rule in rules if _holds(rule, facts.data)),
        tuple(name for name in names if reply and _stands_in(file, "reply", name)),
    )
    functions = MODEL if "reply" in file else DECISION
    for key in ("facts", "rules"):
        if functions == MODEL and key in file:
            raise file.fault(key, 'with a "reply" the model decides, so this would have no effect')
    scenario = Scenario(functions, message, routes, truth, facts.data, rules, default, reply)
    if "expect" in file:
        _check_expected(file, scenario)
    return scenario


def _text(table: Table, key: str) -> str:
    if len(text := table.get(key, str)) > MAX_CHARACTERS:
        raise table.fault(key, f"it is over the limit of {MAX_CHARACTERS:,} characters")
    return text


def _name(table: Table, key: str, known: list[str]) -> str:
    name = _text(table, key).strip().lower()
    if not re.fullmatch(r"\w+", name):
        raise table.fault(key, f'should be one word, such as "tier_2", not {quote(name)}')
    table.warn_if_near(key, name, known)
    return name


def _routes(file: Table) -> Iterator[Route]:
    names, count = [], 0
    for table in file.tables("routes", Route._fields, "route", maximum=MAX_ITEMS):
        if (name := _name(table, "name", [])) in names:
            raise table.fault("name", f"{quote(name)} stands twice")
        names.append(name)
        keywords = tuple(word.strip() for word in table.texts("keywords", []))
        patterns = tuple(table.texts("patterns", []))
        if (count := count + len(keywords + patterns)) > MAX_TERMS:
            raise file.fault("routes", f"keywords and patterns are over the limit of {MAX_TERMS}")
        for key, terms in ("keywords", [w.casefold() for w in keywords]), ("patterns", patterns):
            for term in terms:
                if not 0 < len(term) <= 100:
                    raise table.fault(key, "each should have from 1 to the limit of 100 characters")
                if terms.count(term) > 1:
                    raise table.fault(key, f"{quote(term)} stands twice")
        for pattern in patterns:
            try:
                re.compile(pattern)
            except (re.error, OverflowError) as error:
                raise table.fault("patterns", f"{quote(pattern)} is no regex: {error}") from None
            if "\b" in pattern:
                raise table.fault("patterns", "put a pattern with \\b in 'single quotes'")
        yield Route(name, keywords, patterns, table.get("generic", bool, False))


def _rule(table: Table, names: list[str]) -> Rule:
    return Rule(
        _text(table, "fact"),
        table.choice("test", list(TESTS)),
        table.raw("value"),
        _name(table, "route", names),
        table.whole("priority", minimum=-1_000),
    )


def _matches(file: Table, pattern: str, message: str) -> bool:
    """A pattern with a repeat inside a repeat can take years on a short message."""
    with suppress(guard.Stopped), guard.guarded(), guard.also_watching(__file__):
        return bool(re.search(pattern, message, re.IGNORECASE))
    cause = f"the pattern {quote(pattern)} takes too long. Look for a repeat inside a repeat"
    raise file.fault("routes", cause)


def _holds(rule: Rule, facts: Mapping[str, Any]) -> bool:
    try:
        return rule.fact in facts and bool(TESTS[rule.test](facts[rule.fact], rule.value))
    except TypeError:
        return False


def _stands_in(file: Table, key: str, word: str) -> bool:
    """Whether `word` is a whole word of that text. Ways to ignore letter case must agree."""
    readings = set()
    for fold in (str.lower, str.casefold, str.upper):
        text, term = f" {fold(file.data[key])} ", fold(word)
        at, whole = 0, False
        while not whole and (at := text.find(term, at + 1)) > 0:
            sides = text[at - 1] + text[at + len(term)]
            whole = not any(side.isalnum() or side == "_" for side in sides)
        readings.add(whole)
    if len(readings) > 1:
        raise file.fault(key, f"right answers differ on whether it has {quote(word)}. Reword it")
    return readings.pop()


def _mentions(file: Table, message: str, names: list[str]) -> Iterator[str]:
    for found in re.finditer(r"\B@(\w+)([-.'@]\w+)?", message.lower()):
        file.warn_if_near("message", found[1], names)
        if found[1] in names:
            if found[2]:
                cause = f"the kata leaves open whether {quote(found[0])} is a mention. Reword it"
                raise file.fault("message", cause)
            yield found[1]


def _check_expected(file: Table, scenario: Scenario) -> None:
    if scenario.functions == MODEL:
        allowed = [(name, "the reply") for name in judged.destinations(scenario)]
        name, why = next(one for one in allowed if not judged.against_choice(scenario, one[0]))
    else:
        allowed = judged.decisions(scenario)
        name, why = next(one for one in allowed if not judged.against_decision(scenario, one))
    if (expected := file.option("expect", file.get("expect", str), _known(scenario))) != name:
        cause = f"a right router picks {quote(name)} (by {why}), not {quote(expected)}"
        raise file.fault("expect", cause)


def _known(scenario: Scenario) -> list[str]:
    return list(dict.fromkeys(judged.destinations(scenario)))
