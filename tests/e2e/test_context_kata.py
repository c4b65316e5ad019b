"""The context kata's scenario files and marks, and where its solution fails closed."""

import re

import pytest

from coach.answers import answers
from harness.failure import CourseFault
from katas.context.checks.sweep import chat
from katas.context.solution import Policy, State, brief
from tests import pure_katas
from tests.support import edited, solution


def opened(tmp_path, text):
    return pure_katas.opened(tmp_path, "context", text)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", r"\[policy\] is missing"),
        ('updates = [{}]\ntemplate = "Hi"', r"\[policy\] is missing"),
        ('[policy]\nmode = "ful"', 'Did you mean "full"'),
        ("[policy]\nlast_messages = -1", r"\[policy\] last_messages: should be from 0"),
        ('[policy]\nnever = ["User"]', 'leaves open what "User" does'),
        ('[user]\n"maß" = 1\n[policy]\nnever = "MASS"', "right answers differ"),
        ('[policy]\ntemplate = "Hi"', "It belongs at the top of the file"),
        ("messages = [7]\n[policy]", "message 1: should be text"),
        ('messages = [{ role = "user" }]\n[policy]', 'message 1: "text" is missing'),
        ('messages = ["a", "b"]\nrepeat = 5001\n[policy]', "repeat: .* the limit of 5,000"),
        (f'messages = ["{"x" * 600}"]\nrepeat = 1000\n[policy]', "limit of 500,000 characters"),
        (f"[user]\na = {'[' * 22}{']' * 22}\n[policy]", "user: it is nested over the limit"),
        ("[user]\na = nan\n[policy]", "user: nan equals nothing"),
        ("updates = [{ order_ids = [7] }]", "update 1, order_ids: should be text"),
    ],
)
def test_a_bad_scenario_names_the_place_and_the_cause(tmp_path, text, said):
    with pytest.raises(CourseFault, match=rf"a\.toml: .*{said}"):
        opened(tmp_path, text)


def test_a_name_one_slip_from_a_real_one_is_a_warning(tmp_path):
    text = """updates = [{ verifed = true }]
        template = "{{user.nmae}}"
        user = { name = "N", phone = "555", Password = "x" }
        policy = { always = ["phones"], never = ["pasword", "PASSWORD"] }"""
    file = opened(tmp_path, text)
    near = [re.search(r'mean "(\w+)"', one)[1] for one in file.warnings]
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
