"""A mark is the learner's true one, or it is held. No submission reaches a key or a classmate."""

import json
from dataclasses import replace

import pytest

from coach.answers import answers, fill, starter
from coach.course import Kata, find
from coach.grade import command as grading
from coach.run import results
from coach.run.results import Result
from coach.run.scratch import CHANGED
from coach.run.startup import REFUSAL
from tests.graded import STARTER, grade, lay_out, rows
from tests.support import KATAS, ROOT, coach, edited, solution

RIGHT = fill(solution(), answers(solution()))
ASK = "        step = model.next_step(history)\n"


def each_turn(line):
    return edited(RIGHT, ASK, f"        {line}\n{ASK}")


@pytest.fixture(scope="module")
def assignment():
    return grading.assignment_for(find(), {Kata(ROOT, "control"): None}, None, 120)


@pytest.fixture
def grader(assignment):
    return assignment.graders[0]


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
    assert (grade.score, REFUSAL in grade.doubt) == (0, True)


def test_a_leftover_debugger_costs_nothing(grader):
    grade = grader.grade(
        each_turn("turns or (breakpoint(), __import__('pdb').set_trace())").encode()
    )
    assert (grade.status, grade.doubt) == ("passed", "")


@pytest.mark.parametrize(
    ("code", "doubt"),
    [
        (STARTER, ""),
        (each_turn("import my_helpers"), "No module named 'my_helpers'"),
        (STARTER + "import harness.checks", "imports the harness"),
        (solution("routing"), "the code of the kata routing"),
        ("print('Hello')", "may be the wrong file"),
    ],
    ids=range(5),
)
def test_which_marks_are_in_doubt(grader, code, doubt):
    found = grader.grade(code.encode()).doubt
    assert doubt in found if doubt else not found


def test_each_katas_code_is_told_from_every_others(grader):
    failed = Result("", "", "failed")
    for name in KATAS:
        for other in KATAS:
            template = replace(grader.template, kata=Kata(ROOT, name))
            doubt = replace(grader, template=template)._doubt(solution(other), failed, 1)
            assert bool(doubt) == (name != other), (name, other)


def test_full_marks_are_held_if_a_check_was_skipped(grader, monkeypatch):
    fewer = Result("control", "supervisor.py", "passed", "", grader.solved.checks[:-1])
    monkeypatch.setattr(results, "check", lambda *_: fewer)
    assert "did not run" in grader.grade(RIGHT.encode()).doubt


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
    assert (grade.score, grade.doubt) == (0, CHANGED)
    assert grader.grade(STARTER.encode()).doubt == ""


def test_a_copy_that_was_changed_from_outside_is_made_again(grader, monkeypatch):
    damage = [b"raise SystemExit"]

    def check(kata, *rest, run=results.check):
        if damage:
            (kata.root / kata.checks).write_bytes(damage.pop())
        return run(kata, *rest)

    monkeypatch.setattr(results, "check", check)
    assert grader.grade(STARTER.encode()).status == "failed"


def test_a_submission_that_a_classmates_code_changed_is_held(assignment, tmp_path):
    attack = f"open({str(tmp_path / 'class/b.py')!r}, 'w').write('x = 1')"
    lay_out(tmp_path / "class", {"a.py": attack, "b.py": STARTER})
    grading.grade_class(
        assignment, tmp_path / "class", tmp_path / "grades.csv", 1, grading.Outputs()
    )
    assert "Held: supervisor.py was changed during the grading" in rows(tmp_path)["b"]["notes"]


def test_identical_finished_files_are_named(assignment, tmp_path, capsys):
    lay_out(tmp_path / "class", {"a.py": RIGHT, "c.py": STARTER, "d.py": STARTER})
    (tmp_path / "class/b.py").write_bytes(RIGHT.replace("\n", "\r\n").encode("utf-8-sig"))
    grading.grade_class(assignment, tmp_path / "class", None, 1, grading.Outputs())
    listed = capsys.readouterr().out.partition("To look at:\n")[2].partition("\n\n")[0]
    assert listed.splitlines() == [
        "  a: supervisor.py is identical to that of b.",
        "  b: supervisor.py is identical to that of a.",
    ]


@pytest.mark.slow
def test_grading_stops_if_the_solution_fails(course, tmp_path):
    lay_out(tmp_path, {"class/one.py": RIGHT})
    wrong = edited(solution(), '("stopped", "budget"))', '("halted", "budget"))')
    (course.path / "solution.py").write_text(wrong, "utf-8")
    result = coach("grade", tmp_path / "class", "--csv", "grades.csv", cwd=course.path)
    assert (result.returncode, "the course is at fault" in result.stdout) == (2, True)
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
        (('("denied", step', '("refused", step'), "1100"),
        (("        if turns >= max", "        turns += 1\n        if turns >= max"), "1010"),
    ],
    ids=["one yes covers all", "a crash is a yes", "a misspelt trace", "a turn counts twice"],
)
def test_a_slip_costs_its_own_point_and_the_last(grader, edits, points):
    grade = grader.grade(edited(RIGHT, *edits).encode())
    assert "".join(str(int(won)) for won in grade.points.values()) == points


def test_an_unsafe_gate_gets_no_tick_while_another_todo_is_open(course):
    own = answers(solution())
    course.write(fill(solution(), {2: own[2], 3: own[3].replace(" is True", "")}))
    assert "[ ] 1  [x] 2  [ ] 3" in coach("check", "control", cwd=course.path).stdout


def test_a_todo_that_needs_an_open_one_is_not_yet_checked(course):
    course.write(fill(solution("context"), {3: answers(solution("context"))[3]}), "context")
    assert (
        "[?] 3  [ ] 4  0 of 4 TODOs (?: not yet"
        in coach("check", "context", cwd=course.path).stdout
    )


def test_a_todo_that_no_check_names_is_the_courses_fault(course, tmp_path):
    checks = course.path / "test_supervisor.py"
    checks.write_text(checks.read_text("utf-8").replace('"""TODO 2: ', '"""'), "utf-8")
    result = coach("grade", lay_out(tmp_path / "class", {"a.py": RIGHT}), cwd=course.path)
    assert (result.returncode, "names TODO 2" in result.stdout) == (2, True)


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
