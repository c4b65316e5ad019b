"""The checks, checked: wrong attempts fail naming their TODO, and right ones pass.

In attempts/<kata>.toml, a wrong attempt is a list of edits to the solution (old, new, ...)
under the TODO that it gets wrong. A right one has other code for some TODOs, or code to
`append` that redefines a function.
"""

import pytest

from coach.answers import answers, fill
from tests.support import KATAS, ROOT, edited, solution, tomllib

ATTEMPTS = {
    kata: tomllib.loads((ROOT / f"tests/attempts/{kata}.toml").read_text("utf-8")) for kata in KATAS
}
WRONG = [
    pytest.param(kata, int(todo), edits, id=f"{kata}: {name}")
    for kata in KATAS
    for todo, attempts in ATTEMPTS[kata]["wrong"].items()
    for name, edits in attempts.items()
]
RIGHT = [
    pytest.param(kata, parts, id=f"{kata}: {name}")
    for kata in KATAS
    for name, parts in ATTEMPTS[kata]["right"].items()
]


@pytest.mark.parametrize(("kata", "todo", "edits"), WRONG)
def test_a_wrong_attempt_fails_without_hypothesis(course, kata, todo, edits):
    course.write(edited(solution(kata), *edits), kata)
    failures = course.failures(kata)
    assert failures, "it passed"
    assert failures[0]["message"].startswith(f"TODO {todo}: "), failures[0]["message"]


@pytest.mark.parametrize(("kata", "parts"), RIGHT)
def test_a_right_attempt_passes(course, kata, parts):
    own = {int(todo): code for todo, code in parts.items() if todo != "append"}
    code = fill(solution(kata), answers(solution(kata)) | own)
    course.write(f"{code}\n\n{parts.get('append', '')}", kata)
    checks = course.checks(kata, hypothesis=True)
    assert [check["message"] for check in checks if check["status"] != "passed"] == []
    assert any(check["stage"] == "deep" for check in checks)
