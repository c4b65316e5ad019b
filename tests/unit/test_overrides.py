"""The file of `coach grade --overrides`, as spreadsheets save it."""

from fractions import Fraction

import pytest

from coach.course import Problem
from coach.grade import overrides

LEARNERS = ["one", "Zoë Two_202", "=1+1", "same", "Same"]


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "overrides.csv").write_bytes(text.encode(encoding))
    return overrides.read(path, LEARNERS, Fraction(4))


@pytest.mark.parametrize(
    "text",
    [
        'learner,score,comment\nZoë Two_202,3.5,"Good, but late"\n=1+1,0,\n',
        "\ufeffLearner;Score;Comment\r\nZoë Two_202;3,50;Good, but late\r\n'=1+1;0,00;\r\n;;\r\n",
        "Week 1\n\n SCORE \tlearner\tcomment\t\n3.5\t zoe\u0308  two_202\tGood, but late\n0\t=1+1",
        'sep=,\nlearner,score,status,comment\nZoë Two_202,"3,5",x,"Good, but late"\n=1+1,0\n',
    ],
    ids=["plain", "European Excel", "title, tabs and another order", "more columns"],
)
def test_each_way_of_saving_gives_the_same_rows(tmp_path, text):
    assert read(tmp_path, text) == {"Zoë Two_202": (3.5, "Good, but late"), "=1+1": (0, "")}


def test_letter_case_decides_between_two_learners(tmp_path):
    assert read(tmp_path, "learner,score\nSame,4") == {"Same": (4, "")}


@pytest.mark.parametrize(
    ("row", "facts"),
    [
        ("nobody,1,", ["'nobody'"]),
        (",1,", ["''"]),
        ("SAME,1,", ["'same'", "'Same'"]),
        ("ONE,2,", [" one "]),
        ("same,4.01,", ["'4.01'", " 4,"]),
        ("same,-1,", ["'-1'"]),
        ("same,,Hello", ["''"]),
        ("same,75%,", ["'75%'"]),
        ("same,3/4,", ["'3/4'"]),
        ("same,3,5", ["3,5", "3.5"]),
        ("same,3,Good, but late", ["','"]),
        ('same,3,"Good\nZoë Two_202,1,', ['"']),
    ],
)
def test_a_wrong_row_is_an_error_that_names_its_line(tmp_path, row, facts):
    with pytest.raises(Problem, match=r"overrides\.csv, line 3") as refusal:
        read(tmp_path, f"learner,score,comment\none,1,\n{row}\n")
    assert [fact for fact in facts if fact not in str(refusal.value)] == []


@pytest.mark.parametrize(
    ("text", "encoding", "fact"),
    [
        ("one,1,Hello", "utf-8", "learner"),
        ("learner,score,score\none,1,2", "utf-8", "score"),
        ("learner,score,comments\none,1,Hello", "utf-8", "comments"),
        ("learner,score\nZoë Two_202,1", "cp1252", "UTF-8"),
    ],
)
def test_a_file_that_cant_be_read_says_why(tmp_path, text, encoding, fact):
    with pytest.raises(Problem, match=fact):
        read(tmp_path, text, encoding)
