"""The checks, checked: wrong attempts fail naming their TODO, and right ones pass."""

from contextlib import closing

import pytest

from coach.answers import answers, fill
from tests.attempts.listed import (
    ATTEMPTS,
    COSTS_MORE,
    ON_CALL,
    RIGHT,
    WRONG,
    assert_fails_naming,
    read,
    wrong_attempts,
)
from tests.attempts.warm import WarmCourse
from tests.support import KATAS, ROOT, solution


@pytest.fixture
def course(warm_course):
    return warm_course


@pytest.fixture(scope="session")
def other_course(tmp_path_factory):
    with closing(WarmCourse(tmp_path_factory.mktemp("other") / "course")) as course:
        (course.path / "specialists.py").write_text(ON_CALL)
        for file in course.path.glob("scenarios/*.toml"):
            file.unlink()
        yield course


@pytest.mark.parametrize(("kata", "todo", "code"), WRONG)
def test_a_wrong_attempt_fails_without_hypothesis(course, kata, todo, code, request):
    course.write(code, kata)
    verdicts = {one["todo"]: one["verdict"] for one in assert_fails_naming(course, kata, todo)}
    assert verdicts.pop(todo) == "broken"
    if request.node.callspec.id not in COSTS_MORE[kata]:
        assert set(verdicts.values()) == {"held"}, verdicts


@pytest.mark.parametrize("kata", KATAS)
def test_nine_in_ten_wrong_attempts_keep_all_other_points(kata):
    assert len(COSTS_MORE[kata]) <= sum(one.values[0] == kata for one in WRONG) / 10


@pytest.mark.parametrize(("kata", "code"), RIGHT)
def test_a_right_attempt_passes(course, kata, code):
    course.write(code, kata)
    checks = course.checks(kata, hypothesis=True)
    assert [check["message"] for check in checks if check["status"] != "passed"] == []
    assert any(check["stage"] == "deep" for check in checks)


@pytest.mark.parametrize(
    ("todo", "code"),
    [
        pytest.param(*rest, id=name)
        for name, *rest in wrong_attempts("control", ATTEMPTS["control"])
    ],
)
def test_a_wrong_attempt_at_kata_1_fails_with_other_specialists(other_course, todo, code):
    other_course.write(code)
    assert_fails_naming(other_course, "control", todo)


@pytest.mark.parametrize("kata", KATAS)
def test_doing_the_todos_in_order_turns_their_checks_green(course, kata):
    every = answers(solution(kata))
    todos = list(range(1, max(every) + 1))
    milestones = read(ROOT / "tests/attempts/blind/capstone-1.toml")["milestones"]
    for last in todos[:-1]:
        done = {todo: every[todo] for todo in every if todo <= last}
        course.write(fill(solution(kata), done or {4: milestones[str(last)]}), kata)
        report = course.report(kata)
        readable = [check for check in report["checks"] if check["stage"] == "readable"]
        assert {one["todo"] for one in readable if one["status"] != "passed"} == set(todos[last:])
        assert [one["todo"] for one in report["todos"] if one["verdict"] == "held"] == todos[:last]
