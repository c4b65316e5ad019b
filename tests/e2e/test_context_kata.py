"""The context kata's scenario files and marks, and where its solution fails closed."""

import re

import pytest

from coach.answers import answers
from katas.context.checks.sweep import chat
from katas.context.solution import Policy, State, brief
from tests import pure_katas
from tests.support import edited, solution


def opened(tmp_path, text):
    return pure_katas.opened(tmp_path, "context", text)


@pytest.mark.parametrize(
    ("text", "place", "facts"),
    [
        ("", "top level", ["[policy]", "updates"]),
        ('updates = [{}]\ntemplate = "Hi"', "top level", ["[policy]", "updates"]),
        ('[policy]\nmode = "ful"', "[policy] mode", ['"ful"', '"full"']),
        ("[policy]\nlast_messages = -1", "[policy] last_messages", ["0", "10,000"]),
        ('[policy]\nnever = ["User"]', "[policy] never", ['"User"']),
        ('[user]\n"maß" = 1\n[policy]\nnever = "MASS"', "[policy] never", ['"MASS"']),
        ('[policy]\ntemplate = "Hi"', "[policy]", ['"template"', "top"]),
        ("messages = [7]\n[policy]", "message 1", ["text", "7"]),
        ('messages = [{ role = "user" }]\n[policy]', "message 1", ['"text"', "missing"]),
        ('messages = ["a", "b"]\nrepeat = 5001\n[policy]', "repeat", ["5,000"]),
        (f'messages = ["{"x" * 600}"]\nrepeat = 1000\n[policy]', "top level", ["500,000"]),
        (f"[user]\na = {'[' * 22}{']' * 22}\n[policy]", "user", ["20"]),
        ("[user]\na = nan\n[policy]", "user", ["nan"]),
        ("updates = [{ order_ids = [7] }]", "update 1, order_ids", ["text", "7"]),
    ],
)
def test_a_bad_scenario_names_the_place_and_the_cause(tmp_path, text, place, facts):
    pure_katas.assert_refused(tmp_path, "context", text, place, facts)


def test_a_name_one_typo_from_a_real_one_is_a_warning(tmp_path):
    text = """updates = [{ verifed = true }]
        template = "{{user.nmae}}"
        user = { name = "N", phone = "555", Password = "x" }
        policy = { always = ["phones"], never = ["pasword", "PASSWORD"] }"""
    file = opened(tmp_path, text)
    near = [pure_katas.suggested(one) for one in file.warnings]
    assert near == ["verified", "name", "phone", "password"]
    assert not pure_katas.failure_on_the_solution("context", file.scenario)


def test_a_scenario_at_its_limits_passes_on_the_solution(tmp_path):
    updates = ", ".join(f"{{ order_ids = {[f'{n}-{k}' for k in range(10)]} }}" for n in range(100))
    text = f'updates = [{updates}]\nmessages = ["Hi"]\nrepeat = 10000\npolicy = {{ mode = "full" }}'
    assert not pure_katas.failure_on_the_solution("context", opened(tmp_path, text).scenario)


@pytest.mark.slow
def test_each_todo_earns_its_own_point(tmp_path):
    pure_katas.assert_each_todo_earns_its_own_point(tmp_path, "context")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_order_ids_in_a_set_get_one_verdict_under_any_hash_seed(course, seed):
    course.write(edited(solution("context"), "dict.fromkeys(", "set("), "context")
    output = course.unittest(kata="context", PYTHONHASHSEED=str(seed)).stdout
    assert re.findall(r"FAIL: (\w+)", output) == ["test_2_specialists_update_the_state"]


@pytest.mark.slow
@pytest.mark.parametrize("dropped", ["{}", "None", "[]"])
def test_a_scrub_that_drops_empty_values_blames_only_its_own_todo(course, tmp_path, dropped):
    change = "not in hidden", f"not in hidden and scrub(item, never) != {dropped}"
    course.write(edited(solution("context"), *change), "context")
    assert {check["blames"] for check in course.failures("context")} == {2}
    own = {1: None, 2: edited(answers(solution("context"))[2], *change), 3: None, 4: None}
    assert pure_katas.todos_with_points(tmp_path, "context", own) >= {1, 3, 4}


@pytest.mark.parametrize("mode", ["Selective", "FULL", "", None])
def test_the_solution_shows_everything_only_in_full_mode(mode):
    briefing = brief(State(), {"card": "4111"}, chat(*"abc"), Policy(mode, last_messages=1))
    assert (briefing["user"], briefing["messages"]) == ({}, chat("c"))


def test_the_solution_shows_no_message_for_a_negative_number():
    assert brief(State(), {}, chat(*"abc"), Policy(last_messages=-1))["messages"] == []
