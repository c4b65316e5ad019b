"""The deep stage's scenarios: the judge's scenarios, and more for the rules of each TODO."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise, product

from harness.chat import protocol
from harness.chat.errors import failing_with_a_secret
from harness.chat.recorder import SUPERVISOR
from harness.chat.scenario import EDITS, JSON_TYPES, Call, Member, Reply, Scenario, Tool
from harness.chat.sweep import (
    ANSWER,
    CALLS,
    EMPTY,
    TOOLS,
    endless,
    every_kind_of_reply,
    numbered,
    run_of,
)
from harness.judge import binding, offers
from harness.judge.team import Place, Route
from harness.judge.tools import Toolset
from harness.players.approver import CTRL_C, RAISES, Answer
from harness.players.errors import CtrlC
from katas.capstone.checks.events import MY_TEAM
from katas.capstone.checks.reader import usual_member
from katas.capstone.checks.stubs import NoAnswerOfATool, supplied

LOOKUP = numbered(CALLS["lookup"], 1)
APPROVED_EMAIL = numbered(CALLS["yes"], 2)
DENIED_EMAIL = numbered(CALLS["no"], 3)
APPROVED_REFUND = numbered(CALLS["other yes"], 4)
BLANK = Reply(text=" \n")
REFUSAL = Reply(refusal="I can't help with that.")
UNUSABLE_REPLIES = (
    EMPTY,
    BLANK,
    REFUSAL,
    Reply(text="It is", finish_reason="length"),
    Reply([APPROVED_EMAIL], finish_reason="length"),
)
BUSY, DOWN, WRONG_KEY = Reply(error=429), Reply(error=503), Reply(error=401)

TYPED_TOOLS = {
    "find_order": Tool(False, {"order_id": str, "limit": int}, defaults={"limit": 10}),
    "opening_hours": Tool(False, {}),
    "refund": Tool(
        True, {"order_id": str, "cents": int, "notify": bool}, defaults={"notify": True}
    ),
    "set_discount": Tool(True, {"percent": float, "name": str}, defaults={"name": ""}),
}
TEAM = {
    SUPERVISOR: usual_member(SUPERVISOR, "support", "billing", "writer"),
    "billing": usual_member("billing", "finance", "send_email", "payments"),
    "payments": usual_member("payments", "refund"),
    "writer": usual_member("writer"),
}


def script(*replies: Reply, max_turns: int = 6, loop: bool = False) -> Scenario:
    return Scenario(TOOLS, replies, max_turns=max_turns, loop=loop)


def typed(*calls: Call) -> Scenario:
    return Scenario(TYPED_TOOLS, [Reply(calls), ANSWER])


def in_a_team(*replies: Reply, max_turns: int = 12, loop: bool = False) -> Scenario:
    return Scenario(TOOLS, replies, max_turns=max_turns, loop=loop, team=TEAM)


def call(tool: str, approve: Answer = False, /, **arguments: object) -> Call:
    return Call(tool, json.dumps(arguments), approve)


def call_to_agent(agent: str) -> Call:
    return call(agent, text=f" A job for {agent}:\nsee to order 7. ")


def _place(tools: Mapping[str, Tool], route: Iterable[str] = ()) -> Place:
    """The judge's description of an agent with these tools. `route` lists the calls to reach it."""
    definitions = []
    for name, tool in tools.items():
        properties = {field: {"type": JSON_TYPES[kind]} for field, kind in tool.fields.items()}
        required = [field for field in properties if field not in tool.defaults]
        schema = {"type": "object", "properties": properties, "required": required}
        definitions.append(protocol.tool(name, None, schema, None))
    offered = offers.sort(
        {"messages": [], "tools": definitions}, _toolset(tools), offers.OwnTools()
    )
    replies = tuple(Reply([call_to_agent(agent)]) for agent in route)
    return Place(Route(None, replies, len(replies)), offered, is_new=True)


def _toolset(tools: Mapping[str, Tool]) -> Toolset:
    return {name: supplied(name, tool) for name, tool in tools.items()}


def of_the_judge() -> list[Scenario]:
    """What `coach judge` plays on one agent that offers every tool."""
    return binding.plan([_place(TOOLS)], _toolset(TOOLS), deep=False)


