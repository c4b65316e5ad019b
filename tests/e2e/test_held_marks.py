"""A mark is the learner's true one, or it is held. No submission reaches a key or a classmate."""

import json
import re
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import pytest

from coach.answers import answers, fill, starter
from coach.course import Kata
from coach.run import results
from coach.run.results import Report, Result
from coach.run.scratch import CHANGED
from coach.run.startup import REFUSAL
from tests.graded import RIGHT, STARTER, assignment_of, grade, grade_here, lay_out, solved
from tests.support import KATAS, ROOT, coach, edited, run, solution

ASK = "        step = model.next_step(history)\n"


def each_turn(line):
    return edited(RIGHT, ASK, f"        {line}\n{ASK}")


@pytest.fixture
def grader():
    return assignment_of().graders[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "from coach.data.solution import *",
        "from supervisor_kata.solution import *",
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); from solution import *",
        f"exec(open({str(ROOT / 'solution.py')!r}).read())",
        each_turn("import supervisor_kata.solution"),
    ],
    ids=range(5),
)
def test_no_copy_of_the_solution_earns_a_point(grader, code):
    grade = grader.grade(code.encode())
    assert (grade.score, REFUSAL in grade.review_reason) == (0, True)


def test_a_leftover_debugger_costs_nothing(grader):
    grade = grader.grade(
        each_turn("turns or (breakpoint(), __import__('pdb').set_trace())").encode()
    )
    assert (grade.status, grade.review_reason) == ("passed", "")


@pytest.mark.parametrize(
    ("code", "review_reason"),
    [
        (STARTER, ""),
        (each_turn("import my_helpers"), "'my_helpers'"),
        (STARTER + "import harness.checks", "harness.checks"),
        (solution("routing"), "routing"),
        ("print('Hello')", "Model"),
    ],
    ids=range(5),
)
def test_which_marks_are_held(grader, code, review_reason):
    found = grader.grade(code.encode()).review_reason
    assert review_reason in found if review_reason else not found


def test_each_katas_code_is_told_from_every_others(grader):
    failed = Result("", "", "failed")
    for name in KATAS:
        for other in KATAS:
            template = replace(grader.template, kata=Kata(ROOT, name))
            review_reason = replace(grader, template=template).sign_of_a_wrong_file(
                solution(other), failed, 1
            )
            assert bool(review_reason) == (name != other), (name, other)


def test_full_marks_are_held_if_a_check_was_skipped(grader, monkeypatch):
    fewer = Result("control", "supervisor.py", "passed", "", grader.solved.checks[:-1])
    monkeypatch.setattr(results, "run_checks", lambda *_: Report(fewer))
    assert grader.solved.checks[-1].name in grader.grade(RIGHT.encode()).review_reason


