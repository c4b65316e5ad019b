"""The desk as a server, against the real arc-sdk client and server and a real Redis."""

import asyncio
import json
import re
import signal
import socket
import sys

import arc
import httpx
import pytest
from arc import exceptions
from arc.core.validation import validate_response
from arc.models.generated import ChatResult

from desk.redis_store import RedisStore
from katas.endpoint.arc import INVALID_PARAMS, message, text_of
from katas.sessions.store import MemoryStore
from tests import servers
from tests.desk_over_http import envelope, post, said, say, start
from tests.support import ROOT, eventually, run


@pytest.fixture(scope="module")
def desk():
    with servers.desk() as server:
        yield server


@pytest.fixture(scope="module")
def redis_url():
    port = servers.free_port()
    with servers.redis(port):
        yield f"redis://127.0.0.1:{port}"


def with_client(server, work, **options):
    async def main():
        client = arc.Client(f"{server.url}/arc", **options)
        try:
            return await work(client)
        finally:
            await client.close()

    return asyncio.run(main())


def test_chats_through_the_real_client(desk):
    async def work(client):
        for text, agent in [
            ("Question about my salary", "hr-agent"),
            ("General question", "support-agent"),
            ("I need help with invoice INV-123", "finance-agent"),
        ]:
            response = await client.chat.start("supervisor", message("user", text))
            assert said(response).startswith(f"{agent}: ")
        chat_id = response["result"]["chat"]["chatId"]
        follow_up = "supervisor", chat_id, message("user", "When is it due?")
        assert re.match("finance-agent: .*INV-123", said(await client.chat.message(*follow_up)))
        assert (await client.chat.end("supervisor", chat_id))["result"]["chat"][
            "status"
        ] == "CLOSED"
        with pytest.raises(exceptions.ARCChatError, match="ended"):
            await client.chat.message(*follow_up)
        with pytest.raises(exceptions.ChatNotFoundError):
            await client.chat.message("hr-agent", *follow_up[1:])
        with pytest.raises(exceptions.AgentNotFoundError):
            await client.chat.start("legal-agent", message("user", "Hi"))
        with pytest.raises(exceptions.TaskNotFoundError):
            await client.task.info("supervisor", "nothing")
        with pytest.raises(exceptions.ConnectionError, match="400"):
            async for _ in await client.chat.start(
                "supervisor", message("user", "Hi"), stream=True
            ):
                pass

    with_client(desk, work)


def test_rules_direct_agents_and_email(desk):
    assert said(start(desk, "Hello", metadata={"plan": "enterprise"})).startswith("finance-agent")
    assert said(start(desk, "My invoice", agent="hr-agent")).startswith("hr-agent")
    assert "no email" in said(start(desk, "Email me")).lower()
    start(desk, "Hello", chatId="mine")
    error = start(desk, "Hello", chatId="mine")["error"]
    assert (error["code"], "exists" in error["message"]) == (INVALID_PARAMS, True)


def test_discovery(desk):
    assert httpx.get(f"{desk.url}/health").json()["status"] == "ok"
    agents = httpx.get(f"{desk.url}/agent-info").json()["registeredAgents"]
    assert list(agents) == ["supervisor", "finance-agent", "hr-agent", "support-agent"]
    assert len(agents["hr-agent"]["supportedMethods"]) == 6


def test_one_log_line_with_the_trace_id_and_without_the_text(desk):
    start(desk, "My salary is confidential", trace="t-9\nforged")
    (line,) = [line for line in desk.log().splitlines() if "t-9" in line or "forged" in line]
    assert 'trace="t-9\\nforged" to=hr handled_by=hr' in line
    assert "confidential" not in desk.log()


def test_bad_input_gets_a_clear_error_and_the_server_goes_on(desk):
    def starting(first, **params):
        return json.dumps(envelope("chat.start", initialMessage=first, **params))

    hello = message("user", "Hello")
    for body, status, words in [
        ("{", 400, "JSON"),
        (b'"\xff"', 400, "UTF-8"),
        ("[" * 100_000, 400, "nested"),
        ("[" * 70 + "]" * 70, 400, "nested"),
        ('{"id": 1e999}', 400, "infinity"),
        ("[]", 400, "object"),
        (b" " * 3_000_000, 413, "1 MB"),
        (starting({"parts": []}), 200, "parts"),
        (starting(message("user", " ")), 200, "empty"),
        (starting({"parts": [{"type": "ImagePart"}]}), 200, "TextPart"),
        (starting(hello, chatId=["x"]), 200, "chatId"),
        (starting(hello, metadata=7), 200, "metadata"),
        (starting(hello, metadata={"a": "x" * 16_000}), 413, "16,000"),
        (starting(hello, metadata=7).replace("chat.start", "task.create"), 200, "metadata"),
        (starting(hello, stream=True), 400, "stream"),
    ]:
        response = httpx.post(f"{desk.url}/arc", content=body)
        assert (
            response.status_code,
            words.lower() in response.json()["error"]["message"].lower(),
        ) == (
            status,
            True,
        )
    assert said(start(desk, "Half a \ud83d of INV-7")).startswith("finance-agent: INV-7")
    assert "Traceback" not in desk.log()


