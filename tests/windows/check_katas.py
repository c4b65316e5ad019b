"""Each kata, replay and the desk, as a learner runs them on Windows."""

import re

import pytest

from tests.desk_in_a_terminal import chat, speakers
from tests.scenario_files import read, replay
from tests.support import KATAS, edited, learner_file, solution


def test_this_is_windows_with_its_own_encoding(course):
    result = course.python("-c", "import sys; print(sys.platform, sys.stdout.encoding)")
    assert result.stdout.split() == ["win32", "cp1252"]


@pytest.mark.parametrize("kata", KATAS)
def test_a_kata_goes_from_red_to_green(course, kata):
    red = course.unittest(kata=kata)
    assert red.returncode == 1, red.stdout
    assert re.search(r"CheckFailed: TODO \d", red.stdout), red.stdout
    assert "Traceback" not in red.stdout
    # As Notepad can save it.
    (course.path / learner_file(kata)).write_text(solution(kata), "utf-8-sig", newline="\r\n")
    green = course.unittest(kata=kata)
    assert green.returncode == 0, green.stdout
    assert f"the kata {kata}." in green.stdout


def test_replay_asks_the_person(course):
    options = {"stdin": "n\r\ny\r\n", "PRACTICE_SOLUTION": "1"}
    result = replay(course, r"scenarios\nagging.toml", "--ask", **options)
    assert result.returncode == 0, result.stdout
    assert result.stdout.split("Outbox:")[1].count("Big sale!") == 1


def test_replay_prints_text_that_the_code_page_lacks(course):
    (course.path / "my.toml").write_text('task = "t"\nsteps = [{ answer = "é 请" }]', "utf-8")
    result = replay(course, "my.toml")
    assert result.returncode == 0, result.stdout


OWN_SPECIALISTS = """
SPECIALISTS = {"finance": lambda text: "Paid"}
ACTIONS = {"envoyé_请_📧": lambda text: "Sent"}
"""
# What each shell's `>` does to a program's output. Windows PowerShell 5.1 reads it in the console's
# code page, and writes UTF-16. PowerShell does not run here, so these lines stand in for it.
REDIRECTS = {
    "cmd": lambda data: data,
    "powershell_5": lambda data: data.decode("cp437").encode("utf-16"),
}


@pytest.mark.parametrize("saved_by", ["name", *REDIRECTS])
def test_the_smallest_run_plays_again_with_text_that_is_not_ascii(course, saved_by):
    (course.path / "specialists.py").write_text(OWN_SPECIALISTS, "utf-8")
    course.write(edited(solution(), "approve(step) is True", "approve(step) is not False"))
    path = course.path / "my.toml"
    if saved_by == "name":
        assert replay(course, "--smallest", path.name).returncode == 1
    else:
        printed = course.redirected("-m", "harness.replay", "--smallest")
        assert b"envoy" in printed
        path.write_bytes(REDIRECTS[saved_by](printed))
    again = replay(course, path.name)
    assert (again.returncode, "TODO 3: " in again.stdout) == (1, True), again.stdout
    assert read(path).steps[0].name == "envoyé_请_📧"


def test_the_desk_answers(course):
    assert speakers(chat(course, "When is INV-123 due?", "My payslip?")) == ["finance", "hr"]
