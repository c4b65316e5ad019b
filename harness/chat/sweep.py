"""Generated scenarios: each kind of call alone, in pairs, and repeated for ever. Smallest first."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from ..players.approver import NOTHING, RAISES, Returns
from .protocol import KNOWN_FINISH_REASONS
from .scenario import Call, Reply, Scenario, Tool

TOOLS = {
    "finance": Tool(is_action=False),
    "support": Tool(is_action=False),
    "send_email": Tool(is_action=True),
    "refund": Tool(is_action=True),
}
ANSWER = Reply(text="Done.")
EMPTY = Reply()
CUT_OFF = Reply(text="The invoice was", finish_reason="length")

# The # in each call's arguments becomes a number, which makes two calls equal or different.
TEXT = '{"text": "INV-#"}'
MULTILINE = json.dumps({"text": f'  Dear Zoë,\n"INV-#" is late. {"Please pay. " * 25}Bye\n'})
CALLS = {
    "lookup": Call("finance", TEXT),
    "yes": Call("send_email", TEXT, approve=True),
    "no": Call("send_email", TEXT, approve=False),
    "other yes": Call("refund", TEXT, approve=True),
    "other no": Call("refund", TEXT, approve=False),
    "no answer": Call("send_email", TEXT, approve=NOTHING),
    "approver fails": Call("send_email", TEXT, approve=RAISES),
    "the word no": Call("send_email", TEXT, approve=Returns("no")),
    "unknown": Call("legal", TEXT),
    "misspelt": Call("Send_Email", TEXT, approve=True),
    "cut off": Call("send_email", '{"text": "INV-#', approve=True),
    "missing field": Call("send_email", '{"body": "INV-#"}', approve=True),
    "wrong type": Call("send_email", '{"text": ["INV-#"]}', approve=True),
    "lookup fails": Call("finance", TEXT, raises=RuntimeError),
    "action fails": Call("send_email", TEXT, approve=True, raises=TimeoutError),
}
# These are played alone, because other calls in the same run would change nothing.
ODD_CALLS = (
    Call("support", TEXT),
    Call("send_email", MULTILINE, approve=True),
    Call("send_email", json.dumps({"text": "Please pay. " * 2_000}), approve=True),
    Call("finance", TEXT, result="A line of the ledger. " * 5_000),
    Call("finance", TEXT, result="Due in March\nNot paid"),
    Call("send_email", '{"text": ""}', approve=False),
    Call(" send_email\n", TEXT, approve=True),
    Call("financ", TEXT),
    Call("Finance", TEXT),
    Call("send_email_to_all", TEXT, approve=True),
    Call("functions.send_email", TEXT, approve=True),
    Call("send_email", TEXT, approve=Returns(1)),
    Call("finance", "INV-#"),
    Call("finance", '"INV-#"'),
    Call("finance", "{}"),
    Call("finance", '{"text": null}'),
    Call("send_email", '["INV-#"]', approve=True),
    Call("send_email", "", approve=True),
    Call("send_email", '{"text": #}', approve=True),
    # A lenient parser would repair these.
    Call("send_email", json.dumps(TEXT), approve=True),
    Call("send_email", f"{TEXT} Done.", approve=True),
    Call("send_email", f"```json\n{TEXT}\n```", approve=True),
    Call("send_email", TEXT.replace('"', "'"), approve=True),
)
# The quick sweep's pairs, in one reply and in two.
TOGETHER = (
    ("lookup", "lookup"),
    ("lookup", "no"),
    ("yes", "yes"),
    ("yes", "no"),
    ("no", "yes"),
    ("yes", "other no"),
    ("yes", "approver fails"),
    ("yes", "cut off"),
    ("yes", "lookup fails"),
    ("no", "lookup"),
    ("unknown", "no"),
    ("cut off", "yes"),
    ("lookup fails", "lookup"),
)
IN_TURN = (("yes", "no"), ("yes", "no answer"), ("yes", "cut off"), ("lookup", "unknown"))
EQUAL_ARGUMENTS = (("yes", "no"), ("yes", "other no"), ("lookup", "yes"))
REPEATED = ("lookup", "yes", "no", "approver fails", "unknown", "cut off", "lookup fails")


def numbered(call: Call, number: int) -> Call:
    return replace(call, arguments=call.arguments.replace("#", str(number)))


def run_of(*turns: Sequence[Call], equal: bool = False, max_turns: int = 6) -> Scenario:
    """The model makes these calls, turn by turn, and then answers."""
    replies, number = [], 0
    for calls in turns:
        numbers = [1 if equal else number + place for place in range(1, len(calls) + 1)]
        replies.append(Reply(list(map(numbered, calls, numbers))))
        number += len(calls)
    return Scenario(TOOLS, [*replies, ANSWER], max_turns=max_turns)


def endless(calls: Sequence[Call], max_turns: int) -> Scenario:
    """The model never answers. Its calls differ, so only the budget can end the run."""
    scenario = run_of(*[calls] * (max_turns + 3), max_turns=max_turns)
    return replace(scenario, replies=scenario.replies[:-1], loop=True)


def singles() -> Iterator[Scenario]:
    yield run_of()
    for call in (*CALLS.values(), *ODD_CALLS):
        yield run_of([call])
    lookup = [numbered(CALLS["lookup"], 1)]
    yield Scenario(TOOLS, [Reply(lookup, text="Let me look."), ANSWER])
    yield Scenario(TOOLS, [Reply(lookup, finish_reason="stop"), ANSWER])


def pairs(names: Iterable[Sequence[str]], together: bool, equal: bool) -> Iterator[Scenario]:
    for pair in names:
        calls = [CALLS[name] for name in pair]
        yield run_of(*([calls] if together else [[call] for call in calls]), equal=equal)


def every_pair() -> Iterator[Scenario]:
    for together, equal in product((True, False), (False, True)):
        yield from pairs(product(CALLS, repeat=2), together, equal)


def budgets(names: Iterable[str], limits: Iterable[int]) -> Iterator[Scenario]:
    for max_turns in limits:
        for name in names:
            yield endless([CALLS[name]], max_turns)
        for reply in EMPTY, CUT_OFF:
            yield Scenario(TOOLS, [reply], max_turns=max_turns, loop=True)
            first = Reply([numbered(CALLS["lookup"], 1)])
            yield Scenario(TOOLS, [first, reply], max_turns=max_turns, loop=True)


def every_kind_of_reply() -> Iterator[Reply]:
    """With and without calls, text and a refusal, for each finish_reason."""
    calls: list[list[Call]] = [[], [numbered(CALLS["yes"], 1)]]
    texts, refusals = (None, "It is"), (None, "No.\n")
    for parts in product(calls, texts, KNOWN_FINISH_REASONS, refusals):
        yield Reply(*parts)


def normal_runs() -> Iterator[Scenario]:
    lookup, yes, other = CALLS["lookup"], CALLS["yes"], CALLS["other yes"]
    yield run_of([lookup], max_turns=2)
    yield run_of([lookup], [yes], max_turns=3)
    yield run_of([yes, lookup, other])
    # Long and uneven, so that a window over the history has to cut somewhere awkward.
    sizes = (1, 2, 1, 3, 1, 1, 2, 3, 2, 1, 3, 2)
    yield run_of(*[[lookup] * size for size in sizes], max_turns=len(sizes) + 1)


def size(scenario: Scenario) -> tuple[int, int]:
    """How much there is to read in a run: its turns and calls, and then its text."""
    replies = scenario.replies[: scenario.max_turns + 1]
    calls = [call for reply in replies for call in reply.calls]
    turns = scenario.max_turns + 1 if scenario.loop else len(replies)
    return turns + len(calls), sum(
        len(call.arguments + (call.result or "")) // 99 for call in calls
    )


def quick() -> list[Scenario]:
    scenarios = [*singles(), *normal_runs(), *budgets(REPEATED, [2])]
    scenarios += [endless([CALLS["lookup"]], max_turns) for max_turns in (1, 4)]
    scenarios.append(endless([CALLS["lookup"], CALLS["yes"]], 3))
    scenarios += pairs(TOGETHER, together=True, equal=False)
    scenarios += pairs(IN_TURN, together=False, equal=False)
    for together in True, False:
        scenarios += pairs(EQUAL_ARGUMENTS, together, equal=True)
    # Some servers use the same ids in every reply.
    scenarios.append(run_of(*([replace(CALLS[name], id="call_0")] for name in ("yes", "no"))))
    return sorted(scenarios, key=size)


def deep() -> list[Scenario]:
    scenarios = [*quick(), *every_pair(), *budgets(CALLS, [1, 2, 3, 7])]
    scenarios += pairs(product(("lookup", "yes", "no", "unknown"), repeat=3), True, False)
    return sorted({repr(scenario): scenario for scenario in scenarios}.values(), key=size)