def test_a_cancel_stops_a_task():
    async def work(client):
        created = await client.task.create("supervisor", message("user", "Audit the budget"))
        task_id = created["result"]["task"]["taskId"]
        info = await client.task.info("supervisor", task_id)
        cancelled = await client.task.cancel("supervisor", task_id)
        return [one["result"]["task"]["status"] for one in (created, info, cancelled)]

    with servers.desk("--delay", "600", "--timeout", "600") as server:
        assert with_client(server, work) == ["SUBMITTED", "WORKING", "CANCELED"]


def test_a_task_completes(desk):
    created = post(desk, "task.create", initialMessage=message("user", "Audit the budget"))

    def info(**params):
        response = post(desk, "task.info", taskId=created["result"]["task"]["taskId"], **params)
        return response["result"]["task"]

    assert text_of(eventually(lambda: info().get("messages"))[0]).startswith("finance-agent")
    assert ["messages" in info(includeMessages=flag) for flag in (False, True)] == [False, True]


def test_chat_results_pass_the_sdks_validators_and_keep_their_time(desk):
    responses = [
        start(desk, "Hello", chatId="timed", trace=None),
        say(desk, "timed", "Hello"),
        post(desk, "chat.end", chatId="timed"),
    ]
    assert all(map(validate_response, responses))
    assert "traceId" not in responses[0]
    assert len({ChatResult.model_validate(one["result"]).chat.created_at for one in responses}) == 1


def test_a_wrong_route_or_http_method_gets_an_envelope(desk):
    wrong_method, wrong_path = httpx.get(f"{desk.url}/arc"), httpx.post(f"{desk.url}/chat")
    assert (wrong_method.status_code, wrong_path.status_code) == (405, 404)
    assert wrong_method.headers["allow"] == "POST"
    for response in (wrong_method, wrong_path):
        assert validate_response(response.json())
        assert "POST /arc" in response.json()["error"]["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
@pytest.mark.parametrize("stop", ["SIGTERM", pytest.param("SIGINT", marks=pytest.mark.slow)])
def test_a_half_sent_request_does_not_keep_the_server_from_stopping(stop):
    with servers.desk() as server, socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"POST /arc HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
        httpx.get(f"{server.url}/health")  # By now the server has read the first half.
        server.process.send_signal(getattr(signal, stop))
        eventually(lambda: server.process.poll() is not None)
        assert "graceful shutdown exceeded" in server.log()
        assert "Traceback" not in server.log()


def test_ended_tasks_and_idle_chats_are_forgotten():
    with servers.desk("--ttl", "0.2") as server:
        start(server, "Hello", chatId="idle")
        task = post(server, "task.create", initialMessage=message("user", "Hi"))["result"]["task"]
        error = eventually(lambda: post(server, "task.info", taskId=task["taskId"])["error"])
        assert (error["code"], say(server, "idle", "Hi")["error"]["code"]) == (-42001, -43001)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "http://127.0.0.1:PORT.page.example"}, 403),
        ({"Host": "page.example:PORT"}, 400),
        ({"Host": "page.example:PORT", "Origin": "http://page.example:PORT"}, 400),  # Rebinding.
        ({"Host": "localhost.page.example"}, 400),
        ({"Host": "page.example", "X-Forwarded-Host": "localhost"}, 400),
        ({"Host": ""}, 400),
        ({"Host": "localhost:PORT"}, 200),
        ({"Host": "localhost:9000"}, 200),  # Through a forwarded port.
        ({"Origin": "http://127.0.0.1:PORT"}, 200),
    ],
    ids=str,
)
def test_without_a_key_no_web_page_gets_in(desk, headers, status):
    chat_id = json.dumps(headers)
    headers = {name: value.replace("PORT", str(desk.port)) for name, value in headers.items()}
    body = json.dumps(envelope("chat.start", chatId=chat_id, initialMessage=message("user", "Hi")))
    with httpx.Client(base_url=desk.url, headers=headers) as client:
        responses = client.post("/arc", content=body), client.get("/agent-info")
    assert [response.status_code for response in responses] == [status] * 2
    assert bool(say(desk, chat_id, "Are you there?")["result"]) == (status == 200)
    assert status != 403 or validate_response(responses[0].json())


def test_a_desk_without_a_key_answers_another_desk(desk):
    with servers.desk("--remote", f"finance={desk.url}") as front:
        assert said(start(front, "INV-7")).startswith("finance-agent: finance-agent: INV-7")


