"""Groups a run's events into turns, for the rules and the view."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.events import ACTS, PRINTS, Event
from harness.loop.player import ANSWERS, ASKS, CHANGES, PROPOSES, REPLIES, RUNS, SHOWS, History
from harness.loop.scenario import Move

# Who was used ("call" for a specialist, "act" for an action, or "approve"), the name, the text.
Use = tuple[str, str, str]


@dataclass(slots=True)
class Turn:
    """One request to the model, and all that happened before the next."""

    number: int
    event: Event  # The model's reply, or the request if it had no step left.
    history: History | None = None  # What the model was shown.
    move: Move | None = None
    uses: list[Use] = field(default_factory=list)
    answers: list[object] = field(default_factory=list)  # What the approver returned or raised.
    result: str | None = None
    changes_its_arguments: bool = False
    printed: tuple[str, ...] = ()


def turns_of(events: Sequence[Event]) -> list[Turn]:
    """The first item holds what came before any request, so turn n is item n."""
    turns = [turn := Turn(0, events[0])]
    for event in events:
        _, actor, kind, data, _ = event
        if kind == SHOWS:
            turns.append(turn := Turn(turn.number + 1, event, data["value"]))
        elif kind == PROPOSES:
            turn.event, (turn.number, turn.move) = event, data["value"]
        elif kind == ASKS:
            step = data["value"]
            name, text = (step.name, step.text) if isinstance(step, Move) else ("", repr(step))
            turn.uses.append(("approve", name, text))
        elif kind == ANSWERS:
            turn.answers.append(data["value"])
        elif kind in (RUNS, ACTS):
            turn.uses.append(("act" if kind == ACTS else "call", actor, data["text"]))
        elif kind == REPLIES:
            turn.result = data["text"]
        elif kind == CHANGES:
            turn.changes_its_arguments = True
        elif kind == PRINTS:
            turn.printed += (data["text"],)
    return turns
