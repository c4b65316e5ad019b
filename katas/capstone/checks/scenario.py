"""Simpler forms of a scenario that failed.

Each form removes one feature. If the simpler form passes, the bug is in the code for that feature.
"""

import json
from dataclasses import replace
from itertools import cycle, islice

from harness.chat.protocol import FINISHED
from harness.chat.scenario import Call, Reply, Scenario, Tool, decode
from katas.capstone.checks.events import MY_AGENTS

STAND_IN = "specialist_for_an_agent"


def without_the_team(scenario: Scenario) -> Scenario | None:
    """The supervisor does all the work. A call to a specialist replaces each call to an agent,
    and each agent's answer. So the run needs the same number of turns as before."""
    if not scenario.team:
        return None
    agents = MY_AGENTS if isinstance(scenario.team, str) else scenario.team.keys()
    replies = []
    for number, reply in enumerate(scenario.replies, 1):
        calls = [replace(one, tool=STAND_IN) if one.tool in agents else one for one in reply.calls]
        is_the_last = number == len(scenario.replies) and not scenario.loop
        if _is_an_answer(reply) and not is_the_last:
            calls = [Call(STAND_IN, json.dumps({"text": f"Answer {number}"}), result=reply.text)]
        replies.append(replace(reply, calls=calls))
    tools = {**scenario.tools, STAND_IN: Tool(is_action=False)}
    return replace(scenario, tools=tools, replies=replies, team=None)


def _is_an_answer(reply: Reply) -> bool:
    is_whole = reply.finish_reason in (None, *FINISHED) and not reply.breaks_off
    return is_whole and bool((reply.text or "").strip()) and not (reply.calls or reply.refusal)


def with_text_tools(scenario: Scenario) -> Scenario | None:
    """A valid call stays valid. An invalid call gets arguments that are not a JSON object."""
    if all(tool.takes_only_text for tool in scenario.tools.values()):
        return None

    def with_text(call: Call) -> Call:
        if call.tool not in scenario.tools or decode(call.arguments) is None:
            return call
        is_valid = scenario.tools[call.tool].read(call.arguments).values is not None
        return replace(call, arguments=json.dumps({"text": call.arguments} if is_valid else None))

    replies = [replace(one, calls=list(map(with_text, one.calls))) for one in scenario.replies]
    tools = {name: Tool(tool.is_action) for name, tool in scenario.tools.items()}
    return replace(scenario, tools=tools, replies=replies)


def with_a_larger_budget(scenario: Scenario) -> Scenario | None:
    replies = scenario.replies
    if scenario.loop:
        replies = list(islice(cycle(replies), scenario.max_turns))
    # Skip scenarios with server errors. Code that retries forever would pass the larger scenario,
    # and its bug would then be blamed on the budget.
    if scenario.max_turns > len(replies) + 1 or any(one.error or one.breaks_off for one in replies):
        return None
    return replace(scenario, replies=replies, loop=False, max_turns=len(replies) + 9)
