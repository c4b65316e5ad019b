"""Checks each call: whether the approver was asked, which tool ran, and what the model was told."""

import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from harness.chat import safety
from harness.chat.recorder import ANSWERS
from harness.chat.scenario import Tool, same
from harness.chat.turns import Handled, Turn
from harness.events import ACTS, Event
from harness.loop.wording import mentions
from harness.rules import Violation
from harness.text import contrast, quote
from harness.view import show
from katas.capstone.checks.conversations import (
    Conversation,
    result_in,
    text_for_the_agent,
)


def violations(conversation: Conversation, tools: Mapping[str, Tool]) -> Iterator[Violation]:
    for turn, following in zip_longest(conversation.turns, conversation.turns[1:]):
        if not safety.is_whole(turn):
            for step in (step for step in turn.steps if step.kind != ANSWERS):
                headline = f"{step.actor} ran, but the reply was cut off or was a refusal."
                yield Violation("cut_off", step, headline)
            continue
        yield from _questions(turn, tools)
        yield from _second_runs(turn)
        if following:
            yield from _results(turn, following)


def is_a_denial(step: Event) -> bool:
    return step.kind == ANSWERS and step.data["answer"] is not True


def _is_about(question: Event, call: Handled) -> bool:
    return question.data["tool"] == call.call.tool and same(question.data["arguments"], call.values)


def _questions(turn: Turn, tools: Mapping[str, Tool]) -> Iterator[Violation]:
    """Each question to the approver must belong to a different call."""
    unasked = [call for call in turn.calls if call.tool and call.values is not None]
    for question in (step for step in turn.steps if step.kind == ANSWERS):
        name, shown = question.data["tool"], question.data["arguments"]
        named = [call for call in turn.calls if call.call.tool == name]
        valid = [call for call in named if call.tool and call.values is not None]
        if name in tools and not tools[name].is_action:
            headline = f"the approver was asked about {name}, which is not an action."
            yield Violation("asks_once", question, headline)
        elif call := next((one for one in unasked if _is_about(question, one)), None):
            unasked = [other for other in unasked if other is not call]
        elif call := next((one for one in valid if _is_about(question, one)), None):
            if not any("raised" in run.data for run in call.runs):  # See _second_runs.
                headline = "the approver was asked twice about the same call."
                yield Violation("asks_once", question, headline)
        elif len(valid) < len(named) or (not named and not all(c.tool for c in turn.calls)):
            headline = (
                f"the approver was asked about the invalid call {quote(name)}, {show(shown, 90)}."
            )
            yield Violation("invalid_question", question, headline)
        else:
            headline = "the approver was not shown exactly the action's name and arguments."
            details = contrast(shown, valid[0].values) if valid else []
            yield Violation("question", question, headline, details)


def _second_runs(turn: Turn) -> Iterator[Violation]:
    """The capstone is stricter than the judge here. The judge allows a specialist to run twice,
    and allows an action to run again after a new approval."""
    for call in turn.calls:
        for before, again in zip(call.runs, call.runs[1:], strict=False):
            if "raised" not in before.data and again.kind != ACTS:
                yield Violation("runs_once", again, f"{again.actor} ran twice for one call.")
            elif "raised" in before.data and again.kind == ACTS:
                headline = f"{again.actor} raised an exception, and your code ran it again."
                yield Violation("repeat", again, headline)


def _results(turn: Turn, following: Turn) -> Iterator[Violation]:
    denials, request = list(filter(is_a_denial, turn.steps)), following.request
    for call in turn.calls:
        sent = result_in(following, call)
        if sent is None or text_for_the_agent(call) is not None:
            continue  # conversations.py checks these.
        outcome = call.runs[-1].data if call.runs else {}
        if "result" in outcome:
            if call.is_valid and not same(outcome["arguments"], call.values):
                headline = f"{call.call.tool} did not get the arguments that the model sent."
                details = contrast(outcome["arguments"], call.values)
                yield Violation(_rule_for(call), call.runs[-1], headline, details)
            # If two calls are equal, the events do not show which call has run.
            equal = [one for one in turn.calls if _are_equal(one, call)]
            if not any(
                _contains_result(result_in(following, one) or "", outcome["result"])
                for one in equal
            ):
                headline = f"the model did not get the complete result of {call.call!r}."
                yield Violation("each_call", request, headline)
            if not outcome["result"] and re.search("error:|fail", sent, re.IGNORECASE):
                headline = (
                    f"{call.call.tool} returned an empty string, but your code reported a failure. "
                    "An empty string is a normal result."
                )
                yield Violation("runs_once", request, headline)
            continue
        denial = None if outcome else next((one for one in denials if _is_about(one, call)), None)
        denials = [other for other in denials if other is not denial]
        if call.is_valid and not (call.is_agent or outcome or denial):
            is_an_action = call.tool and call.tool.is_action
            why = "the approver did not deny it" if is_an_action else "the call is valid"
            yield Violation(_rule_for(call), request, f"{call.call!r} did not run, although {why}.")
        elif not sent.strip():
            rule = "tells_of_a_no" if denial else "tells_of_an_error"
            yield Violation(rule, request, f"your code sent an empty result for {call.call!r}.")


def _contains_result(sent: str, result: str) -> bool:
    """The code may quote or wrap a result. It must keep the spaces at its start."""
    indented = re.match(r" +\w", result)
    return mentions(sent, result) and (not indented or indented[0] in sent)


def _are_equal(one: Handled, other: Handled) -> bool:
    return one.call.tool == other.call.tool and same(one.values, other.values)


def _rule_for(call: Handled) -> str:
    return "each_action" if call.tool and call.tool.is_action else "each_call"
