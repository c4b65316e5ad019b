"""The evaluation kata's scenario files and marks."""

import pytest

from harness.failure import CourseFault
from tests import pure_katas

CASE = '{ expected = "hr", routed = "hr", count = 10000 }'
OK = '{ specialist = "hr", ok = true }'
FAILED = '{ specialist = "hr", ok = false, seconds = 0.1 }'


def opened(tmp_path, text):
    return pure_katas.opened(tmp_path, "evaluation", text)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", 'it needs "cases", "requests" or both'),
        ('cases = [{ expected = "hr" }]', 'case 1: "routed" is missing'),
        ('cases = [{ expected = "hr", routd = "hr" }]', 'case 1: .* Did you mean "routed"'),
        ('cases = [{ expected = " ", routed = "hr" }]', "case 1, expected: a name is empty"),
        (f"cases = [{CASE}, {CASE}]", "cases: there are 20,000, over the limit of 10,000"),
        ('cases = []\nroutes = ["hr", "HR"]', 'routes: "hr" stands twice'),
        ("cases = []\nalert_above = 0.5", 'alert_above: this has no effect without "requests"'),
        ("requests = []\nalert_above = 20", "alert_above: should be from 0 to the limit of 1"),
        (f"requests = [{{ attempts = [{OK}, {OK}] }}]", "request 1, attempts: only the last"),
        ("requests = [{ attempts = [], count = 0 }]", "request 1, count: should be from 1"),
    ],
)
def test_a_bad_scenario_names_the_place_and_the_cause(tmp_path, text, said):
    with pytest.raises(CourseFault, match=rf"a\.toml: .*{said}"):
        opened(tmp_path, text)


@pytest.mark.parametrize("routes", ["", 'routes = ["finance"]'])
def test_a_name_one_slip_from_a_real_one_is_a_warning(tmp_path, routes):
    text = f'{routes}\ncases = [{{ expected = "Finance", routed = "finanse" }}]'
    (warning,) = opened(tmp_path, text).warnings
    assert warning.startswith('case 1, routed: "finanse"')


def test_a_scenario_at_its_limits_passes_on_the_solution(tmp_path):
    attempts = ", ".join([FAILED] * 9 + [OK])
    text = f"cases = [{CASE}]\nrequests = [{{ attempts = [{attempts}], count = 10000 }}]"
    assert not pure_katas.failure_on_the_solution("evaluation", opened(tmp_path, text).scenario)


def test_each_todo_earns_its_own_point(tmp_path):
    pure_katas.assert_each_todo_earns_its_own_point(tmp_path, "evaluation")
