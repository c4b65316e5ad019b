"""What was released keeps working. Commit bed61ae wrote release/, unless a name has another."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
import redis

from tests import servers
from tests.desk_over_http import said, say
from tests.support import KATAS, ROOT, coach, edited, need, upgraded

RELEASE = ROOT / "tests/release"
SOLUTIONS = sorted(RELEASE.glob("solutions/*.txt"))


@pytest.mark.slow
@pytest.mark.parametrize("file", SOLUTIONS, ids=lambda file: file.stem)
def test_its_solutions_pass_as_learner_files_with_its_scenarios(course, file):
    shutil.rmtree(course.path / "scenarios")
    shutil.copytree(RELEASE / "scenarios", course.path / "scenarios")
    course.write(upgraded(file), file.stem)
    checks = course.checks(file.stem, hypothesis=True)
    assert [check["message"] for check in checks if check["status"] != "passed"] == []
    if file.stem in ("control", "approvals", "agents_sdk"):
        played = {check["name"].removeprefix("test_scenario_") for check in checks}
        assert played >= {path.stem for path in RELEASE.glob("scenarios/*.toml")}


@pytest.mark.slow
@pytest.mark.parametrize("kata", KATAS)
def test_its_scenario_files_play_with_their_old_words(course, kata):
    folder = str(RELEASE / "scenarios-4df9a13")
    env = {"PRACTICE_SOLUTION": "1", "PRACTICE_SCENARIOS": folder}
    result = course.unittest("-k", "test_scenario", kata=kata, **env)
    assert result.returncode == 0, result.stdout
    stored = {path.stem.replace("-", "_") for path in RELEASE.glob(f"scenarios-*/{kata}-*.toml")}
    assert stored <= set(re.findall(r"test_scenario_(\w+) \.\.\. ok", result.stdout))


def test_a_saved_run_with_ctrl_c_plays(course):
    saved = RELEASE / "saved-run-8652ee1.toml"
    result = course.python("-m", "harness.replay", saved, PRACTICE_SOLUTION="1")
    assert (result.returncode, "CtrlC" in result.stdout) == (0, True), result.stdout


def test_an_instructors_kata_written_from_its_manual_runs(course):
    (folder := course.path / "katas/greeting").mkdir()
    (folder / "__init__.py").touch()
    shutil.copy(RELEASE / "greeting/solution.txt", folder / "solution.py")
    shutil.copy(RELEASE / "greeting/checks.txt", folder / "test_greeting.py")
    settings = course.path / "pyproject.toml"
    settings.write_text(edited(settings.read_text(), '    "control",', '"greeting", "control",'))
    coach("reset", "greeting", "--yes", cwd=course.path)
    (kata,) = json.loads(coach("check", "greeting", "--json", cwd=course.path).stdout)["katas"]
    assert kata["verdicts"] == {"1": "broken"}
    coach("init", out := course.path.parent / "out", "--katas", "greeting", cwd=course.path)
    assert coach("check", "greeting", cwd=out, PRACTICE_SOLUTION="1").returncode == 0


def test_its_held_emails_open(course):
    with closing(sqlite3.connect(course.path / "held-emails.sqlite")) as database:
        database.executescript((RELEASE / "held-emails.sql").read_text("utf-8"))
        first, second = (row[0] for row in database.execute("SELECT id FROM runs ORDER BY rowid"))
    typed = f"/held\n/approve {first}\n/deny {second}\n"
    output = course.python("-m", "desk", stdin=typed, PRACTICE_SOLUTION="1").stdout
    assert "From support, about: Email me again" in output
    with closing(sqlite3.connect(course.path / "held-emails.sqlite")) as database:
        runs = {id: json.loads(run) for id, run in database.execute("SELECT id, run FROM runs")}
    assert runs[first]["trace"][0] == ["ran", "send_email"]
    assert runs[second]["trace"][0] == ["denied", "send_email"]


def test_its_redis_chats_go_on():
    need(shutil.which("redis-server"), "redis-server")
    port = servers.free_port()
    with (
        servers.running(port, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""),
        redis.Redis("127.0.0.1", port) as client,
        servers.desk("--sessions", f"redis://127.0.0.1:{port}") as desk,
    ):
        client.mset(json.loads((RELEASE / "redis-chat.json").read_text("utf-8")))
        assert re.match("finance-agent: .*INV-7", said(say(desk, "kept", "When is it due?")))
