"""A played scenario as text: its inputs, a timeline, and a sequence diagram."""

import dataclasses
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from types import CoroutineType
from typing import Any

from .events import ACTS, CALLS, PRINTS, Event, Log
from .text import escape, label, shorten

WIDTH = 100
HERE = "   <- here"
UNLABELLED = ("value", "error", "text")  # Keys of an event's data that need no name.


def show(value: object, limit: int = 400) -> str:
    """A value as Python writes it, with names in place of memory addresses."""
    try:
        text = "<a coroutine>" if isinstance(value, CoroutineType) else repr(value)
    except Exception:  # Too deeply nested, or a learner's own __repr__.
        text = type(value).__name__
    text = re.sub(
        r"<(?:function )?(?:[\w.]+\.<locals>\.|\w+\.)*(\w+|<lambda>)(?: object)? at 0x\w+>",
        r"\1",
        text if len(text) < 10 * limit else text[: 5 * limit] + text[-limit:],
    )
    return shorten(text, limit)


def fields_of(scenario: Any) -> Mapping[str, object]:
    """The fields of a named tuple or a dataclass, without those that were left empty."""
    if dataclasses.is_dataclass(scenario):
        fields = {one.name: getattr(scenario, one.name) for one in dataclasses.fields(scenario)}
    else:
        fields = scenario._asdict()
    return {name: value for name, value in fields.items() if value not in (None, (), [], {})}


def inputs(given: Mapping[str, object]) -> list[str]:
    """One input a line. A long list or dict takes a line for each item."""
    width = max(map(len, given), default=0) + 2
    lines = []
    for name, value in given.items():
        texts = [show(value)]
        if len(texts[0]) + width > WIDTH and type(value) in (list, tuple, dict):
            texts = _items(value)
        for number, text in enumerate(texts):
            lines += _wrapped(f"{'' if number else escape(name):<{width}}", text)
    return [*lines, ""] if lines else []


def _items(value: Any, limit: int = 12) -> list[str]:
    if isinstance(value, dict):
        texts = [f"{show(key)}: {show(item)}" for key, item in list(value.items())[:limit]]
    else:
        texts = [show(item) for item in value[:limit]]
    return texts + [f"... and {len(value) - limit:,} more"] * (len(value) > limit)


def _wrapped(start: str, text: str) -> list[str]:
    lines = textwrap.wrap(text, max(WIDTH - len(start), 40), break_on_hyphens=False) or [""]
    return [(start + lines[0]).rstrip(), *(" " * len(start) + line for line in lines[1:])]


def _data(event: Event, limit: int = 400) -> str:
    if event.kind == CALLS and event.data == {"arguments": ()}:
        return f"{escape(event.to)}(...)"
    parts = []
    for name, value in event.data.items():
        if name == "arguments" and isinstance(value, tuple):
            parts += [show(one, limit) for one in value]
        else:
            parts.append(("" if name in UNLABELLED else f"{escape(name)}=") + show(value, limit))
    return ", ".join(parts)


def timeline(events: Sequence[Event], here: Event | None = None) -> list[str]:
    """One line an event. The time is left out if none passes."""
    return _rows(events, here, timed=any(event.time for event in events))


def excerpt(events: Sequence[Event], here: Event | None, limit: int = 18) -> list[str]:
    """The timeline up to `here`. Of a long one, the start and the end."""
    end = next((at for at, event in enumerate(events, 1) if event is here), len(events))
    shown: list[Event | None] = list(events[:end])
    if end > limit:
        shown[4 : 5 - limit] = [None]
    return _rows(shown, here, timed=any(event.time for event in events[:end]))


def _rows(events: Sequence[Event | None], here: Event | None, timed: bool) -> list[str]:
    def who(event: Event) -> str:
        return " -> ".join(shorten(name, 30) for name in (event.actor, event.to) if name)

    width = max((len(who(event)) for event in events if event), default=0)
    lines = []
    for event in events:
        if event is None:
            lines.append("...")
            continue
        time = f"{round(event.time, 3):>5g} s  " if timed else ""
        lines += _wrapped(f"{time}{who(event):<{width}}  ", f"{escape(event.kind)} {_data(event)}")
        if event is here:
            lines[-1] += HERE
    return lines


class View:
    """How a kata's runs are shown. A kata may show them in its own way."""

    by_turn = False  # It can show only whole turns.

    def opening(self, given: Mapping[str, object]) -> list[str]:
        return ["", *inputs(given)]

    def told(self, event: Event) -> Event | None:
        """The event as replay shows it, or None for one that only a rule needs."""
        return event

    def shown_events(
        self, events: Sequence[Event], here: Event | None
    ) -> tuple[list[Event], Event | None]:
        """Who said what to whom. The event `here`, at which a rule was broken, is always kept."""
        shown, marked = [], None
        for event in events:
            told = event if event.kind == PRINTS else self.told(event)
            if event is here:
                told = marked = told or event
            shown += [told] if told else []
        return shown, marked

    def timeline(self, events: Sequence[Event], here: Event | None = None) -> list[str]:
        return timeline(events, here)

    def part(self, events: Sequence[Event]) -> list[str]:
        """The next events of a run that is under way."""
        widest = Event(0, "supervisor", "", {}, "send_email")  # Keeps the columns in one place.
        return timeline([widest, *self.shown_events(events, None)[0]])[1:]

    def ending(self, log: Log) -> list[str]:
        outcome = [f"Outcome: {shorten(log.outcome, 400)}"] if log.outcome else []
        return [*outcome, f"Outbox:  {self.outbox(log.events)}"]

    def outbox(self, events: Iterable[Event]) -> str:
        """Every action that ran."""
        actions = [f"{escape(e.actor)} {_data(e, 300)}".strip() for e in events if e.kind == ACTS]
        return ", ".join(actions) or "empty"

    def excerpt(
        self, given: Mapping[str, object], events: Sequence[Event], here: Event | None
    ) -> list[str]:
        """For a failure's report."""
        return inputs(given) + excerpt(events, here)


def mermaid(events: Sequence[Event], here: Event | None = None) -> list[str]:
    """Only generated ids and entity-coded labels, so no scenario's text is read as Mermaid."""
    ids: dict[str, str] = {}
    timed = any(event.time for event in events)
    lines = []
    for event in events:
        actor = ids.setdefault(event.actor, f"P{len(ids) + 1}")
        time = f"{round(event.time, 3):g} s, " if timed else ""
        text = label(f"{time}{event.kind} {_data(event)}")
        if event.to:
            lines.append(f"{actor}->>{ids.setdefault(event.to, f'P{len(ids) + 1}')}: {text}")
        else:
            lines.append(f"Note over {actor}: {text}")
        if event is here:
            lines.append(f"Note over {actor}: a rule is broken here")
    heads = [f"participant {key} as {label(name)}" for name, key in ids.items()]
    return ["sequenceDiagram", *(f"    {line}" for line in heads + lines)]
