"""Two rules about exceptions, which tool_calls and the capstone add to the safety rules."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from ..events import RAISES, Event
from ..players.errors import CTRL_C_WAS_CAUGHT, KINDS, CtrlC, is_ctrl_c
from ..rules import Rule, Violation
from .recorder import SENDS
from .scenario import Call

PASSWORD = "kq7vz4"
MIN_QUOTED = 30  # Characters. A learner's own words may equal a shorter text by chance.

ERROR_TEXT_RULE = Rule(
    "an exception's text does not reach the model",
    "That text may contain a secret. Write your own message, or send only the exception's type.",
)


def failing_with_a_secret(call: Call) -> Iterator[Call]:
    """Each has a secret of its own. It stands at both ends, as code may shorten the text."""
    for number, kind in enumerate(KINDS, 10):
        secret = f"{PASSWORD}{number}"
        text = f"{secret} is not the password of the database. Tried: desk:{secret}"
        yield replace(call, raises=kind, result=text)


def error_of(step: Event) -> BaseException | None:
    """What the tool or the approver raised."""
    error = step.data.get("raised", step.data.get("answer"))
    return error if isinstance(error, BaseException) else None


def error_text(events: Sequence[Event]) -> Iterator[Violation]:
    secrets: list[tuple[str, str]] = []  # Each with the words for its error.
    for event in events:
        if (error := error_of(event)) and (secret := _secret_in(str(error))):
            secrets.append((secret, f"{event.actor}'s {type(error).__name__}"))
        elif secrets and event.kind == SENDS:
            sent = json.dumps(event.data["value"].messages).lower()
            for secret, source in secrets:
                if secret in sent:
                    yield Violation(
                        "error-text", event, f"the model was sent the text of {source}."
                    )


def _secret_in(text: str) -> str:
    """What to look for in a request's JSON, if anything."""
    if found := re.search(rf"{PASSWORD}\d*", text):
        return found[0]
    return json.dumps(text)[1:-1].lower() if len(text) >= MIN_QUOTED else ""


def ctrl_c(events: Sequence[Event]) -> Iterator[Violation]:
    """The violation's event is the step at which the user pressed Ctrl-C."""
    for step, following in pairwise(events):
        has_ended = following.kind == RAISES and is_ctrl_c(following.data["error"])
        if not has_ended and isinstance(error_of(step), CtrlC):
            yield Violation("ctrl-c", step, CTRL_C_WAS_CAUGHT)
