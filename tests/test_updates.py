"""`coach init --update`, and the update that learners run."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from coach import handout, publishing, updating
from coach.answers import starter
from coach.course import Problem, course_at, find
from coach.scenarios import mix
from tests.support import ROOT, coach, run, solution

COURSE = find()
CONTROL, ROUTING, FAILURES = map(COURSE.kata, ("control", "routing", "failures"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def week_one_files():
    """With a check that the course has fixed since."""
    mixed = mix(COURSE, [CONTROL], ROOT / "scenarios/nagging.toml")
    files = handout.hand_out(COURSE, [CONTROL], False, mixed)
    files[Path("test_supervisor.py")] += b"# A fault.\n"
    return updating.with_record(files, [CONTROL.learner], solutions=False)


@pytest.fixture
def week_one(tmp_path, week_one_files):
    handout.write(week_one_files, tmp_path / "handout")
    return tmp_path / "handout"


def work_in(folder):
    for name in ("supervisor.py", "README.md", "notes.txt", "scenarios/mine.toml"):
        (folder / name).write_text(f"# My {name}\n")


def assert_week_two(folder):
    now = contents(folder)
    assert [kata.name for kata in course_at(folder).katas] == ["control", "routing"]
    assert now["katas/routing/routing.py"].decode() == starter(solution("routing"))
    assert now["test_supervisor.py"] == (ROOT / "test_supervisor.py").read_bytes()
    assert not [name for name in now if name.endswith("solution.py")]
    for name in ("supervisor.py", "notes.txt", "scenarios/mine.toml"):
        assert now[name].decode().strip() == f"# My {name}"
    assert {path.stem for path in folder.glob("scenarios/*.toml")} == {"mine", "nagging"}
    kept = {name.split("/", 2)[2]: now[name] for name in now if name.startswith(".backups/")}
    assert kept["README.md"].strip() == b"# My README.md"
    return set(kept)


def test_an_update_from_inside_the_hand_out_keeps_all_work(week_one):
    work_in(week_one)
    result = coach("init", ".", "--update", "--katas", "routing", cwd=week_one)
    assert "New to work on: katas/routing/routing.py" in result.stdout
    assert assert_week_two(week_one) == {"README.md"}
    before = contents(week_one)
    publishing.update(COURSE, week_one, [ROUTING], True, None, None)
    assert contents(week_one) == before


def test_without_a_record_every_replaced_file_is_kept(week_one):
    (week_one / updating.RECORD).unlink()
    work_in(week_one)
    publishing.update(COURSE, week_one, [ROUTING], True, None, None)
    assert assert_week_two(week_one) >= {"README.md", "test_supervisor.py"}


def test_a_hand_out_with_solutions_gets_the_new_ones(tmp_path):
    publishing.create(COURSE, tmp_path, [CONTROL], True, None)
    (tmp_path / updating.RECORD).unlink()
    publishing.update(COURSE, tmp_path, [ROUTING], True, None, None)
    assert (tmp_path / ROUTING.solution).exists()


def test_an_update_that_is_interrupted_at_any_file_can_be_run_again(week_one, monkeypatch):
    mixed = mix(COURSE, [CONTROL, ROUTING], week_one / "scenarios")
    files = handout.hand_out(COURSE, [CONTROL, ROUTING], False, mixed)
    work_in(week_one)
    written = []

    def one_more_file(path, content, put=updating.put):
        if path not in written and ".backups" not in path.parts:
            written.append(path)
            raise KeyboardInterrupt
        put(path, content)

    monkeypatch.setattr(updating, "put", one_more_file)
    for _ in files:
        try:
            updating.apply(files, week_one)
            break
        except KeyboardInterrupt:
            assert all((week_one / kata.learner).exists() for kata in course_at(week_one).katas)
    assert len(written) > 5
    assert assert_week_two(week_one) == {"README.md"}


def test_learners_unpack_the_zip_and_update_with_bare_python(week_one, tmp_path):
    shutil.copytree(week_one, mine := tmp_path / "mine")
    work_in(mine)
    publishing.update(COURSE, week_one, [ROUTING], True, None, tmp_path / "week2.zip")
    publishing.update(COURSE, week_one, [FAILURES], True, None, tmp_path / "week3.zip")

    def update(week):
        before = contents(mine)
        with zipfile.ZipFile(tmp_path / week) as archive:
            archive.extractall(mine)
        assert contents(mine) | {"update.pyz": b""} == before | {"update.pyz": b""}
        return run(sys.executable, "-I", "-S", "update.pyz", cwd=mine)

    assert update("week2.zip").returncode == 0
    assert assert_week_two(mine) == {"README.md"}
    (mine / ROUTING.learner).write_text("my routing")
    assert "katas/failures/failures.py" in update("week3.zip").stdout
    assert "older than your course" in update("week2.zip").stdout
    assert (mine / ROUTING.learner).read_text() == "my routing"
    checks = run(sys.executable, "-m", "unittest", FAILURES.checks.as_posix(), cwd=mine)
    assert "TODO 1" in checks.stdout


def test_only_a_hand_out_is_updated(tmp_path):
    with pytest.raises(Problem, match="is not a hand-out"):
        publishing.update(COURSE, tmp_path, [], True, None, None)
    assert updating.is_project(ROOT)
