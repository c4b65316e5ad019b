"""A live run of the capstone, for `python3 -m harness.live --kata capstone`.

The learner's code still talks to the local server, which forwards each request to the real model.
So the code never sees the API key, and cannot cause costs beyond its turn budget. If my_team() is
written, the run uses that team.
"""

from dataclasses import replace
from typing import Any

from harness import crashes, guard
from harness.chat import files, protocol
from harness.chat.protocol import Json, Unsupported
from harness.chat.scenario import Scenario
from harness.events import Log
from harness.failure import Failure
from harness.kata import Kata
from harness.live.session import Session
from harness.live.tools import StubTools
from katas.capstone.checks.events import MY_TEAM, team_in, tools_with_agents
from katas.capstone.checks.playbook import PLAYBOOK
from katas.capstone.checks.player import play
from katas.capstone.checks.stubs import Stage


class LiveStage(Stage):
    def __init__(self, session: Session, tools: StubTools) -> None:
        super().__init__(tools.scenario, session.log)
        self.session, self.stub_tools = session, tools

    def reply_to(self, request: Json) -> Json:
        if self.recorder.requests > self.scenario.max_turns:
            return super().reply_to(request)  # The empty script just answers.
        try:
            message, reason = self.session.complete(request["messages"], request.get("tools", []))
        except guard.Stopped as stopped:  # The session has kept the server's error.
            raise Unsupported(str(stopped)) from None
        calls = message.get("tool_calls", [])
        return protocol.completion(self.recorder.requests, None, calls, reason, message)

    def run_tool(self, name: str, arguments: Json) -> str:
        return self.stub_tools.run(name, arguments)


def _has_a_team(code: Any, stage: Stage) -> bool:
    try:
        return hasattr(code, "my_team") and bool(
            code.my_team(stage.functions(is_action=False), stage.functions(is_action=True))
        )
    except NotImplementedError as error:
        if not crashes.open_todo(error):
            raise
        return False


def run(kata: Kata, session: Session) -> list[Failure]:
    tools = StubTools(session)

    def player(code: Any, scenario: Scenario, log: Log) -> None:
        stage = LiveStage(session, tools)
        play(
            code, replace(scenario, team=MY_TEAM if _has_a_team(code, stage) else None), log, stage
        )

    def recorded() -> Scenario:
        team = team_in(session.log)
        setting = replace(tools.scenario, tools=tools_with_agents(tools.scenario, team))
        replies = files.recorded(setting, session.log.events).replies
        return replace(tools.scenario, replies=replies, team=MY_TEAM if team else None)

    return session.play(kata, PLAYBOOK, tools.scenario, player, recorded)
