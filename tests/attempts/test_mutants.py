"""One small change to a solution's answer turns its kata red.

survivors/KATA.toml lists the mutants that stay green: each one's name, and the reason why it
changes nothing that the learner's file demands.
"""

import pytest

from tests.attempts.listed import read
from tests.attempts.mutants import compiles, mutants
from tests.support import KATAS, ROOT, solution

# The answers of review are tests, which its faulty supervisors check.
MUTANTS = {kata: mutants(solution(kata)) for kata in KATAS if kata != "review"}
SURVIVORS = {path.stem: read(path) for path in ROOT.glob("tests/attempts/survivors/*.toml")}


@pytest.mark.parametrize("kata", MUTANTS)
def test_the_unchanged_solution_is_green(warm_course, kata):
    warm_course.write(solution(kata), kata)
    assert warm_course.is_green(kata)


@pytest.mark.parametrize(
    ("kata", "name"),
    [pytest.param(kata, name, id=f"{kata}: {name}") for kata in MUTANTS for name in MUTANTS[kata]],
)
def test_a_mutant_is_red_unless_it_is_listed(warm_course, kata, name):
    if not compiles(MUTANTS[kata][name]):  # As when it deletes the variable of a `nonlocal`.
        assert name.endswith("is deleted")
        return
    warm_course.write(MUTANTS[kata][name], kata)
    if name in SURVIVORS.get(kata, {}):
        assert warm_course.is_green(kata), f"It is red now. Remove it from survivors/{kata}.toml."
    else:
        advice = f"Add a check, or add this to survivors/{kata}.toml:\n'{name}' = \"The reason.\""
        assert not warm_course.is_green(kata), advice


@pytest.mark.parametrize("kata", sorted(SURVIVORS))
def test_each_listed_survivor_exists_and_has_a_reason(kata):
    assert [name for name in SURVIVORS[kata] if name not in MUTANTS[kata]] == []
    assert [name for name, reason in SURVIVORS[kata].items() if not reason.strip()] == []


def test_only_answers_are_mutated_and_each_change_has_its_own_name():
    given = "def gate(approve, n):\n    n = n + 1\n    # TODO 2: ask.\n    # BEGIN SOLUTION\n"
    answer = "    try:\n        return n < n or approve('é')\n    except Exception:\n        pass\n"
    found = mutants(f"{given}{answer * 2}    # END SOLUTION\n    return n > 0\n")
    first = {name: code for name, code in found.items() if not name.endswith(" (2)")}
    assert len(set(found.values())) == len(found) == 2 * len(first)
    old_lines = {
        *given.splitlines(),
        *answer.splitlines(),
        "    # END SOLUTION",
        "    return n > 0",
    }
    new_lines = [
        line.strip() for code in first.values() for line in set(code.splitlines()) - old_lines
    ]
    assert new_lines == [
        "return (approve('é'))",
        "return (n < n)",
        "return (n <= n) or approve('é')",
        "except BaseException:",
        "except OSError:",
    ]
    assert "TODO 2: `n < n` with <=" in first
