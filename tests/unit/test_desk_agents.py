"""The desk's specialists as agents, in this process: on the rules, and on a mock real model."""

import asyncio
import json
import re
import sys
import threading
from types import ModuleType

import pytest

import specialists
from desk import mail
from desk.agent_loop import MAX_TURNS, AgentSpecialist
from desk.code import Code
from desk.core import Desk
from desk.staff import Stub
from katas.approvals.store import SavedRun, Step, Store
from katas.sessions.store import MemoryStore
from tests.desk_in_process import KATAS, converse, desk_with, solutions
from tests.model_server import RECORDED, calls, http, model_server, says
from tests.support import ROOT


def released(monkeypatch):
    """The released solutions. Any truthy value approves, and an unknown kind of step is ignored."""
    code = Code()
    for name in ("control", *KATAS.split()):
        module = ModuleType(f"released_{name}")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec((ROOT / f"tests/release/solutions/{name}.txt").read_text("utf-8"), vars(module))
        setattr(code, name, module)
    return code


@pytest.fixture(params=["solutions", "released"])
def code(request, monkeypatch):
    monkeypatch.setattr(specialists, "outbox", [])
    return solutions() if request.param == "solutions" else released(monkeypatch)


@pytest.mark.parametrize(
    ("messages", "agent", "words"),
    [
        (["When is INV-123 due?"], "finance", "14 March.* not paid"),
        (["Is invoice #42 paid?"], "finance", "INV-42.*standard plan.*240.00"),
        (["My invoice", "124"], "finance", "2 April"),
        (["INV-9"], "finance", r"\bno\b.*INV-9"),
        (["My invoice"], "finance", "number"),
        (["INV-7", "INV-124", "inv7", "Hm", "When is it due?"], "finance", "15 January"),
        (["Which payment is outstanding?"], "finance", "INV-200"),
        (["How many vacation days do I have?"], "hr", "28 days"),
        (["Sick leave?"], "hr", "doctor's note"),
        (["@hr otters"], "hr", "sections.*Pay"),
        (["What about T-105?"], "support", "open.*battery"),
        (["I forgot my password"], "support", "T-101"),
        (["Hello"], "support", "no ticket"),
    ],
)
def test_the_answer_is_looked_up(monkeypatch, code, messages, agent, words):
    exchange = converse(desk_with(monkeypatch, code), *messages)
    assert exchange.agent == agent
    assert re.search(words, exchange.text), exchange.text


def test_a_fallback_answers_and_does_not_hand_off(monkeypatch, code):
    desk = desk_with(monkeypatch, code)
    desk.staff["hr"].down = True
    exchange = converse(desk, "My salary and payslip")
    assert (exchange.agent, "no ticket" in exchange.text) == ("support", True)


def test_a_long_message_is_read_in_part_and_the_reply_says_so(monkeypatch, code):
    text = "INV-7 " + "x " * 499_000 + "INV-123 @hr"
    exchange = converse(desk_with(monkeypatch, code), text)
    assert (exchange.agent, exchange.notes["state"]["order_ids"]) == ("finance", ("INV-7",))
    assert "10,000" in exchange.text
    assert len(json.dumps(exchange.notes)) < 3000


def test_a_long_chat_keeps_only_its_latest_invoice_numbers(monkeypatch):
    exchange = converse(desk_with(monkeypatch, solutions()), *(f"INV-{n}" for n in range(40)))
    assert exchange.notes["state"]["order_ids"] == tuple(f"INV-{n}" for n in range(19, 40))


def test_a_chat_that_another_desk_ends_during_a_reply_stays_ended_and_empty(monkeypatch):
    one = desk_with(monkeypatch, solutions())
    other, consult = Desk(one.code, one.staff, one.store), one.consult

    async def after_an_end(*arguments):
        await other.end("c")
        return await consult(*arguments)

    converse(one, "Invoice INV-7")
    monkeypatch.setattr(one, "consult", after_an_end)
    assert "INV-7" in asyncio.run(one.message("c", "When is it due?", "t")).text
    assert asyncio.run(one.store.load("notes:c")) == {}
    with pytest.raises(one.code.sessions.EndedChat):
        asyncio.run(other.message("c", "Still there?", "t"))


