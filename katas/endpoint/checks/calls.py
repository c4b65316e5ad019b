"""One recorded call of the learner's code, and the rules that apply to every call."""

from collections.abc import Sequence
from typing import Any, NoReturn

from harness.events import CALLS, CANCELLED, RAISES, RETURNS, Event, Log
from harness.rules import Crashed, Violation
from harness.text import contrast
from harness.view import show
from katas.endpoint.arc import ArcError, code_name
from katas.endpoint.checks.player import CHANGES, GIVES_UP
from katas.endpoint.checks.scenario import SECRET, Step

AT_ONCE = 0.5  # Seconds on the virtual clock that don't count as waiting.
PRIVATE_TEXT_LEAKED = (
    "the caller received the text of an unexpected exception. That text should stay private."
)


class Call:
    def __init__(self, log: Log, function: str, number: int, step: Step) -> None:
        self.log = log
        self.function = function
        self.number = number
        self.step = step
        self.name = f"{function} {number}"
        self.start = next(event for event in log.of(CALLS) if event.to == self.name)
        self.end = self.did(RETURNS, RAISES, CANCELLED)[0]
        self.error = self.end.data.get("error")

    def did(self, *kinds: str) -> list[Event]:
        return self.log.of(*kinds, actor=self.name)

    def place(self, event: Event) -> int:
        return next(place for place, one in enumerate(self.log.events) if one is event)

    def during(self, event: Event) -> bool:
        return self.place(self.start) < self.place(event) < self.place(self.end)

    def broken(
        self, rule: str, headline: str, at: Event | None = None, details: Sequence[str] = ()
    ) -> NoReturn:
        raise Violation(f"{self.function}.{rule}", at or self.end, headline, details)

    def same(
        self, rule: str, headline: str, result: Any, expected: Any, at: Event | None = None
    ) -> None:
        """Of two dicts, only the first field that differs is shown."""
        if result == expected and isinstance(result, dict) == isinstance(expected, dict):
            return
        if isinstance(result, dict) and isinstance(expected, dict):
            key = next(k for k in expected | result if result.get(k, ...) != expected.get(k, ...))
            lines = [
                f"{label:<9} {show(key)}" + (f": {show(one[key], 80)}" if key in one else " absent")
                for label, one in (("result", result), ("expected", expected))
            ]
            self.broken(rule, headline, at, lines)
        self.broken(rule, headline, at, contrast(result, expected, 88))

    def changes_nothing(self) -> None:
        for event in self.did(CHANGES):
            headline = f"{self.function} changed {event.data['text']}. It should not do that."
            self.broken("unchanged", headline, event)

    def was_cancelled(self) -> bool:
        gave_up = any(event.to == f"step {self.number}" for event in self.log.of(GIVES_UP))
        if gave_up and self.end.kind != CANCELLED:
            headline = (
                f"the caller was cancelled, but {self.function} caught the CancelledError. "
                "It should let the CancelledError propagate."
            )
            self.broken("cancellation", headline)
        if self.end.kind == CANCELLED and not gave_up:
            headline = (
                f"{self.function} raised CancelledError. "
                "It should do that only if its own caller is cancelled."
            )
            self.broken("cancellation", headline)
        return gave_up

    def returned(self, rule: str, due: str) -> Any:
        """What the call returned. `due` says why it should not have raised."""
        if isinstance(self.error, ArcError):
            self.broken(rule, f"{due}, but {self.function} raised {code_name(self.error.code)}.")
        if self.end.kind == RAISES:
            raise Crashed(self.end)
        return self.end.data["value"]

    def raised(self, rule: str, code: Any, why: str) -> ArcError:
        due = f"{why}, so {self.function} should raise {code_name(code)}"
        if self.end.kind == RETURNS:
            self.broken(rule, f"{due}. It raised nothing.")
        if not isinstance(self.error, ArcError):
            self.broken(rule, f"{due}, not {type(self.error).__name__}.")
        if self.error.code != code:
            self.broken(rule, f"{due}, not {code_name(self.error.code)}.")
        return self.error

    def raised_own(self, rule: str, code: int, why: str) -> None:
        error = self.raised(rule, code, why)
        self.has_text(error.message)
        self.leaks_nothing((error.message, error.details))

    def has_text(self, message: object) -> None:
        if not isinstance(message, str):
            self.broken("message", f"an error's message should be a string, not {show(message)}.")

    def leaks_nothing(self, told: object) -> None:
        if SECRET in repr(told).lower() and SECRET not in repr(self.step.request).lower():
            self.broken("private", PRIVATE_TEXT_LEAKED)
