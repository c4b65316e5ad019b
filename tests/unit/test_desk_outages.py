"""What the desk says when Redis, a remote specialist or a setting is at fault."""

import asyncio
import json
import logging
import sys
from contextlib import closing

import httpx
import pytest
import redis

from desk import server as http_server
from desk.agents import endpoint_for
from desk.code import NotReady
from desk.redis_store import RedisStore
from desk.remote import is_on_this_machine
from desk.terminal import Terminal
from katas.endpoint import arc
from tests import servers
from tests.desk_in_a_terminal import lines_with
from tests.desk_in_process import converse, desk_with, solutions
from tests.desk_over_http import envelope
from tests.model_server import http, model_server


def test_a_terminal_chat_outlasts_a_closed_connection_and_an_outage(monkeypatch, capsys):
    port = servers.free_port()
    lines = iter(["INV-123", "drop", "Due?", "stop", "Due?", "/new", "Hi", "/quit"])

    def typed(prompt):
        line = next(lines)
        if line == "drop":
            with redis.Redis("127.0.0.1", port) as client:
                assert client.client_kill_filter(_type="normal", skipme=True) == 1
        elif line == "stop":
            server.process.kill()
            server.process.wait()
        return "" if line in ("drop", "stop") else line

    monkeypatch.setattr("builtins.input", typed)
    with closing(asyncio.new_event_loop()) as loop:
        with servers.redis(port) as server:
            desk = desk_with(monkeypatch, solutions(), "--sessions", f"redis://127.0.0.1:{port}")
            (terminal := Terminal(desk, "unused", loop)).run()
        output = capsys.readouterr().out
        assert output.count("finance> INV-123") == 2
        assert len(lines_with(output, "Redis", "again")) == 3

        body = json.dumps(envelope("chat.end", chatId="c")).encode()
        response = loop.run_until_complete(endpoint_for(desk, 1).handle(body))
        assert response["error"]["code"] == arc.AGENT_NOT_AVAILABLE

        with servers.redis(port):
            terminal.say("INV-7")
            loop.run_until_complete(desk.store.client.aclose())
        assert "finance> INV-7" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("option", "env", "words"),
    [
        ("--sessions=redis://{}?foo=1", {}, "option.*foo"),
        ("--sessions=redis://{}?socket_timeout=x", {}, "socket_timeout"),
        ("--sessions=http://{}", {}, "redis://"),
        ("--sessions=redis://{}", {}, "(?i)Redis.*connect"),
        ("--remote=hr=http://{}", {"DESK_REMOTE_KEY": "schlüssel"}, "DESK_REMOTE_KEY"),
        ("--remote=hr=http://{}", {"DESK_REMOTE_KEY": "two\nlines"}, "DESK_REMOTE_KEY"),
        ("--remote=hr=http://desk.invalid", {"all_proxy": "socks5://{}"}, "ALL_PROXY.*socks"),
        ("--remote=hr=http://desk.invalid", {"all_proxy": "ftp://{}"}, "ALL_PROXY"),
    ],
)
def test_a_bad_setting_gets_one_line(monkeypatch, option, env, words):
    address = f"127.0.0.1:{servers.free_port()}"
    monkeypatch.setitem(sys.modules, "socksio", None)
    for name, value in env.items():
        monkeypatch.setenv(name, value.format(address))
    with pytest.raises(NotReady, match=words) as caught:
        desk_with(monkeypatch, solutions(), option.format(address))
    assert "\n" not in str(caught.value)


NO_INFO = "--rename-command", "info", ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--cluster-enabled", "yes"), "cluster mode"),
        (("--cluster-enabled", "yes", *NO_INFO), "slot"),
        (("--replicaof", "127.0.0.1", "{}"), "replica"),
    ],
)
def test_a_redis_that_cannot_save_a_chat_is_refused_at_the_start(tmp_path, options, cause):
    port, other_port = servers.free_port(), servers.free_port()
    options = [word.format(other_port) for word in options]
    with (
        servers.redis(port, "--dir", tmp_path, "--cluster-port", other_port, *options),
        pytest.raises(NotReady, match=cause),
    ):
        RedisStore(f"redis://127.0.0.1:{port}", 60)


