"""`coach grade`."""

import csv
import json
import shutil
import signal
import sys
import zipfile

import pytest

from coach import submissions
from coach.answers import answers, fill, starter
from coach.course import Kata, Problem
from tests.support import ROOT, alive, coach, edited, eventually, solution, start

STARTER = starter(solution())
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or Linux's limits")


def lay_out(folder, files):
    for name, code in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(code, "utf-8")
    return folder


def rows(tmp_path):
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["learner"]: row for row in csv.DictReader(file)}


def grade(tmp_path, source, *options, **env):
    result = coach("grade", source, "--csv", "grades.csv", *options, cwd=tmp_path, **env)
    assert result.returncode == 0, result.stdout
    marks = {name: (row["score"], row["status"]) for name, row in rows(tmp_path).items()}
    return marks, result.stdout


def test_a_class_with_every_kind_of_submission(tmp_path):
    subtle = edited(solution(), "if approved:", "if approved is not False:")
    codes = {
        "right": (solution(), "4", "passed"),
        "starter": (STARTER, "0", "failed"),
        "partial": (fill(solution(), {1: answers(solution())[1]}), "1", "failed"),
        "subtle": (subtle, "3", "failed"),
        "=1+1 Größe": (subtle, "3", "failed"),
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
    assert "more than one file" in rows(tmp_path)["twice"]["first_failure"]
    assert "2  TODO 3: only a yes runs an action" in output
    header = "learner,score,max_score,status,todo_1,todo_2,todo_3,deep_stage,first_failure"
    assert (tmp_path / "grades.csv").read_text("utf-8").startswith(f"\ufeff{header}\n")


@pytest.mark.parametrize("zipped", ["", "bare", "wrapped"])
def test_a_course_sites_flat_export(tmp_path, zipped):
    files = {
        "one_11_901_routing.py": solution("routing"),
        "one_11_902_test_routing.py": "",
        "two_LATE_12_903_routing.py": "",
        "two_LATE_12_904_routing-1.py": "",
        "three.py": starter(solution("routing")),
        "notes.pdf": "",
    }
    source = lay_out(tmp_path / "class", files)
    if zipped:
        inside = (source,) if zipped == "bare" else (tmp_path, "class")
        source = shutil.make_archive(tmp_path / "export", "zip", *inside)
    marks, output = grade(tmp_path, source, "--kata", "routing")
    assert marks == {"one_11": ("5", "passed"), "two_12": ("0", "error"), "three": ("0", "failed")}
    assert "notes.pdf" in output


def test_a_zip_writes_nothing_and_has_limits(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "class.zip", "w") as archive:
        for name in ("../escape/supervisor.py", "one/supervisor.py", "__MACOSX/one/supervisor.py"):
            archive.writestr(name, STARTER)
    assert grade(tmp_path, path)[0] == {"one": ("0", "failed")}
    assert {file.name for file in tmp_path.iterdir()} == {"class.zip", "grades.csv"}
    for limit in ("MOST_ZIP_BYTES", "MOST_ZIP_ENTRIES"):
        with monkeypatch.context() as patch, pytest.raises(Problem, match="over the limit"):
            patch.setattr(submissions, limit, 2)
            submissions.entries_of(path, Kata(ROOT, "control")).__enter__()


def test_earlier_grades_are_kept_and_a_bad_scenario_stops_the_run(tmp_path):
    lay_out(tmp_path, {"class/one.py": STARTER, "grades.csv": "my notes", "bad/x.toml": "task ="})
    refused = coach("grade", "class", "--csv", "grades.csv", "--scenarios", "bad", cwd=tmp_path)
    assert (refused.returncode, "x.toml" in refused.stdout) == (2, True)
    grade(tmp_path, "class")
    assert (tmp_path / "grades.1.csv").read_text() == "my notes"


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
        "greedy": "error",
        "links": "missing",
    }
    eventually(lambda: not alive((tmp_path / "pid").read_text()))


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


@pytest.mark.parametrize(("name", "scores"), [("supervisor.py", [1, 0, 0, 0]), ("x.txt", [0] * 4)])
def test_gradescope(tmp_path, name, scores):
    lay_out(tmp_path / "submission", {name: fill(solution(), {1: answers(solution())[1]})})
    coach("grade", "submission", "--gradescope", "results/results.json", cwd=tmp_path)
    tests = json.loads((tmp_path / "results/results.json").read_text())["tests"]
    assert [test["score"] for test in tests] == scores
    assert [test["name"] for test in tests] == ["TODO 1", "TODO 2", "TODO 3", "Deep stage"]
    assert (tests[2]["status"], tests[2]["max_score"]) == ("failed", 1)
    assert tests[2]["output"].startswith(("TODO 3", "There is no supervisor.py"))


def test_gradescope_takes_a_lone_file_of_any_name(tmp_path):
    lay_out(tmp_path, {"Mine.PY": fill(solution(), {1: answers(solution())[1]})})
    coach("grade", "Mine.PY", "--gradescope", "results.json", cwd=tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["score"] == 1
