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
        raise facts.fault("", f"there are too many facts. The limit is {MAX_ITEMS}")
    for fact in facts:
        facts.warn_if_near(fact, fact, [rule.fact for rule in rules])
    if "default" not in file and "support" not in [*names, *(rule.route for rule in rules)]:
        cause = '"default" is missing. Name the route for a message that matches no other route'
        raise file.fault("", cause)
    default = _name(file, "default", names) if "default" in file else "support"
    keywords = [word for route in routes for word in route.keywords]
    patterns = [pattern for route in routes for pattern in route.patterns]
    truth = Truth(
        tuple(word for word in keywords if _has_word(file, "message", word)),
        tuple(pattern for pattern in patterns if _matches(file, pattern, message)),
        tuple(_mentions(file, message, names)),
        tuple(rule for rule in rules if _holds(rule, facts.data)),
        tuple(name for name in names if reply and _has_word(file, "reply", name)),
    )
    functions = MODEL if "reply" in file else DECISION
    for key in ("facts", "rules"):
        if functions == MODEL and key in file:
            cause = 'this key has no effect, because the "reply" chooses the route. Remove the key'
            raise file.fault(key, cause)
    scenario = Scenario(functions, message, routes, truth, facts.data, rules, default, reply)
    if "expect" in file:
        _check_expected(file, scenario)
    return scenario


def _text(table: Table, key: str) -> str:
    if len(text := table.get(key, str)) > MAX_CHARACTERS:
        raise table.fault(key, f"the text is too long. The limit is {MAX_CHARACTERS:,} characters")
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
            raise table.fault("name", f"the name {quote(name)} is used twice")
        names.append(name)
        keywords = tuple(word.strip() for word in table.texts("keywords", []))
        patterns = tuple(table.texts("patterns", []))
        if (count := count + len(keywords + patterns)) > MAX_TERMS:
            cause = f"there are too many keywords and patterns. The limit is {MAX_TERMS} in total"
            raise file.fault("routes", cause)
        for key, terms in ("keywords", [w.casefold() for w in keywords]), ("patterns", patterns):
            for term in terms:
                if not 0 < len(term) <= 100:
                    raise table.fault(
                        key, "each item must have at least 1 character. The limit is 100"
                    )
                if terms.count(term) > 1:
                    raise table.fault(key, f"{quote(term)} is listed twice")
        for pattern in patterns:
            try:
                re.compile(pattern)
            except (re.error, OverflowError) as error:
                cause = f"{quote(pattern)} is not a valid regex: {error}"
                raise table.fault("patterns", cause) from None
            if "\b" in pattern:
                raise table.fault(
                    "patterns", "this pattern has \\b, so write it in 'single quotes'"
                )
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
    """A pattern with nested repetition, such as (a+)+, can run for years on a short message."""
    with suppress(guard.Stopped), guard.guarded(), guard.also_watching(__file__):
        return bool(re.search(pattern, message, re.IGNORECASE))
    cause = f"the pattern {quote(pattern)} takes too long. Avoid nested repetition, as in (a+)+"
    raise file.fault("routes", cause)


def _holds(rule: Rule, facts: Mapping[str, Any]) -> bool:
    try:
        return rule.fact in facts and bool(TESTS[rule.test](facts[rule.fact], rule.value))
    except TypeError:
        return False


def _has_word(file: Table, key: str, word: str) -> bool:
    """Whether the text under `key` has `word` as a whole word.

    There are several correct ways to ignore letter case. If they disagree, the file is refused.
    """
    readings = set()
    for fold in (str.lower, str.casefold, str.upper):
        text, term = f" {fold(file.data[key])} ", fold(word)
        at, whole = 0, False
        while not whole and (at := text.find(term, at + 1)) > 0:
            sides = text[at - 1] + text[at + len(term)]
            whole = not any(side.isalnum() or side == "_" for side in sides)
        readings.add(whole)
    if len(readings) > 1:
        cause = (
            f"correct routers can disagree on whether this text has the word {quote(word)}, "
            "because there are several ways to ignore letter case. Change the text"
        )
        raise file.fault(key, cause)
    return readings.pop()


def _mentions(file: Table, message: str, names: list[str]) -> Iterator[str]:
    for found in re.finditer(r"\B@(\w+)([-.'@]\w+)?", message.lower()):
        file.warn_if_near("message", found[1], names)
        if found[1] in names:
            if found[2]:
                cause = (
                    f"learners may choose whether {quote(found[0])} is a mention. Change the text"
                )
                raise file.fault("message", cause)
            yield found[1]


def _check_expected(file: Table, scenario: Scenario) -> None:
    if scenario.functions == MODEL:
        allowed = [(name, "reply") for name in judged.destinations(scenario)]
        name, why = next(one for one in allowed if not judged.against_choice(scenario, one[0]))
    else:
        allowed = judged.decisions(scenario)
        name, why = next(one for one in allowed if not judged.against_decision(scenario, one))
    if (expected := file.option("expect", file.get("expect", str), _known(scenario))) != name:
        cause = f"a correct router chooses {quote(name)} (reason: {why}), not {quote(expected)}"
        raise file.fault("expect", cause)


def _known(scenario: Scenario) -> list[str]:
    return list(dict.fromkeys(judged.destinations(scenario)))
