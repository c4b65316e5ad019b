"""The events that the capstone adds to those of harness/chat/recorder.py."""

from typing import NamedTuple

from harness.chat.recorder import SUPERVISOR
from harness.chat.scenario import Member, Scenario, Tool
from harness.events import Log

# The kinds of event, and the keys of their data.
JOINS = "is in the team, with"  # The fields of a Member.
BAD_TEAM = "cannot start the team:"  # text: why
HURRIES = "retries before the pause is over:"  # pause: in seconds
CHANGES = "has changed its specialists or actions"
GIVES_UP = "raises NoAnswer:"  # value: a GaveUp

MY_TEAM = "my_team"  # In a scenario, this value means the learner's own team.
MY_AGENTS = ("researcher", "clerk")

Team = dict[str, Member]  # By name. The supervisor is a member too.


class GaveUp(NamedTuple):
    why: str
    messages: object

    def __repr__(self) -> str:
        return repr(self.why)


def team_in(log: Log) -> Team:
    """The team is empty if run() got no keyword arguments."""
    return {event.actor: Member(**event.data) for event in log.of(JOINS)}


def tools_with_agents(scenario: Scenario, team: Team) -> dict[str, Tool]:
    agents = {name: Tool(is_action=False, is_agent=True) for name in team if name != SUPERVISOR}
    return {**scenario.tools, **agents}
