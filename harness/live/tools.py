"""The functions of specialists.py, as the tools of a kata that uses Chat Completions."""

from harness.chat import files
from harness.chat.protocol import Json
from harness.chat.scenario import Scenario, Tool
from harness.live.session import Session
from harness.live.steps import tool_name
from harness.loop.stubs import ACTIONS, SPECIALISTS


class StubTools:
    def __init__(self, session: Session) -> None:
        self.session = session
        tools: dict[str, Tool] = {}
        self.original_names: dict[str, str] = {}  # As in specialists.py, by the tool's name.
        for is_action, members in (False, SPECIALISTS), (True, ACTIONS):
            for name in members:
                tool = tool_name(name, tools)
                tools[tool], self.original_names[tool] = Tool(is_action), name
        self.scenario = Scenario(tools, [], session.task, session.max_turns or Scenario.max_turns)

    def run(self, name: str, arguments: Json) -> str:
        # The rules, and not a crash here, report a tool that ran with bad arguments.
        text = str(arguments.get("text"))
        return self.session.reply_of(
            self.original_names[name], text, self.scenario.tools[name].is_action
        )

    def recorded(self) -> Scenario:
        return files.recorded(self.scenario, self.session.log.events)
