"""Lays out a class, grades it, and reads the CSV."""

import csv

from coach.answers import starter
from tests.support import coach, solution

STARTER = starter(solution())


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
