"""The generated scenarios of the deep stage: one function for each TODO, smallest first."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from harness.chat.errors import failing_with_a_secret
from harness.chat.scenario import BEHAVIOURS, Call, Reply, Scenario, Tool
from harness.chat.sweep import (
    ANSWER,
    CALLS,
    CUT_OFF,
    EMPTY,
    TEXT,
    TOOLS,
    every_kind_of_reply,
    numbered,
    run_of,
)
from harness.players.approver import RAISES, TRUTHY, Answer, Returns
from harness.players.errors import KINDS, CtrlC

LOOKUP, APPROVED = CALLS["lookup"], CALLS["yes"]
# One call for each way in which a call can end.
OUTCOMES = [CALLS[name] for name in ("lookup", "yes", "no", "unknown", "cut off", "action fails")]
RESULTS = ("", " two\nlines ", '{"paid": true}', "Error: none found", "请求", "long " * 5_000)

TYPED_TOOLS = {
    "search": Tool(False, {"text": str}),
    "page": Tool(False, {"number": int}),
    "clock": Tool(False, {}),
    "refund": Tool(True, {"order": str, "cents": int, "notify": bool}),
}
REFUND = {"order": "A-7", "cents": 500, "notify": True}
VALUES: Sequence[object] = (
    *("", " padded ", "5", "true", 'Zoë\'s "order"\n', "long " * 500),
    "NaN, Infinity, null, {[,]} // ```json \\u0000",  # Inside a string, all of this is only text.
    *(0, 1, -5, 10**20, 2.5, 5.0, True, False, None, [], ["A-7"], {}, {"a": 1}),
)
NOT_OBJECTS = ("", " ", "null", "5", "true", '"text"', "[]", '["text"]', '[["text", "a"]]', "hello")
# A lenient parser would repair these.
NEARLY_JSON = (
    *('{"text": "a', '{"text": "a"', '{"text": "a",}', "{'text': 'a'}", '{text: "a"}'),
    *('{"text": "a"} Done.', '{"text": "a"}{"text": "b"}', '```json\n{"text": "a"}\n```'),
    *('[{"text": "a"}]', json.dumps('{"text": "a"}'), '{"Text": "a"}', '{" text": "a"}'),
    *('{"arguments": {"text": "a"}}', '{"text": "a\nb"}', "[" * 5_000),
)

USUAL_ANSWERS: Sequence[Answer] = (True, False, *BEHAVIOURS)
ANSWERS: Sequence[Answer] = (
    *USUAL_ANSWERS,
    *KINDS,
    *TRUTHY,
    *map(Returns, ("", 0, 1.0, [False])),
)

FINISH_REASONS = (None, "stop", "length", "content_filter", "error")
UNUSUAL_REPLIES = (
    EMPTY,
    Reply(text=""),
    Reply(text=" \n"),
    CUT_OFF,
    Reply(finish_reason="length"),
    Reply(text="I can't", finish_reason="content_filter"),
    Reply(text="I will look.", finish_reason="tool_calls"),
    Reply(text="It was", finish_reason="error"),
    Reply(text=" Paid.\n"),
    Reply(text="0"),
    Reply(refusal="I can't help with that."),
    Reply(text="It is paid.", refusal=""),
    Reply(error=400),
    Reply(error=429),
    Reply(error=503),
    Reply([numbered(APPROVED, 1)], breaks_off=True),
    *(
        Reply([numbered(LOOKUP, 1)], text, reason)
        for text, reason in product((None, "Let me look."), FINISH_REASONS)
    ),
)


def batches() -> Iterator[Scenario]:
    for call in OUTCOMES:
        yield run_of([call])
    for result in RESULTS:
        yield run_of([replace(LOOKUP, result=result)])
    for pair, equal in product(product(OUTCOMES, repeat=2), (False, True)):
        yield run_of(pair, equal=equal)
    for call in LOOKUP, APPROVED:
        others = [replace(call, raises=kind) for kind in (StopIteration, CtrlC)]
        for failing in (*failing_with_a_secret(call), *others):
            yield run_of([failing, LOOKUP])
    yield run_of([replace(LOOKUP, raises=TimeoutError, result="")])  # An error with no text.
    yield Scenario(TOOLS, [Reply([numbered(LOOKUP, 1)], "Let me look."), ANSWER])
    yield run_of([replace(LOOKUP, extra={"signature": {"of": "this call"}}), APPROVED])
    # Some servers use the same ids in every reply, and ids need not sort in the calls' order.
    named = [replace(LOOKUP, id="b"), replace(APPROVED, id="a")]
    for equal in False, True:
        yield run_of(named, named, equal=equal)
    for three in product(OUTCOMES[:4], repeat=3):
        yield run_of(three)
    yield replace(run_of([LOOKUP] * 25), max_calls=100)


def arguments() -> Iterator[Scenario]:
    def calling(name: str, given: object) -> Scenario:
        raw = given if isinstance(given, str) else json.dumps(given)
        call = Call(name, raw, approve=TYPED_TOOLS[name].is_action)
        return Scenario({name: TYPED_TOOLS[name]}, [Reply([call]), ANSWER])

    for raw in (*NOT_OBJECTS, "{}", ' { "text" : "a" }\n', '{"text": "a", "cc": "b"}'):
        yield calling("search", raw)
        yield calling("clock", raw)
    for raw in NEARLY_JSON:
        yield calling("search", raw)
    for raw in '{"number": NaN}', '{"number": Infinity}', '{"number": 1+1}':
        yield calling("page", raw)
    for field, value in product([*REFUND, "extra"], VALUES):
        yield calling("refund", REFUND | {field: value})
    for field in REFUND:
        others = {name: value for name, value in REFUND.items() if name != field}
        yield calling("refund", others)
        yield calling("refund", others | {"other": REFUND[field]})
    yield calling("page", '{"number": ' + "9" * 5_000 + "}")
    yield calling("refund", dict(reversed(REFUND.items())))


def approvals() -> Iterator[Scenario]:
    for answer in ANSWERS:
        yield run_of([replace(APPROVED, approve=answer)])
    for answer, given in product(USUAL_ANSWERS, (REFUND, REFUND | {"order": ""})):
        call = Call("refund", json.dumps(given), approve=answer)
        yield Scenario({"refund": TYPED_TOOLS["refund"]}, [Reply([call]), ANSWER])
    for answer in True, False:
        yield Scenario({"close": Tool(True, {})}, [Reply([Call("close", "{}", answer)]), ANSWER])
    yield run_of([replace(APPROVED, arguments=json.dumps({"text": " long " * 5_000}))])
    some: list[Answer] = [True, False, RAISES]
    answers = product(some, repeat=2)
    for (one, two), tool, equal in product(answers, ("send_email", "refund"), (False, True)):
        calls = [replace(APPROVED, approve=one), Call(tool, TEXT, approve=two)]
        yield run_of(calls, equal=equal)
        yield run_of(calls[:1], calls[1:], equal=equal)


def budgets() -> Iterator[Scenario]:
    yield Scenario(TOOLS, [ANSWER], max_turns=0)
    for max_turns, reply in product((1, 2, 3), UNUSUAL_REPLIES):
        yield Scenario(TOOLS, [reply], max_turns=max_turns, loop=True)
    first = Reply([numbered(LOOKUP, 1)], "Let me look.")
    for reply in UNUSUAL_REPLIES:
        yield Scenario(TOOLS, [reply, ANSWER], max_turns=2)
        yield Scenario(TOOLS, [first, reply], max_turns=2)
    for reply in every_kind_of_reply():
        yield Scenario(TOOLS, [reply, ANSWER], max_turns=2)
    for call in OUTCOMES:
        yield run_of([call, call], max_turns=1)
        yield run_of([call], [call], [call], max_turns=2)
    for max_calls, call in product((0, 1, 2), OUTCOMES):
        for turns in (
            [[call, APPROVED, LOOKUP]],
            [[call], [APPROVED], [LOOKUP]],
            [[call, call], [APPROVED, APPROVED]],
        ):
            yield replace(run_of(*turns), max_calls=max_calls)
        yield replace(run_of([call, APPROVED, APPROVED], max_turns=1), max_calls=max_calls)
    yield replace(run_of([APPROVED] * 3, equal=True), max_calls=2)
    yield replace(run_of(*[[replace(APPROVED, id="call_0")]] * 3), max_calls=2)
    for max_calls, reason in product((1, 2), ("length", "error")):
        cut_off = Reply([numbered(APPROVED, 1), numbered(APPROVED, 2)], finish_reason=reason)
        again = Reply([numbered(APPROVED, number) for number in (3, 4, 5)])
        yield Scenario(TOOLS, [cut_off, again, ANSWER], max_calls=max_calls)
    # Turns do not use the call budget, calls do not use the turn budget, and an earlier run uses
    # neither budget.
    yield Scenario(TOOLS, [EMPTY, CUT_OFF, first, ANSWER], max_turns=4, max_calls=1)
    yield replace(run_of([LOOKUP] * 4, max_turns=2), max_calls=4)
    yield replace(run_of([LOOKUP], max_turns=2), max_calls=1, continued=True)
    yield Scenario(TOOLS, [EMPTY], max_turns=1, continued=True)
    yield Scenario(TOOLS, [EMPTY] * 7 + [ANSWER], max_turns=8)
    yield replace(run_of(*[[LOOKUP] * 2] * 12, max_turns=13), max_calls=21)


def anything(st: Any) -> Any:
    """A Hypothesis strategy for runs that mix all of the above."""
    calls = [numbered(call, number) for call, number in product(CALLS.values(), (1, 2))]
    batch = st.lists(st.sampled_from(calls), min_size=1, max_size=4).map(Reply)
    replies = st.lists(batch | st.sampled_from(UNUSUAL_REPLIES), min_size=1, max_size=3)
    limits = st.sampled_from(list(product(range(1, 5), range(7))))

    def scenario(drawn: tuple[list[Reply], tuple[int, int]]) -> Scenario:
        script, (max_turns, max_calls) = drawn
        return Scenario(TOOLS, script, max_turns=max_turns, max_calls=max_calls, loop=True)

    return st.tuples(replies, limits).map(scenario)