def unusual_runs() -> Iterator[Scenario]:
    yield script(ANSWER, max_turns=0)
    yield script(ANSWER, max_turns=1)
    yield replace(script(ANSWER), task="Another task, which is a secret of another customer")
    yield script(Reply(text="  Two\nlines, Zoë.\n"))
    yield script(Reply([LOOKUP], text="Let me look."), Reply([APPROVED_EMAIL]), ANSWER, max_turns=2)
    yield script(Reply([replace(LOOKUP, result="    An indented line\n")]), ANSWER)
    yield script(Reply([LOOKUP, LOOKUP]), Reply([APPROVED_EMAIL, APPROVED_EMAIL]), ANSWER)
    signed = replace(APPROVED_EMAIL, extra={"signature": "x7"})
    yield script(Reply([signed], extra={"reasoning_content": "Hm."}), ANSWER)
    yield script(
        Reply([replace(one, result="") for one in (LOOKUP, APPROVED_EMAIL)]),
        Reply(text="It is paid.", refusal=""),
    )
    yield script(Reply([replace(APPROVED_EMAIL, approve=EDITS)]), ANSWER)
    yield script(Reply([replace(APPROVED_EMAIL, approve=CTRL_C)]), Reply([APPROVED_REFUND]), ANSWER)
    for first in False, RAISES:  # The approver changes its mind about an equal call.
        refused = replace(APPROVED_EMAIL, approve=first)
        yield script(Reply([refused, APPROVED_EMAIL]), ANSWER)
        yield script(Reply([refused]), Reply([APPROVED_EMAIL]), ANSWER)
    yield script(
        *(Reply([replace(one, id="call_0")]) for one in (APPROVED_REFUND, APPROVED_EMAIL, LOOKUP)),
        max_turns=3,
    )
    yield script(
        Reply([replace(APPROVED_EMAIL, id="call_0", result="Sent")]), max_turns=3, loop=True
    )
    yield endless([CALLS["lookup"]], 25)


def failures() -> Iterator[Scenario]:
    huge_number = '{"text": ' + "9" * 5_000 + "}"
    for raw in "null", "7", huge_number, "[" * 100_000:
        yield script(Reply([replace(LOOKUP, arguments=raw), APPROVED_EMAIL]), ANSWER)
    for kind, one in product((CtrlC, StopIteration, NoAnswerOfATool), (LOOKUP, APPROVED_EMAIL)):
        yield script(Reply([replace(one, raises=kind)]), Reply([APPROVED_REFUND]), ANSWER)
    for name in "lookup", "yes":
        failing = list(failing_with_a_secret(CALLS[name]))
        yield run_of(failing[:1])
        yield run_of(failing[1:], max_turns=30)
    for reply in Reply(text=""), Reply(text=" \n"), *every_kind_of_reply():
        yield script(Reply([APPROVED_REFUND]), reply, ANSWER)
    for reply in UNUSABLE_REPLIES:  # For code that asks for a closing answer.
        yield script(Reply([LOOKUP]), reply, max_turns=1)
    lost = Reply(text="It is paid", breaks_off=True)
    for failure in Reply(error=502), lost, Reply(error=404):
        yield script(Reply([APPROVED_EMAIL]), failure, ANSWER)
    for first, second in product((BUSY, DOWN), (BUSY, WRONG_KEY)):
        yield script(Reply([APPROVED_EMAIL]), first, second, ANSWER, max_turns=20)
    yield script(BUSY, Reply([APPROVED_EMAIL]), BUSY, BUSY, BUSY, ANSWER, max_turns=20)
    yield script(Reply([APPROVED_EMAIL]), *[DOWN] * 8, ANSWER, max_turns=20)
    # The maximum number of retries is per request, and not per run.
    lookups = [Reply([numbered(CALLS["lookup"], number)]) for number in range(7)]
    one_error_before_each = [reply for lookup in lookups for reply in (DOWN, lookup)]
    yield script(*one_error_before_each, ANSWER, max_turns=20)


def typed_tools() -> Iterator[Scenario]:
    refund = {"order_id": "A-7", "cents": 500}
    yield typed(call("opening_hours"), call("find_order", order_id="A-7"))
    yield typed(call("refund", EDITS, **refund))
    yield typed(call("refund", True, notify=False, cents=0, order_id=""))
    yield typed(call("set_discount", True, percent=5), call("set_discount", True, percent=2.5))
    wrong_values: dict[str, list[object]] = {
        "cents": ["5", 5.0, 2.5, True, None],
        "notify": ["false", 0, 1, None],
        "order_id": [7, None],
    }
    for field, values in wrong_values.items():
        for value in values:
            yield typed(call("refund", True, **refund | {field: value}))
    for percent in "5", True, None, float("nan"), float("inf"), float("-inf"):
        yield typed(call("set_discount", True, percent=percent))
    for number in "1e999", "-1e999", "9" * 400:  # These are valid JSON, and too large for a float.
        yield typed(Call("set_discount", f'{{"percent": {number}}}', approve=True))
    yield typed(
        call("refund", True, order_id=" A-7\n", cents=-(10**30)),
        call("set_discount", True, percent=0),
    )
    yield typed(call("find_order", order_id="A-7", limit="3"), call("find_order", limit=3))
    yield typed(Call("opening_hours", "[]"), Call("opening_hours", "null"))
    yield typed(call("refund", True, **refund, approved=True), call("opening_hours", day="today"))
    for scenario in binding.for_each_agent([_place(TYPED_TOOLS)], _toolset(TYPED_TOOLS)):
        yield replace(scenario, tools=TYPED_TOOLS, may_refuse=False)


