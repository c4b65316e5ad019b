"""One folder of scenarios for any mix of katas, in `coach init` and `coach grade`."""

import csv
import json
import re
import shutil

import pytest

from coach.course import find
from coach.handout import publishing
from coach.handout.scenarios import mix
from tests.support import ROOT, coach, solution

COURSE = find()
CONTROL, INJECTION = COURSE.kata("control"), COURSE.kata("injection")
OF_CONTROL = ROOT / "scenarios/nagging.toml"
OF_INJECTION = min((ROOT / INJECTION.scenarios).glob("*.toml"))


def folder_of(path, **files):
    path.mkdir()
    for name, file in files.items():
        shutil.copy(file, path / f"{name}.toml")
    return path


def line_about(output, *facts):
    (line,) = [line for line in output.splitlines() if all(fact in line for fact in facts)]
    return line


def numbers(line):
    return [int(number) for number in re.findall(r"\d+", line)]


@pytest.mark.slow
def test_a_kata_with_no_file_keeps_its_own(tmp_path):
    folder_of(tmp_path / "mine", nagging=OF_INJECTION)
    options = "--katas", "control", "--katas", "injection", "--scenarios", "mine"
    output = coach("init", "out", *options, cwd=tmp_path).stdout
    own = len(list(ROOT.glob("scenarios/*.toml")))
    assert numbers(line_about(output, "control", "mine")) == [own]
    assert numbers(line_about(output, "injection", "mine")) == [1]
    switched_off = len(list((ROOT / INJECTION.scenarios).glob("*.toml")))
    assert numbers(line_about(output, INJECTION.scenarios.as_posix())) == [switched_off]
    checked = coach("check", "injection", "--json", cwd=tmp_path / "out", PRACTICE_SOLUTION="1")
    (kata,) = json.loads(checked.stdout)["katas"]
    assert (kata["status"], kata["scenarios"]) == ("passed", ["scenarios/nagging.toml"])


@pytest.mark.slow
def test_grading_lists_the_files_that_it_leaves_out(tmp_path):
    folder_of(tmp_path / "mine", one=OF_CONTROL, two=OF_INJECTION)
    (tmp_path / "right.py").write_text(solution("injection"), "utf-8")
    options = "--kata", "injection", "--scenarios", "mine", "--csv", "marks.csv"
    output = coach("grade", "right.py", *options, cwd=tmp_path).stdout.replace("\\", "/")
    assert numbers(line_about(output, "injection", " mine")) == [1]
    assert ("mine/one.toml" in output, "mine/two.toml" in output) == (True, False)
    rows = csv.DictReader((tmp_path / "marks.csv").read_text("utf-8-sig").splitlines())
    assert [row["status"] for row in rows] == ["passed"]


def test_a_later_weeks_file_replaces_only_its_own_katas(tmp_path):
    first = folder_of(tmp_path / "first", case=OF_CONTROL, early=OF_INJECTION)
    second = folder_of(tmp_path / "second", case=OF_INJECTION)
    publishing.create(COURSE, out := tmp_path / "out", [CONTROL], False, first)
    mixed = mix(COURSE, [CONTROL, INJECTION], second, earlier=out)
    assert {path.as_posix(): content for path, content in mixed.files.items()} == {
        "scenarios/case.toml": OF_CONTROL.read_bytes(),
        "scenarios/injection/case.toml": OF_INJECTION.read_bytes(),
    }
