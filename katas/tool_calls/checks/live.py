"""A live run of the tool_calls kata, for `python3 -m harness.live --kata tool_calls`."""

from functools import partial

from harness.chat import files
from harness.chat.protocol import Json
from harness.chat.scenario import Scenario, Tool
from harness.failure import CheckFailed
from harness.kata import Kata
from harness.live.session import Session
from harness.live.steps import tool_name
from harness.loop.cast import ACTIONS, SPECIALISTS
from katas.tool_calls.checks.playbook import PLAYBOOK
from katas.tool_calls.checks.player import play


def run(kata: Kata, session: Session) -> list[CheckFailed]:
    tools: dict[str, Tool] = {}
    in_cast: dict[str, str] = {}  # The cast's name behind each tool's name.
    for is_action, members in (False, SPECIALISTS), (True, ACTIONS):
        for name in members:
            tool = tool_name(name, tools)
            tools[tool], in_cast[tool] = Tool(is_action), name
    scenario = Scenario(tools, [], session.task, session.max_turns or Scenario.max_turns)

    def model(messages: list[Json], definitions: list[Json]) -> Json:
        message, finish_reason = session.complete(messages, definitions)
        return {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}

    def run_tool(name: str, arguments: Json) -> str:
        # The rules, and not a crash here, report a tool that ran with bad arguments.
        text = str(arguments.get("text"))
        return session.reply_of(in_cast[name], text, tools[name].is_action)

    player = partial(play, model=model, run_tool=run_tool)
    return session.play(
        kata, PLAYBOOK, scenario, player, lambda: files.recorded(scenario, session.log.events)
    )
