"""The checks, checked: wrong attempts fail naming their TODO, and right ones pass."""

import pytest

from tests.attempts.listed import (
    COSTS_MORE,
    RIGHT,
    WRONG,
    assert_fails_naming,
)
from tests.support import KATAS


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
