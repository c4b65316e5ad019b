"""Each command of the coach, once, on Windows."""

import csv
import json
import zipfile

from coach.answers import starter
from tests.judged_variants import SOURCE
from tests.support import ROOT, edited, solution
from tests.windows.wine import windows_path


def succeeds(result):
    assert result.returncode == 0, result.stdout
    return result.stdout


def test_a_hand_out_shows_its_progress_and_takes_an_update(course):
    instructors, learners = course.path, course.path.parent / "week 1"
    succeeds(course.coach("init", r"..\week 1", "--no-solutions", "--katas", "control"))
    assert not (learners / "solution.py").exists()

    course.path = learners
    progress = succeeds(course.coach())
    assert ("TODO 1" in progress, "[x]" in progress) == (True, False)
    course.write(solution())

    course.path = instructors
    update = "--update", "--katas", "routing", "--zip", r"..\week2.zip"
    succeeds(course.coach("init", r"..\week 1", *update))
    assert (learners / "katas/routing/routing.py").exists()
    assert (learners / "supervisor.py").read_text("utf-8") == solution()
    assert zipfile.is_zipfile(learners.parent / "week2.zip")


def test_check(course):
    course.write(solution())
    (kata,) = json.loads(succeeds(course.coach("check", "control", "--json")))["katas"]
    assert kata["todos"] == {"1": True, "2": True, "3": True}


def test_watch_checks_again_after_a_save(course):
    watch = "-u", "-m", "coach", "watch", "control"
    with course.started(*watch, PYTHONPATH=windows_path(ROOT)) as process:
        assert any("Ctrl-C" in line for line in process.stdout)
        course.write("saved_just_now = = 1")
        assert any("saved_just_now" in line for line in process.stdout)


def test_hint(course):
    assert "max_turns" in succeeds(course.coach("hint", "control", "--todo", 2, "--level", 2))


def test_replay(course):
    result = course.coach("replay", r"scenarios\nagging.toml")
    assert (result.returncode, "TODO 3: " in result.stdout) == (1, True), result.stdout


def test_reset_keeps_a_backup(course):
    course.write("# Zoë's work\n")
    succeeds(course.coach("reset", "control", "--yes"))
    assert (course.path / "supervisor.py").read_text("utf-8") == starter(solution())
    backups = [path for path in (course.path / ".backups").rglob("*") if path.is_file()]
    assert [path.read_text("utf-8") for path in backups] == ["# Zoë's work\n"]


def test_grade(course):
    handed_in = {"Zoë": solution(), "李": starter(solution())}
    with zipfile.ZipFile(course.path.parent / "class.zip", "w") as archive:
        for learner, code in handed_in.items():
            archive.writestr(f"{learner}/supervisor.py", code)
    outputs = "--csv", r"..\marks.csv", "--feedback", r"..\feedback"
    succeeds(course.coach("grade", r"..\class.zip", "--jobs", 1, *outputs))
    rows = csv.DictReader((course.path.parent / "marks.csv").read_text("utf-8-sig").splitlines())
    assert {row["learner"]: row["status"] for row in rows} == {"Zoë": "passed", "李": "failed"}
    assert {path.stem for path in (course.path.parent / "feedback").iterdir()} >= {*handed_in}


def test_autograder(course):
    succeeds(course.coach("autograder", r"..\autograder.zip"))
    with zipfile.ZipFile(course.path.parent / "autograder.zip") as archive:
        script = archive.getinfo("run_autograder")
        assert script.external_attr >> 16 & 0o111 and b"\r" not in archive.read(script)
        assert "course/harness/checks.py" in archive.namelist()


def test_judge(course):
    (course.path / "agent.py").write_text(edited(SOURCE, "is not True", "is False"), "utf-8")
    result = course.coach("judge", r".\agent.py:run", "--json")
    assert result.returncode == 1, result.stdout
    rules = json.loads(result.stdout)["rules"]
    assert [rule for rule, verdict in rules.items() if verdict != "held"] == ["approval"]
