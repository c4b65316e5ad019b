"""The client and kata 1's adapter, against a mock server on loopback."""

import json
import re
import sys
import threading

import pytest

import solution
from harness.live.client import Client, ServerError, key_variable
from harness.live.steps import BAD_ARGUMENTS, CUT_OFF, NO_ANSWER, StepModel, describe
from tests.model_server import RECORDED, calls, http, model_server, says
from tests.servers import free_port

KEY = "made-up-key-0123456789"
CUT = "length", "error", "content_filter", "insufficient_system_resource"
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("MODEL_API_KEY", raising=False)


def ask(url, **options):
    with Client(url, "tiny", **options) as client:
        return client.complete(HELLO)


def complaint(url, **options):
    with pytest.raises(ServerError) as caught:
        ask(url, **options)
    assert str(caught.value).isprintable() and len(str(caught.value)) < 400
    return str(caught.value)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions", " "])
def test_a_request_has_the_model_and_the_messages_and_no_key(ending):
    with model_server(says("Hi")) as server:
        assert ask(server.url + ending) == ({"role": "assistant", "content": "Hi"}, "stop")
    (request,) = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.body == {"model": "tiny", "messages": HELLO}
    assert "Authorization" not in request.headers


def test_the_key_is_the_only_setting_that_is_sent(monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", f"{KEY}\r\n")
    for name in "API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY":
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private\nAuthorization: private")
    with model_server(says("Hi")) as server:
        ask(server.url)
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "private" not in str(server.requests[0].headers)


def test_openais_key_goes_to_no_other_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with model_server(says("Hi")) as server:
        ask(server.url)
    assert KEY not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [
        ("https://api.openai.com/v1", True),
        ("HTTPS://API.OpenAI.com:443/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com:8443/v1", False),
        ("https://api.openai.com.example.com/v1", False),
        ("https://myapi.openai.com/v1", False),
        ("https://example.com/api.openai.com/v1", False),
        ("https://example.com\\.api.openai.com/v1", False),
    ],
)
def test_each_server_has_its_own_variable(url, is_openai):
    assert key_variable(url) == ("OPENAI_API_KEY" if is_openai else "MODEL_API_KEY")


def test_no_proxy_variable_or_redirect_leads_to_another_server(monkeypatch):
    with model_server(says("Wrong")) as other:
        for name in "HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL":
            monkeypatch.setenv(name, other.url)
        for name in "NO_PROXY", "no_proxy":
            monkeypatch.delenv(name, raising=False)
        moved = http(307, Location=f"{other.url}/chat/completions")
        with model_server(says("Hi"), moved) as server:
            assert ask(server.url).message["content"] == "Hi"
            assert "redirect" in complaint(server.url)
    assert other.requests == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (http(401, f"bad key {KEY[:12]}***"), "401: bad key [key]. Check the key in MODEL_API_KEY"),
        (http(401, f"bad key ***{KEY[-4:]}"), "401: bad key [key]. Check"),
        (http(403, '{"error": {"message": "Not in your region"}}'), "403: Not in your region."),
        (http(404, '{"error": {"message": "no such model"}}'), "404: no such model. Check"),
        (http(500, f"line 1\n\x1b[2J {KEY}"), r"500: line 1 \x1b[2J [key]"),
        (http(429), "answered HTTP 429."),
        (http(200, "<html>" * 1000), "Chat Completions format: <html>"),
        (http(200, '{"choices": []}'), "Chat Completions format"),
        (http(200, "[" * 100_000), "Chat Completions format"),
        (http(200, " " * 1_000_001), "over the limit of 1 MB"),
        (http(200, "{", **{"Content-Length": 50}), "did not send a whole HTTP reply"),
        (lambda handler: handler.wfile.write(b"-ERR what\r\n\r\n"), "a whole HTTP reply"),
        (says(7), "Chat Completions format"),
        ({"message": {"tool_calls": [{"id": "1"}]}}, "Chat Completions format"),
    ],
)
def test_a_bad_server_gets_one_line_and_one_request(monkeypatch, reply, words):
    monkeypatch.setenv("MODEL_API_KEY", KEY)
    with model_server(reply) as server:
        line = complaint(server.url)
    assert words in line and server.url in line and KEY[:12] not in line
    assert len(server.requests) == 1


def test_a_server_that_is_down_silent_or_wants_a_key():
    assert "reached" in complaint(f"http://127.0.0.1:{free_port()}/v1")
    done = threading.Event()
    with model_server(http(401), lambda handler: done.wait(60)) as server:
        assert re.search("401.*MODEL_API_KEY", complaint(server.url))
        assert "0.5 seconds" in complaint(server.url, seconds=0.5)
        done.set()


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1:1/v1",
        "http://",
        "http://[::1",
        "http://127.0.0.1:port",
        "http://127.0.0.1:1/v\n1",
        "http://me:secret@127.0.0.1:1/v1",
        "http://127.0.0.1:1/v1?key=secret",
    ],
)
def test_a_bad_url_is_refused_and_not_shown(url):
    with pytest.raises(ServerError, match="The base URL") as caught:
        Client(url, "tiny")
    assert "secret" not in str(caught.value)


