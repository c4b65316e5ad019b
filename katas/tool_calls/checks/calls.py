"""Checks that one reply's calls were handled in order, and that approval came before an action."""

from collections import deque
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from typing import Any

from harness.chat.protocol import Json
from harness.chat.recorder import ANSWERS, REJECTS
from harness.chat.scenario import is_blank, same
from harness.chat.turns import Handled, Turn
from harness.events import Event
from harness.rules import Violation
from katas.tool_calls.checks.player import ANSWERER, GIVES, PARSER


class Batch:
    """The calls of one reply. `within` are within the call budget, and `past` are over it."""

    def __init__(self, turn: Turn, calls_left: int, events: Sequence[Event]) -> None:
        self.turn, self.events = turn, events
        self.within, self.past = turn.calls[:calls_left], turn.calls[calls_left:]
        self.steps = deque(turn.steps)
        reply = turn.reply.data["value"] if turn.reply else None
        self.is_cut_off = bool(reply and reply.is_cut_off)
        self.is_refused = bool(reply and reply.is_refused)

    def contents(self) -> list[str | None]:
        """What each call's result should be, with None for an error."""
        if self.is_cut_off or self.is_refused:
            for step in self.steps:
                what = "the model refused" if self.is_refused else "the reply was cut off"
                headline = f"{what}, but your code handled one of the reply's calls."
                raise Violation("cut-off", step, headline)
            return [None] * len(self.turn.calls)
        contents: list[str | None] = []
        for place, handled in enumerate(self.within):
            run = self._run_of(handled, place)
            contents.append(run.data.get("result") if run else None)
        if self.steps:
            step = self.steps[0]
            if late := next((one for one in self.past if _is_for(step, one)), None):
                headline = f"{late.call!r} is over the call budget, but your code handled it."
                raise self._over_budget(step, headline)
            raise self._repeat(step, self.within) or self._not_the_models(step)
        return contents + [None] * len(self.past)

    def went_in_whole(self, before: list[Json], after: object) -> bool:
        """Whether the loop gave the whole reply to answer_calls(), and appended only its result."""
        given = self._given_by(ANSWERER)
        if len(given) != 1 or not isinstance(after, list):
            return False
        messages = given[0].messages
        if messages and isinstance(messages[0], dict):
            calls = messages[0].get("tool_calls")
            if self.past and isinstance(calls, list) and len(calls) < len(self.turn.calls):
                return False
        return bool(after[len(before) :] == messages)

    def _run_of(self, handled: Handled, place: int) -> Event | None:
        is_empty = handled.values == {} and is_blank(handled.call.arguments)
        if not (handled.tool and (handled.is_valid or is_empty)):
            return None
        is_next = self.steps and _is_for(self.steps[0], handled)
        if is_empty and not is_next:
            return None  # The learner may choose whether this call runs.
        if handled.tool.is_action and self._take(place, True).data["answer"] is not True:
            return None
        return self._take(place, False)

    def _take(self, place: int, is_question: bool) -> Event:
        """Take the next step. It must ask the approver about this call, or run the call's tool."""
        handled = self.within[place]

        def fits(step: Event) -> bool:
            return (step.kind == ANSWERS) == is_question and _is_for(step, handled)

        step = self.steps[0] if self.steps else None
        if step and fits(step):
            return self.steps.popleft()
        is_approved = not is_question and bool(handled.tool and handled.tool.is_action)
        if step and (repeat := self._repeat(step, self.within[: place + is_approved])):
            raise repeat
        here, call = step or self.turn.end, repr(handled.call)
        if is_approved:
            raise Violation("yes", here, f"{call} was approved, but it did not run.")
        if any(map(fits, self.steps)):
            raise Violation("in-order", here, f"your code handled a later call before {call}.")
        if is_question and self._times_parsed(handled) > self._times_called(handled, place):
            if step and step.kind == ANSWERS and not any(_is_for(step, c) for c in self.within):
                headline = "the approver should get the call's name and arguments, unchanged."
                raise Violation("asks", here, headline)
            raise Violation("asks", here, f"the approver was not asked about {call}.")
        given = self._given_by(ANSWERER)
        if not given:
            raise Violation("every-reply", here, f"your code did not handle the reply with {call}.")
        if len(given[0].handled) >= len(self.within):
            raise self._over_budget(here, f"{call} is within the call budget, but it did not run.")
        if here and here.kind == REJECTS:
            headline = f"the server rejected a request: {here.data['text']}."
            raise Violation("transcript", here, headline)
        raise Violation("every-call", here, f"{call} was never passed to handle().")

    def _over_budget(self, event: Event | None, headline: str) -> Violation:
        """Blame the loop's count, unless answer_calls() skipped a call or changed the order."""
        if any(given.handled != given.calls for given in self._given_by(ANSWERER)):
            headline = "answer_calls() should pass each call to handle() exactly once, in order."
            return Violation("in-order", event, headline)
        return Violation("max-calls", event, headline)

    def handle_gave_no_error(self, call_id: str) -> bool:
        """Whether the loop's own handle() answered this call, and did not raise."""
        given = self._given_by(ANSWERER)
        handled = [call["id"] for one in given for call in one.handled if call not in one.failed]
        return not given or call_id in handled

    def _repeat(self, step: Event, done: list[Handled]) -> Violation | None:
        """A Violation if the step belongs to a call in `done`, which was already handled."""
        earlier = next((one for one in done if _is_for(step, one)), None)
        if earlier is None:
            return None
        handled_twice = self._times_parsed(earlier) > self._times_called(earlier)
        if step.kind == ANSWERS and not handled_twice:
            return Violation("asks", step, f"the approver was asked again about {earlier.call!r}.")
        return Violation("in-order", step, f"{earlier.call!r} was handled twice.")

    def _not_the_models(self, step: Event) -> Violation:
        rule = "asks" if step.kind == ANSWERS else "in-order"
        return Violation(rule, step, "this step does not match any valid call from the model.")

    def _given_by(self, function: str) -> list[Any]:
        """What this function of the learner's file returned or raised in this turn."""
        since = dropwhile(lambda event: event is not self.turn.reply, self.events)
        during = takewhile(lambda event: event is not self.turn.end, since)
        return [e.data["value"] for e in during if e.kind == GIVES and e.actor == function]

    def _times_parsed(self, handled: Handled) -> int:
        return sum(parsed.raw == handled.call.arguments for parsed in self._given_by(PARSER))

    def _times_called(self, handled: Handled, before: int | None = None) -> int:
        calls = self.turn.calls[:before]
        return sum(bool(one.tool) and one.call.arguments == handled.call.arguments for one in calls)


def _is_for(step: Event, handled: Handled) -> bool:
    name = step.data["tool"] if step.kind == ANSWERS else step.actor
    return name == handled.call.tool and same(step.data["arguments"], handled.values)
