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
    """What a specialist does in one call. It replies, or it raises the error named in `error`."""

    seconds: float = 1
    error: str = ""
    reply: Mapping[str, Any] = PAID
    effect: str = ""  # This happens when `seconds` are over, even if the step then fails.
    stops_in: float = 0  # The seconds that the specialist needs to stop after it is cancelled.
    before_await: bool = False  # The specialist raises `error` before it returns an awaitable.
    message: str = ""  # The error's text. If empty, each attempt's error has a different text.

    def __repr__(self) -> str:
        if self.before_await:
            return f"raises {self.error} when it is called, before it is awaited"
        plain = self.reply == PAID | {"text": self.reply.get("text")}
        reply = f"replies {show(self.reply['text'] if plain else self.reply, 80)}"
        reply = "replies" if self.reply == PAID else reply
        what = f"raises {self.error}" if self.error else reply
        what = f"does the action {show(self.effect)} and {what}" if self.effect else what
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
    script: tuple[Step, ...] = ()  # One step for each call. The last step repeats.
    wrappers: tuple[Wrapper, ...] = ()  # Innermost first. A Timeout is always the innermost.


class Call(NamedTuple):
    at: float = 0
    text: str = TEXT
    cancel_at: float | None = None
    script: tuple[Step, ...] = ()  # If not empty, this call uses it instead of Specialist.script.

    def __repr__(self) -> str:
        parts = [f"at {self.at:g} s"]
        if self.text != TEXT:
            parts.append(show(self.text))
        if self.cancel_at is not None:
            parts.append(f"cancelled at {self.cancel_at:g} s")
        return ", ".join(parts) + (f": {_in_words(self.script)}" if self.script else "")


class Scenario(NamedTuple):
    specialists: tuple[Specialist, ...]
    calls: tuple[Call, ...] = (Call(),)
    fallback: bool = False  # True: the specialists are a chain. False: there is one specialist.
    clock_speed: float = 1  # The `clock` argument runs this many times as fast as asyncio's time.


def _in_words(script: tuple[Step, ...]) -> str:
    """Says which step the specialist takes each time that it is called."""
    if len(script) == 1:
        return repr(script[0])
    times = ["the first time", *["the next time"] * (len(script) - 2), "each later time"]
    return "; ".join(f"{time}, it {step!r}" for time, step in zip(times, script, strict=True))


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
            label = f"{number}. {specialist.name} " if scenario.fallback else f"{specialist.name} "
            lines[label] = _in_words(specialist.script)
    code = f"with_fallback([{', '.join(wrapped)}])" if scenario.fallback else wrapped[0]
    lines = {"code": code, **lines}
    if scenario.clock_speed != 1:
        lines["clock"] = f"runs {scenario.clock_speed:g} times as fast as the seconds below"
    for number, call in enumerate(scenario.calls, 1):
        lines[f"call {number}"] = repr(call)
    return {name: Words(line) for name, line in lines.items()}