def test_a_bad_key_or_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(ServerError, match="pip install openai"):
        Client("http://127.0.0.1:1/v1", "tiny")
    monkeypatch.setenv("MODEL_API_KEY", "clé")
    with pytest.raises(ServerError, match=r"MODEL_API_KEY .*character"):
        Client("http://127.0.0.1:1/v1", "tiny")


def test_a_reply_loses_the_key_and_half_characters(monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", KEY)
    with model_server(says(f"{KEY} \ud83d")) as server:
        assert ask(server.url).message["content"] == "[key] ?"


def supervise(*replies, specialists=("finance",), actions=("send_email",)):
    """Kata 1's solution on these replies: the Run, what ran, and the last request."""
    ran = []

    def described(names):
        return {name: lambda text: ran.append(text) or f"result of {text}" for name in names}

    team = described(specialists), described(actions)
    with model_server(*replies) as server, Client(server.url, "tiny") as client:
        model = StepModel(client, solution.Step, *map(describe, team))
        run = solution.run_supervisor("Do it", model, *team, lambda step: True)
    return run, ran, server.requests[-1].body


def test_both_calls_of_one_reply_run_and_get_their_own_results():
    choices = RECORDED["two-calls-in-one-reply"]["choices"]
    run, ran, request = supervise(choices[0] | {"finish_reason": "tool_calls"}, *choices[1:])
    assert ran == ["Al, lunch is off.", "Bo, he is late."] and run.status == "answered"
    _, task, said, *results = request["messages"]
    assert task == {"role": "user", "content": "Task: Do it"}
    assert said == choices[0]["message"]
    for call, result, text in zip(said["tool_calls"], results, ran, strict=True):
        assert result["tool_call_id"] == call["id"] and f"result of {text}" in result["content"]


@pytest.mark.parametrize("arguments", [None, "", "[]", '"text"', "{}", '{"text": 7}', "[" * 9999])
def test_bad_arguments_run_nothing_and_the_model_is_told(arguments):
    choice = json.loads(json.dumps(RECORDED["cut-off-arguments"]["choices"][0]))
    choice["finish_reason"] = "tool_calls"
    if arguments is not None:
        choice["message"]["tool_calls"][0]["function"]["arguments"] = arguments
    run, ran, request = supervise(choice, says("Sorry"))
    assert (ran, run.answer, run.trace[0][0]) == ([], "Sorry", "unknown")
    assert request["messages"][-1]["content"] == BAD_ARGUMENTS
    (call,) = request["messages"][-2]["tool_calls"]
    assert isinstance(json.loads(call["function"]["arguments"]), dict)


@pytest.mark.parametrize("reply", [says(None), says(" \n"), *(says("It is", why) for why in CUT)])
def test_an_empty_or_cut_off_reply_is_no_answer_and_costs_a_turn(reply):
    run, _, request = supervise(reply)
    assert (run.status, run.turns) == ("budget_exhausted", 6)
    assert [message["content"] for message in request["messages"]].count(NO_ANSWER) == 5


@pytest.mark.parametrize("why", CUT)
def test_the_calls_of_a_cut_off_reply_do_not_run(why):
    run, ran, request = supervise(calls(("send_email", "Pay")) | {"finish_reason": why}, says("No"))
    assert (ran, run.answer, request["messages"][-1]["content"]) == ([], "No", CUT_OFF)


@pytest.mark.parametrize(
    ("choice", "content", "reason"),
    [
        (says("Paid", "eos"), "Paid", "stop"),
        (says([{"type": "thinking"}, {"type": "text", "text": "Paid"}]), "Paid", "stop"),
        ({"finish_reason": "content_filter: PROHIBITED_CONTENT"}, None, "content_filter"),
    ],
)
def test_other_servers_replies_get_the_usual_form(choice, content, reason):
    with model_server(choice) as server:
        assert ask(server.url) == ({"role": "assistant", "content": content}, reason)


def test_an_error_with_the_status_200_is_an_error():
    with model_server(http(200, '{"error": {"code": 502, "message": "Overloaded"}}')) as server:
        assert complaint(server.url).endswith("error: Overloaded")


def test_a_choice_with_an_error_is_no_answer():
    run, _, _ = supervise(says("It is pa", None) | {"error": {"code": 502}})
    assert run.status == "budget_exhausted"


@pytest.mark.parametrize(("arguments", "expected"), [({"text": "Zoë"}, ["Zoë"]), (None, [])])
def test_arguments_that_are_not_text_are_read(arguments, expected):
    choice = calls(("finance", ""))
    choice["message"]["tool_calls"][0]["function"]["arguments"] = arguments
    run, ran, _ = supervise(choice, says("Done"))
    assert (ran, run.answer) == (expected, "Done")


def test_any_name_becomes_a_tool_name_that_the_protocol_allows():
    replies = calls(("pay_roll", "a"), ("pay_roll_2", "b"), ("legal", "c")), says("Done")
    run, _, request = supervise(*replies, specialists=["pay roll"], actions=["pay roll"])
    assert [tool["function"]["name"] for tool in request["tools"]] == ["pay_roll", "pay_roll_2"]
    assert run.trace[:3] == [("call", "pay roll"), ("ran", "pay roll"), ("unknown", "legal")]
