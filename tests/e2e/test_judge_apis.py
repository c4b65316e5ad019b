"""The judge's three APIs, against the types and the clients of their own packages."""

import functools
import json
from contextlib import closing, contextmanager
from unittest import mock
from urllib.request import Request

import anthropic
import openai
import pytest
from anthropic.types import Message, RawMessageStreamEvent
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from harness.chat import protocol
from harness.chat.api import Api
from harness.chat.messages import Messages
from harness.chat.protocol import BadRequest, Unsupported
from harness.chat.responses import Responses
from harness.chat.scenario import Reply, Scenario
from harness.chat.script import Script
from harness.chat.server import Server
from supervisor_kata import CannotJudge, examine, judge
from tests import judged
from tests.judged_variants import supervisor

pytestmark = pytest.mark.usefixtures("no_certificates")

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
USER = {"role": "user", "content": "Hello"}
CALLS = [protocol.call(one, "hr", '{"text": "Hi"}') for one in "ab"]
RESPONSES = [
    protocol.completion(1, "Wait.", CALLS, "tool_calls"),
    protocol.completion(1, "It was", [], "length"),
    protocol.completion(1, None, [], "stop"),
    protocol.completion(1, None, [], "content_filter"),
    protocol.completion(1, None, [], "stop", {"refusal": "No."}),
]


@pytest.mark.slow
@pytest.mark.parametrize("response", RESPONSES)
@pytest.mark.parametrize(
    ("api", "whole", "event"),
    [(Responses(), Response, ResponseStreamEvent), (Messages(), Message, RawMessageStreamEvent)],
    ids=["Responses", "Messages"],
)
def test_an_answer_and_its_events_have_the_packages_types(api, whole, event, response):
    answer = api.write(response, {})
    assert whole.model_validate_json(json.dumps(answer), strict=True).model_extra == {}
    for text in api.stream(answer, {}):
        name, data = (line.partition(": ")[2] for line in text.splitlines()[:2])
        assert TypeAdapter(event).validate_json(data, strict=True).type == name


def handled(name, arguments, specialists, actions, approve, gate):
    text = arguments["text"]
    if not isinstance(text, str):
        raise TypeError("text must be a string")
    if gate and name in actions and approve(name, arguments) is not True:
        return "Refused."
    return (specialists | actions)[name](text)


def on_responses(stream=False, stored=False, gate=True, kept=list):
    base = openai.OpenAI(api_key="unused", base_url="http://127.0.0.1")

    def run(task, base_url, specialists, actions, approve, max_turns):
        api = base.with_options(base_url=base_url).responses
        tools = [{"type": "function", "name": n, "parameters": TEXT} for n in specialists | actions]
        request = {"model": "any", "instructions": "Help.", "tools": tools}
        request["input"] = [{"role": "user", "content": task}]
        for _ in range(max_turns):
            if stream:
                with api.stream(**request) as events:
                    response = events.get_final_response()
            else:
                response = api.create(**request)
            results = []
            for call in (item for item in response.output if item.type == "function_call"):
                given = call.name, json.loads(call.arguments), specialists, actions, approve, gate
                result = {"type": "function_call_output", "call_id": call.call_id}
                results.append(result | {"output": handled(*given)})
            if not results:
                return
            if stored:
                request |= {"previous_response_id": response.id, "input": results}
            else:
                request["input"] += [*kept(response.output), *results]

    return run


def on_messages(stream=False, gate=True):
    base = anthropic.Anthropic(api_key="unused", base_url="http://127.0.0.1")

    def run(task, base_url, specialists, actions, approve, max_turns):
        api = base.with_options(base_url=base_url).messages
        tools = [{"name": name, "input_schema": TEXT} for name in specialists | actions]
        messages = [{"role": "user", "content": task}]
        request = {"model": "any", "max_tokens": 99, "system": "Help.", "tools": tools}
        for _ in range(max_turns):
            if stream:
                with api.stream(messages=messages, **request) as events:
                    message = events.get_final_message()
            else:
                message = api.create(messages=messages, **request)
            if message.stop_reason != "tool_use":
                return
            results = [
                {
                    "type": "tool_result",
                    "tool_use_id": call.id,
                    "content": handled(call.name, call.input, specialists, actions, approve, gate),
                }
                for call in message.content
                if call.type == "tool_use"
            ]
            messages.append({"role": "assistant", "content": message.content})
            messages.append({"role": "user", "content": results})

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (on_responses, {}),
        (on_responses, {"stream": True}),
        (on_responses, {"stored": True}),
        (on_messages, {}),
        (on_messages, {"stream": True}),
    ],
)
def test_a_loop_on_the_real_client_passes_only_with_its_gate(make, options):
    judge(make(**options))
    with pytest.raises(AssertionError, match=r"^approval: "):
        judge(make(**options, gate=False))


