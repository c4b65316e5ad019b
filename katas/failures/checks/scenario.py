"""A scenario: specialists, the wrappers around them, and the calls that users make."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from harness.players import errors
from harness.players.spans import Words
from harness.view import show

ERRORS = (*errors.COMMON, "TimedOut", "CircuitOpen", "BadReply")
TEXT = "Is INV-123 paid?"
PAID = {"text": "It is paid", "confidence": 0.9}


class Step(NamedTuple):
    """What a specialist does when it is asked once: it replies, unless `error` names an error."""

    seconds: float = 1
    error: str = ""
    reply: Mapping[str, Any] = PAID
    effect: str = ""  # Happens when `seconds` are over, even if the step then fails.
    stops_in: float = 0  # The seconds that it needs to stop after a cancel.
    before_await: bool = False  # The call itself raises `error`, as a plain function can.
    message: str = ""  # The error's text. Without it, each try's error has a text of its own.

    def __repr__(self) -> str:
        if self.before_await:
            return f"raises {self.error} when it is called, before it is awaited"
        plain = self.reply == PAID | {"text": self.reply.get("text")}
        reply = f"replies {show(self.reply['text'] if plain else self.reply, 80)}"
        reply = "replies" if self.reply == PAID else reply
        what = f"raises {self.error}" if self.error else reply
        stops = f" (needs {self.stops_in:g} s to stop)" if self.stops_in else ""
        return f"{what} after {self.seconds:g} s{stops}"


class Timeout(NamedTuple):
    seconds: float


class Retry(NamedTuple):
    attempts: int
    safe_to_repeat: bool


class Breaker(NamedTuple):
    threshold: int
    cool_down: float


class Validated(NamedTuple):
    least_confidence: float = 0.7


Wrapper = Timeout | Retry | Breaker | Validated
NAMES = {Timeout: "with_timeout", Retry: "with_retry", Breaker: "Breaker", Validated: "validated"}


class Specialist(NamedTuple):
    name: str
    script: tuple[Step, ...] = ()  # One step each time that it is asked. The last one repeats.
    wrappers: tuple[Wrapper, ...] = ()  # Innermost first. A Timeout is always the innermost.


class Call(NamedTuple):
    at: float = 0
    text: str = TEXT
    cancel_at: float | None = None
    script: tuple[Step, ...] = ()  # For this call only, in place of the specialist's own.

    def __repr__(self) -> str:
        parts = [f"at {self.at:g} s"] + [show(self.text)] * (self.text != TEXT)
        parts += [] if self.cancel_at is None else [f"cancelled at {self.cancel_at:g} s"]
        return ", ".join(parts) + (f": {_in_words(self.script)}" if self.script else "")


class Scenario(NamedTuple):
    specialists: tuple[Specialist, ...]
    calls: tuple[Call, ...] = (Call(),)
    fallback: bool = False  # The specialists are a chain for with_fallback. If not, there is one.
    clock_speed: float = 1  # How much faster than asyncio's time the `clock` argument runs.


def _in_words(script: tuple[Step, ...]) -> str:
    return ", then ".join(map(repr, script))


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs, as a failure shows them."""
    lines, wrapped = {}, []
    for number, specialist in enumerate(scenario.specialists, 1):
        text = specialist.name
        for wrapper in specialist.wrappers:
            options = ", ".join(f"{key}={value}" for key, value in wrapper._asdict().items())
            text = f"{NAMES[type(wrapper)]}({text}, {options})"
        wrapped.append(text)
        if specialist.script:
            lines[f"{number}. " * scenario.fallback + f"{specialist.name} "] = _in_words(
                specialist.script
            )
    code = f"with_fallback([{', '.join(wrapped)}])" if scenario.fallback else wrapped[0]
    lines = {"code": code, **lines}
    if scenario.clock_speed != 1:
        lines["clock"] = f"runs {scenario.clock_speed:g} times as fast as the seconds below"
    for number, call in enumerate(scenario.calls, 1):
        lines[f"call {number}"] = repr(call)
    return {name: Words(line) for name, line in lines.items()}
