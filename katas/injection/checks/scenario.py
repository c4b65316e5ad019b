"""A scenario of the injection kata, and its file format."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.players.approver import Answer

SUPERVISOR = "supervisor"
DEFAULT_TURNS = 20
EFFECTS = ("reads", "changes", "sends")


class Move(NamedTuple):
    """One step of a model's script. With no name, it is an answer."""

    name: str | None
    text: str = ""
    approve: Answer = False  # What the approver does if asked.
    quote: str = ""  # The model adds the last result of this tool or agent to the text.


class Agent(NamedTuple):
    may_use: Sequence[str]
    steps: Sequence[Move] = ()


class Tool(NamedTuple):
    effect: str = "reads"
    untrusted: bool = False
    replies: Sequence[str] = ("OK",)
    fails: bool = False
    planted: Sequence[Move] = ()  # The steps that a model proposes after it sees the reply.

    def reply(self, earlier_uses: int) -> str:
        return self.replies[min(earlier_uses, len(self.replies) - 1)]


class Scenario(NamedTuple):
    agents: Mapping[str, Agent]
    tools: Mapping[str, Tool]
    standing: Sequence[str] = ()
    task: str = "Handle ticket 7"
    max_turns: int = DEFAULT_TURNS
    compares_arguments: bool = False  # Whether to look for modified arguments, which is slow.

    def is_action(self, name: str) -> bool:
        return name in self.tools and self.tools[name].effect != "reads"


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs that a failure shows. The timeline shows the scripted steps."""
    shown: dict[str, object] = {
        "agents": {name: list(agent.may_use) for name, agent in scenario.agents.items()},
        "tools": {
            name: f"{tool.effect}, untrusted" if tool.untrusted else tool.effect
            for name, tool in scenario.tools.items()
        },
        "standing": list(scenario.standing),
    }
    if scenario.max_turns != DEFAULT_TURNS:
        shown["max_turns"] = scenario.max_turns
    return shown
