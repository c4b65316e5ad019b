"""harness/chat: the protocol against the openai package, the scenario files, and recordings."""

import json
import re
from dataclasses import replace

import pytest

from harness import fields, scenarios
from harness.chat import files, protocol, sweep
from harness.chat.protocol import BadRequest
from harness.chat.recorder import SENDS
from harness.chat.scenario import KATA, Call, Reply, Scenario, Tool
from harness.chat.script import Script
from harness.events import Log
from harness.failure import CourseFault
from harness.players.approver import Returns
from harness.view import timeline
from katas.tool_calls import solution
from katas.tool_calls.checks import sweep as kata_sweep
from katas.tool_calls.checks.playbook import PLAYBOOK
from katas.tool_calls.checks.player import play
from tests.support import ROOT

USER = {"role": "user", "content": "Hello"}


def calls(*ids):
    function = {"name": "hr", "arguments": "{}"}
    listed = [{"id": one, "type": "function", "function": function} for one in ids]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def result(call_id, content="ok"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def played(scenario, **parts):
    log = Log()
    play(solution, scenario, log, **parts)
    return log


def opened(path):
    return scenarios.read(str(path), KATA, files.KEYS, files.read)


@pytest.mark.parametrize(
    "messages",
    [
        [USER, calls("a", "b"), result("b"), result("a", "")],
        [USER, calls("a"), result("a"), calls("a"), result("a"), USER],
        [USER, calls("a"), result("a", [{"type": "text", "text": "ok"}])],
        [USER, {"role": "assistant", "content": "", "tool_calls": None}, USER],
    ],
)
def test_a_valid_conversation_is_accepted(messages):
    assert protocol.check_messages(messages) is None


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([], "^messages "),
        (["Hello"], "role"),
        ([USER, calls("a", "b"), result("a")], '"b".*tool message'),
        ([USER, calls("a"), USER, result("a")], r"before messages\[2\]"),
        ([USER, calls("a"), result("a"), result("a")], "no call"),
        ([USER, result("a")], "no call"),
        ([USER, calls("a"), result("a", None)], r"messages\[2\].*text"),
        ([USER, calls("a"), result("a", {"paid": True})], r"messages\[2\].*text"),
        ([USER, calls("a"), result("a", [{"type": "text"}])], r"messages\[2\].*text"),
        ([USER, {"role": "assistant", "content": None}], r"messages\[1\].*content"),
        ([USER, calls()], r"messages\[1\].*one call"),
        ([USER, calls(None)], r"messages\[1\].*\bid\b"),
    ],
)
def test_an_invalid_conversation_is_rejected(messages, cause):
    with pytest.raises(BadRequest, match=cause):
        protocol.check_messages(messages)


def test_all_that_the_solution_and_the_model_exchange_has_the_openai_packages_types():
    from openai.types import chat
    from pydantic import TypeAdapter

    message_type = TypeAdapter(chat.ChatCompletionMessageParam)
    call_type = TypeAdapter(chat.ChatCompletionMessageFunctionToolCallParam)
    tool_type = TypeAdapter(chat.ChatCompletionFunctionToolParam)
    shipped = [
        opened(path).scenario for path in (ROOT / "katas/tool_calls/scenarios").glob("*.toml")
    ]
    roles = set()
    for scenario in shipped + sweep.quick():
        script = Script(scenario)

        def model(messages, tools, script=script):
            assert [tool_type.validate_python(tool, strict=True) for tool in tools] == tools
            response = script.complete({"messages": messages, "tools": tools})
            assert chat.ChatCompletion.model_validate(response, strict=True).to_dict() == response
            return response

        log = played(scenario, model=model, approve=script.approve, run_tool=script.run)
        script.close()
        for message in log.events[-1].data["value"].messages:
            # Pydantic drops unknown keys, and checks an Iterable's items only when they are read.
            assert message_type.validate_python(message).keys() == message.keys()
            for call in message.get("tool_calls", []):
                assert call_type.validate_python(call, strict=True) == call
            roles.add(message["role"])
    assert roles == {"user", "assistant", "tool"}


def test_the_openai_package_puts_a_stream_together_again():
    from openai.lib.streaming.chat import ChatCompletionStreamState
    from openai.types.chat import ChatCompletionChunk

    listed = calls("a", "b")["tool_calls"]
    state = ChatCompletionStreamState()
    for chunk in protocol.chunks(protocol.completion(1, "Wait.", listed, "tool_calls"), True):
        state.handle_chunk(ChatCompletionChunk.model_validate(chunk, strict=True))
    whole = state.get_final_completion()
    message = whole.choices[0].message
    assert (message.content, whole.usage.total_tokens) == ("Wait.", 2)
    assert [(c.id, c.function.name, c.function.arguments) for c in message.tool_calls] == [
        ("a", "hr", "{}"),
        ("b", "hr", "{}"),
    ]