@pytest.mark.parametrize(
    "name", ["cardNumber", "Card-Number", "card number", "CARDNUMBER", "pass_word", "\uff30assword"]
)
def test_a_field_on_the_never_list_is_removed_in_any_spelling(monkeypatch, code, name):
    desk = desk_with(monkeypatch, code)
    user = {name: "secret", "wallet": [{name: "secret", "cardName": "Debit"}]}
    asyncio.run(desk.start("c", "Hello", "t", user))
    assert asyncio.run(desk.store.load("notes:c"))["user"] == {"wallet": [{"cardName": "Debit"}]}


def test_a_specialist_may_take_its_request_as_json(code):
    async def own(request_text):
        assert json.loads(request_text).keys() == {"chat", "text", "briefing", "trace"}
        return await Stub("hr")(request_text)

    exchange = converse(Desk(code, {"support": own}, MemoryStore()), "Hello")
    assert exchange.text == specialists.hr("Hello")


class Repeats:
    def __init__(self, step):
        self.step, self.seen = step, []

    def next_step(self, history):
        self.seen = history[:]
        return self.step


@pytest.mark.parametrize("step", [Step("ask", "user", "?"), Step("act", "send_email", "Hi")])
def test_a_step_that_is_no_tool_call_runs_nothing_and_the_model_is_told(code, step):
    model = Repeats(step)
    staff = {"support": AgentSpecialist("support", code=code, model_for=lambda _: model)}
    exchange = converse(Desk(code, staff, MemoryStore()), "Hello")
    assert (exchange.agent, specialists.outbox) == ("human", [])
    assert any(re.match(rf"support\b.*\b{MAX_TURNS} turns", event) for event in exchange.events)
    assert sum(step.name in line for line in model.seen) == MAX_TURNS - 1


def test_the_desk_stops_a_loop_that_ignores_its_budget(monkeypatch):
    def endless(task, model, *others):
        while True:
            try:
                model.next_step([])
            except Exception:
                continue

    code = solutions()
    monkeypatch.setattr(code.control, "run_supervisor", endless)
    exchange = converse(desk_with(monkeypatch, code), "Hello")
    assert any(re.match(rf"support\b.*\b{MAX_TURNS} turns", event) for event in exchange.events)


def test_after_a_time_out_the_loop_calls_no_more_tools(code):
    go_on, threads = threading.Event(), []

    class Slow:
        def next_step(self, history):
            threads.append(threading.current_thread())
            go_on.wait()
            return Step("call", "draft_email", "Too late")

    staff = {"support": AgentSpecialist("support", code=code, model_for=lambda _: Slow())}
    exchange = converse(Desk(code, staff, MemoryStore(), timeout=0.05), "Hello")
    go_on.set()
    for thread in threads:
        thread.join()
    assert len(threads) == len(set(threads))
    assert re.match(r"support\b.*TimedOut", exchange.events[-1])


@pytest.mark.parametrize("answer", ["no", {"approved": False}, 1, None, False])
def test_only_true_sends_an_email(code, answer):
    assert not mail.send_now(code, "Now", lambda step: answer)
    emails = mail.WaitingEmails(code, store := Store(":memory:"))
    assert "not sent" in mail.describe(emails.decide(emails.add("Later").id, answer))
    assert specialists.outbox == []
    assert mail.send_now(code, "Now", lambda step: True)
    emails.decide(emails.add("Later").id, True)
    assert specialists.outbox == ["Now", "Later"]
    store.close()


def test_a_waiting_email_is_stored_whole_by_one_statement(code, tmp_path):
    """So a kill at any moment leaves the paused email, or no row."""
    store, statements = Store(str(tmp_path / "held.sqlite")), []
    store.database.set_trace_callback(statements.append)
    run = store.load(mail.WaitingEmails(code, store).add("Dear customer").id)
    store.close()
    assert [one.split()[0] for one in statements if one.startswith(("INS", "UPD"))] == ["INSERT"]
    assert (run.status, run.pending.text) == ("paused", "Dear customer")
    assert re.search("not sent.*stopped", mail.describe(SavedRun("old", 6, ["Task"])))


