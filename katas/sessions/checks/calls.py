"""Groups the events of a run into calls, and finds what the store contained at each moment."""

from typing import Any, NamedTuple

from harness.events import CALLS, CANCELLED, RAISES, RETURNS, Event
from katas.sessions.checks.player import FAILS, INTERRUPTS, REPLIES, RIVAL, WRITES
from katas.sessions.store import HOUR


class Call(NamedTuple):
    method: str
    step: str
    events: list[Event]  # All events from the start to the end of the call, including inner calls.
    first: int  # The position in the log of the call's first event.
    last: int  # The position in the log of the call's last event.

    @property
    def arguments(self) -> tuple[Any, ...]:
        arguments: tuple[Any, ...] = self.events[0].data["arguments"]
        return arguments

    @property
    def chat(self) -> Any:
        return self.arguments[0]

    @property
    def end(self) -> Event:
        return self.events[-1]

    def of(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    def raised(self, name: str) -> bool:
        """Compares class names, because each copy of the learner's file has its own classes."""
        return any(kind.__name__ == name for kind in type(self.end.data.get("error")).__mro__)


class History:
    def __init__(self, events: list[Event]) -> None:
        self.places = {id(event): place for place, event in enumerate(events)}
        self.writes = [event for event in events if event.kind == WRITES]
        self.calls: list[Call] = []  # Ordered by when they ended, so an inner call comes first.
        under_way: dict[str, list[Event]] = {}
        for place, event in enumerate(events):
            name = event.to if event.kind in (CALLS, REPLIES, FAILS, INTERRUPTS) else event.actor
            method, _, step = name.partition(" ")
            if event.kind == CALLS:
                under_way[name] = []
            for other, own in under_way.items():
                if other.partition(" ")[2] == step:
                    own.append(event)
            if event.kind in (RETURNS, RAISES, CANCELLED) and name in under_way:
                own = under_way.pop(name)
                self.calls.append(Call(method, step, own, self.places[id(own[0])], place))

    def stored(self, chat: object, before: Event) -> Any:
        """The chat's session just before an event, or None."""
        for write in reversed(self.writes):
            key, session = write.data["arguments"]
            if key == chat and self.places[id(write)] < self.places[id(before)]:
                return session if before.time < write.time + HOUR else None
        return None

    def outermost(self, step: str) -> Call:
        """The call that the user made in this step."""
        calls = [call for call in self.calls if call.step == step]
        return calls[-1]

    def overlaps_another_call(self, call: Call) -> bool:
        """Whether another call for the same chat runs at the same time.

        Two overlapping starts don't count, because the learner's code must handle that case.
        """
        own = self.outermost(call.step)
        for other in self.calls:
            overlaps = other.first < own.last and own.first < other.last
            if overlaps and other.step != own.step and other.chat == own.chat:
                outer = self.outermost(other.step)
                if (own.method, outer.method) != ("start", "start"):
                    return True
        return any(
            write.actor == RIVAL
            and write.data["arguments"][0] == own.chat
            and own.first < self.places[id(write)] < own.last
            and (own.method != "start" or self.stored(own.chat, write) is not None)
            for write in self.writes
        )
