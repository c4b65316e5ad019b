"""What follows a grading: the instructor's records, the feedback, copies, and a regrade."""

import hashlib
import re
import shlex
import sys
from types import SimpleNamespace

import pytest

from coach.answers import answers, fill
from coach.course import Problem
from coach.grade.feedback import NOT_FINAL
from coach.lms import roster_files
from tests.graded import RIGHT, STARTER, grade, grade_here, lay_out, listed_under, rows
from tests.support import ROOT, coach, edited, run, solution

WRONG = edited(RIGHT, "approve(step) is True", "approve(step)")
ASK = "        step = model.next_step(history)\n"
TRAPPED = edited(RIGHT, ASK, f"        max_turns = 0 if 'CRET' in task else max_turns\n{ASK}")
UNSEEN = 'task = "SECRET"\nsteps = [{ call = "finance", text = "Hello" }, { answer = "Done" }]'
OWN_WORDS = RIGHT.replace("It replied", "The answer").replace("There is no", "I know of no")


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """One class, graded outside any course, with an unseen scenario."""
    folder = tmp_path_factory.mktemp("a week")
    partly = fill(solution(), {1: answers(solution())[1]})
    codes = {
        "wrong": WRONG,
        "wrong copy": WRONG.replace("    turns = 0\n", "    turns  =  0  # My own comment\n\n"),
        "trapped": TRAPPED,
        "obvious": RIGHT,
        "obvious too": RIGHT,
        "partly": partly,
        "partly too": partly,
        "starter": STARTER,
        "starter too": STARTER,
        "own words": OWN_WORDS,
        "own words copy": f"# By me\n{OWN_WORDS}",
    }
    files = {f"class/{name}/supervisor.py": code for name, code in codes.items()}
    clutter = ["fake_model.py", "solution.py", "routing.py", *(f"{n}.txt" for n in range(20))]
    files |= {f"class/{name}/{file}": "#" for name in ("obvious", "wrong") for file in clutter}
    lay_out(folder, files | {"unseen/deep/hard one.toml": UNSEEN})
    _, output = grade(folder, "class", "--scenarios", "unseen", "--feedback", "pages")
    return SimpleNamespace(
        folder=folder,
        output=output,
        page=lambda name: (folder / f"pages/{name}.txt").read_text("utf-8"),
        record=lambda name: (folder / f"grades.records/{name}/record.txt").read_text("utf-8"),
    )


@pytest.mark.slow
def test_copies_are_listed_but_not_starters_or_short_right_answers(week):
    listed = dict(line.split(": ", 1) for line in listed_under("To look at:", week.output))
    assert listed.keys() == {"wrong", "wrong copy", "own words", "own words copy"}
    assert listed["wrong"].endswith(" wrong copy.")
    assert "copy" not in week.page("wrong")


@pytest.mark.slow
def test_a_record_has_the_hash_the_version_and_each_lost_points_rule(week):
    record = week.record("wrong")
    handed_in = (week.folder / "class/wrong/supervisor.py").read_bytes()
    assert hashlib.sha256(handed_in).hexdigest() in record
    kept = week.folder / "grades.records/wrong/handed-in/supervisor.py"
    assert kept.read_bytes() == handed_in
    assert re.search(r"Version: .*\b[0-9a-f]{12}\b", record)
    assert [len(re.findall(f"(?m)^  {fact}: .", record)) for fact in ("Rule", "Replay")] == [2, 2]
    assert "Replay:" not in week.record("obvious")


