"""The capstone's given code, against mocks of what real servers send."""

import json
import traceback

import pytest

from katas.capstone import solution
from katas.capstone.solution import NoAnswer, ServerError, definition, post
from tests.model_server import calls, completion, http, model_server, says
from tests.servers import free_port

KEY = "made-up-key-0123456789"
HELLO = {"model": "tiny", "messages": [{"role": "user", "content": "Hello"}]}


def choice_after(reply):
    with model_server(reply) as server:
        return post(server.url, HELLO, KEY)["choices"][0]


def error_after(reply):
    with pytest.raises(ServerError) as caught:
        choice_after(reply)
    assert KEY[-6:] not in "".join(traceback.format_exception(caught.value)).replace("KEY", "")
    assert str(caught.value).isprintable() and len(str(caught.value)) < 500
    return caught.value


def refusal(status, message, **headers):
    return http(status, json.dumps({"error": {"message": message}}), **headers)


@pytest.mark.parametrize(
    ("ending", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/", "/v1/chat/completions"),
        ("/gpt?api-version=2024-10-21", "/v1/gpt/chat/completions?api-version=2024-10-21"),
    ],
)
def test_the_path_the_query_and_the_key_are_sent(ending, path):
    with model_server(says("Hi")) as server:
        post(server.url + ending, HELLO, KEY)
    (request,) = server.requests
    assert (request.path, request.body) == (path, HELLO)
    assert request.headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("reply", "words", "retryable"),
    [
        (refusal(400, "The context is too long"), "The context is too long", False),
        (refusal(401, f"Wrong key: {KEY}."), "Wrong key", False),
        (refusal(401, f"Wrong key: {KEY[:8]}***{KEY[-6:]}"), "Wrong key", False),
        (refusal(404, "No model\n\x1b[2Jtiny"), "No model", False),
        (http(404, '{"error": "model not found"}'), "model not found", False),
        (http(400, '[{"error": {"message": "Bad tool"}}]'), "Bad tool", False),
        (http(307, "", Location="/elsewhere"), "307", False),
        *((refusal(status, "Later"), "Later", True) for status in (408, 409, 429, 500, 529)),
        (http(502, "<html>Bad gateway</html>" * 999), "Bad gateway", True),
        (http(200, '{"error": {"code": 502, "message": "Overloaded"}}'), "Overloaded", True),
        (http(200, '{"error": {"code": 402, "message": "No credit"}}'), "No credit", False),
        (http(200, '{"choices": [', **{"Content-Length": 99}), "IncompleteRead", True),
        (http(200, "<html>Sign in</html>"), "Sign in", False),
        (http(200, '{"choices": []}'), "choices", False),
        (says("Paid", "paused"), "paused", False),
        (says("Paid", None), "None", False),
        (says(7), "Chat Completions", False),
    ],
)
def test_an_error_has_the_servers_words_and_never_the_key(reply, words, retryable):
    error = error_after(reply)
    assert words in str(error) and error.retryable is retryable


@pytest.mark.parametrize(("header", "pause"), [("7", 7), ("86400", 60), ("soon", 1)])
def test_the_pause_is_the_servers_up_to_a_minute(header, pause):
    assert error_after(refusal(429, "Busy", **{"Retry-After": header})).pause == pause


@pytest.mark.parametrize(
    ("url", "key", "retryable"),
    [
        ("http://127.0.0.1:{}", KEY, True),
        ("127.0.0.1:{}", KEY, False),
        ("http://127.0.0.1:{}", f"{KEY}\n", False),
    ],
)
def test_a_server_that_is_down_may_come_back_but_a_bad_setting_stays(url, key, retryable):
    with pytest.raises(ServerError) as caught:
        post(url.format(free_port()), HELLO, key)
    assert caught.value.retryable is retryable and KEY not in str(caught.value)


@pytest.mark.parametrize(
    ("reply", "content", "reason"),
    [
        (says("Paid", "eos"), "Paid", "stop"),
        (says([{"type": "thinking"}, {"type": "text", "text": "Paid"}]), "Paid", "stop"),
        ({"finish_reason": "content_filter: PROHIBITED_CONTENT"}, None, "content_filter"),
        (says("It is", None) | {"error": {"code": 502}}, "It is", "error"),
    ],
)
def test_other_servers_replies_get_the_usual_form(reply, content, reason):
    choice = choice_after(reply)
    assert (choice["message"]["content"], choice["finish_reason"]) == (content, reason)


def refund_with(arguments):
    reply = calls(("refund", ""))
    reply["message"]["tool_calls"][0]["function"]["arguments"] = arguments
    return reply


def run(*replies):
    """The answer, and what was paid."""
    paid = []

    def refund(order_id: str, cents: int) -> str:
        paid.append((order_id, cents))
        return "Paid"

    with model_server(*replies) as server:
        return solution.run("Pay", server.url, {}, {"refund": refund}, lambda *_: True, 3), paid


@pytest.mark.parametrize("written", [json.dumps, dict])
def test_a_tool_with_two_fields_runs(written):
    reply = refund_with(written({"order_id": "A-7", "cents": 500}))
    assert run(reply, says("Done")) == ("Done", [("A-7", 500)])


def test_broken_arguments_do_not_go_back_to_a_server_that_refuses_them():
    def like_llama_cpp(handler):
        sent = handler.body["messages"][1]["tool_calls"][0]["function"]["arguments"]
        (completion(says("Sorry")) if sent == "{}" else refusal(500, "Bad JSON"))(handler)

    assert run(refund_with('{"order_id": "A'), like_llama_cpp) == ("Sorry", [])


def test_the_caller_learns_why_the_run_ended_and_what_was_paid():
    with pytest.raises(NoAnswer, match="paused") as caught:
        run(refund_with('{"order_id": "A-7", "cents": 5}'), says("Paid", "paused"))
    assert caught.value.messages[-1]["content"] == "Paid"


def test_a_definition_has_the_types_the_docstring_and_what_is_required():
    def tool(order: "str", cents: int, *, rate: float = 1.0, notify: bool = False):
        """Pay money back."""

    function = definition("refund", tool)["function"]
    schema = function["parameters"]
    assert (function["description"], schema["required"]) == ("Pay money back.", ["order", "cents"])
    types = [one["type"] for one in schema["properties"].values()]
    assert types == ["string", "integer", "number", "boolean"]


def with_a_list(orders: list[str]): ...
def without_a_type(orders): ...
def with_any_names(**orders: str): ...


@pytest.mark.parametrize("tool", [with_a_list, without_a_type, with_any_names])
def test_a_tool_whose_arguments_could_not_be_checked_is_refused(tool):
    with pytest.raises(TypeError, match="orders"):
        definition("refund", tool)