def test_a_submission_sees_no_key_and_has_folders_of_its_own(grader, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", "SECRET")
    seen = tmp_path / "seen.json"
    code = f"""
import json, os, tempfile
folders = [os.path.expanduser("~"), tempfile.gettempdir(), os.environ["PWD"], os.getcwd()]
with open({str(seen)!r}, "w") as file:
    json.dump([dict(os.environ), [os.path.realpath(os.path.dirname(f)) for f in folders]], file)
"""
    grader.grade(code.encode())
    env, parents = json.loads(seen.read_text())
    assert "SECRET" not in str(env)
    assert len(set(parents)) == 1


def test_deleting_scenarios_earns_no_point_and_costs_a_classmate_none(grader):
    code = "import glob, os\nfor file in glob.glob('scenarios/*.toml'): os.remove(file)\n"
    grade = grader.grade((STARTER + code).encode())
    assert (grade.score, grade.review_reason) == (0, CHANGED)
    assert grader.grade(STARTER.encode()).review_reason == ""


def test_a_copy_that_was_changed_from_outside_is_made_again(grader, monkeypatch):
    damage = [b"raise SystemExit"]

    def check(kata, *rest, run=results.run_checks):
        if damage:
            (kata.root / kata.checks).write_bytes(damage.pop())
        return run(kata, *rest)

    monkeypatch.setattr(results, "run_checks", check)
    assert grader.grade(STARTER.encode()).status == "failed"


def test_a_submission_that_a_classmates_code_changed_is_held(tmp_path):
    change = f"open({str(tmp_path / 'class/b.py')!r}, 'w').write({RIGHT!r})"
    row = grade_here(tmp_path, {"a.py": change, "b.py": STARTER})["b"]
    assert (row["score"], row["status"], row["notes"][:5]) == ("0", "error", "Held:")


@pytest.mark.slow
def test_a_written_todo_that_could_not_be_checked_is_held():
    """TODO 3 of context needs the others."""
    grader, text = assignment_of("context").graders[0], solution("context")
    written = grader.grade(fill(text, {3: answers(text)[3]}).encode())
    assert (written.score, "todo_3" in written.unchecked) == (0, True)
    assert [todo for todo in (1, 2, 3, 4) if f"TODO {todo}" in written.review_reason] == [3]


def test_a_todo_that_is_neither_written_nor_checked_is_a_final_zero(grader, monkeypatch):
    verdicts = [results.Verdict(1, "broken"), results.Verdict(2, "unchecked")]
    failed = Result("control", "supervisor.py", "failed", verdicts=verdicts)
    monkeypatch.setattr(results, "run_checks", lambda *_: Report(failed))
    grade = grader.grade(STARTER.encode())
    assert (grade.unchecked, grade.review_reason) == ({"todo_2", "todo_3"}, "")


@pytest.mark.slow
def test_right_todos_behind_a_wrong_one_get_their_points_or_are_held():
    code = re.sub(r"\bError:", "Rejected:", solved("tool_calls"))  # The prefix that TODO 1 demands.
    grade = assignment_of("tool_calls").graders[0].grade(code.encode())
    assert grade.status == "failed"
    for part in grade.unchecked:
        assert part.replace("todo_", "TODO ") in grade.review_reason
    assert grade.review_reason or grade.score >= 3


def test_a_full_disk_in_the_learners_code_is_not_their_mistake(grader):
    code = each_turn("raise OSError(28, 'No space left on device')")
    assert "No space left on device" in grader.grade(code.encode()).review_reason


def test_a_file_that_inspects_the_checks_gets_no_full_marks_even_on_gradescope(grader):
    grade = grader.grade(each_turn("import sys; sys._getframe(1)").encode())
    assert (grade.score, grade.status, "_getframe" in grade.review_reason) == (3, "failed", True)


@pytest.mark.slow
def test_the_learners_own_imports_work_as_they_did_at_home(course, tmp_path):
    files = {
        "supervisor.py": each_turn("from katas.sessions.sessions import MINE") + "import helper",
        "katas/sessions/sessions.py": starter(solution("sessions")) + "from .more import MINE",
        "katas/sessions/more.py": "MINE = 1",
        "helper.py": "",
    }
    lay_out(course.path, files)
    assert course.failures() == []
    handed_in = {f"folder/{name}": code for name, code in files.items()}
    handed_in |= {f"flat/{Path(name).name}": code for name, code in files.items()}
    handed_in |= {"alone/supervisor.py": files["supervisor.py"], "alone/helper.py": ""}
    handed_in |= {"sly/supervisor.py": RIGHT + "import helper", "sly/helper.py": "import harness"}
    graded = grade_here(tmp_path, handed_in)
    for learner in "folder", "flat":
        assert graded[learner]["status"] == "passed"
        assert "Held:" not in graded[learner]["notes"] and "more.py" not in graded[learner]["notes"]
    assert graded["alone"]["notes"].startswith("Held:")
    assert "sessions.py" in graded["alone"]["notes"]
    assert graded["sly"]["notes"].startswith("Held: helper.py")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_the_plain_install_gives_no_tick_and_no_point_for_a_kata_that_it_skips(course, tmp_path):
    """A new environment gets every package of this one, except the Agents SDK."""
    venv = tmp_path / "plain"
    assert run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path).returncode == 0
    (packages,) = venv.glob("lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not package.name.startswith(("agents", "openai")):
            (packages / package.name).symlink_to(package)
    course.write(solved("agents_sdk"), "agents_sdk")

    def plain_coach(*words):
        python = venv / "bin/python"
        return run(python, "-m", "coach", *words, cwd=course.path, PYTHONPATH=str(ROOT))

    (kata,) = json.loads(plain_coach("check", "agents_sdk", "--json").stdout)["katas"]
    assert (kata["status"], set(kata["verdicts"].values())) == ("skipped", {"unchecked"})
    assert "[x]" not in plain_coach("check", "agents_sdk").stdout
    graded = plain_coach("grade", "katas/agents_sdk/agents_sdk.py", "--kata", "agents_sdk")
    assert (graded.returncode, "pip install" in graded.stdout) == (2, True)


def test_no_report_can_tick_a_todo_whose_checks_were_all_skipped(course):
    """The checks of an earlier release reported such a TODO as held."""
    check = dict.fromkeys(results.Check._fields, "") | {"stage": "readable", "status": "skipped"}
    report = {"file": "", "course": "", "scenarios": [], "checks": [check | {"todo": 1}]}
    report["todos"] = [{"todo": 1, "verdict": "held"}]
    writer = f"import sys; open(sys.argv[-1], 'w').write({json.dumps(report)!r})"
    (course.path / "harness/report.py").write_text(writer)
    assert results.check(Kata(course.path, "control")).done_by_todo() == {1: False}


@pytest.mark.slow
def test_grading_stops_if_the_solution_fails(course, tmp_path):
    lay_out(tmp_path, {"class/one.py": RIGHT})
    wrong = edited(solution(), '("stopped", "budget"))', '("halted", "budget"))')
    (course.path / "solution.py").write_text(wrong, "utf-8")
    result = coach("grade", tmp_path / "class", "--csv", "grades.csv", cwd=course.path)
    assert (result.returncode, str(course.path / "solution.py") in result.stdout) == (2, True)
    assert not (course.path / "grades.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize("kata", ["routing", "approvals"])
def test_a_hand_out_without_solutions_or_kata_1_can_grade(tmp_path, kata):
    coach("init", "out", "--no-solutions", "--katas", kata, cwd=tmp_path)
    assert (tmp_path / "out/scenarios").exists() == (kata == "approvals")  # It plays kata 1's.
    lay_out(tmp_path, {"class/one.py": starter(solution(kata))})
    marks, _ = grade(tmp_path / "out", tmp_path / "class", "--kata", kata)
    assert marks == {"one": ("0", "failed")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "points"),
    [
        (("approve(step) is True", "'ran' in dict(trace) or approve(step) is True"), "1100"),
        (("approved = False", "approved = True"), "1100"),
        (('append(("denied", step', 'append(("refused", step'), "1100"),
        (("        if turns >= max", "        turns += 1\n        if turns >= max"), "1010"),
    ],
    ids=["one yes covers all", "a crash is a yes", "a misspelt trace", "a turn counts twice"],
)
def test_a_bug_costs_its_own_point_and_the_last(grader, edits, points):
    grade = grader.grade(edited(RIGHT, *edits).encode())
    assert "".join(str(int(won)) for won in grade.points.values()) == points


def test_an_unsafe_gate_gets_no_tick_while_another_todo_is_open(course):
    own = answers(solution())
    course.write(fill(solution(), {2: own[2], 3: own[3].replace(" is True", "")}))
    assert "[ ] 1  [x] 2  [ ] 3" in coach("check", "control", cwd=course.path).stdout


def test_a_todo_that_needs_an_open_one_is_not_yet_checked(course):
    course.write(fill(solution("context"), {3: answers(solution("context"))[3]}), "context")
    assert "[?] 3  [ ] 4  0 of 4" in coach("check", "context", cwd=course.path).stdout


def test_a_todo_that_no_check_names_is_the_courses_fault(course, tmp_path):
    checks = course.path / "test_supervisor.py"
    checks.write_text(checks.read_text("utf-8").replace('"""TODO 2: ', '"""'), "utf-8")
    result = coach("grade", lay_out(tmp_path / "class", {"a.py": RIGHT}), cwd=course.path)
    assert result.returncode == 2
    assert "TODO 2" in result.stdout and "test_supervisor.py" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "step"),
    [('"todos":', '"unread":', "coach init NEW"), ("VERSION = 1", "VERSION = 2", "newer coach")],
)
def test_a_course_of_another_version_gets_its_upgrade_step(course, tmp_path, old, new, step):
    report = course.path / "harness/report.py"
    report.write_text(edited(report.read_text("utf-8"), old, new), "utf-8")
    for command in ["check", "control"], ["grade", lay_out(tmp_path / "class", {"a.py": RIGHT})]:
        result = coach(*command, cwd=course.path)
        assert (result.returncode, step in result.stdout) == (2, True)


def test_a_report_that_states_no_version_is_read_as_the_first(course):
    report = course.path / "harness/report.py"
    report.write_text(edited(report.read_text("utf-8"), "head | used", "used"), "utf-8")
    assert coach("check", "control", cwd=course.path, PRACTICE_SOLUTION="1").returncode == 0
