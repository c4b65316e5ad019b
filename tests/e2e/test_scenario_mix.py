"""One folder of scenarios for any mix of katas, in `coach init` and `coach grade`."""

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


@pytest.mark.slow
def test_a_kata_with_no_file_keeps_its_own(tmp_path):
    folder_of(tmp_path / "mine", nagging=OF_INJECTION)
    options = "--katas", "control", "--katas", "injection", "--scenarios", "mine"
    output = coach("init", "out", *options, cwd=tmp_path).stdout
    own = len(list(ROOT.glob("scenarios/*.toml")))
    assert f"Scenarios for control: mine has none, so it keeps its own {own}\n" in output
    assert "Scenarios for injection: 1 from mine\n  Its own " in output
    assert "are switched off" in output
    checked = coach("check", "injection", cwd=tmp_path / "out", PRACTICE_SOLUTION="1")
    assert (checked.returncode, "Scenarios: 1 in scenarios\n" in checked.stdout) == (0, True)


@pytest.mark.slow
def test_grading_lists_the_files_that_it_leaves_out(tmp_path):
    folder_of(tmp_path / "mine", one=OF_CONTROL, two=OF_INJECTION)
    (tmp_path / "right.py").write_text(solution("injection"), "utf-8")
    options = "--kata", "injection", "--scenarios", "mine"
    output = coach("grade", "right.py", *options, cwd=tmp_path).stdout.replace("\\", "/")
    assert "Scenarios for injection: 1 from mine\n" in output
    assert "Left out, as none of these katas plays them: mine/one.toml\n" in output
    assert "1 passed" in output


def test_a_later_weeks_file_replaces_only_its_own_katas(tmp_path):
    first = folder_of(tmp_path / "first", case=OF_CONTROL, early=OF_INJECTION)
    second = folder_of(tmp_path / "second", case=OF_INJECTION)
    publishing.create(COURSE, out := tmp_path / "out", [CONTROL], False, first)
    mixed = mix(COURSE, [CONTROL, INJECTION], second, earlier=out)
    assert {path.as_posix(): content for path, content in mixed.files.items()} == {
        "scenarios/case.toml": OF_CONTROL.read_bytes(),
        "scenarios/injection/case.toml": OF_INJECTION.read_bytes(),
    }
