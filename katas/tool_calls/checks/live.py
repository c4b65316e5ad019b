"""A live run of the tool_calls kata, for `python3 -m harness.live --kata tool_calls`."""

from functools import partial

from harness.chat.protocol import Json
from harness.failure import Failure
from harness.kata import Kata
from harness.live.session import Session
from harness.live.tools import StubTools
from katas.tool_calls.checks.playbook import PLAYBOOK
from katas.tool_calls.checks.player import play


def run(kata: Kata, session: Session) -> list[Failure]:
    tools = StubTools(session)

    def model(messages: list[Json], definitions: list[Json]) -> Json:
        message, finish_reason = session.complete(messages, definitions)
        return {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}

    player = partial(play, model=model, run_tool=tools.run)
    return session.play(kata, PLAYBOOK, tools.scenario, player, tools.recorded)
