"""Chats and held emails that commit 4df9a13 wrote open whole."""

import json
import sqlite3
from contextlib import closing

import redis

from katas.endpoint.arc import CHAT_ALREADY_CLOSED
from tests import servers
from tests.desk_in_a_terminal import chat, lines_with, outcomes
from tests.desk_over_http import said, say
from tests.support import ROOT

RELEASE = ROOT / "tests/release"


def test_its_chats_go_on_and_lose_only_the_fields_on_the_never_list():
    written = json.loads((RELEASE / "redis-chats-4df9a13.json").read_text("utf-8"))
    with (
        servers.redis(port := servers.free_port()),
        redis.Redis("127.0.0.1", port) as client,
        servers.desk("--sessions", f"redis://127.0.0.1:{port}") as desk,
    ):
        client.mset(written)
        assert said(say(desk, "kept", "When is it due?")).startswith("finance-agent: INV-7")
        assert said(say(desk, "moved", "Thanks")).startswith("hr-agent")
        assert say(desk, "ended", "Hello?")["error"]["code"] == CHAT_ALREADY_CLOSED
        now = {key: json.loads(client.get(key)) for key in written}
    expected = {key: json.loads(text) for key, text in written.items()}
    user = expected["desk:1:notes:supervisor:kept"]["user"]
    del user["card_number"], user["account"]["password"]
    for chat_id in ("kept", "moved"):
        del now[f"desk:1:notes:supervisor:{chat_id}"]["messages"][-2:]  # The new ones.
    assert now == expected


def test_its_held_emails_open(course):
    with closing(sqlite3.connect(course.path / "held-emails.sqlite")) as database:
        database.executescript((RELEASE / "held-emails-4df9a13.sql").read_text("utf-8"))
    output = chat(course, "/held", "/approve 5f2aa5", "/deny d7544c")
    assert lines_with(output, "/deny 5f2aa5", "'From support, about: Email me'")
    assert lines_with(output, "/deny d7544c", "'From support, about: Email Zoë again'")
    for email, outcome in {"c221e0": "sent", "5f2aa5": "sent", "d7544c": "not sent"}.items():
        assert outcomes(lines_with(output, email)[-1]) == [outcome]
