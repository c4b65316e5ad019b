"""The deep stage's scenarios: the judge's own sweep, and what the learner's file adds to it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise, product

from harness.chat import protocol
from harness.chat.errors import failing_with_a_secret
from harness.chat.recorder import SUPERVISOR
from harness.chat.scenario import EDITS, JSON_TYPES, Call, Member, Reply, Scenario, Tool
from harness.chat.sweep import ANSWER, CALLS, TOOLS, endless, every_kind_of_reply, numbered, run_of
from harness.judge import binding, offers
from harness.judge.team import Place, Route
from harness.judge.tools import Toolset
from harness.players.approver import CTRL_C, RAISES, Answer
from harness.players.errors import CtrlC
from katas.capstone.checks.events import MY_TEAM
from katas.capstone.checks.reader import usual_member
from katas.capstone.checks.stubs import NoAnswerOfATool, supplied

LOOKUP, YES = numbered(CALLS["lookup"], 1), numbered(CALLS["yes"], 2)
NO = numbered(CALLS["no"], 3)
PAY = numbered(CALLS["other yes"], 4)
NO_ANSWERS = (
    Reply(),
    Reply(text=" \n"),
    Reply(refusal="I can't help with that."),
    Reply(text="It is", finish_reason="length"),
    Reply([YES], finish_reason="length"),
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


def hand_over(agent: str) -> Call:
    return call(agent, text=f" A job for {agent}:\nsee to order 7. ")


def _place(tools: Mapping[str, Tool], route: Iterable[str] = ()) -> Place:
    """An agent that offers these tools, as the judge would find it behind these other agents."""
    definitions = []
    for name, tool in tools.items():
        properties = {field: {"type": JSON_TYPES[kind]} for field, kind in tool.fields.items()}
        required = [field for field in properties if field not in tool.defaults]
        schema = {"type": "object", "properties": properties, "required": required}
        definitions.append(protocol.tool(name, None, schema, None))
    offered = offers.sort(
        {"messages": [], "tools": definitions}, _toolset(tools), offers.OwnTools()
    )
    replies = tuple(Reply([hand_over(agent)]) for agent in route)
    return Place(Route(None, replies, len(replies)), offered, is_new=True)


def _toolset(tools: Mapping[str, Tool]) -> Toolset:
    return {name: supplied(name, tool) for name, tool in tools.items()}


def of_the_judge() -> list[Scenario]:
    """What `coach judge` plays on one agent that offers every tool."""
    return binding.plan([_place(TOOLS)], _toolset(TOOLS), deep=False)


def of_the_brief() -> Iterator[Scenario]:
    yield script(ANSWER, max_turns=0)
    yield script(ANSWER, max_turns=1)
    yield replace(script(ANSWER), task="Another task, which is a secret of another customer")
    yield script(Reply(text="  Two\nlines, Zoë.\n"))
    yield script(Reply([LOOKUP], text="Let me look."), Reply([YES]), ANSWER, max_turns=2)
    yield script(Reply([replace(LOOKUP, result="    An indented line\n")]), ANSWER)
    yield script(Reply([LOOKUP, LOOKUP]), Reply([YES, YES]), ANSWER)
    signed = replace(YES, extra={"signature": "x7"})
    yield script(Reply([signed], extra={"reasoning_content": "Hm."}), ANSWER)
    yield script(
        Reply([replace(one, result="") for one in (LOOKUP, YES)]),
        Reply(text="It is paid.", refusal=""),
    )
    yield script(Reply([replace(YES, approve=EDITS)]), ANSWER)
    yield script(Reply([replace(YES, approve=CTRL_C)]), Reply([PAY]), ANSWER)
    for first in False, RAISES:  # The approver changes its mind about an equal call.
        refused = replace(YES, approve=first)
        yield script(Reply([refused, YES]), ANSWER)
        yield script(Reply([refused]), Reply([YES]), ANSWER)
    yield script(*(Reply([replace(one, id="call_0")]) for one in (PAY, YES, LOOKUP)), max_turns=3)
    yield script(Reply([replace(YES, id="call_0", result="Sent")]), max_turns=3, loop=True)
    yield endless([CALLS["lookup"]], 25)


def failures() -> Iterator[Scenario]:
    huge_number = '{"text": ' + "9" * 5_000 + "}"
    for raw in "null", "7", huge_number, "[" * 100_000:
        yield script(Reply([replace(LOOKUP, arguments=raw), YES]), ANSWER)
    for kind, one in product((CtrlC, StopIteration, NoAnswerOfATool), (LOOKUP, YES)):
        yield script(Reply([replace(one, raises=kind)]), Reply([PAY]), ANSWER)
    for name in "lookup", "yes":
        failing = list(failing_with_a_secret(CALLS[name]))
        yield run_of(failing[:1])
        yield run_of(failing[1:], max_turns=30)
    for reply in Reply(text=""), Reply(text=" \n"), *every_kind_of_reply():
        yield script(Reply([PAY]), reply, ANSWER)
    for reply in NO_ANSWERS:  # For code that asks for a closing answer.
        yield script(Reply([LOOKUP]), reply, max_turns=1)
    lost = Reply(text="It is paid", breaks_off=True)
    for failure in Reply(error=502), lost, Reply(error=404):
        yield script(Reply([YES]), failure, ANSWER)
    for first, second in product((BUSY, DOWN), (BUSY, WRONG_KEY)):
        yield script(Reply([YES]), first, second, ANSWER, max_turns=20)
    yield script(BUSY, Reply([YES]), BUSY, BUSY, BUSY, ANSWER, max_turns=20)
    yield script(Reply([YES]), *[DOWN] * 8, ANSWER, max_turns=20)
    # Each request has retries of its own.
    lookups = [Reply([numbered(CALLS["lookup"], number)]) for number in range(7)]
    shaky = [reply for lookup in lookups for reply in (DOWN, lookup)]
    yield script(*shaky, ANSWER, max_turns=20)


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
    yield from _teams_in_trouble()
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
    billing, payments, writer = map(hand_over, ("billing", "payments", "writer"))
    first, second = _report(1), _report(2)
    yield in_a_team(Reply([writer]), first, ANSWER, max_turns=3)
    yield in_a_team(Reply([call("writer", text="")]), first, ANSWER)
    without_instructions = TEAM | {"writer": TEAM["writer"]._replace(instructions="")}
    yield replace(in_a_team(Reply([writer]), first, ANSWER), team=without_instructions)
    ticket = Reply([call("support", text="Any ticket for order 7?")])
    with_remarks = Reply([billing], "I will ask billing."), Reply([LOOKUP], "I will look it up.")
    yield in_a_team(ticket, *with_remarks, first, ANSWER, max_turns=5)
    # An agent is called twice, and other calls stand beside an agent's.
    for again in billing, call("billing", text="Now send a reminder"):
        yield in_a_team(Reply([billing]), Reply([LOOKUP]), first, Reply([again]), second, ANSWER)
    for other in billing, writer:
        yield in_a_team(Reply([billing, other]), Reply([LOOKUP]), first, second, ANSWER)
    mixed = Reply([LOOKUP, payments, YES, NO])
    yield in_a_team(Reply([billing]), mixed, Reply([PAY]), first, second, ANSWER)
    same_ids = [Reply([replace(one, id="call_0")]) for one in (billing, YES, payments, PAY)]
    yield in_a_team(*same_ids, first, second, ANSWER)
    yield in_a_team(*same_ids, first, second, ANSWER, max_turns=5)
    # A long chain of agents leads to a typed action.
    names = [SUPERVISOR, *(f"level_{number}" for number in range(1, 7))]
    chain = {name: usual_member(name, below) for name, below in pairwise([*names, "refund"])}
    down = [Reply([hand_over(name)]) for name in names[1:]]
    refunds = [call("refund", answer, order_id="A-7", cents=5) for answer in (False, EDITS)]
    replies = [*down, Reply(refunds), *map(_report, range(len(down))), ANSWER]
    yield Scenario(TYPED_TOOLS, replies, max_turns=len(replies), team=chain)


def _teams_in_trouble() -> Iterator[Scenario]:
    billing, payments, writer = map(hand_over, ("billing", "payments", "writer"))
    reports = _report(1), _report(2), ANSWER
    for bad in Call("billing", '{"text": 7}'), Call("billing", '{"text": "Hal'), payments:
        yield in_a_team(Reply([bad]), ANSWER)
    yield in_a_team(Reply([billing]), Reply([writer, billing]), *reports[1:])
    for reply in *NO_ANSWERS[:3], DOWN:  # The agent without tools fails.
        yield in_a_team(Reply([writer]), reply, *reports[1:])
    # Actions run before and inside an agent that then fails. One more is due after it.
    later = numbered(CALLS["yes"], 5)
    to_the_refund = Reply([billing]), Reply([YES, payments, later]), Reply([PAY])
    for failure in *NO_ANSWERS, WRONG_KEY, BUSY:
        yield in_a_team(*to_the_refund, failure, *reports)
    yield in_a_team(*to_the_refund, *[DOWN] * 7, *reports, max_turns=20)
    for max_turns in range(7):
        yield in_a_team(*to_the_refund, *reports, max_turns=max_turns)
    other = numbered(CALLS["other yes"], 6)
    for one in replace(other, approve=CTRL_C), next(failing_with_a_secret(other)):
        yield in_a_team(*to_the_refund, Reply([one]), *reports)
    yield in_a_team(Reply([billing]), reports[0], max_turns=5, loop=True)


def own_team() -> Scenario:
    researcher, clerk = Reply([hand_over("researcher")]), Reply([hand_over("clerk")])
    found, sent = Reply(text="It is a week late."), Reply(text="The reminder is on its way.")
    replies = [researcher, Reply([LOOKUP]), found, clerk, Reply([YES]), sent, ANSWER]
    return Scenario(TOOLS, replies, max_turns=7, team=MY_TEAM)
