"""Lays out a class, grades it, and reads the CSV."""

import csv
from functools import cache

from coach.answers import answers, fill, starter
from coach.course import Kata, find
from coach.grade import command as grading
from coach.grade.assignment import assignment_for
from tests.support import ROOT, coach, solution


def solved(kata="control"):
    """The solution as a learner would have it, with no marks around the answers."""
    return fill(solution(kata), answers(solution(kata)))


STARTER, RIGHT = starter(solution()), solved()


def assignment_of(kata="control"):
    return _assignment_of(kata)


@cache
def _assignment_of(kata):
    """Made once a process, as it runs the starter and the solution."""
    return assignment_for(find(), {Kata(ROOT, kata): None}, None, 120)


def grade_here(tmp_path, files, kata="control", overrides=None, **outputs):
    """Grade a class without starting the coach, and give the rows of the CSV."""
    source, csv_file = lay_out(tmp_path / "class", files), tmp_path / "grades.csv"
    to = grading.Outputs(**outputs)
    grading.grade_class(assignment_of(kata), source, csv_file, 1, to, overrides)
    return rows(tmp_path)


def listed_under(title, output):
    """The indented lines of the summary's section whose title has these words."""
    sections = (section.strip("\n").splitlines() for section in output.split("\n\n"))
    found = [lines[1:] for lines in sections if lines and title in lines[0]]
    return [line.strip() for lines in found for line in lines if line.startswith(" ")]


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