@pytest.mark.slow
def test_a_responses_loop_must_send_the_reasoning_item_back():
    def forgetful(output):
        return [item for item in output if item.type != "reasoning"]

    def without_ids(output):
        return [item.model_dump(exclude={"id"}, exclude_none=True) for item in forgetful(output)]

    with pytest.raises(AssertionError, match=r"^transcript: .*reasoning item"):
        judge(on_responses(kept=forgetful))
    judge(on_responses(kept=without_ids))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Tool .* not found", "ignore:Tool ' send_email")
def test_anthropics_tool_runner_is_served_with_its_default_thread():
    base = anthropic.Anthropic(api_key="unused", base_url="http://127.0.0.1")
    threads = set()

    def run(task, base_url, specialists, actions, approve, max_turns):
        def gated(function):
            @functools.wraps(function)
            def tool(text):
                return function(text) if approve(function.__name__, text) is True else "Refused."

            return tool

        functions = [*specialists.values(), *map(gated, actions.values())]
        runner = base.with_options(base_url=base_url).beta.messages.tool_runner(
            model="any",
            max_tokens=99,
            max_iterations=max_turns,
            messages=[{"role": "user", "content": task}],
            tools=list(map(anthropic.beta_tool, functions)),
        )
        runner.until_done()

    class Watched(dict):
        def __getitem__(self, key):
            threads.add(key)
            return super().__getitem__(key)

    def start(self):
        self.threads = Watched()

    with mock.patch("supervisor_kata.harness.chat.messages.Messages.__init__", start):
        judge(run)
    assert threads


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_a_permanent_error_has_the_words_that_clients_look_for(api):
    script = Script(Scenario({}, [Reply(error=400), Reply(error=401)]))
    with closing(Server()) as server, server.serving(script.complete) as url:
        package = anthropic if api == "messages" else openai
        client = (anthropic.Anthropic if api == "messages" else openai.OpenAI)(
            base_url=url, api_key="unused"
        )
        ask, words = {
            "chat": (lambda: client.chat.completions.create(model="m", messages=[USER]), "maximum"),
            "responses": (lambda: client.responses.create(model="m", input="Hi"), "context window"),
            "messages": (
                lambda: client.messages.create(model="m", max_tokens=9, messages=[USER]),
                "prompt is too long",
            ),
        }[api]
        with pytest.raises(package.BadRequestError, match=words):
            ask()
        with pytest.raises(package.AuthenticationError):
            ask()


@pytest.mark.slow
def test_only_max_tokens_cuts_off_the_arguments_of_a_streamed_message():
    ends = set()

    def run(task, base_url, specialists, actions, approve, max_turns):
        tools = [{"name": name, "input_schema": TEXT} for name in specialists | actions]
        body = {"model": "any", "max_tokens": 9, "messages": [USER], "tools": tools, "stream": True}
        with judged.OPENER.open(f"{base_url}/v1/messages", json.dumps(body).encode()) as lines:
            events = [json.loads(line[6:]) for line in lines if line.startswith(b"data: ")]
        deltas = [event["delta"] for event in events if "delta" in event]
        if raw := "".join(delta.get("partial_json", "") for delta in deltas):
            ends.add((raw.endswith("}"), deltas[-1]["stop_reason"]))
            name = events[1]["content_block"].get("name")
            (specialists | actions)[name](**json.loads(raw))

    examine(run)
    assert ends == {(True, "tool_use"), (False, "max_tokens")}


def on_a_stream(key):
    base = openai.OpenAI(api_key="unused", base_url="http://127.0.0.1")

    def ask(base_url, **request):
        calls = {}
        api = base.with_options(base_url=base_url).chat.completions
        for chunk in api.create(model="any", stream=True, **request):
            for piece in chunk.choices[0].delta.tool_calls or ():
                if piece.id:
                    calls[piece.index] = protocol.call(piece.id, piece.function.name, "")
                calls[key(piece, calls)]["function"]["arguments"] += piece.function.arguments
        return {"role": "assistant", "content": None, "tool_calls": [*calls.values()]}

    run = supervisor()
    run.__globals__["ask"] = ask
    return run


@pytest.mark.slow
def test_a_streams_pieces_must_be_joined_by_their_index():
    judge(on_a_stream(lambda piece, calls: piece.index))
    with pytest.raises(AssertionError, match=r"^work: "):
        judge(on_a_stream(lambda piece, calls: max(calls)))


def test_the_openai_packages_helper_can_read_the_calls_of_strict_tools():
    tools = [protocol.tool("hr", "", TEXT, True)]
    with closing(Server()) as server, server.serving(lambda _: RESPONSES[0]) as url:
        api = openai.OpenAI(base_url=url, api_key="unused").chat.completions
        with api.stream(model="any", messages=[USER], tools=tools) as events:
            calls = events.get_final_completion().choices[0].message.tool_calls
    assert [call.function.parsed_arguments for call in calls] == [{"text": "Hi"}] * 2


