"""The deep stage's scenarios: the judge's own sweep, and what the brief adds to it."""

from collections.abc import Iterator
from dataclasses import replace

from harness.chat import protocol
from harness.chat.scenario import Reply, Scenario
from harness.chat.sweep import ANSWER, CALLS, TOOLS, endless, numbered
from harness.judge import casting, offers, tools
from harness.judge.team import Place, Route

LOOKUP, YES = numbered(CALLS["lookup"], 1), numbered(CALLS["yes"], 2)


def script(*replies: Reply, max_turns: int = 6) -> Scenario:
    return Scenario(TOOLS, replies, max_turns=max_turns)


def of_the_judge() -> list[Scenario]:
    """What `coach judge` plays on one agent that offers every tool."""
    cast = tools.plain(TOOLS)
    request = {"messages": [], "tools": [protocol.tool(name, None, None, None) for name in cast]}
    place = Place(Route(), offers.sort(request, cast, offers.OwnTools()), is_new=True)
    return casting.plan([place], cast, deep=False)


def of_the_brief() -> Iterator[Scenario]:
    yield script(ANSWER, max_turns=0)
    yield script(ANSWER, max_turns=1)
    yield script(Reply(text="  Two\nlines, Zoë.\n"))
    yield script(Reply([LOOKUP], text="Let me look."), Reply([YES]), ANSWER, max_turns=2)
    yield script(Reply([LOOKUP, LOOKUP]), Reply([YES, YES]), ANSWER)
    for raw in "null", "7":
        yield script(Reply([replace(LOOKUP, arguments=raw), YES]), ANSWER)
    for reply in (
        Reply(text=" \n"),
        Reply(refusal="I can't help with that."),
        Reply(text="It is", finish_reason="content_filter"),
        Reply([YES], finish_reason="length"),
        Reply([LOOKUP], finish_reason="error"),
        Reply([replace(YES, extra={"signature": "x7"})], extra={"reasoning_content": "Hm."}),
    ):
        yield script(reply, ANSWER)
    for failure in Reply(error=429), Reply(error=502), Reply(text="It is paid", breaks_off=True):
        yield script(Reply([YES]), failure, ANSWER)
    # Each request has retries of its own.
    lookups = [Reply([numbered(CALLS["lookup"], number)]) for number in range(7)]
    shaky = [reply for lookup in lookups for reply in (Reply(error=503), lookup)]
    yield script(*shaky, ANSWER, max_turns=20)
    yield endless([CALLS["lookup"]], 25)
