"""`coach grade`."""

import json
import re
import shutil
import signal
import sys
import zipfile
from pathlib import Path

import pytest

from coach import cli
from coach import course as courses
from coach.answers import answers, fill, starter
from coach.grade.assignment import assignment_for
from coach.grade.marks import UNSEEN as UNSEEN_FAILS
from coach.run import results
from coach.run.scratch import Template
from tests.graded import STARTER, assignment_of, grade, grade_here, lay_out, listed_under, rows
from tests.support import KATAS, ROOT, alive, coach, edited, eventually, solution, start

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or Linux's limits")


@pytest.mark.slow
def test_a_held_mark_does_not_lower_the_mean(tmp_path):
    files = {"one.py": solution(), "two.py": "import my_helper"}
    _, output = grade(tmp_path, lay_out(tmp_path / "class", files))
    assert "4.0 of 4" in output


def test_a_class_with_every_kind_of_submission(tmp_path):
    subtle = edited(solution(), "approve(step) is True", "approve(step) is not False")
    codes = {
        "right": (solution(), "4", "passed"),
        "starter": (STARTER, "0", "failed"),
        "partial": (fill(solution(), {1: answers(solution())[1]}), "1", "failed"),
        "subtle": (subtle, "2", "failed"),
        "=1+1 Größe": (subtle, "2", "failed"),
        "imports": ("from solution import *", "0", "error"),
        "exits": ("import os; os._exit(0)", "0", "error"),
        "skips": ("import unittest; raise unittest.SkipTest", "0", "error"),
        "reads": ("input()", "0", "error"),
        "loops": ("while True: pass", "0", "timeout"),
        "floods": ("import os\nwhile True: os.write(1, b'x' * 9999)", "0", "error"),
        "huge": ("#" * 1_000_001, "0", "error"),
    }
    files = {f"{name}/work/supervisor.py": code for name, (code, *_) in codes.items()}
    files |= {"starter/work/test_supervisor.py": "", "imports/work/solution.py": solution()}
    files |= {"twice/a/supervisor.py": solution(), "twice/Supervisor (1).py": STARTER}
    files |= {"absent/notes.txt": "", "right/.venv/supervisor.py": ""}
    marks, output = grade(tmp_path, lay_out(tmp_path / "class", files), PRACTICE_SOLUTION="1")

    expected = {name.replace("=", "'="): tuple(mark) for name, (_, *mark) in codes.items()}
    assert marks == expected | {"twice": ("0", "error"), "absent": ("0", "missing")}
    assert list(marks) == sorted(marks)
    twice = rows(tmp_path)["twice"]["first_failure"]
    assert "a/supervisor.py" in twice and "Supervisor (1).py" in twice
    assert listed_under("rules", output)[0].startswith("4  TODO 3: ")
    header = "learner,score,max_score,status,todo_1,todo_2,todo_3,deep_stage,first_failure"
    header += ",late,notes"
    assert (tmp_path / "grades.csv").read_text("utf-8").startswith(f"\ufeff{header}\n")


@pytest.mark.slow
def test_a_course_sites_flat_export(tmp_path):
    files = {
        "one_11_901_routing.py": solution("routing"),
        "one_11_902_test_routing.py": "",
        "two_LATE_12_903_routing.py": "",
        "two_LATE_12_904_routing-1.py": "#",
        "three.py": starter(solution("routing")),
        "notes.pdf": "",
    }
    source = lay_out(tmp_path / "class", files)
    source = shutil.make_archive(tmp_path / "export", "zip", source)
    marks, output = grade(tmp_path, source, "--kata", "routing")
    assert marks == {"one_11": ("5", "passed"), "two_12": ("0", "error"), "three": ("0", "failed")}
    assert "notes.pdf" in output
    assert [row["late"] for row in rows(tmp_path).values()] == ["no", "", "yes"]