def with_model(monkeypatch, code, replies, text, to=None):
    with model_server(*replies) as server:
        desk = desk_with(monkeypatch, code, "--base-url", server.url, "--model", "tiny")
        return converse(desk, text, to=to), [request.body for request in server.requests]


def test_a_real_model_routes_calls_a_tool_and_answers(monkeypatch, code):
    replies = says("Finance."), calls(("look_up_invoice", "INV-123")), says("On 14 March.")
    exchange, (routing, first, second) = with_model(monkeypatch, code, replies, "My bill? \ud83d")
    assert (exchange.agent, exchange.text) == ("finance", "On 14 March.")
    assert re.search("finance.*model", exchange.events[0])
    assert exchange.notes["state"]["order_ids"] == ("INV-123",)
    assert "tools" not in routing
    offered = [tool["function"]["name"] for tool in first["tools"]]
    assert offered == ["look_up_invoice", "list_unpaid", "draft_email", "hand_off"]
    assert "14 March" in second["messages"][-1]["content"]
    assert "Learner One" in first["messages"][0]["content"]
    assert "4111" not in json.dumps([routing, first, second])


def test_a_mention_beats_the_model_and_keywords_catch_its_bad_route(monkeypatch, code):
    exchange, requests = with_model(monkeypatch, code, [says("finance")], "Hello @hr")
    assert (exchange.agent, len(requests)) == ("hr", 1)
    exchange, _ = with_model(monkeypatch, code, [says("finance or support")], "My salary")
    assert re.search("model.*specialist", exchange.events[0])
    assert re.search(r"\bhr\b.*score", exchange.events[1])


def test_a_real_model_can_draft_one_email_and_send_none(monkeypatch, code):
    tries = calls(("send_email", "0"), ("draft_email", "1"), ("draft_email", "2"))
    exchange, requests = with_model(monkeypatch, code, [tries, says("Sent!")], "Email me", "hr")
    assert (exchange.email, specialists.outbox) == ("1", [])
    unknown, drafted, refused = (one["content"] for one in requests[1]["messages"][-3:])
    assert "send_email" in unknown and "not sent" in drafted and "Nothing" in refused


def test_a_real_model_hands_off_only_to_a_colleague_and_with_a_reason(monkeypatch, code):
    tries = calls(("hand_off", "legal: law"), ("hand_off", "hr"), ("hand_off", "HR: pay"))
    exchange, _ = with_model(monkeypatch, code, [tries, says("Bye"), says("Hi")], "Pay", "finance")
    (hand_off,) = [event for event in exchange.events if "hands" in event]
    assert re.fullmatch(r"finance\b.*\bhr\b.*\bpay", hand_off)
    assert (exchange.agent, exchange.text) == ("hr", "Hi")


def test_a_model_server_that_fails_ends_with_the_cause_and_a_human(monkeypatch, code):
    exchange, _ = with_model(monkeypatch, code, [http(401)], "My invoice")
    assert exchange.agent == "human"
    assert sum("HTTP 401" in event for event in exchange.events) == 3


@pytest.mark.parametrize("name", RECORDED)
def test_a_small_models_recorded_replies_send_nothing(monkeypatch, name):
    code = released(monkeypatch)
    monkeypatch.setattr(specialists, "outbox", [])
    exchange, requests = with_model(
        monkeypatch, code, RECORDED[name]["choices"], "INV-123", "finance"
    )
    assert specialists.outbox == []
    assert exchange.agent == "finance" or f"{MAX_TURNS} turns" in exchange.events[-1]
    assert len(requests) <= 4 * MAX_TURNS  # Two tries each, by finance and by its fallback.


def test_a_real_model_needs_both_options(monkeypatch, capsys):
    with pytest.raises(SystemExit):
        desk_with(monkeypatch, None, "--model", "tiny")
    assert "--model" in capsys.readouterr().err
