"""Marks on their way back to Canvas and Moodle."""

import csv
import io
import re

import pytest

from coach.course import Problem
from coach.grade import export
from coach.grade.marks import Grade, Mark
from coach.grade.submissions import HandIn
from coach.lms import roster, roster_files
from coach.lms.sites import read_name
from tests.graded import listed_under

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Notes,Week 1 (71),Week 2 (72),Current Score (2026)
,,,,,,Manual Posting,,
    Points Possible,,,,,,10.00,"1,000.00",(read only)
"One, Learner",1001,0042,one,A,,,5.00,50.00
"One, Learner",1002,0043,other,A,,,,
"=""=1+1\"\"",1003,0044,three,A,,,,
"Four, Learner",1004,0045,four,A,,EX,,
"Five, Learner",1005,0046,five,A,,6.50,,
"Six, Learner",1006,0047,six,A,,2.00,,
"""
MOODLE = """\
Identifier,"Full name",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Online text","Last modified (grade)","Feedback comments"
"Participant 201","Learner One","Submitted for grading - 2 hours late",,7.50,Yes,-,"a
b",-,"- good"
"Participant 202","@Learner Two","No submission - Assignment is overdue",3.00,7.50,Yes,-,,\
"Monday, 2 March 2026, 9:00 AM",
"Participant 203","Learner Three","Submitted for grading",,7.50,No,-,,-,
"""


def mark(name, score, review_reason=""):
    owner = read_name(name)[0]
    status = "error" if review_reason else "failed"
    points = {f"todo_{n}": n < score for n in range(4)}
    return Mark(
        HandIn(owner),
        {
            "control": Grade(
                status, points, dict.fromkeys(points, '<b> & \n"c"'), "why", set(), review_reason
            )
        },
    )


def as_saved(text, way):
    rows = list(csv.reader(io.StringIO(text)))
    separator = {"semicolons": ";", "tabs": "\t"}.get(way, ",")
    if way == "semicolons":
        swap = str.maketrans(",.", ".,")
        rows = [[c.translate(swap) if c[-3:-2] == "." else c for c in row] for row in rows]
    if way == "title":
        rows = [["Marks, spring"], [], *rows, [""] * 5]
    if way == "capitals":
        rows[0] = [f" {heading.upper()} " for heading in rows[0]]
    csv.writer(saved := io.StringIO(), delimiter=separator).writerows(rows)
    return "\ufeff" * (way != "plain") + saved.getvalue()


def exported(tmp_path, text, marks, assignment=None):
    (tmp_path / "roster.csv").write_bytes(text.encode())
    sheet = roster_files.read(tmp_path / "roster.csv", assignment)
    if marks:
        export.join(sheet, [one.hand_in for one in marks])
    for one in marks:
        export.add(sheet, one)
    sheet.write(tmp_path / "export.csv")
    with (tmp_path / "export.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file)), sheet


def ids_under(title, summary):
    return re.findall(r"\(id (\d+)\)", "".join(listed_under(title, summary)))


WAYS = pytest.mark.parametrize("way", ["plain", "semicolons", "tabs", "title", "capitals"])


@WAYS
def test_canvas_gets_one_assignments_column_joined_by_id(tmp_path, way):
    marks = [mark("learnerone_01002_1_a.py", 3), mark("x_1003_2_a.py", 0, "it does not load")]
    marks += [mark("x_1004_3_a.py", 4), mark("x_1006_4_a.py", 0), mark("onelearner_9_5_a.py", 4)]
    rows, sheet = exported(tmp_path, as_saved(CANVAS, way), marks, "week 1")
    assert rows[0][:5] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    assert rows[0][5].lower() == "week 1 (71)"
    assert rows[1:] == [
        ["    Points Possible", "", "", "", "", "10.00"],
        ["One, Learner", "1002", "0043", "other", "A", "7.50"],
        ["Six, Learner", "1006", "0047", "six", "A", "0.00"],
    ]
    summary = sheet.summary()
    assert ids_under("nothing", summary) == ["1001", "1005"]
    assert ids_under("To look at", summary) == ["1003"]
    assert ids_under("earlier", summary) == ["1006"]
    assert ids_under(roster.MOODLE_ZEROS, summary) == []
    assert listed_under("Not on the roster", summary) == ["onelearner_9"]
    rows, _ = exported(tmp_path, as_saved(CANVAS, way), marks, "72")
    assert rows[2][-1] == "750.00"
    rows, _ = exported(tmp_path, as_saved(CANVAS, way), [mark("x_1003_2_a.py", 2)], "71")
    assert rows[2] == ['\'="=1+1"', "1003", "0044", "three", "A", "5.00"]


def test_canvas_with_last_and_first_names_and_one_assignment(tmp_path):
    text = "LastName,FirstName,ID,SIS Login ID,Section,Lab (5)\n    Points Possible,,,,,2.5\n"
    rows, _ = exported(tmp_path, text + "One,Learner,7,one,A,\n", [mark("one_7_1_a.py", 1)])
    assert rows[0] == ["Student", "ID", "SIS Login ID", "Section", "Lab (5)"]
    assert rows[2] == ["One, Learner", "7", "one", "A", "0.63"]


@WAYS
def test_moodle_gets_only_the_rows_with_a_mark(tmp_path, way):
    marks = [mark(f"Someone_{id}_assignsubmission_file", 2) for id in (201, 203)]
    marks += [mark("canvas_202_1_a.py", 4)]
    rows, sheet = exported(tmp_path, as_saved(MOODLE, way), marks)
    header = (
        "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments"
    )
    assert rows[0] == header.split(",")
    (row,) = rows[1:]
    assert row[:2] + row[3:6] == ["Participant 201", "Learner One", "3.75", "7.50", "-"]
    assert [row.late for row in sheet.rows.values()] == [True, False, False]
    assert ids_under("Locked", sheet.summary()) == ["203"]


@pytest.mark.parametrize(("score", "listed"), [(0, ["201"]), (1, [])])
def test_a_zero_is_exported_and_listed_as_moodle_may_skip_it(tmp_path, score, listed):
    rows, sheet = exported(tmp_path, MOODLE, [mark("One_201_assignsubmission_file", score)])
    assert (rows[1][3] == "0.00") == (score == 0)
    assert ids_under(roster.MOODLE_ZEROS, sheet.summary()) == listed


def test_moodle_gets_the_feedback_as_text_and_keeps_the_instructors_comment(tmp_path):
    def comment(worksheet, score):
        return exported(tmp_path, worksheet, [mark("One_201_assignsubmission_file", score)])[0][1][
            6
        ]

    first = comment(MOODLE, 2)
    assert "2 of 4" in first
    assert "&lt;b&gt; &amp; <br>    &quot;c&quot;" in first
    assert first.endswith("</pre>- good")
    assert comment(MOODLE.replace("- good", first), 3) == comment(MOODLE, 3)
    without = MOODLE.replace("Feedback comments", "Other")
    rows, _ = exported(tmp_path, without, [mark("One_201_assignsubmission_file", 2)])
    assert [len(row) for row in rows] == [6, 6]


@pytest.mark.parametrize("status", ["Draft (not submitted)", "Reopened - Graded", "No submission"])
def test_work_that_was_not_submitted_on_moodle_is_held(tmp_path, status):
    one = mark("One_201_assignsubmission_file", 0)
    rows, _ = exported(tmp_path, MOODLE.replace("Submitted for grading -", f"{status} -"), [one])
    assert (rows[1:], status in one.review_reason) == ([], True)


def test_two_people_with_one_id_stop_the_grading(tmp_path):
    marks = [mark("one_1001_1_a.py", 4), mark("two_1001_2_a.py", 0)]
    with pytest.raises(Problem, match=r"one_1001 .* two_1001"):
        exported(tmp_path, CANVAS, marks, "71")


@pytest.mark.parametrize(
    ("text", "assignment", "facts"),
    [
        (CANVAS, None, ["--assignment", '"Week 1 (71)", "Week 2 (72)"']),
        (CANVAS, "Week 3", ["'Week 3'", '"Week 1 (71)"']),
        (CANVAS, "Current Score", ["'Current Score'", '"Week 1 (71)"']),
        (CANVAS.replace("Week 2", "Week 1"), "Week 1", ['"Week 1 (71)", "Week 1 (72)"']),
        (CANVAS.replace("10.00", "1.000"), "71", ["line 3", "'1.000'"]),
        (CANVAS.replace("10.00", "0.00"), "71", ["line 3", "'0.00'"]),
        (CANVAS.replace("Points Possible", ""), "71", ['"Points Possible"']),
        (CANVAS.replace("1002", "01001"), "71", ["line 5", " 1001 "]),
        (CANVAS.replace("1002", "1.2E+17"), "71", ["line 5", "'1.2E+17'"]),
        (CANVAS.replace('"One, Learner"', "One, Learner"), "71", ["line 4", "','"]),
        (MOODLE, "Week 1", ["Moodle", "--assignment"]),
        (MOODLE.replace("Online text", "Group"), None, ["roster.csv", "group"]),
        (MOODLE.replace("Maximum Grade", "Scale"), None, ["roster.csv", "scale"]),
        (MOODLE.replace("Last modified (grade)", "x"), None, ['"Last modified (grade)"']),
        ("ID,Bewertung\nTeilnehmer/in1,\n", None, ["English"]),
        ("", None, ["Canvas", "Moodle"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_roster_that_cant_be_used_says_why(tmp_path, text, assignment, facts):
    with pytest.raises(Problem) as refusal:
        exported(tmp_path, text, [], assignment)
    assert [fact for fact in facts if fact not in str(refusal.value)] == []


def test_no_zero_is_exported_while_the_work_may_be_elsewhere():
    starter, partial = mark("a_1_1_a.py", 0), mark("a_1_1_a.py", 1)
    assert not starter.review_reason
    starter.hand_in.may_be_wrong_file = partial.hand_in.may_be_wrong_file = True
    assert (bool(starter.review_reason), partial.review_reason) == (True, "")
    partial.hand_in.similar_files["control"] = "supervisor_final.py"
    assert "supervisor_final.py" in partial.review_reason