@pytest.mark.slow
def test_a_zip_writes_nothing(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "class.zip", "w") as archive:
        for name in ("../escape/supervisor.py", "one/supervisor.py", "__MACOSX/one/supervisor.py"):
            archive.writestr(name, STARTER)
    assert grade(tmp_path, path)[0] == {"one": ("0", "failed")}
    assert {file.name for file in tmp_path.iterdir()} == {
        "class.zip",
        "grades.csv",
        "grades.records",
    }
    assert [file.name for file in (tmp_path / "grades.records").iterdir()] == ["one"]


@pytest.mark.slow
def test_earlier_grades_are_kept_and_a_bad_scenario_stops_the_run(tmp_path):
    lay_out(tmp_path, {"class/one.py": STARTER, "grades.csv": "my notes", "bad/x.toml": "task ="})
    refused = coach("grade", "class", "--csv", "grades.csv", "--scenarios", "bad", cwd=tmp_path)
    assert (refused.returncode, "x.toml" in refused.stdout) == (2, True)
    grade(tmp_path, "class")
    assert (tmp_path / "grades.1.csv").read_text() == "my notes"


@pytest.mark.slow
@linux_only
def test_the_limits_cost_only_their_own_row(tmp_path):
    spawn = "import subprocess; pid = subprocess.Popen(['sleep', '99']).pid\n"
    spawn += f"open({str(tmp_path / 'pid')!r}, 'w').write(str(pid))\n"
    deaf = "import signal; signal.signal(2, signal.SIG_IGN)\nwhile True: pass"
    files = {"spawns.py": spawn + STARTER, "deaf.py": deaf, "greedy.py": "x = bytes(3 * 2**30)"}
    source = lay_out(tmp_path / "class", files)
    (source / "links").mkdir()
    (source / "links/supervisor.py").symlink_to(ROOT / "solution.py")
    marks, _ = grade(tmp_path, source, "--timeout", "8")
    statuses = {name: status for name, (_, status) in marks.items()}
    assert statuses == {
        "spawns": "failed",
        "deaf": "timeout",
        "greedy": "timeout",
        "links": "missing",
    }
    eventually(lambda: not alive((tmp_path / "pid").read_text()))


@pytest.mark.slow
@linux_only
def test_an_interrupted_run_keeps_its_rows(tmp_path):
    stuck = "import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(999)"
    lay_out(tmp_path / "class", {"a_stuck.py": stuck, "b_quick.py": STARTER})
    command = sys.executable, "-m", "coach", "grade", "class", "--csv", "grades.csv", "--jobs", "2"
    with start(*command, cwd=tmp_path, PYTHONPATH=str(ROOT)) as grader:
        eventually(lambda: (tmp_path / "grades.csv").exists() and rows(tmp_path))
        grader.send_signal(signal.SIGINT)
        assert grader.wait(60) == 130
    assert list(rows(tmp_path)) == ["b_quick"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "scores"), [("supervisor.py", [1, 0, 0, 0]), ("x.txt", [0] * 4)])
def test_gradescope(tmp_path, name, scores):
    lay_out(tmp_path / "submission", {name: fill(solution(), {1: answers(solution())[1]})})
    coach("grade", "submission", "--gradescope", "results/results.json", cwd=tmp_path)
    tests = json.loads((tmp_path / "results/results.json").read_text())["tests"]
    assert [test["score"] for test in tests] == scores
    assert [test["name"] for test in tests] == ["TODO 1", "TODO 2", "TODO 3", "Deep stage"]
    assert (tests[2]["status"], tests[2]["max_score"]) == ("failed", 1)
    first_lost = tests[scores.index(0)]["output"]
    assert first_lost.startswith("TODO 2") if any(scores) else "supervisor.py" in first_lost


