"""A live run of the capstone, for `python3 -m harness.live --kata capstone`.

The learner's code still talks to the local server, which passes each request on. So it never
sees the key, and can't run up a bill past its budget.
"""

from typing import Any

from harness import guard
from harness.chat import protocol
from harness.chat.protocol import Json, Unsupported
from harness.chat.scenario import Scenario
from harness.events import Log
from harness.failure import Failure
from harness.judge import tools
from harness.judge.model import Model
from harness.judge.offers import OwnTools
from harness.kata import Kata
from harness.live.session import Session
from harness.live.tools import CastTools
from katas.capstone.checks.playbook import PLAYBOOK
from katas.capstone.checks.player import play


class RealModel(Model):
    def __init__(self, session: Session, cast: CastTools, log: Log) -> None:
        super().__init__(cast.scenario, log, tools.plain(cast.scenario.tools), OwnTools(), set())
        self.session, self.cast_tools = session, cast
        self.definitions: list[Json] = []

    def serve(self, request: Json) -> Json:
        self.definitions = request.get("tools") or []
        return super().serve(request)

    def complete(self, request: Json) -> Json:
        if self.recorder.requests > self.scenario.max_turns:
            return super().complete(request)  # The empty script just answers.
        try:
            message, reason = self.session.complete(request["messages"], self.definitions)
        except guard.Stopped as stopped:  # The session has kept the server's error.
            raise Unsupported(str(stopped)) from None
        calls = message.get("tool_calls", [])
        return protocol.completion(self.recorder.requests, None, calls, reason, message)

    def run(self, name: str, arguments: Json) -> str:
        return self.cast_tools.run(name, arguments)


def run(kata: Kata, session: Session) -> list[Failure]:
    cast = CastTools(session)

    def player(code: Any, scenario: Scenario, log: Log) -> None:
        play(code, scenario, log, RealModel(session, cast, log))

    return session.play(kata, PLAYBOOK, cast.scenario, player, cast.recorded)
