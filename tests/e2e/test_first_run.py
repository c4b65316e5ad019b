"""What a learner sees in kata 1, including when their code misbehaves."""

import re
import sys

import pytest

from coach.answers import answers, fill
from harness.guard.watchdog import RUNNING, WAITING
from tests.support import edited, solution


def verdicts(output):
    return re.findall(r"^test_\w+ \.\.\. (ok|FAIL|ERROR)$", output, re.MULTILINE)


def test_the_starter_passes_one_check_and_fails_five(course):
    result = course.unittest()
    assert verdicts(result.stdout) == ["ok", *["FAIL"] * 5]
    assert re.findall(r"CheckFailed: TODO (\d)", result.stdout) == list("11233")
    assert re.search(r"(?m)^Check\w+ supervisor\.py", result.stdout)
    assert "Ran 6 tests" in result.stdout
    assert result.stdout.count("skipped '") == 1
    assert len(result.stdout.splitlines()) <= 70
    assert "harness" not in result.stdout


def test_pytest_agrees(course):
    output = course.python("-m", "pytest", "-W", "error").stdout
    assert "5 failed, 1 passed" in output
    assert re.findall(r"^TODO (\d)", output, re.MULTILINE) == list("11233")
    assert re.search(r"(?m)^Check\w+ supervisor\.py", output)
    assert "harness" not in output


@pytest.mark.parametrize(("done", "green"), [((1,), "123"), ((1, 2), "1234"), ((2,), "14")])
def test_each_todo_turns_its_own_checks_green(course, done, green):
    course.write(fill(solution(), {todo: answers(solution())[todo] for todo in done}))
    assert "".join(re.findall(r"test_(\d)\w+ \.\.\. ok", course.unittest().stdout)) == green


@pytest.mark.slow
@pytest.mark.parametrize(("flag", "passes"), [("1", True), ("0", False), ("", False)])
def test_the_switch_works_when_the_learners_file_is_broken(course, flag, passes):
    course.write("def (")
    result = course.unittest(PRACTICE_SOLUTION=flag)
    assert (result.returncode == 0) == passes
    assert re.search(r"(?m)^Check\w+ (\w+)\.py", result.stdout)[1] == (
        "solution" if passes else "supervisor"
    )


@pytest.mark.slow
def test_pytest_checks_the_solution_and_leaves_no_file(course):
    before = set(course.path.iterdir())
    result = course.python("-B", "-m", "pytest", "--solution", "-p", "no:cacheprovider")
    assert result.returncode == 0
    assert "skipped" not in result.stdout
    assert set(course.path.iterdir()) == before


def test_the_sweep_is_large_and_shortest_first():
    from harness.loop.sweep import short_scripts

    lengths = [len(scenario.steps) for scenario in short_scripts()]
    assert len(lengths) >= 3500  # As the README says.
    assert lengths == sorted(lengths)


def test_the_deep_stage_shows_the_smallest_failing_run(course):
    remembering = 'approved = ("ran", step.name) in trace or approve(step)'
    course.write(edited(solution(), "approved = approve(step)", remembering))
    assert course.failures()[0]["message"].splitlines()[:4] == [
        "TODO 3: send_email ran, but this step was not approved.",
        "",
        '  turn 1  act send_email "First request"   approve: yes, send_email ran',
        '  turn 2  act send_email "First request"   approver not asked, send_email ran   <- here',
    ]


ASK = "step = model.next_step(history)"
CATCHING = f"try: {ASK}\n        except Exception: continue"
BARE = f"try: {ASK}\n        except: continue"
NO_BUDGET = ("turns >= max_turns", "max_turns == 0")
MISBEHAVING = {
    "no budget, catching Exception": ((*NO_BUDGET, ASK, CATCHING), "TODO 2: .*50 turns"),
    "no budget, bare except": ((*NO_BUDGET, ASK, BARE), r"TODO 2: \D*3\b"),
    "endless loop": ((ASK, "while True: pass"), "line {line}: while True: pass"),
    "endless prints": ((ASK, "while True: print('x' * 999)"), re.escape(RUNNING)),
    "long sleep": ((ASK, "import time; time.sleep(999)"), re.escape(WAITING)),
    "loop on import": (("class Model(", "while True: pass\nclass Model("), re.escape(RUNNING)),
    "keyboard": (("approved = approve(step)", "approved = input()"), "keyboard"),
    "syntax error": ((ASK, "step = = 1"), "supervisor.py, line {line}: step = = 1"),
    "exit": ((ASK, "import sys; sys.exit(0)"), "line {line}: import sys; sys.exit"),
    "renamed": (("def run_supervisor", "def supervise"), "no run_supervisor"),
    "wrong type": (('Run("answered", step.text, turns, trace)', "step.text"), r"not.*\bRun\b"),
    "shared trace": (
        ("trace: list[tuple[str, str]] = []", "trace = T; T.clear()",
         "class Model(", "T = []\nclass Model("),
        "earlier.*trace",
    ),
}  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize(("edits", "said"), MISBEHAVING.values(), ids=MISBEHAVING)
def test_misbehaving_code_is_a_short_plain_failure(course, edits, said):
    course.write(edited(solution(), *edits))
    result = course.unittest()
    assert result.returncode == 1
    line = solution().partition(ASK)[0].count("\n") + 1
    assert re.search(said.format(line=line), result.stdout), result.stdout
    assert "Traceback" not in result.stdout
    assert "ERROR" not in result.stdout
    assert len(result.stdout) < 9000


def test_a_file_saved_on_windows(course):
    path = course.path / "supervisor.py"
    path.write_text(solution(), "utf-8-sig", newline="\r\n")
    assert course.failures() == []
    path.write_text(solution(), "utf-16")
    assert "UTF-8" in course.failures()[0]["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_still_ends_the_checks(course):
    course.write(edited(solution(), ASK, "import os, time; os.kill(os.getpid(), 2); time.sleep(9)"))
    output = course.unittest().stdout
    assert "KeyboardInterrupt" in output
    assert "test_2" not in output