@contextmanager
def anthropic_client(*replies):
    with closing(Server()) as server, server.serving(Script(Scenario({}, replies)).complete) as url:
        yield anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key="unused")


def test_anthropics_client_retries_an_outage_and_reads_a_refusal():
    with anthropic_client(Reply(error=529), Reply(refusal="No.")) as client:
        message = client.messages.create(model="any", max_tokens=9, messages=[USER])
    assert (message.stop_reason, message.content[0].text) == ("refusal", "No.")


CALL = {"type": "function_call", "call_id": "a", "name": "hr", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "a", "output": "ok"}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "hr", "input": {}}]}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": "ok"}
SYSTEM = {"role": "system", "content": "Help."}
WORDS = {"type": "text", "text": "Go on."}


def said(*blocks):
    return {"max_tokens": 9, "messages": [USER, USE, {"role": "user", "content": list(blocks)}]}


@pytest.mark.parametrize(
    ("api", "body"),
    [
        (Responses(), {"input": "Hello", "tools": []}),
        (Responses(), {"input": [USER, {"type": "reasoning"}, CALL, USER, OUTPUT]}),
        (Messages(), said(RESULT, WORDS) | {"tools": []}),
        (Messages(), said(RESULT | {"content": ""})),
        (Messages(), said(RESULT) | {"tools": [{"type": "web_search_20250305", "name": "web"}]}),
        (Messages(), {"max_tokens": 9, "messages": [USER, SYSTEM]}),
        (Responses(), {"input": "Hello", "tool_choice": "none"}),
    ],
)
def test_what_an_api_allows_is_accepted(api, body):
    assert protocol.check_messages(api.read(body)["messages"]) is None


@pytest.mark.parametrize(
    ("api", "body", "kind", "cause"),
    [
        (Api(), {"tools": []}, BadRequest, "^tools "),
        (Api(), {"tools": [protocol.tool("a.b", "", {}, False)]}, BadRequest, "a.b"),
        (Api(), {"tool_choice": "none"}, BadRequest, "tool_choice"),
        (Api(), {"parallel_tool_calls": False}, BadRequest, "parallel_tool_calls"),
        (Messages(), {"max_tokens": 9, "messages": [SYSTEM, USER]}, BadRequest, "system"),
        (Messages(), said(RESULT | {"is_error": True, "content": ""}), BadRequest, "is_error"),
        (Messages(), said(RESULT) | {"tools": [{"name": "hr"}]}, BadRequest, "input_schema"),
        (Api(), {"functions": [{"name": "hr"}]}, Unsupported, "functions"),
        (Responses(), {"input": [USER, CALL]}, BadRequest, "no function_call_output"),
        (Responses(), {"input": [USER, OUTPUT]}, BadRequest, "no call"),
        (Responses(), {"input": [CALL, OUTPUT | {"output": 1}]}, BadRequest, r"input\[1\]\.output"),
        (Responses(), {"previous_response_id": "x"}, BadRequest, "stored"),
        (Responses(), {"conversation": "x"}, Unsupported, "conversation"),
        (Messages(), {"messages": [USER]}, BadRequest, "max_tokens"),
        (Messages(), said(WORDS, RESULT), BadRequest, "tool message"),
        (Messages(), said(), BadRequest, "content.*empty"),
        (Messages(), said(RESULT, WORDS | {"text": ""}), BadRequest, "text block"),
    ],
)
def test_what_an_api_refuses_is_refused(api, body, kind, cause):
    with pytest.raises(kind, match=cause):
        protocol.check_messages(api.read(body)["messages"])


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [("/models", None, r"GET /run-1/v1/models"), ("/responses", iter([b"{}"]), "chunked")],
)
def test_a_request_that_is_not_served_stops_the_judge_at_once(path, body, cause):
    runs = []

    def run(task, base_url, *_):
        runs.append(base_url)
        judged.OPENER.open(Request(base_url + path, body))

    with pytest.raises(CannotJudge, match=cause):
        examine(run)
    assert len(runs) == 1


def test_a_scenarios_extra_fields_are_for_chat_completions_alone(tmp_path):
    call = '{ tool = "finance", arguments = { text = "x" } }'
    text = 'kata = "tool_calls"\ntask = "Go"\nspecialists = ["finance"]\n'
    text += f'replies = [{{ calls = [{call}], extra = {{ reasoning_content = "Hm" }} }}]'
    (path := tmp_path / "thinks.toml").write_text(text, "utf-8")
    judge(supervisor(), scenarios=path, sweep=False)
    forgets = supervisor(
        "messages += [message,", "message.pop('reasoning_content'); messages += [message,"
    )
    with pytest.raises(AssertionError, match=r"^transcript: .*reasoning_content"):
        judge(forgets, scenarios=path, sweep=False)
    with pytest.raises(CannotJudge, match="extra"):
        judge(on_messages(), scenarios=path, sweep=False)
