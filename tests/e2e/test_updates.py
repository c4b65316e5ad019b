"""`coach init --update`, and the update that learners run."""

import json
import re
import shutil
import sys
import zipfile

import pytest

from coach.answers import starter
from coach.course import Problem, course_at, find
from coach.handout import publishing, updating
from coach.handout.contents import hand_out
from coach.handout.record import digest
from coach.handout.scenarios import mix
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


def give_earlier(folder, name, content):
    """As if the hand-out had been made when the course's file had this content."""
    updating.put(folder / name, content)
    record = updating.recorded(folder)
    record.sha256[name] = digest(content)
    (folder / updating.RECORD).write_bytes(record.content())


@pytest.fixture(scope="module")
def first_hand_out(tmp_path_factory):
    """With a check, a README and a starter that the course has changed since."""
    folder = tmp_path_factory.mktemp("first")
    publishing.create(COURSE, folder, [CONTROL], False, ROOT / "scenarios/nagging.toml")
    for name in "test_supervisor.py", "README.md", "supervisor.py":
        give_earlier(folder, name, b"# A fault.\n")
    return folder


@pytest.fixture
def week_one(tmp_path, first_hand_out):
    return shutil.copytree(first_hand_out, tmp_path / "handout")


def unpack_and_run(packed, folder, **env):
    with zipfile.ZipFile(packed) as archive:
        archive.extractall(folder)
    return run(sys.executable, "-S", "update.pyz", cwd=folder, **env)


def work_in(folder):
    for name in ("supervisor.py", "README.md", "notes.txt", "scenarios/mine.toml"):
        (folder / name).write_text(f"# My {name}\n")


def assert_week_two(folder, scenarios=("nagging",)):
    now = contents(folder)
    assert [kata.name for kata in course_at(folder).katas] == ["control", "routing"]
    assert now["katas/routing/routing.py"].decode() == starter(solution("routing"))
    assert now["test_supervisor.py"] == (ROOT / "test_supervisor.py").read_bytes()
    assert not [name for name in now if name.endswith("solution.py")]
    for name in ("supervisor.py", "notes.txt", "scenarios/mine.toml"):
        assert now[name].decode().strip() == f"# My {name}"
    assert {path.stem for path in folder.glob("scenarios/*.toml")} == {"mine", *scenarios}
    kept = {name.split("/", 2)[2]: now[name] for name in now if name.startswith(".backups/")}
    assert kept["README.md"].strip() == b"# My README.md"
    return set(kept)


def test_an_update_keeps_all_work(week_one):
    work_in(week_one)
    result = coach("init", week_one, "--update", "--katas", "routing", cwd=ROOT)
    backups = week_one / ".backups/update-1"
    python = "python" if sys.platform == "win32" else "python3"
    assert result.stdout.splitlines()[-8:] == [  # The one test of this whole message.
        f"Updated {week_one}. The files in which you write your answers were not changed.",
        "New files to work on: katas/routing/routing.py",
        "The course has changed the starter (the given code and comments) of: supervisor.py",
        "Your copy still has the old text. Compare your copy with the new starter in .starters/",
        f"The previous versions of README.md were saved in {backups}",
        "Some checks or scenarios have changed, so run the commands below again. "
        "If a check fails, its message says what to do.",
        f"  {python} -m unittest -v test_supervisor.py",
        "The hand-out has these katas: control, routing.",
    ]
    assert assert_week_two(week_one) == {"README.md"}
    before = contents(week_one)
    publishing.update(COURSE, week_one, [ROUTING], True, None, None)
    assert contents(week_one) == before


def test_a_learner_sees_what_a_kata_now_asks_and_loses_the_changelog(week_one, capsys):
    *earlier, last_line = starter(solution()).splitlines()
    give_earlier(week_one, ".starters/supervisor.py", "\r\n".join([*earlier, "# Old."]).encode())
    give_earlier(week_one, "CHANGELOG.md", b"Write `approve(step) is True`.")
    publishing.update(COURSE, week_one, [], False, None, None)
    (diff,) = week_one.glob(".backups/update-1/*.diff")
    assert str(diff) in capsys.readouterr().out
    changes = [line for line in diff.read_text("utf-8").splitlines()[2:] if line[0] in "+-"]
    assert changes == ["-# Old.", f"+{last_line}"]
    assert list(week_one.rglob("CHANGELOG.md")) == []


