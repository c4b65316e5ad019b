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
    original,
    read,
    report_on,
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
    todos = assert_fails_naming(report_on(course, kata, code), todo)
    verdicts = {one["todo"]: one["verdict"] for one in todos}
    assert verdicts.pop(todo) == "broken"
    if request.node.callspec.id not in COSTS_MORE[kata]:
        assert set(verdicts.values()) == {"held"}, verdicts


@pytest.mark.parametrize("kata", KATAS)
def test_nine_in_ten_wrong_attempts_keep_all_other_points(kata):
    assert len(COSTS_MORE[kata]) <= sum(one.values[0] == kata for one in WRONG) / 10


@pytest.mark.parametrize(("kata", "code"), RIGHT)
def test_a_right_attempt_passes(course, kata, code):
    report = report_on(course, kata, code, hypothesis=True)
    checks = report["checks"]
    assert {one["verdict"] for one in report["todos"]} == {"held"}, checks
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
    assert_fails_naming(report_on(other_course, "control", code), todo)


def with_the_first_todos_done(kata, last):
    every = answers(solution(kata))
    if kata != "capstone":
        return fill(solution(kata), {todo: every[todo] for todo in every if todo <= last})
    # The capstone's first answer calls the later ones, so its first steps come from other files.
    if last == 5:
        unwritten = 'def my_team(*tools):\n    raise NotImplementedError("TODO 6")'
        return f"{solution(kata)}\n\n{unwritten}"
    attempts = read(ROOT / "tests/attempts/blind/capstone-1.toml")
    released = original(kata, attempts)
    return released if last == 4 else fill(released, {4: attempts["milestones"][str(last)]})


@pytest.mark.parametrize("kata", KATAS)
def test_doing_the_todos_in_order_turns_their_checks_green(course, kata):
    todos = list(range(1, max(answers(solution(kata))) + 1))
    for last in todos[:-1]:
        course.write(with_the_first_todos_done(kata, last), kata)
        report = course.report(kata)
        readable = [check for check in report["checks"] if check["stage"] == "readable"]
        assert {one["todo"] for one in readable if one["status"] != "passed"} == set(todos[last:])
        assert [one["todo"] for one in report["todos"] if one["verdict"] == "held"] == todos[:last]
