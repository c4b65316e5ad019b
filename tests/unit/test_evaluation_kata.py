"""The evaluation kata's scenario files and marks."""

import pytest

from tests import pure_katas

CASE = '{ expected = "hr", routed = "hr", count = 10000 }'
OK = '{ specialist = "hr", ok = true }'
FAILED = '{ specialist = "hr", ok = false, seconds = 0.1 }'


def opened(tmp_path, text):
    return pure_katas.opened(tmp_path, "evaluation", text)


@pytest.mark.parametrize(
    ("text", "place", "facts"),
    [
        ("", "top level", ['"cases"', '"requests"']),
        ('cases = [{ expected = "hr" }]', "case 1", ['"routed"', "missing"]),
        ('cases = [{ expected = "hr", routd = "hr" }]', "case 1", ['"routd"', '"routed"']),
        ('cases = [{ expected = " ", routed = "hr" }]', "case 1, expected", ["empty"]),
        (f"cases = [{CASE}, {CASE}]", "cases", ["20,000", "10,000"]),
        ('cases = []\nroutes = ["hr", "HR"]', "routes", ['"hr"', "twice"]),
        ("cases = []\nalert_above = 0.5", "alert_above", ['"requests"']),
        ("requests = []\nalert_above = 20", "alert_above", ["0", "1"]),
        (f"requests = [{{ attempts = [{OK}, {OK}] }}]", "request 1, attempts", ["last", "ok"]),
        ("requests = [{ attempts = [], count = 0 }]", "request 1, count", ["10,000"]),
    ],
)
def test_a_bad_scenario_names_the_place_and_the_cause(tmp_path, text, place, facts):
    pure_katas.assert_refused(tmp_path, "evaluation", text, place, facts)


@pytest.mark.parametrize("routes", ["", 'routes = ["finance"]'])
def test_a_name_with_a_typo_is_a_warning(tmp_path, routes):
    text = f'{routes}\ncases = [{{ expected = "Finance", routed = "finanse" }}]'
    (warning,) = opened(tmp_path, text).warnings
    assert warning.startswith('case 1, routed: "finanse"')


def test_a_scenario_at_its_limits_passes_on_the_solution(tmp_path):
    attempts = ", ".join([FAILED] * 9 + [OK])
    text = f"cases = [{CASE}]\nrequests = [{{ attempts = [{attempts}], count = 10000 }}]"
    assert not pure_katas.failure_on_the_solution("evaluation", opened(tmp_path, text).scenario)


def test_each_todo_earns_its_own_point(tmp_path):
    pure_katas.assert_each_todo_earns_its_own_point(tmp_path, "evaluation")