@pytest.mark.slow
def test_a_learners_own_changelog_stays_and_only_a_changed_kata_is_to_be_run_again(
    tmp_path, capsys
):
    publishing.create(COURSE, tmp_path, [CONTROL], False, None)
    (tmp_path / "CHANGELOG.md").write_text("Mine")
    publishing.update(COURSE, tmp_path, [ROUTING], False, ROOT / ROUTING.scenarios, None)
    assert (tmp_path / "CHANGELOG.md").read_text() == "Mine"
    assert "unittest" not in capsys.readouterr().out
    (tmp_path / "scenarios/nagging.toml").unlink()
    publishing.update(COURSE, tmp_path, [], False, None, None)
    assert "test_supervisor.py" in capsys.readouterr().out


def test_without_a_record_every_replaced_file_is_kept(week_one):
    (week_one / updating.RECORD).unlink()
    work_in(week_one)
    publishing.update(COURSE, week_one, [ROUTING], True, None, None)
    stock = [path.stem for path in ROOT.glob("scenarios/*.toml")]
    assert assert_week_two(week_one, stock) >= {"README.md", "test_supervisor.py"}


def test_a_hand_out_with_solutions_gets_the_new_ones(tmp_path):
    publishing.create(COURSE, tmp_path, [CONTROL], True, None)
    (tmp_path / updating.RECORD).unlink()
    publishing.update(COURSE, tmp_path, [ROUTING], True, None, None)
    assert (tmp_path / ROUTING.solution).exists()


def test_an_update_that_is_interrupted_at_any_file_can_be_run_again(week_one, monkeypatch):
    mixed = mix(COURSE, [CONTROL, ROUTING], week_one / "scenarios")
    files, _ = hand_out(COURSE, [CONTROL, ROUTING], False, mixed)
    record = updating.Record(False, ["supervisor.py", ROUTING.learner.as_posix()])
    work_in(week_one)
    written = []

    def one_more_file(path, content, put=updating.put):
        if path not in written and ".backups" not in path.parts:
            written.append(path)
            raise KeyboardInterrupt
        put(path, content)

    monkeypatch.setattr(updating, "put", one_more_file)
    for _ in range(len(files) + 1):
        try:
            updating.apply(files, record, week_one)
            break
        except KeyboardInterrupt:
            assert all((week_one / kata.learner).exists() for kata in course_at(week_one).katas)
    assert len(written) > 5
    assert assert_week_two(week_one) == {"README.md"}


@pytest.mark.slow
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
    assert update("week2.zip").returncode == 1
    assert course_at(mine).katas[-1].name == "failures"
    assert (mine / ROUTING.learner).read_text() == "my routing"
    checks = run(sys.executable, "-m", "unittest", FAILURES.checks.as_posix(), cwd=mine)
    assert "TODO 1" in checks.stdout


@pytest.mark.slow
def test_a_hand_out_of_the_coachs_own_copy_is_updated_from_inside(tmp_path):
    coach("init", ".", "--katas", "control", cwd=tmp_path)
    result = coach("init", ".", "--update", "--katas", "routing", cwd=tmp_path)
    assert (result.returncode, (tmp_path / ROUTING.learner).exists()) == (0, True)


@pytest.mark.slow
def test_learners_get_exactly_the_courses_checks_and_scenarios(course, tmp_path):
    def update(name):
        publishing.update(source, out, [], False, None, tmp_path / name)

    source, out, scenarios = course_at(course.path), tmp_path / "out", course.path / "scenarios"
    for name in "katas/routing/old_rules.py", "harness/old_engine.py":
        (course.path / name).touch()
    checks = course.path / ROUTING.checks
    clean = checks.read_bytes()
    checks.write_bytes(clean + b"import harness.old_engine, katas.routing.old_rules\n")
    katas = [source.kata("control"), source.kata("routing")]
    publishing.create(source, out, katas, False, None)
    shutil.copytree(out, mine := tmp_path / "学生")
    assert len(list(mine.rglob("old_*.py"))) == 2
    update("older.zip")

    (scenarios / "ping_pong.toml").rename(scenarios / "new.toml")
    min((course.path / ROUTING.scenarios).glob("*.toml")).unlink()
    for name in "katas/routing/old_rules.py", "harness/old_engine.py":
        (course.path / name).unlink()
    checks.write_bytes(clean)
    for file in scenarios / "nagging.toml", course.path / "test_supervisor.py":
        file.write_bytes(file.read_bytes() + b"# Corrected.\n")
    update("newer.zip")
    (mine / "specialists.py").write_text("# My specialists")
    (mine / "test_supervisor.py").write_text("# My checks")
    result = unpack_and_run(tmp_path / "newer.zip", mine, PYTHONIOENCODING="cp1252")
    (backups,) = [line for line in result.stdout.splitlines() if "update-1" in line]
    assert ("test_supervisor.py" in backups, "specialists.py" in backups) == (True, False)
    assert "specialists.py" in result.stdout
    assert unpack_and_run(tmp_path / "older.zip", mine).returncode == 1

    publishing.create(source, fresh := tmp_path / "fresh", katas, False, None)
    assert differences(out, fresh) == {".handout.json"}
    own = {"specialists.py", "update.pyz", ".backups/update-1/test_supervisor.py"}
    assert differences(mine, fresh) == {".handout.json", *own}


