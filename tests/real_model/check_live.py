"""Live runs against the real model. `make real-model` runs every check_*.py in this folder.

A model's words can differ from one processor to another. So the tasks are close to the worked
examples in chat.jinja, and only the choice of a tool is checked.
"""

import os
import re
import sys

import pytest

from harness.live.__main__ import RUNNERS
from harness.live.client import Client
from tests.model_server import RECORDED
from tests.support import ROOT, run

URL, NAME = os.environ["REAL_MODEL_URL"], os.environ["REAL_MODEL_NAME"]


def command(module, *arguments):
    result = run(sys.executable, "-m", module, *arguments, cwd=ROOT, PRACTICE_SOLUTION="1")
    assert result.returncode == 0, result.stdout
    return result.stdout


def live(kata, task, *options):
    connection = "--base-url", URL, "--model", NAME
    return command("harness.live", *connection, "--kata", kata, "--max-turns", 3, *options, task)


def ending(output):
    return re.findall(r"(?m)^(?:Outcome|Outbox|Verdict):.*", output)


@pytest.mark.parametrize("kata", RUNNERS)
def test_the_model_calls_a_specialist_and_the_recording_replays(tmp_path, kata):
    output = live(kata, "Is INV-123 paid?", "--record", tmp_path / "run.toml")
    assert "Finance checked the ledger" in output
    assert len(ending(output)) == 3
    assert ending(command("harness.replay", tmp_path / "run.toml")) == ending(output)


@pytest.mark.parametrize("kata", ["control", "tool_calls"])
def test_the_models_email_waits_for_a_yes(kata):
    output = live(kata, "Email Lee that the office is shut on Friday.")
    assert re.search(r"Approve .*send_email", output)
    assert ending(output)[1] == "Outbox:  empty"


def test_the_server_accepts_a_conversation_that_holds_cut_off_arguments():
    said = RECORDED["cut-off-arguments"]["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "Error"}
    with Client(URL, NAME) as client:
        reply = client.complete([{"role": "user", "content": "Hello"}, said, result], max_tokens=4)
    assert reply.message["content"]