@pytest.mark.slow
def test_only_the_instructor_learns_which_unseen_scenario_failed(week):
    assert "hard one.toml" in week.record("trapped")
    assert "hard one.toml" in rows(week.folder)["trapped"]["notes"]
    assert not re.search("hard.one|SECRET", week.page("trapped"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the command is split as a POSIX shell does")
@pytest.mark.parametrize("learner", ["wrong", "trapped", "partly"])
def test_a_records_command_shows_the_same_failure(week, learner):
    command, headline = re.search(r"Replay: coach (.*)\n\n +(.*)", week.record(learner)).groups()
    result = coach(*shlex.split(command), cwd=week.folder)
    assert result.returncode == (1 if command.startswith("replay") else 0), result.stdout
    assert headline[:40] in result.stdout


@pytest.mark.slow
def test_a_failure_that_one_run_does_not_show_gets_no_replay_of_one_run(tmp_path):
    """The trace is kept from run to run, so each run passes alone."""
    kept = edited(RIGHT, "trace: list[tuple[str, str]] = []", "trace = TRACE") + "\nTRACE = []"
    grade_here(tmp_path, {"one.py": kept})
    record = (tmp_path / "grades.records/one/record.txt").read_text("utf-8")
    assert set(re.findall(r"Replay: coach (\w+)", record)) == {"grade"}


@pytest.mark.slow
def test_feedback_shows_a_failure_once_and_no_list_of_the_courses_files(week):
    page = week.page("wrong")
    assert page.count(rows(week.folder)["wrong"]["first_failure"]) == 1
    assert "solution.py" not in page and "routing.py" not in page
    assert page.count(".txt") == 3
    assert ".txt" not in week.page("obvious") and ".py" not in week.page("obvious")
    assert "19.txt" in rows(week.folder)["obvious"]["notes"]


ROSTER = "Student,ID,Section,Lab (7)\nPoints Possible,,,20\nOne,1,A,\nTwo,2,A,\nThree,3,A,\n"
CLASS = {"one_1_11_supervisor.py": "import mine", "two_2_12_supervisor.py": STARTER}
CLASS["three_3_13_supervisor.py"] = "import theirs"


def regrade(tmp_path, overrides):
    lay_out(tmp_path, {"roster.csv": ROSTER, "overrides.csv": overrides})
    outputs = {"export": tmp_path / "import.csv", "feedback": tmp_path / "pages"}
    outputs["roster"] = roster_files.read(tmp_path / "roster.csv", None)
    return grade_here(tmp_path, CLASS, overrides=tmp_path / "overrides.csv", **outputs)


def test_overrides_reach_the_csv_the_feedback_and_the_export(tmp_path):
    graded = regrade(tmp_path, "learner,score,comment\none_1,3.5,=Seen in class\ntwo_2,1,\n")
    assert [row["score"] for row in graded.values()] == ["3.5", "0", "1"]
    assert [row["notes"].startswith("Held:") for row in graded.values()] == [False, True, False]
    assert "=Seen in class" in graded["one_1"]["notes"]
    page = (tmp_path / "pages/one_1.txt").read_text("utf-8")
    assert ("3.5 of 4" in page, "=Seen in class" in page, NOT_FINAL in page) == (True, True, False)
    assert NOT_FINAL in (tmp_path / "pages/three_3.txt").read_text("utf-8")
    exported = (tmp_path / "import.csv").read_text("utf-8-sig").splitlines()
    assert exported[2:] == ["One,1,A,17.50", "Two,2,A,5.00"]


def test_a_wrong_override_stops_the_grading_before_anything_is_written(tmp_path):
    with pytest.raises(Problem, match="'four'"):
        regrade(tmp_path, "learner,score,comment\nfour,1,\n")
    assert {path.name for path in tmp_path.iterdir()} == {"class", "roster.csv", "overrides.csv"}


@pytest.mark.slow
def test_records_among_the_submissions_are_no_learner_and_none_go_among_the_pages(tmp_path):
    lay_out(tmp_path, {"class/one.py": STARTER, "class/earlier.records/one/supervisor.py": "#"})
    options = "--csv", "pages/grades.csv", "--feedback", "pages"
    assert coach("grade", "class", *options, cwd=tmp_path).returncode == 0
    assert {path.name for path in (tmp_path / "pages").iterdir()} == {"grades.csv", "one.txt"}
    assert (tmp_path / "pages.records/one/record.txt").is_file()


FULL_DISK = """
import resource, signal, sys
from pathlib import Path
from coach.grade import folders, gradebook, marks, submissions
from coach.lms.sites import Owner
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
grade = marks.Grade("passed", {"deep_stage": 1}, {}, "", set())
for name in "earlier.csv", "new.csv":
    try:
        with gradebook.opened(Path(name), {"control": []}) as book:
            for n in range(99):
                book.add(marks.Mark(submissions.HandIn(Owner(f"learner {n}")), {"control": grade}))
    except OSError:
        print("full", name)
try:
    folders.replace(Path("page.txt"), b"new" * 999, Path())
except OSError:
    print("full page.txt")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a file's size")
def test_a_full_disk_leaves_no_cut_off_backup_page_or_row(tmp_path):
    earlier = {"earlier.csv": "x" * 2000, "page.txt": "My comment"}
    lay_out(tmp_path, earlier)
    output = run(sys.executable, "-Bc", FULL_DISK, cwd=tmp_path, PYTHONPATH=str(ROOT)).stdout
    assert re.findall("(?m)^full (.*)", output) == ["earlier.csv", "new.csv", "page.txt"], output
    left = {file.name: file.read_text("utf-8") for file in tmp_path.rglob("*") if file.is_file()}
    assert left.pop("new.csv").endswith(",1,1,passed,1,,,\n")
    assert left == earlier | {"page.1.txt": "My comment"}
