"""A scenario of the sessions kata."""

from collections.abc import Mapping
from typing import NamedTuple

TEAM = ("support", "finance", "hr")
METHODS = ("start", "message", "end")
STORED = "stored"  # A step in which another process writes the chat's session.


class Says(NamedTuple):
    """What the next specialist that is asked does."""

    hand_off: tuple[str, str] | None = None  # The new specialist, and the reason.
    raises: type[BaseException] | None = None
    text: str | None = None
    takes: float = 1


class Step(NamedTuple):
    do: str
    text: str = ""
    chat: str = "chat-1"
    # The specialist that the router would choose. In a STORED step, the chat's specialist.
    route: str = "support"
    # When no replies are left, a specialist gives its usual reply.
    replies: tuple[Says, ...] = ()
    # Seconds since the previous step began. None: wait until all earlier steps have finished.
    after: float | None = None
    # Then wait this many rounds of the event loop, to begin at an exact point of another call.
    rounds: int = 0
    # These two count the step's calls to the store and to specialists, from 1. 0 means never.
    cancel_at: int = 0  # At this call, the caller cancels the step.
    outage_at: int = 0  # This call raises ConnectionError.
    # The last three fields are only for a STORED step.
    own_id: str | None = None
    ended: bool = False
    only_if_free: bool = False


class Scenario(NamedTuple):
    steps: tuple[Step, ...]
    max_hops: int = 3
    specialists: tuple[str, ...] = TEAM
    replies: Mapping[str, str] = {}  # Each specialist's usual reply.


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs to show. The timeline shows the texts and replies of the steps."""
    return {"specialists": list(scenario.specialists), "max_hops": scenario.max_hops}