def test_the_api_key():
    command = sys.executable, "-m", "desk", "--serve", "--host", "127.0.0.2"
    refused = run(*command, cwd=ROOT, DESK_API_KEY="")
    assert (refused.returncode, "DESK_API_KEY" in refused.stdout) == (2, True)

    def hello(client):
        return client.chat.start("supervisor", message("user", "Hi"))

    with servers.desk(DESK_API_KEY="sesame") as server:
        assert said(with_client(server, hello, token="sesame")).startswith("support-agent")
        for token in (None, "wrong"):
            with pytest.raises(exceptions.AuthenticationError):
                with_client(server, hello, token=token)
        statuses = [
            httpx.get(f"{server.url}/{path}").status_code for path in ("agent-info", "health")
        ]
        assert statuses == [401, 200]
        by_name = {"Host": "desk.example", "Origin": "https://desk.example"}
        headers = by_name | {"Authorization": "Bearer sesame"}
        assert httpx.get(f"{server.url}/agent-info", headers=headers).status_code == 200


@pytest.mark.slow
def test_the_breaker_opens_and_closes_with_a_real_far_server():
    port = servers.free_port()
    with servers.desk("--remote", f"finance=http://127.0.0.1:{port}", "--cool-down", "3") as server:
        with servers.echo("sdk", port):
            first = start(server, "My invoice", chatId="c", trace="t-7")
            assert said(first) == "finance-agent: far: My invoice [t-7]"
            assert "far-1" not in json.dumps(first)
            assert said(say(server, "c", "Due?")).endswith("[same chat]")

        def is_open():
            assert said(say(server, "c", "Hello?")).startswith("support-agent")
            return "finance:CircuitOpen" in server.log()

        eventually(is_open)
        assert server.log().count("ConnectError") >= 5
        with servers.echo("sdk", port):
            eventually(lambda: said(say(server, "c", "Back?")).startswith("finance-agent"))
            assert said(say(server, "c", "Good")).endswith("far: Good [same chat]")


@pytest.mark.parametrize("kind", ["memory", "redis"])
def test_the_store_contract(request, kind):
    url = kind == "redis" and request.getfixturevalue("redis_url")

    async def main():
        store, brief = (RedisStore(url, ttl) if url else MemoryStore(ttl) for ttl in (600, 0.05))
        assert await store.load("a") is None
        added = await asyncio.gather(*(store.add("a", {"n": n}) for n in range(9)))
        assert added.count(True) == 1
        (await store.load("a"))["n"] = "changed"
        assert await store.load("a") == {"n": added.index(True)}
        await store.save("a", {"text": "Größe", "list": [None]})
        assert await store.load("a") == {"text": "Größe", "list": [None]}
        with pytest.raises(TypeError):
            await store.save("a", {"client": object()})
        await brief.add("b", {})
        await brief.save("c", {})
        await asyncio.sleep(0.1)
        assert (await brief.load("c"), await brief.add("b", {})) == (None, True)
        if url:
            await asyncio.gather(store.client.aclose(), brief.client.aclose())

    asyncio.run(main())


def test_with_redis_a_chat_outlives_a_desk_and_moves_between_desks(redis_url):
    with servers.desk("--sessions", redis_url) as one:
        start(one, "Invoice INV-7", chatId="moving")
    with (
        servers.desk("--sessions", redis_url) as two,
        servers.desk("--sessions", redis_url) as three,
    ):
        assert re.match("finance-agent: .*INV-7", said(say(two, "moving", "When is it due?")))
        say(three, "moving", "My payslip?")
        assert said(say(two, "moving", "Thanks")).startswith("hr-agent")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["memory", "redis"])
def test_200_chats_at_once_never_mix(request, kind):
    options = ["--sessions", request.getfixturevalue("redis_url")] if kind == "redis" else []

    async def one_chat(client, number):
        async def call(method, **params):
            return (await client.post("/arc", json=envelope(method, **params))).json()

        first = await call("chat.start", initialMessage=message("user", f"Invoice INV-{number}"))
        chat_id = first["result"]["chat"]["chatId"]
        later = await call("chat.message", chatId=chat_id, message=message("user", "Due?"))
        return set(re.findall(r"INV-(\d+)", said(first))), re.findall(r"INV-(\d+)", said(later))

    async def main():
        limits = httpx.Limits(max_connections=200, max_keepalive_connections=0)
        async with httpx.AsyncClient(base_url=server.url, limits=limits, timeout=120) as client:
            return await asyncio.gather(*(one_chat(client, number) for number in range(200)))

    with servers.desk("--delay", "0.2", *options) as server:
        assert asyncio.run(main()) == [({str(n)}, [str(n)]) for n in range(200)]