def differences(one, other):
    return {name for name, _ in contents(one).items() ^ contents(other).items()}


@pytest.mark.slow
def test_an_instructors_scenario_stays_in_later_weeks_and_is_named(tmp_path, capsys):
    publishing.create(COURSE, out := tmp_path / "out", [CONTROL], False, None)
    mine = (ROOT / "scenarios/ping_pong.toml").read_bytes()
    updating.put(tmp_path / "practice/nagging.toml", mine)
    publishing.update(COURSE, out, [], False, tmp_path / "practice", None)
    capsys.readouterr()
    publishing.update(COURSE, out, [], False, None, None)
    assert (out / "scenarios/nagging.toml").read_bytes() == mine
    assert re.search("--scenarios.*scenarios/nagging.toml", capsys.readouterr().out)


def test_a_bad_scenario_in_a_katas_own_folder_is_not_handed_out(course, tmp_path):
    (course.path / ROUTING.scenarios / "typo.toml").write_text('kata = "routing"\nmesage = "Hi"')
    with pytest.raises(Problem, match=r"typo\.toml"):
        publishing.create(course_at(course.path), tmp_path / "out", [], False, None)


OWN_SPECIALISTS = """
outbox = []
def logs(text): return f"The logs say: {text}"
def rollback(text): return f"Rolled back: {text}"
SPECIALISTS, ACTIONS = {"logs": logs}, {"rollback": rollback}
"""


@pytest.mark.slow
def test_only_the_course_that_made_a_hand_out_updates_it(course, tmp_path):
    (course.path / "specialists.py").write_text(OWN_SPECIALISTS)
    coach("init", "../out", "--katas", "control", cwd=course.path)
    refused = coach("init", "out", "--update", cwd=tmp_path)
    assert (refused.returncode, str(course.path) in refused.stdout) == (2, True)
    moved = shutil.move(tmp_path / "out", tmp_path / "elsewhere/out")
    refused = coach("init", moved, "--update", cwd=tmp_path)
    assert (refused.returncode, '"course"' in refused.stdout) == (2, True)
    before = contents(moved)
    assert coach("init", moved, "--update", cwd=course.path).returncode == 0
    assert contents(moved) | {".handout.json": b""} == before | {".handout.json": b""}

    record = json.loads((moved / updating.RECORD).read_bytes())
    del record["course"]
    (moved / updating.RECORD).write_text(json.dumps(record))
    assert "specialists.py" in coach("init", moved, "--update", cwd=tmp_path).stdout
    assert (moved / "specialists.py").read_text() == OWN_SPECIALISTS


@pytest.mark.slow
def test_the_first_releases_scenarios_are_renewed_for_new_specialists(course, week_one, tmp_path):
    (week_one / updating.RECORD).unlink()
    shutil.copytree(ROOT / "tests/release/scenarios", week_one / "scenarios", dirs_exist_ok=True)
    shutil.copytree(week_one, mine := tmp_path / "mine")
    (course.path / "specialists.py").write_text(OWN_SPECIALISTS)
    (course.path / "scenarios/nagging.toml").unlink()
    coach("init", week_one, "--update", "--zip", tmp_path / "week2.zip", cwd=course.path)
    unpack_and_run(tmp_path / "week2.zip", mine)
    assert not (mine / "scenarios/nagging.toml").exists()
    (mine / "supervisor.py").write_text(solution(), "utf-8")
    assert run(sys.executable, "-m", "unittest", cwd=mine).returncode == 0


def test_only_a_hand_out_is_updated(tmp_path):
    with pytest.raises(Problem, match=re.escape(str(tmp_path))):
        publishing.update(COURSE, tmp_path, [], True, None, None)
    assert contents(tmp_path) == {}
    assert updating.is_project(ROOT)
