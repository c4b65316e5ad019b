"""The shape that every kata in the course's list must have."""

import re
import sys

import pytest

from coach.answers import answers, starter
from tests.support import KATAS, ROOT, bare, checks_file, learner_file, run, solution

pytestmark = pytest.mark.parametrize("kata", KATAS)
BLANK_PAGE = "capstone"  # Its starter has no code, so each check fails for TODO 1.


def todos(kata):
    return list(range(1, max(answers(solution(kata))) + 1))


def test_the_starter_is_the_solution_without_its_answers(kata):
    assert (ROOT / learner_file(kata)).read_text("utf-8") == starter(solution(kata))


def test_the_first_run_is_short_and_names_each_todo(course, kata):
    output = course.unittest(kata=kata).stdout
    assert len(output.splitlines()) <= 90
    assert "Traceback" not in output
    first, *others, deep = course.checks(kata)
    assert (first["status"], deep["status"]) == ("passed", "blocked")
    due = [("failed", 1 if kata == BLANK_PAGE else check["todo"]) for check in others]
    assert [(check["status"], check["blames"]) for check in others] == due
    assert {check["todo"] for check in others} == set(todos(kata))


def test_each_todo_has_two_hints(kata):
    readme = (ROOT / learner_file(kata)).with_name("README.md").read_text("utf-8")
    numbers = [int(number) for number in re.findall(r"<summary>TODO (\d)", readme)]
    assert numbers == sorted(todos(kata) * 2)


@pytest.mark.slow
def test_the_readme_shows_what_its_example_does_to_the_starter(course, kata):
    """The first text block after the command. A line with only "..." stands for lines left out."""
    command = ("-m", "harness.replay", "--kata", kata)
    readme = (ROOT / learner_file(kata)).with_name("README.md").read_text("utf-8")
    shown = re.search(rf"{' '.join(command)}\b.*?```text\n(.*?)```", readme, re.DOTALL)[1]
    disaster = course.python(*command)
    assert disaster.returncode == 1
    assert ("not written" in disaster.stdout) == (kata == BLANK_PAGE)
    pieces = map(re.escape, re.split(r"(?m)^ *\.\.\.\n", shown))
    assert re.search(".*".join(pieces), disaster.stdout, re.DOTALL), disaster.stdout
    assert course.python(*command, PRACTICE_SOLUTION="1").returncode == 0


@pytest.mark.slow
def test_the_manuals_scenario_passes_on_the_solution_and_fails_on_the_starter(course, kata):
    page = "docs/scenarios.md" if kata == "control" else f"katas/{kata}/scenarios/README.md"
    example = re.search(r"```toml\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]
    (course.path / "example.toml").write_text(example, "utf-8")
    command = ("-m", "harness.replay", "example.toml")
    assert re.fullmatch(r"1\D+1\D+", course.python(*command, "--validate").stdout)
    assert course.python(*command, "--kata", kata, PRACTICE_SOLUTION="1").returncode == 0
    assert course.python(*command).returncode == 1


@pytest.mark.slow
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
        if "No module named" in result.stdout and learner.name in str(arguments[-1]):
            # Python stops at the file's first import from the course, and shows that line.
            assert f"Start {checks.name}, not this file." in result.stdout, result.stdout
        else:
            assert command in result.stdout, result.stdout
            assert "Traceback" not in result.stdout


def test_a_green_run_ends_with_the_closing_question_and_the_next_kata(course, kata):
    for name in KATAS:  # A kata needs no other kata's file.
        course.write(solution(kata) if name == kata else "def (", name)
    *_, question, following, _, _, _, _, verdict = course.unittest(kata=kata).stdout.splitlines()
    later = KATAS[KATAS.index(kata) + 1 :]
    assert re.fullmatch(r"Think about it: .{20,250}\?", question)
    assert verdict.startswith("OK")
    assert following.startswith(f"You have finished the kata {kata}. ")
    if sys.version_info >= (3, 11) or kata == "agents_sdk":
        assert (f"katas/{later[0]}/README.md" if later else "last") in following
        assert ("core path" in following) == (kata == "capstone")
