"""The endpoint kata's solution, failure texts, marks and scenario files."""

import asyncio

import pytest

from katas.endpoint import arc
from katas.endpoint.checks.scenario import request
from katas.endpoint.jobs import Jobs
from katas.endpoint.solution import handle_task
from tests import pure_katas
from tests.support import edited, solution


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("ArcError(arc.WRONG_VERSION", "ArcError(arc.PARSE_ERROR", "WRONG_VERSION PARSE_ERROR"),
        ("ArcError(arc.AGENT_NOT_FOUND", "ArcError(-32601", "AGENT_NOT_FOUND METHOD_NOT_FOUND"),
        ("ArcError(arc.AGENT_UNREACHABLE", "ArcError(-32603", "AGENT_UNREACHABLE INTERNAL_ERROR"),
        (
            "ArcError(arc.TASK_ALREADY_CANCELED",
            "ArcError(arc.TASK_NOT_FOUND",
            "TASK_ALREADY_CANCELED TASK_NOT_FOUND",
        ),
    ],
    ids=["validate", "handle", "forward", "handle_task"],
)
def test_a_failure_shows_both_codes_by_name(course, old, new, names):
    course.write(edited(solution("endpoint"), old, new), "endpoint")
    message = course.failures("endpoint")[0]["message"]
    for name in names.split():
        assert f"{name} ({getattr(arc, name)})" in message


@pytest.mark.parametrize("code", [7, True, None, "-32700", []])
def test_a_code_that_arc_does_not_have_is_shown_as_it_is(code):
    assert arc.code_name(code) == repr(code)


def test_the_solution_refuses_an_unknown_task_method():
    with pytest.raises(arc.ArcError) as raised:
        asyncio.run(handle_task(request(method="task.send"), Jobs(), None))
    assert raised.value.code == arc.METHOD_NOT_FOUND


@pytest.mark.slow
def test_each_todo_earns_its_own_point(tmp_path):
    pure_katas.assert_each_todo_earns_its_own_point(tmp_path, "endpoint")


@pytest.mark.parametrize(
    ("steps", "place", "facts"),
    [
        ("", "steps", ["one"]),
        ('{ psot = "hr" }', "step 1", ['"psot"', '"post"']),
        ("{ after = 1 }", "step 1", ["post", "forward", "cancel", "none"]),
        ('{ post = "hr", forward = "hr" }', "step 1", ["cancel", "post and forward"]),
        ('{ post = "hr", reply = {}, error = "x" }', "step 1", ["garbage", "reply and error"]),
        ('{ post = "hr", clean_up = 1 }', "step 1, clean_up", ['"post"']),
        ('{ post = "hr", missing = "metod" }', "step 1, missing", ['"metod"', '"method"']),
        ('{ post = "hr", reply = { due = 2025-01-01 } }', "step 1, reply", ["JSON"]),
        ('{ body = "{}" }', "step 1, body", ["JSON", '"post"']),
        ('{ create = "a", clean_up = 601 }', "step 1, clean_up", ["600"]),
    ],
)
def test_a_bad_scenario_names_the_place_and_the_cause(tmp_path, steps, place, facts):
    pure_katas.assert_refused(tmp_path, "endpoint", f"steps = [{steps}]", place, facts)


def test_a_name_with_one_typing_mistake_is_a_warning(tmp_path):
    text = 'steps = [{ post = "finanse" }, { create = "Audit Q3" }, { cancel = "Audit q3" }]'
    mistake = 'steps = [{ post = "hr", error = "CHAT_NOT_FUND" }]'
    assert '"CHAT_NOT_FOUND"' in pure_katas.opened(tmp_path, "endpoint", mistake).warnings[0]
    agent, task = pure_katas.opened(tmp_path, "endpoint", text).warnings
    assert '"finance"' in agent
    assert '"Audit Q3"' in task
