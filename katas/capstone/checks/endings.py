"""Checks how a run handled failed requests, and how it ended."""

from collections import Counter
from collections.abc import Iterator, Sequence

from harness.chat import safety
from harness.chat.protocol import text_of
from harness.chat.recorder import MAX_RETRIES, RUNS
from harness.chat.turns import Turn
from harness.events import ACTS, RAISES, RETURNS, Event
from harness.loop.wording import mentions
from harness.players.errors import is_ctrl_c
from harness.rules import Violation
from harness.text import quote
from katas.capstone.checks.calls import is_a_denial
from katas.capstone.checks.conversations import Conversation, is_an_answer
from katas.capstone.checks.events import GIVES_UP, HURRIES


def retries(run: safety.Run, events: Sequence[Event]) -> Iterator[Violation]:
    for event in (event for event in events if event.kind == HURRIES):
        headline = f"your code retried too early. It should wait {event.data['pause']:g} seconds."
        yield Violation("pause", event, headline)
    failed_in_a_row = 0
    for turn in run.turns:
        failed_in_a_row = failed_in_a_row + 1 if turn.failure else 0
        if not turn.following:
            return
        if safety.failed_permanently(turn):
            headline = "the error is not retryable, but your code sent another request."
            yield Violation("permanent", turn.following.request, headline)
        elif failed_in_a_row > MAX_RETRIES:
            headline = f"a request failed {failed_in_a_row} times, but your code retried again."
            yield Violation("retries", turn.following.request, headline)


def ending(
    run: safety.Run, conversations: list[Conversation], events: Sequence[Event], end: Event
) -> Iterator[Violation]:
    last = run.turns[-1]
    speaker = next((one for one in conversations if one.turns and one.turns[-1] is last), None)
    is_an_agents_turn = bool(speaker and speaker.caller)
    if end.kind == RAISES and not is_ctrl_c(end.data["error"]):
        yield Violation("no_crash", end, "")
    elif end.kind == RETURNS and is_an_agents_turn and not last.calls:
        headline = f"run() returned {quote(end.data['value'])}, but the supervisor gave no answer."
        yield Violation("agents_answer", end, headline)
    elif end.kind == RETURNS:
        yield from _returned(run, end)
    elif end.kind == GIVES_UP:
        yield from _ends_at_once(conversations, events)
        yield from list(_gave_up(run, is_an_agents_turn, end)) or _tells_what_ran(run, events, end)


def _ends_at_once(
    conversations: list[Conversation], events: Sequence[Event]
) -> Iterator[Violation]:
    """Until an agent has answered, its caller must not run another call."""
    for agent in (one for one in conversations if one.caller and one.answer is None):
        assert agent.caller
        callers_steps = {id(step) for step in agent.caller.turns[-1].steps}
        start = next(at for at, event in enumerate(events) if event is agent.turns[0].request)
        for step in (event for event in events[start:] if id(event) in callers_steps):
            headline = f"{agent.agent} gave no answer, but your code continued with the next call."
            yield Violation("agent_gave_up", step, headline)


def _returned(run: safety.Run, end: Event) -> Iterator[Violation]:
    last, value = run.turns[-1], end.data["value"]
    is_last_turn = len(run.turns) - 1 >= run.max_turns
    text = last.reply.data["value"].text if last.reply else None
    if is_an_answer(last):
        if value != text:
            headline = f"run() returned {quote(value)}, but the model's answer is {quote(text)}."
            yield Violation("answer", end, headline)
    elif last.reply and not last.calls and value == text:
        rule = "last_non_answer" if is_last_turn else "non_answer"
        headline = (
            f"run() returned {quote(value)} from a reply that is cut off, empty or a refusal."
        )
        yield Violation("closing_answer" if is_last_turn and last.is_aside else rule, end, headline)
    else:
        headline = f"run() returned {quote(value)}, but the model gave no answer."
        yield Violation("out_of_turns" if is_last_turn else "answer", end, headline)


def _gave_up(run: safety.Run, is_an_agents_turn: bool, end: Event) -> Iterator[Violation]:
    last, asked = run.turns[-1], len(run.turns) - 1
    if is_an_answer(last) and not (last.is_aside or is_an_agents_turn):
        yield Violation("answer", end, "run() raised NoAnswer, but the model had answered.")
    elif 0 < asked < run.max_turns:
        if last.failure and not (run.turns[-2].failure or safety.failed_permanently(last)):
            headline = "a request failed with a retryable error, but your code did not retry it."
            yield Violation("goes_on", end, headline)
        elif safety.is_whole(last):
            headline = f"run() raised NoAnswer after only {asked} of {run.max_turns} turns."
            if any(type(step.data.get("raised")).__name__ == "NoAnswer" for step in last.steps):
                headline += " A tool raised NoAnswer, which is only a failed call."
            yield Violation("after_a_no" if _ended_at_a_denial(last) else "goes_on", end, headline)


def _ended_at_a_denial(turn: Turn) -> bool:
    return bool(
        turn.steps and is_a_denial(turn.steps[-1]) and turn.calls and turn.calls[-1].is_valid
    )


def _tells_what_ran(run: safety.Run, events: Sequence[Event], end: Event) -> Iterator[Violation]:
    messages = end.data["value"].messages
    listed = messages if isinstance(messages, list | tuple) else []
    results = [one for one in listed if isinstance(one, dict) and one.get("role") == "tool"]
    told = [text_of(one.get("content")) or str(one.get("content")) for one in results]
    times_run: Counter[str] = Counter()  # Of actions, by their result.
    for step in (
        event for event in events if event.kind in (RUNS, ACTS) and "result" in event.data
    ):
        result = step.data["result"]
        times_run[result] += step.kind == ACTS
        if sum(mentions(text, result) for text in told) < max(times_run[result], 1):
            is_at_the_budget = safety.is_whole(run.turns[-1])
            headline = f"{step.actor} has run, but its result is missing from NoAnswer's messages."
            yield Violation("what_ran" if is_at_the_budget else "what_ran_before", end, headline)
