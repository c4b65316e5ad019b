"""The shape that every kata in the course's list must have."""

import re
import sys

import pytest

from coach.answers import answers, fill, starter
from tests.support import KATAS, ROOT, bare, checks_file, learner_file, run, solution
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


def test_the_readme_shows_what_its_story_does_to_the_starter(course, kata):
    """The first text block after the command. A line with only "..." stands for lines left out."""
    command = ("-m", "harness.replay", "--kata", kata)
    readme = (ROOT / learner_file(kata)).with_name("README.md").read_text("utf-8")
    shown = re.search(rf"{' '.join(command)}\b.*?```text\n(.*?)```", readme, re.DOTALL)[1]
    disaster = course.python(*command)
    assert disaster.returncode == 1
    assert "not written yet" not in disaster.stdout
    pieces = map(re.escape, re.split(r"(?m)^ *\.\.\.\n", shown))
    assert re.search(".*".join(pieces), disaster.stdout, re.DOTALL), disaster.stdout
    assert course.python(*command, PRACTICE_SOLUTION="1").returncode == 0


def test_it_ships_scenarios(kata):
    assert len(list((ROOT / learner_file(kata)).with_name("scenarios").glob("*.toml"))) >= 4


def test_the_manuals_scenario_passes_on_the_solution_and_fails_on_the_starter(course, kata):
    page = "docs/scenarios.md" if kata == "control" else f"katas/{kata}/scenarios/README.md"
    example = re.search(r"```toml\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]
    (course.path / "example.toml").write_text(example, "utf-8")
    command = ("-m", "harness.replay", "example.toml")
    assert course.python(*command, "--validate").stdout == "1 of 1 scenario files are sound.\n"
    assert course.python(*command, "--kata", kata, PRACTICE_SOLUTION="1").returncode == 0
    assert course.python(*command).returncode == 1


def test_a_wrong_start_runs_the_checks_or_says_how_to(course, kata):
    learner, checks = course.path / learner_file(kata), course.path / checks_file(kata)
    command = "python3 -m unittest -v" + ("" if kata == "control" else f" {checks_file(kata)}")
    for arguments, folder in (
        ([learner], course.path),
        (["-m", "unittest", learner_file(kata)], course.path),
        (["-m", "unittest", learner.name], learner.parent),
        ([checks], course.path.parent),
        (["-m", "unittest"], learner.parent),
    ):
        result = run(sys.executable, *bare(kata), *arguments, cwd=folder)
        assert result.returncode == 1, arguments
        assert command in result.stdout, result.stdout
        assert "Traceback" not in result.stdout