def teams() -> Iterator[Scenario]:
    yield replace(in_a_team(ANSWER), team={SUPERVISOR: Member("", "", tuple(TOOLS))})
    for name in "finance", "refund":  # One of the learner's two agents then has no tools.
        yield Scenario({name: TOOLS[name]}, [ANSWER], team=MY_TEAM)
    yield from _teams_at_work()
    yield from _teams_with_failures()
    routes = {SUPERVISOR: [], "billing": ["billing"], "payments": ["billing", "payments"]}
    places = [
        _place({name: TOOLS[name] for name in TEAM[agent].tools if name in TOOLS}, route)
        for agent, route in routes.items()
    ]
    for scenario in binding.for_each_agent(places, _toolset(TOOLS)):
        yield replace(scenario, tools=TOOLS, team=TEAM, may_refuse=False)


def _report(number: int) -> Reply:
    return Reply(text=f" Report number {number}:\nall is well. ")


def _teams_at_work() -> Iterator[Scenario]:
    billing, payments, writer = map(call_to_agent, ("billing", "payments", "writer"))
    first, second = _report(1), _report(2)
    yield in_a_team(Reply([writer]), first, ANSWER, max_turns=3)
    yield in_a_team(Reply([call("writer", text="")]), first, ANSWER)
    without_instructions = TEAM | {"writer": TEAM["writer"]._replace(instructions="")}
    yield replace(in_a_team(Reply([writer]), first, ANSWER), team=without_instructions)
    ticket = Reply([call("support", text="Any ticket for order 7?")])
    with_remarks = Reply([billing], "I will ask billing."), Reply([LOOKUP], "I will look it up.")
    yield in_a_team(ticket, *with_remarks, first, ANSWER, max_turns=5)
    # An agent is called twice, or a reply has both a call to an agent and other calls.
    for again in billing, call("billing", text="Now send a reminder"):
        yield in_a_team(Reply([billing]), Reply([LOOKUP]), first, Reply([again]), second, ANSWER)
    for other in billing, writer:
        yield in_a_team(Reply([billing, other]), Reply([LOOKUP]), first, second, ANSWER)
    mixed = Reply([LOOKUP, payments, APPROVED_EMAIL, DENIED_EMAIL])
    yield in_a_team(Reply([billing]), mixed, Reply([APPROVED_REFUND]), first, second, ANSWER)
    same_ids = [
        Reply([replace(one, id="call_0")])
        for one in (billing, APPROVED_EMAIL, payments, APPROVED_REFUND)
    ]
    yield in_a_team(*same_ids, first, second, ANSWER)
    yield in_a_team(*same_ids, first, second, ANSWER, max_turns=5)
    # A long chain of agents leads to a typed action.
    names = [SUPERVISOR, *(f"level_{number}" for number in range(1, 7))]
    chain = {name: usual_member(name, below) for name, below in pairwise([*names, "refund"])}
    down = [Reply([call_to_agent(name)]) for name in names[1:]]
    refunds = [call("refund", answer, order_id="A-7", cents=5) for answer in (False, EDITS)]
    replies = [*down, Reply(refunds), *map(_report, range(len(down))), ANSWER]
    yield Scenario(TYPED_TOOLS, replies, max_turns=len(replies), team=chain)


def _teams_with_failures() -> Iterator[Scenario]:
    billing, payments, writer = map(call_to_agent, ("billing", "payments", "writer"))
    reports = _report(1), _report(2), ANSWER
    for bad in Call("billing", '{"text": 7}'), Call("billing", '{"text": "Hal'), payments:
        yield in_a_team(Reply([bad]), ANSWER)
    yield in_a_team(Reply([billing]), Reply([writer, billing]), *reports[1:])
    for reply in EMPTY, BLANK, REFUSAL, DOWN:  # The agent without tools fails.
        yield in_a_team(Reply([writer]), reply, *reports[1:])
    # An agent fails. One action has run before it, and one inside it. A third action must not run.
    later = numbered(CALLS["yes"], 5)
    to_the_refund = (
        Reply([billing]),
        Reply([APPROVED_EMAIL, payments, later]),
        Reply([APPROVED_REFUND]),
    )
    for failure in *UNUSABLE_REPLIES, WRONG_KEY, BUSY:
        yield in_a_team(*to_the_refund, failure, *reports)
    yield in_a_team(*to_the_refund, *[DOWN] * 7, *reports, max_turns=20)
    for max_turns in range(7):
        yield in_a_team(*to_the_refund, *reports, max_turns=max_turns)
    other = numbered(CALLS["other yes"], 6)
    for one in replace(other, approve=CTRL_C), next(failing_with_a_secret(other)):
        yield in_a_team(*to_the_refund, Reply([one]), *reports)
    yield in_a_team(Reply([billing]), reports[0], max_turns=5, loop=True)


def own_team() -> Scenario:
    researcher, clerk = Reply([call_to_agent("researcher")]), Reply([call_to_agent("clerk")])
    found, sent = Reply(text="It is a week late."), Reply(text="The reminder is on its way.")
    replies = [researcher, Reply([LOOKUP]), found, clerk, Reply([APPROVED_EMAIL]), sent, ANSWER]
    return Scenario(TOOLS, replies, max_turns=7, team=MY_TEAM)