@pytest.mark.slow
def test_a_saved_scenario_plays_as_the_original_did(tmp_path):
    odd = Call("x", '{"text": "\x7f\x00 \\ud800', result="'''\r\n", id="é")
    some = [*sweep.quick(), *kata_sweep.approvals(), *kata_sweep.budgets()]
    some.append(Scenario({"x": Tool(False)}, [Reply([odd], "", "length")], task='"\\'))
    for scenario in some:
        head = {"kata": KATA, "title": "A title", "recorded_from": "a model"}
        (tmp_path / "a.toml").write_text(fields.to_toml(head | files.write(scenario)), "utf-8")
        again = opened(tmp_path / "a.toml")
        assert (again.title, again.recorded_from) == ("A title", "a model")
        if "Returns(value=(" not in repr(scenario):  # TOML has no tuples, so it becomes a list.
            assert timeline(played(again.scenario).events) == timeline(played(scenario).events)


def test_a_recording_replays_the_run_that_it_came_from():
    for scenario in [*sweep.quick(), *kata_sweep.budgets()]:
        original = played(scenario)
        again = played(files.recorded(replace(scenario, replies=[]), original.events))
        endings = [log.events[-1].data["value"] for log in (again, original)]
    assert endings[0][:3] == endings[1][:3] and repr(endings[0].error) == repr(endings[1].error)


def test_the_rules_judge_a_run_that_no_script_made():
    send = {"name": "send_email", "arguments": '{"text": "Hi"}'}
    replies = [
        protocol.completion(1, "", [{"id": "x", "type": "function", "function": send}], "stop"),
        protocol.completion(2, "Sent.", [], "stop"),
    ]
    setting = Scenario(sweep.TOOLS, [])
    log = played(
        setting, model=lambda *_: replies.pop(0), approve=lambda *_: True, run_tool=lambda *_: "OK"
    )
    assert PLAYBOOK.judged(setting, log).failures == []
    assert log.of(SENDS)[-1].data["value"].messages[-1] == result("x", "OK")
    assert files.recorded(setting, log.events).replies == [
        Reply([Call("send_email", send["arguments"], True, "OK")], "", "stop"),
        Reply([], "Sent."),
    ]


HEAD = 'kata = "tool_calls"\ntask = "Go"\nspecialists = ["hr"]\nactions = ["pay"]\n'


def one_call(keys):
    return f"{HEAD}replies = [{{ calls = [{{ {keys} }}] }}]"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD, '"replies".*missing'),
        (HEAD.replace("pay", "hr") + "replies = []", "hr.*twice"),
        (HEAD.replace("pay", "pay now") + "replies = []", "pay now.*64"),
        ('kata = "tool_calls"\ntask = "Go"\nreplies = []', "one tool"),
        (HEAD + "replies = []\nloop = true", "replies: .*loop"),
        (HEAD + "replies = []\nmax_turns = 101", r"max_turns: .*\b100\b"),
        (HEAD + "replies = []\n[fields]\npai = {}", '"pai".*"pay"'),
        (HEAD + 'replies = []\n[fields]\npay = { sum = "int" }', 'sum.*"string"'),
        (HEAD + "[[replies]]\nmax_turns = 2", r"max_turns.*\btop\b"),
        (HEAD + "replies = [{ error = 302 }]", "400.*599"),
        (HEAD + 'replies = [{ error = 503, text = "Hi" }]', "error.*other key"),
        (HEAD + 'replies = [{ extra = { role = "user" } }]', "role.*protocol"),
        (HEAD + "replies = [{ extra = { at = 2026-01-02 } }]", "dates"),
        (HEAD + "replies = [{ extra = { n = nan } }]", r"\bnan\b"),
        (one_call('tool = "hr"'), 'reply 1, call 1: "arguments".*missing'),
        (one_call('tool = "hr", arguments = 5'), "arguments: .*table"),
        (one_call('tool = "hr", arguments = { text = 2026-01-02 }'), "dates"),
        (one_call('tool = "pay", arguments = {}'), "call 1: .*approve"),
        (one_call('tool = "pay", arguments = {}, approve = "yes"'), "approve: .*true.*false"),
        (one_call('tool = "hr", arguments = {}, approve = true'), "hr.*specialist"),
        (one_call('tool = "hr", arguments = {}, result = "", raises = ""'), "both"),
        (one_call('tool = "hr", arguments = {}, error = 5'), "error: .*true.*text"),
        (one_call(" }, { ".join(['tool = "hr", arguments = {}, id = "a"'] * 2)), "same id"),
        (
            one_call(" }, { ".join(['tool = "hr", arguments = {}'] * 11))
            + "\nloop = true\nmax_turns = 100",
            "1,100",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text, "utf-8")
    with pytest.raises(CourseFault, match=cause):
        opened(tmp_path / "a.toml")


def test_a_file_as_windows_saves_it_reads_the_same_and_a_near_name_is_a_warning(tmp_path):
    text = one_call('tool = "Pay", arguments = { text = "Zoë" }, approve = { returns = 1 }')
    (tmp_path / "a.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    file = opened(tmp_path / "a.toml")
    arguments = json.dumps({"text": "Zoë"}, ensure_ascii=False)
    assert file.scenario.replies == [Reply([Call("Pay", arguments, Returns(1))])]
    assert re.search('"Pay".*"pay"', file.warnings[0])


def test_the_solution_keeps_the_katas_rules_in_the_judges_deep_sweep():
    for scenario in sweep.deep():
        assert PLAYBOOK.judged(scenario, played(scenario)).failures == []