def test_a_redis_that_forbids_info_is_used(monkeypatch):
    async def main(desk):
        async with desk.store.client:
            return await desk.start("c", "My payslip?", "t", {})

    with servers.redis(port := servers.free_port(), *NO_INFO):
        desk = desk_with(monkeypatch, solutions(), "--sessions", f"redis://127.0.0.1:{port}")
        assert asyncio.run(main(desk)).agent == "hr"


def chat_with(*parts, **fields):
    chat = {"chatId": "far-1", "message": {"role": "agent", "parts": list(parts)}} | fields
    return http(200, json.dumps({"result": {"type": "chat", "chat": chat}, "error": None}))


def error(status, code):
    return http(status, json.dumps({"error": {"code": code, "message": "About: confidential"}}))


def ask_remote(monkeypatch, reply):
    with model_server(reply) as far:
        desk = desk_with(monkeypatch, solutions(), "--remote", f"finance={far.url}")
        exchange = converse(desk, "My confidential invoice")
    assert len(far.requests) == 1
    return exchange


TEXT, DATA = {"type": "TextPart", "content": "Friday"}, {"type": "DataPart", "content": {"a": 1}}


@pytest.fixture
def proxy(monkeypatch):
    for name in "NO_PROXY", "no_proxy":
        monkeypatch.delenv(name, raising=False)
    with model_server(chat_with(TEXT)) as server:
        for name in "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy":
            monkeypatch.setenv(name, server.url)
        yield server


def test_a_specialist_on_this_machine_is_reached_without_the_proxy(monkeypatch, proxy):
    assert ask_remote(monkeypatch, chat_with(TEXT)).agent == "finance"
    assert proxy.requests == []


def test_a_specialist_on_another_host_is_reached_through_the_proxy(monkeypatch, proxy):
    converse(desk_with(monkeypatch, solutions(), "--remote", "hr=http://desk.invalid"), "Payslip")
    assert [request.path for request in proxy.requests] == ["http://desk.invalid/arc"]


def test_every_name_of_this_machine_is_known():
    own = "LocalHost localhost. hr.localhost 127.8.0.2 127.1 0.0.0.0 [::1] [::ffff:127.0.0.1]"
    others = "localhost.example 127.0.0.1.example mylocalhost 192.0.2.1 [2001:db8::1]"
    hosts = f"{own} {others}".split()
    assert [host for host in hosts if is_on_this_machine(f"https://{host}:8001")] == own.split()


def test_a_remote_reply_may_have_other_parts(monkeypatch):
    exchange = ask_remote(monkeypatch, chat_with(DATA, TEXT))
    assert (exchange.agent, exchange.text) == ("finance", "Friday")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (http(401, '{"detail": "no"}'), "DESK_REMOTE_KEY"),
        (error(200, arc.AUTHENTICATION_FAILED), "DESK_REMOTE_KEY"),
        (error(404, arc.AGENT_NOT_FOUND), "no agent"),
        (error(200, -44007), "-44007"),
        (error(200, []), "ARC response"),
        (http(307, Location="/arc"), "redirect"),
        (http(404, "Not Found"), "404"),
        (http(200, " " * 1_000_001), "1 MB"),
        (http(200, '{"result": {}}'), "not a chat"),
        (chat_with(DATA), "no text"),
        (chat_with(TEXT, chatId=7), "chatId"),
    ],
)
def test_a_remote_failure_names_its_cause(monkeypatch, caplog, reply, cause):
    caplog.set_level(logging.INFO, "desk")
    exchange = ask_remote(monkeypatch, reply)
    assert exchange.agent == "support"
    assert lines_with("\n".join(exchange.events), "finance-agent", cause)
    assert cause in caplog.text
    assert "confidential" not in caplog.text


def test_a_body_that_never_arrives_is_given_up(monkeypatch):
    async def half():
        yield b"{"
        await asyncio.Event().wait()

    async def main():
        transport = httpx.ASGITransport(http_server.app_for(None))
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.post("http://127.0.0.1/arc", content=half())

    monkeypatch.setattr(http_server, "BODY_SECONDS", 0.01)
    response = asyncio.run(main())
    assert (response.status_code, "0.01" in response.json()["error"]["message"]) == (408, True)
