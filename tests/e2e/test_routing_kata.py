"""The routing kata's scenario files, marks and command."""

import re

import pytest

from katas.routing.checks import sweep
from katas.routing.solution import Route, score
from tests import pure_katas
from tests.support import ROOT


def opened(tmp_path, text):
    return pure_katas.opened(tmp_path, "routing", text)


def route(fields):
    return f'message = "Hi"\ndefault = "a"\nroutes = [{{ name = "a", {fields} }}]'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "place", "facts"),
    [
        ("", "top level", ['"message"', "missing"]),
        ('mesage = "Hi"', "top level", ['"mesage"', '"message"']),
        (f'message = "{"x" * 2001}"', "message", ["2,000"]),
        ('message = "My invoice"\nexpect = "hr"', "expect", ['"finance"', "score", '"hr"']),
        (
            'message = "Hi"\nreply = "hr or finance"\nexpect = "hr"',
            "expect",
            ['"support"', "reply", '"hr"'],
        ),
        ('message = "Hi"\nexpect = "suport"', "expect", ['"suport"', '"support"']),
        ('message = "@hr-team"', "message", ['"@hr-team"']),
        ('message = "Hi"\nreply = "hr"\n[facts]\nplan = "free"', "facts", ['"reply"']),
        (route('keywords = ["hr", "HR"]'), "route 1, keywords", ['"hr"', "twice"]),
        (route('keywords = [" "]'), "route 1, keywords", ["100"]),
        (route('patterns = ["("]'), "route 1, patterns", ['"("', "regex"]),
        (route(r'patterns = ["\bINV"]'), "route 1, patterns", ["\\b", "quotes"]),
        (route(f"keywords = {[str(n) for n in range(201)]}"), "routes", ["200"]),
        (route('keywords = "STRASSE"').replace("Hi", "Straße"), "message", ['"STRASSE"']),
        ('message = "Hi"\nroutes = [{ name = "a" }]', "top level", ['"default"', "missing"]),
        (
            route(r"patterns = ['(\w+ ?)+invoice']").replace("Hi", "word " * 40),
            "routes",
            ['"(\\w+ ?)+invoice"'],
        ),
        (
            'message = "Hi"\nroutes = [{ name = "tier 2" }]',
            "route 1, name",
            ['"tier_2"', '"tier 2"'],
        ),
        (
            'message = "Hi"\nroutes = [{ name = "a" }, { name = "A" }]',
            "route 2, name",
            ['"a"', "twice"],
        ),
        ('message = "Hi"\nrules = [{ fact = "a", test = ">=" }]', "rule 1, test", ['"=="', '">="']),
    ],
)
def test_a_bad_scenario_names_the_place_and_the_cause(tmp_path, text, place, facts):
    pure_katas.assert_refused(tmp_path, "routing", text, place, facts)


def test_a_name_with_a_typo_is_a_warning(tmp_path):
    text = 'message = "@finanse"\ndefault = "suport"\n[facts]\nsentimant = -1'
    near = [pure_katas.suggested(one) for one in opened(tmp_path, text).warnings]
    assert sorted(near) == ["finance", "sentiment", "support"]


def test_a_scenario_at_its_limits_passes_on_the_solution(tmp_path):
    rows = [
        f'{{ name = "r{n}", keywords = {[f"{n}x{k}".ljust(100, "y") for k in range(4)]} }}'
        for n in range(50)
    ]
    text = f'message = "{"y " * 1000}"\ndefault = "r0"\nroutes = [{", ".join(rows)}]'
    assert not pure_katas.failure_on_the_solution("routing", opened(tmp_path, text).scenario)


def test_the_reader_finds_what_the_sweep_put_in(tmp_path):
    """Two ways to the truth: the sweep builds a message from it, and the reader searches one."""
    for scenario in list(sweep.repeats())[::7]:
        words = list(scenario.routes[0].keywords)
        text = route(f"keywords = {words}").replace('"Hi"', repr(scenario.message))
        assert {*opened(tmp_path, text).scenario.truth.keywords} == {*scenario.truth.keywords}


def test_each_todo_earns_its_own_point(tmp_path):
    pure_katas.assert_each_todo_earns_its_own_point(tmp_path, "routing")


@pytest.mark.parametrize("text", ["我需要开发票", "Two invoices"])
def test_the_readmes_patterns_find_what_whole_words_miss(text):
    readme = (ROOT / "katas/routing/README.md").read_text("utf-8")
    assert score(text, Route("finance", ("invoice", "发票"))) == 0
    assert score(text, eval(re.search(r"```python\n(.*)", readme)[1])) == 1


def test_the_command_sends_a_message_through_kata_1s_loop(course):
    result = course.python("-S", "-m", "katas.routing", "My salary", PRACTICE_SOLUTION="1")
    assert {"hr", "score"} <= set(re.findall(r"\w+", result.stdout.splitlines()[0]))
    assert "HR checked the handbook for: My salary" in result.stdout
