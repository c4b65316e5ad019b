"""A scenario of the sessions kata."""

from collections.abc import Mapping
from typing import NamedTuple

TEAM = ("support", "finance", "hr")
METHODS = ("start", "message", "end")
STORED = "stored"  # A step in which another process writes the chat's session.


class Says(NamedTuple):
    """What the next specialist that is asked does."""

    hand_off: tuple[str, str] | None = None  # To whom, and the reason.
    raises: type[BaseException] | None = None
    text: str | None = None
    takes: float = 1


class Step(NamedTuple):
    do: str
    text: str = ""
    chat: str = "chat-1"
    route: str = "support"  # What the router would pick; in a STORED step, the chat's specialist.
    replies: tuple[Says, ...] = ()  # Once these are used up, a specialist simply answers.
    after: float | None = None  # Seconds after the step before began. None: when all have ended.
    rounds: int = 0  # Then this many rounds of the event loop, to place a rival exactly.
    cancel_at: int = 0  # The caller is cancelled at this use of the store or of a specialist.
    outage_at: int = 0  # This use of the store, or of a specialist, raises ConnectionError.
    own_id: str | None = None  # These three are for a STORED step.
    ended: bool = False
    only_if_free: bool = False


class Scenario(NamedTuple):
    steps: tuple[Step, ...]
    max_hops: int = 3
    specialists: tuple[str, ...] = TEAM
    replies: Mapping[str, str] = {}  # What a specialist says where a step gives it no text.


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs to show. The steps' texts and replies stand in the timeline."""
    return {"specialists": list(scenario.specialists), "max_hops": scenario.max_hops}
