"""The code that the katas give, and what only a real process can show."""

import asyncio
import json
import socket
import sqlite3
import sys
from contextlib import closing

import pytest

import solution as control
from fake_model import ScriptedModel
from harness.players import clock
from katas.approvals.solution import Supervisor
from katas.approvals.store import BadSavedRun, SavedRun, Stale, Step, Store
from katas.routing.adapter import RouterModel
from katas.routing.solution import decide
from katas.sessions.store import MemoryStore
from katas.teamwork.replies import Result, direct, merged, processed
from specialists import SPECIALISTS
from tests.support import ROOT, checks_file, eventually, start

EMAIL = Step("act", "send_email", "Please pay")
VERSION_1 = {
    "version": 1,
    "max_turns": 6,
    "history": ["Task: Chase", "finance: Overdue"],
    "status": "paused",
    "turns": 2,
    "trace": [["call", "finance"]],
    "pending": ["act", "send_email", "Please pay"],
    "answer": None,
}


def test_a_router_drives_kata_1s_loop():
    model = RouterModel("My salary", lambda text: decide(text, {}).route, control.Step)
    run = control.run_supervisor("Help", model, SPECIALISTS, {}, bool)
    assert run.trace == [("call", "hr"), ("answer", "")]
    assert run.answer.endswith(SPECIALISTS["hr"]("My salary"))


def test_the_three_kinds_of_reply():
    async def shout(text):
        return text.upper()

    good, bad = Result("hr", "Signed"), Result("finance", error=OSError("secret"))
    assert direct(good).text == "hr: Signed"
    assert clock.run(processed(good, shout)).text == "HR: SIGNED"
    assert clock.run(merged([good, bad], shout)).structured() == {
        "text": "HR: SIGNED\nFINANCE: (NO REPLY)",
        "sources": [
            {"specialist": "hr", "ok": True, "text": "Signed"},
            {"specialist": "finance", "ok": False, "text": None},
        ],
    }


def test_expired_sessions_take_no_memory():
    async def main():
        store = MemoryStore(10, clock.now)
        for key in ("kept", "idle", "kept"):
            await store.save(key, {})
            await asyncio.sleep(6)
        await store.save("new", {})
        return list(store.entries)

    assert clock.run(main()) == ["kept", "new"]


def saved_as(tmp_path, text):
    with closing(sqlite3.connect(path := tmp_path / "runs.sqlite")) as database, database:
        database.execute("CREATE TABLE runs (id TEXT PRIMARY KEY, revision INTEGER, run TEXT)")
        database.execute("INSERT INTO runs VALUES ('r', 3, ?)", (text,))
    return path


def test_a_version_1_run_opens_whole(tmp_path):
    with closing(Store(saved_as(tmp_path, json.dumps(VERSION_1)))) as store:
        trace = [("call", "finance")]
        expected = SavedRun("r", 6, VERSION_1["history"], "paused", 2, trace, EMAIL, None, 3)
        assert store.load("r") == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (json.dumps({"version": 2}), "version 2"),
        (json.dumps(VERSION_1)[:-9], "damaged"),
        ("[]", "damaged"),
        (None, "damaged"),
        *((json.dumps(VERSION_1 | {key: {}}), rf"damaged.*\b{key}\b") for key in VERSION_1),
        (json.dumps(VERSION_1 | {"pending": None}), "damaged.*pending"),
    ],
)
def test_a_bad_saved_run_is_refused_and_left_as_it_is(tmp_path, text, said):
    before = (path := saved_as(tmp_path, text)).read_bytes()
    with closing(Store(path)) as store, pytest.raises(BadSavedRun, match=said):
        Supervisor(ScriptedModel([]), {}, {}, store).resume("r", 2, True)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_left_as_it_is(tmp_path):
    (path := tmp_path / "notes").write_text("my notes" * 99)
    with closing(Store(path)) as store, pytest.raises(BadSavedRun, match="not a database"):
        store.create(SavedRun("r", 6, []))
    assert path.read_text() == "my notes" * 99


RESUME = """
import sys, time
from fake_model import ScriptedModel
from katas.approvals.solution import Supervisor
from katas.approvals.store import Step, Store

def send_email(text):
    with open(sys.argv[2], "a") as outbox:
        outbox.write(text)
    time.sleep(float(sys.argv[3]))
    return "Sent"

model = ScriptedModel([Step("answer")])
Supervisor(model, {}, {"send_email": send_email}, Store(sys.argv[1])).resume("r", 2, True)
"""


def test_a_real_process_is_killed_during_the_action(tmp_path):
    path, outbox = saved_as(tmp_path, json.dumps(VERSION_1)), tmp_path / "outbox"
    with start(sys.executable, "-c", RESUME, path, outbox, 600, cwd=ROOT) as process:
        eventually(lambda: outbox.exists() and outbox.read_text())
        process.kill()
    with closing(Store(path)) as store:
        supervisor = Supervisor(ScriptedModel([Step("answer")]), {}, {}, store)
        assert supervisor.carry_on("r").status == "outcome_unknown"
        with pytest.raises(Stale):
            supervisor.resume("r", 2, True)
        assert supervisor.settle("r", 2, True).status == "answered"
    assert outbox.read_text() == "Please pay"


def test_real_processes_resume_at_the_same_time(tmp_path):
    path, outbox = saved_as(tmp_path, json.dumps(VERSION_1)), tmp_path / "outbox"
    rivals = [start(sys.executable, "-c", RESUME, path, outbox, 0, cwd=ROOT) for _ in range(6)]
    assert sum("Stale" in rival.communicate()[0] for rival in rivals) == 5
    assert outbox.read_text() == "Please pay"


AUDITED = """
import socket, sys, unittest
seen = []
sys.addaudithook(lambda event, _: seen.append(event) if event.startswith(sys.argv[2]) else None)
result = unittest.main(None, argv=["", sys.argv[1]], exit=False).result
print("verdict:", result.wasSuccessful(), len(result.skipped), seen)
"""


def test_the_endpoints_checks_open_no_socket(course):
    opens = "socket.__new__"  # The audit event of every new socket.
    result = course.python("-c", AUDITED, checks_file("endpoint"), opens, PRACTICE_SOLUTION="1")
    assert "verdict: True 0 []" in result.stdout


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="asyncio itself connects to loopback")
def test_the_sdk_kata_opens_no_connection(course):
    # The hook raises, so that a connection is stopped as well as seen. It also covers the exit.
    script = AUDITED.replace("seen.append(event)", "(print('CONNECTS'), 1 / 0)").replace(
        "sys.argv[2]", "('socket.connect', 'socket.getaddr', 'socket.gethostby', 'socket.sendto')"
    )
    env = {"PRACTICE_SOLUTION": "1", "OPENAI_API_KEY": "not-a-key"}  # With a key, it would trace.
    output = course.python("-c", script, checks_file("agents_sdk"), **env).stdout
    assert "verdict: True 0" in output
    assert "CONNECTS" not in output


def test_without_the_sdk_its_kata_gives_the_install_command(course):
    result = course.python("-S", "-m", "unittest", "-v", checks_file("agents_sdk"))
    assert 'pip install "openai-agents==0.28.*"' in result.stdout
    assert "Traceback" not in result.stdout
