"""The shape that every kata in the course's list must have."""

import re

import pytest

from coach.answers import answers, fill, starter
from tests.support import KATAS, ROOT, learner_file, solution
from tests.test_attempts import ATTEMPTS

pytestmark = pytest.mark.parametrize("kata", KATAS)


def test_the_starter_is_the_solution_without_its_answers(kata):
    assert (ROOT / learner_file(kata)).read_text("utf-8") == starter(solution(kata))


def test_the_first_run_is_short_and_names_each_todo(course, kata):
    output = course.unittest(kata=kata).stdout
    assert len(output.splitlines()) <= 90
    assert "Traceback" not in output
    first, *others, deep = course.checks(kata)
    assert (first["status"], deep["status"]) == ("passed", "blocked")
    assert [(c["status"], c["blames"]) for c in others] == [("failed", c["todo"]) for c in others]
    assert {check["todo"] for check in others} == set(answers(solution(kata)))


def test_doing_the_todos_in_order_turns_their_checks_green(course, kata):
    every = answers(solution(kata))
    for last in list(every)[:-1]:
        course.write(fill(solution(kata), {n: every[n] for n in every if n <= last}), kata)
        assert {c["todo"] for c in course.failures(kata)} == {n for n in every if n > last}


def test_the_solution_passes_with_every_learner_file_broken(course, kata):
    for name in KATAS:
        course.write("def (", name)
    result = course.unittest(kata=kata, PRACTICE_SOLUTION="1")
    assert result.returncode == 0, result.stdout


def test_each_todo_has_two_hints(kata):
    readme = (ROOT / learner_file(kata)).with_name("README.md").read_text("utf-8")
    numbers = [int(number) for number in re.findall(r"<summary>TODO (\d)", readme)]
    assert numbers == sorted([*answers(solution(kata))] * 2)


def test_there_are_enough_attempts(kata):
    wrong = sum(map(len, ATTEMPTS[kata]["wrong"].values()))
    assert wrong >= (30 if kata == "control" else 12)
    assert len(ATTEMPTS[kata]["right"]) >= (8 if kata == "control" else 3)
