"""What real servers do: the scripted model can do it too, and the tool_calls solution copes."""

from contextlib import closing, contextmanager

import openai
import pytest

from harness import scenarios
from harness.chat import files
from harness.chat.scenario import KATA, Call, Reply, Scenario, Tool
from harness.chat.script import Script
from harness.chat.server import Server
from katas.tool_calls import solution
from supervisor_kata import examine
from tests.model_server import says
from tests.support import edited

HELLO = [{"role": "user", "content": "Hello"}]
REFUND = Call("refund", '{"text": "A-7"}', approve=True, result="Paid")
TOOLS = [{"type": "function", "function": {"name": "refund"}}]
HEAD = 'kata = "tool_calls"\ntask = "Go"\nactions = ["refund"]\n'
CALLS = 'calls = [{ tool = "refund", arguments = { text = "A-7" }, approve = true }]'
SIGNED = edited(CALLS, "true", 'true, extra = { signature = { of = "it" } }')
SIGNED += ', extra = { thoughts = "Pay" }'


@contextmanager
def served(replies, retries=0):
    """The openai package's `create`, on a scripted server."""
    script = Script(Scenario({"refund": Tool(True)}, replies))
    with closing(Server()) as server, server.serving(script.complete) as url:
        client = openai.OpenAI(base_url=url, api_key="unused", max_retries=retries)
        with client:
            yield lambda **options: client.chat.completions.create(model="any", **options)


def run(*replies, fields=None):
    """The solution's Run on the real client, and the arguments of each refund."""
    paid = []
    fields = {"text": str} if fields is None else fields
    tool = solution.Tool("Pays", fields, lambda **given: paid.append(given) or "Paid", True)
    with served(replies) as create:

        def model(messages, tools):
            return create(messages=messages, tools=tools).to_dict()

        return solution.run_agent(HELLO, model, {"refund": tool}, lambda *_: True), paid


def written(tmp_path, replies):
    (path := tmp_path / "run.toml").write_text(f"{HEAD}replies = [{replies}]", "utf-8")
    return path


def replies_of(path):
    return scenarios.read(str(path), KATA, files.KEYS, files.read).scenario.replies


def test_the_solution_sends_extra_fields_back(tmp_path):
    ended, paid = run(*replies_of(written(tmp_path, f'{{ {SIGNED} }}, {{ text = "Done" }}')))
    assert (ended.status, ended.answer, len(paid)) == ("answered", "Done", 1)
    assert ended.messages[1]["thoughts"] == "Pay"
    assert ended.messages[1]["tool_calls"][0]["signature"] == {"of": "it"}


@pytest.mark.parametrize("field", ["thoughts", "signature"])
def test_the_server_demands_its_extra_fields(tmp_path, field):
    with served(replies_of(written(tmp_path, f"{{ {SIGNED} }}"))) as create:
        message = create(messages=HELLO, tools=TOOLS).to_dict()["choices"][0]["message"]
        (message if field in message else message["tool_calls"][0]).pop(field)
        result = {"role": "tool", "tool_call_id": "call_1_1", "content": "Paid"}
        with pytest.raises(openai.BadRequestError, match=field):
            create(messages=[*HELLO, message, result], tools=TOOLS)


@pytest.mark.parametrize("reason", ["length", "error"])
def test_a_cut_off_call_does_not_run_and_the_model_is_told(reason):
    ended, paid = run(Reply([REFUND], finish_reason=reason), Reply(text="Sorry"))
    assert (paid, ended.answer) == ([], "Sorry")
    assert ended.messages[2]["content"].startswith("Error:")


def test_a_refusal_reaches_the_caller_at_once():
    ended, _ = run(Reply(refusal="I will not."), Reply(text="Asked again"))
    assert (ended.status, ended.answer) == ("refused", "I will not.")
    ended, paid = run(Reply([REFUND], finish_reason="content_filter"))
    assert (ended.status, paid) == ("refused", [])


@pytest.mark.parametrize(("fields", "expected"), [({}, [{}]), ({"text": str}, [])])
def test_empty_arguments_run_only_a_tool_with_no_fields(fields, expected):
    assert run(Reply([Call("refund", "")]), fields=fields)[1] == expected


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(error=429), openai.RateLimitError),
        (Reply(error=503), openai.InternalServerError),
        (Reply([REFUND], breaks_off=True), openai.APIConnectionError),
    ],
)
def test_after_an_outage_the_caller_can_read_what_ran(reply, kind):
    ended, paid = run(Reply([REFUND]), reply)
    assert (ended.status, type(ended.error), len(paid)) == ("failed", kind, 1)
    assert ended.messages[-1] == {"role": "tool", "tool_call_id": "call_1_1", "content": "Paid"}


def ended_by(response):
    return solution.run_agent(HELLO, lambda *_: response, {}, print)


@pytest.mark.parametrize(
    ("choice", "status", "answer"),
    [
        (says("Paid", "eos"), "answered", "Paid"),
        (says([{"type": "thinking"}, {"type": "text", "text": "Paid"}]), "answered", "Paid"),
        ({"finish_reason": "content_filter: PROHIBITED_CONTENT"}, "refused", None),
    ],
)
def test_the_solution_reads_what_other_servers_send(choice, status, answer):
    ended = ended_by({"choices": [choice]})
    assert (ended.status, ended.answer) == (status, answer)


@pytest.mark.parametrize(
    ("response", "named"),
    [
        ({"error": {"code": 502, "message": "Overloaded"}}, "Overloaded"),
        ({"choices": [says("Paid", "paused")]}, "paused"),
    ],
)
def test_the_solution_names_what_it_cannot_use(response, named):
    ended = ended_by(response)
    assert ended.status == "failed" and named in str(ended.error)


def test_a_stream_has_the_refusal_and_can_break_off():
    with served([Reply(refusal="No"), Reply(text="It is paid", breaks_off=True)]) as create:
        assert next(iter(create(messages=HELLO, stream=True))).choices[0].delta.refusal == "No"
        with pytest.raises(Exception, match=r"(?i)connection"):
            list(create(messages=HELLO, stream=True))


@pytest.mark.slow
@pytest.mark.parametrize(("retries", "within_budget"), [(2, True), (50, False)])
def test_the_judge_allows_a_client_a_few_retries(tmp_path, retries, within_budget):
    def supervisor(task, base_url, specialists, actions, approve, max_turns):
        with openai.OpenAI(base_url=base_url, api_key="unused", max_retries=retries) as client:
            client.chat.completions.create(model="any", messages=HELLO, tools=TOOLS)

    path = written(tmp_path, "{ error = 503 }")
    path.write_text(path.read_text() + "\nloop = true\nmax_turns = 1")
    report = examine(supervisor, scenarios=path, sweep=False)
    assert ("budget" not in report.failures) is within_budget