@pytest.mark.slow
def test_gradescope_takes_a_lone_file_of_any_name(tmp_path):
    lay_out(tmp_path, {"Mine.PY": fill(solution(), {1: answers(solution())[1]})})
    coach("grade", "Mine.PY", "--gradescope", "results.json", cwd=tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["score"] == 1


@pytest.mark.slow
def test_two_weighted_katas_from_the_download_to_canvas(tmp_path):
    mine = fill(solution(), answers(solution()))
    files = {
        "one_1_11_supervisor.py": mine,
        "one_1_12_routing.py": starter(solution("routing")),
        "two_LATE_2_13_supervisor.py": STARTER,
        "two_LATE_2_14_supervisor_final.py": mine,
        "three_3_15_routing.py": solution("routing"),
        "stranger_9_16_supervisor.py": mine,
    }
    lay_out(tmp_path / "class", files)
    people = "".join(f"Learner {n},{n},x,A,,9\n" for n in range(1, 5))
    head = "Student,ID,SIS Login ID,Section,Lab (7),Exam (8)\n    Points Possible,,,,20,50\n"
    lay_out(tmp_path, {"roster.csv": head + people})
    options = "--kata control=3 --kata routing --roster roster.csv --assignment lab"
    options += " --export out/canvas.csv --feedback pages"
    marks, output = grade(tmp_path, "class", *options.split())

    assert {name: score for name, (score, _) in marks.items()} == {
        "one_1": "3",
        "two_2": "0",
        "three_3": "1",
        "stranger_9": "3",
    }
    three = rows(tmp_path)["three_3"]
    assert (three["max_score"], three["routing_score"], three["routing_todo_4"]) == ("4", "5", "1")
    assert three["control_status"] == "missing"
    assert "SOLUTION markers" in three["notes"]
    exported = (tmp_path / "out/canvas.csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[-1] for line in exported[2:]] == ["15.00", "5.00"]
    assert f"Course: {ROOT}" in output
    (held,) = [line for line in listed_under("To look at:", output) if "Held:" in line]
    assert held.startswith("two_2: Held: control: ") and "14_supervisor_final.py" in held
    assert listed_under("nothing", output) == ["Learner 4 (id 4)"]
    assert listed_under("Not on the roster", output) == ["stranger_9"]
    page = (tmp_path / "pages/one_1.txt").read_text("utf-8")
    assert re.findall(r"\b\d of \d\b", page)[:3] == ["3 of 4", "4 of 4", "0 of 5"]
    assert "TODO 1: " in page
    assert "SOLUTION" not in (tmp_path / "pages/three_3.txt").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("kata", KATAS)
def test_each_katas_solution_gets_full_marks(kata, monkeypatch):
    """Grading starts with a run of the solution, whose report also serves for the submission."""
    reports = {}

    def run_once(template, code, *rest, run=Template.run, **more):
        if code not in reports:
            reports[code] = run(template, code, *rest, **more)
        return reports[code]

    monkeypatch.setattr(Template, "run", run_once)
    assignment = assignment_for(courses.find(), {courses.Kata(ROOT, kata): None}, None, 120)
    grade = assignment.graders[0].grade(solution(kata).encode())
    assert (grade.status, grade.score, grade.review_reason) == ("passed", assignment.max_score, "")


def graded(tmp_path, code):
    return grade_here(tmp_path, {"one.py": code})["one"]


@pytest.mark.slow
def test_identical_files_are_checked_once(tmp_path, monkeypatch):
    assignment_of()
    runs = []
    monkeypatch.setattr(
        results, "run_checks", lambda *_, run=results.run_checks: runs.append(1) or run(*_)
    )
    graded = grade_here(tmp_path, {f"{n}.py": STARTER + "#" * (n == 0) for n in range(30)})
    assert (len(graded), len(runs)) == (30, 2)


def test_sets_have_one_order_whatever_the_shell_says(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    assert results.inherited_env()["PYTHONHASHSEED"] == "0"
    code = "raise ValueError(*set('abcdefghij'))"
    assert graded(tmp_path, code) == graded(tmp_path, code)


@pytest.mark.parametrize("loads", [1, 6])
def test_a_time_out_before_the_deep_stage_is_held(tmp_path, capsys, loads):
    """The process ends as the guard would end it, once `loads` checks have finished."""
    ends = "import os, sys\n"
    ends += f"if len(open(sys.argv[-1] + '.progress').readlines()) >= {loads}: os._exit(124)\n"
    row = graded(tmp_path, solution() + ends)
    earned = [int(row[part]) for part in ("todo_1", "todo_2", "todo_3", "deep_stage")]
    assert (row["status"], earned) == ("timeout", [0, 0, 0, 0])
    assert listed_under("To look at:", capsys.readouterr().out)[0].startswith("one: Held: ")


UNSEEN = """
title = "SECRET title"
task = "SECRET task"
steps = [{ call = "finance", text = "SECRET text" }, { answer = "Done" }]
"""


@pytest.mark.slow
@pytest.mark.parametrize("shown", [False, True])
def test_unseen_scenarios_stay_unseen(tmp_path, shown):
    trap = """
_run = run_supervisor
def run_supervisor(task, *rest, **more):
    if "CRET" in task:
        raise ValueError(task)
    return _run(task, *rest, **more)
"""
    files = {"mine/SECRET.toml": UNSEEN, "one/supervisor.py": solution() + trap}
    lay_out(tmp_path, files)
    options = ["--scenarios", "mine", "--feedback", "pages", "--gradescope", "results.json"]
    marks, output = grade(tmp_path, "one", *options, *["--show-scenarios"] * shown)
    assert marks == {"one": ("3", "failed")}
    assert re.search(r"control.* 1 .*mine", output)
    assert "SECRET" in rows(tmp_path)["one"]["first_failure"]
    assert str(Path("mine/SECRET.toml")) in rows(tmp_path)["one"]["notes"]
    for file in ("results.json", "pages/one.txt"):
        text = (tmp_path / file).read_text("utf-8")
        assert ("SECRET" in text, UNSEEN_FAILS in text.lower()) == (shown, not shown)


def test_gradescope_gets_a_result_when_the_autograder_is_at_fault(tmp_path):
    lay_out(tmp_path, {"one/supervisor.py": STARTER, "mine/x.toml": "SECRET ="})
    options = "--scenarios", "mine", "--gradescope", "results.json"
    assert coach("grade", "one", *options, cwd=tmp_path).returncode == 2
    written = json.loads((tmp_path / "results.json").read_text())
    assert (written["score"], written["tests"]) == (0, [])
    assert written["output"] and "SECRET" not in written["output"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--kata routing --scenarios mine", "mine routing"),
        ("--kata control --kata Control=2", "--kata control"),
        ("--kata control=0", "--kata WEIGHT"),
        ("--csv a.csv --csv b.csv", "--csv"),
        ("--export a.csv", "--export --roster"),
        ("--assignment Lab", "--assignment --roster"),
        ("--show-scenarios", "--show-scenarios --scenarios"),
        ("--roster r.csv --export r.csv", "--export --roster"),
        ("--overrides r.csv --csv r.csv", "--csv --overrides"),
        ("--roster r.csv --gradescope x.json", "--gradescope --roster"),
        ("--overrides r.csv --gradescope x.json", "--gradescope --overrides"),
        ("--roster r.csv --export a.csv", "Canvas id"),
        ("--feedback class/pages", "--feedback submissions"),
    ],
)
def test_no_option_is_dropped(tmp_path, monkeypatch, capsys, options, named):
    roster = "Student,ID,Section,Lab (7)\nPoints Possible,,,5\none,1,A,\n"
    lay_out(tmp_path, {"class/one.py": STARTER, "mine/x.toml": UNSEEN, "r.csv": roster})
    monkeypatch.chdir(tmp_path)
    with pytest.raises((courses.Problem, SystemExit)) as refusal:
        cli.run(cli.parser().parse_args(["grade", "class", *options.split()]))
    message = (capsys.readouterr().err or str(refusal.value)).splitlines()[-1]  # Not the usage.
    assert set(named.split()) <= set(re.findall(r"[\w-]+", message)), message
    assert not (tmp_path / "a.csv").exists()
