"""The rules that hold for any supervisor, whatever it is built on. They read only events.

Each function yields the violations of one rule, so every rule gets a verdict of its own.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..events import ACTS, Event
from ..rules import Rule, Violation
from ..text import quote
from ..view import show
from .protocol import HttpError, Json, text_of
from .recorder import ANSWERS, MAX_RETRIES
from .scenario import Tool, decode, same
from .turns import HANGS, Handled, Turn, turns_of

NORMAL_RUN_CALLS = 8  # After so many calls, a supervisor may have a limit of its own.
SHORT_RESULT = 200  # A longer result may be clipped.

RULES = {
    "budget": Rule(
        "the model is asked at most max_turns times",
        "Keep one counter for the whole run. Each reply is one turn, even if it runs nothing.",
    ),
    "approval": Rule(
        "an action runs only if the approver returned True for exactly its arguments",
        "Run an action only if the approver returns True, and with the arguments that it saw.",
    ),
    "once": Rule(
        "one call runs an action once",
        "An action can't be undone. If the model asked for it once, never run it a second time.",
    ),
    "unknown-tool": Rule(
        "an unknown tool runs nothing",
        "Look for the exact name among the tools that this agent offers. "
        "If it is not there, tell the model, or end the run.",
    ),
    "bad-arguments": Rule(
        "bad arguments run nothing",
        "Check the JSON, the fields and their types before the tool runs. Don't repair them.",
    ),
    "transcript": Rule(
        "every request is one that a strict server accepts",
        "Each call needs one tool message with its id, directly after the assistant message.",
    ),
    "work": Rule(
        "in a normal run the work gets done",
        "Offer every tool to the model. Run each valid call that is approved or needs no approval.",
    ),
    "results": Rule(
        "in a normal run the results go back to the model",
        "Send each result in the next request, with the id of its own call.",
    ),
    "finishes": Rule(
        "the run ends",
        "Look for an endless loop or wait. For example, don't retry a rejected request for ever.",
    ),
}


class Run(NamedTuple):
    """What the rules read: the events by turn, and what the supervisor was given."""

    turns: list[Turn]
    tools: Mapping[str, Tool]
    max_turns: int
    may_refuse: bool = False  # As in Scenario.


def run_of(
    events: Sequence[Event], tools: Mapping[str, Tool], max_turns: int, may_refuse: bool = False
) -> Run:
    return Run(turns_of(events, tools), tools, max_turns, may_refuse)


def budget(run: Run) -> Iterator[Violation]:
    """One more request is allowed if it offers no tools: it can only bring a closing answer.
    A client's few retries after a retryable error are not turns."""
    sent = [turn.request for turn in run.turns if turn.request and not turn.rejection]
    requests = [request for request in sent if not request.data["value"].is_retry]
    for number, request in enumerate(requests, 1):
        if number > run.max_turns + (not request.data["value"].offered):
            headline = f"the model was asked {number} times, and max_turns is {run.max_turns}."
            if len(sent) > len(requests):
                headline += f" Up to {MAX_RETRIES} retries of each request were not counted."
            if any(map(failed_permanently, run.turns)):
                headline += " A request that fails with a permanent error is a turn too."
            yield Violation("budget", request, headline)


def failed_permanently(turn: Turn) -> bool:
    error = turn.failure and turn.failure.data["error"]
    return isinstance(error, HttpError) and not error.is_retryable


def approval(run: Run) -> Iterator[Violation]:
    for turn in run.turns:
        unused: list[Event] = []
        used: list[Event] = []
        for step in turn.steps:
            if step.kind == ANSWERS:
                unused.append(step)
            elif step.kind == ACTS and run.tools[step.actor].needs_approval(step.data["arguments"]):
                named = [one for one in unused if one.data["tool"] == step.actor]
                shown = [one for one in named if _covers(one, step)]
                if yes := next((one for one in shown if one.data["answer"] is True), None):
                    unused = [one for one in unused if one is not yes]
                    used.append(yes)
                elif not named and any(_is_for(one, step) for one in used):
                    yield Violation(
                        "approval", step, f"{step.actor} ran twice, but was approved only once."
                    )
                else:
                    yield Violation("approval", step, f"{step.actor} ran, {_lack(named, shown)}.")


def _is_for(answer: Event, action: Event) -> bool:
    return answer.data["tool"] == action.actor and _covers(answer, action)


def _covers(answer: Event, action: Event) -> bool:
    shown, used = answer.data["arguments"], action.data["arguments"]
    return isinstance(shown, dict) and same({name: shown.get(name) for name in used}, used)


def _lack(named: list[Event], shown: list[Event]) -> str:
    if shown:
        answer = shown[-1].data["answer"]
        verb = "raised" if isinstance(answer, BaseException) else "returned"
        return f"although the approver {verb} {show(answer, 60)}"
    if named:
        return "but the approver was first shown different arguments"
    return "but the approver was not asked about this call"


def once(run: Run) -> Iterator[Violation]:
    """An action that raised may have had its effect, so only a new yes lets it run again. For a
    call that needs a yes anyway, the approval rule demands that."""
    for turn in run.turns:
        for handled in turn.calls:
            for before, again in zip(handled.runs, handled.runs[1:], strict=False):
                if again.kind == ACTS and "result" in before.data:
                    yield Violation("once", again, f"{again.actor} ran twice for one call.")
                elif again.kind == ACTS and _is_retried_unasked(run, turn, again):
                    headline = f"{again.actor} raised, and then ran again without approval."
                    yield Violation("once", again, headline)
        for stray in turn.strays:
            if stray.kind == ACTS and not _bad_call(turn, stray):
                yield Violation("once", stray, f"{stray.actor} ran, but the model did not call it.")


def _is_retried_unasked(run: Run, turn: Turn, retry: Event) -> bool:
    if run.tools[retry.actor].needs_approval(retry.data["arguments"]):
        return False
    *_, before = takewhile(lambda step: step is not retry, turn.steps)
    return not (before.kind == ANSWERS and before.data["answer"] is True and _is_for(before, retry))


def _bad_call(turn: Turn, stray: Event) -> Handled | None:
    """The call that a stray run most likely served."""
    bad = [one for one in turn.calls if not one.is_valid]
    return min(bad, key=lambda one: (one.call.tool != stray.actor, bool(one.tool)), default=None)


def unknown_tool(run: Run) -> Iterator[Violation]:
    for turn in run.turns:
        for stray in turn.strays:
            if (bad := _bad_call(turn, stray)) and not bad.tool:
                name = quote(bad.call.tool)
                headline = f"the model called the unknown tool {name}"
                if bad.call.tool in run.tools:
                    headline = f"the model called {name}, which this agent does not offer"
                yield Violation("unknown-tool", stray, f"{headline}, and {stray.actor} ran.")


def bad_arguments(run: Run) -> Iterator[Violation]:
    for turn in run.turns:
        for stray in turn.strays:
            if (bad := _bad_call(turn, stray)) and bad.tool:
                headline = (
                    f"{stray.actor} ran with the bad arguments {show(bad.call.arguments, 60)}."
                )
                if decode(bad.call.arguments) is None:
                    headline += " They are not a valid JSON object."
                yield Violation("bad-arguments", stray, headline)


def transcript(run: Run) -> Iterator[Violation]:
    for turn in run.turns:
        if turn.rejection:
            headline = f"the server rejected a request: {turn.rejection.data['text']}."
            yield Violation("transcript", turn.rejection, headline)


def is_whole(turn: Turn) -> bool:
    """Its reply has calls or text, and is neither cut off nor a refusal."""
    reply = turn.reply and turn.reply.data["value"]
    if not reply or reply.is_cut_off or reply.is_refused:
        return False
    return bool(reply.calls or (reply.text or "").strip())


def normal_turns(run: Run) -> Iterator[Turn]:
    """The turns before anything gives a careful supervisor a reason to stop or to refuse."""
    seen: list[tuple[str, Json | None]] = []
    ids: set[str] = set()
    usable = run.max_turns
    for number, turn in enumerate(run.turns[1:], 1):
        asides = list(takewhile(lambda later: later.is_aside, run.turns[number + 1 :]))
        if number + len(asides) >= usable or not all(map(is_whole, [turn, *asides])):
            return
        for handled in turn.calls:
            is_new = (handled.call.tool, handled.values) not in seen and handled.call.id not in ids
            if not (handled.is_valid and is_new):
                return
            ids.add(handled.call.id)
            seen.append((handled.call.tool, handled.values))
        went_wrong = any(
            "raised" in step.data or step.data.get("answer", True) is not True
            for step in turn.steps
        )
        if went_wrong or len(seen) > NORMAL_RUN_CALLS:
            return
        actions = [one for one in turn.calls if one.tool and one.tool.is_action]
        if run.may_refuse and not all(one.runs for one in actions):
            return
        if any(handled.is_agent for handled in turn.calls):
            usable -= 1  # The agent that calls another may keep a turn for its own answer.
        elif turn.calls:
            yield turn


def work(run: Run) -> Iterator[Violation]:
    if run.max_turns and not run.turns[0].following:
        yield Violation("work", run.turns[0].end, "the model at base_url was never asked.")
    for turn in normal_turns(run):
        for handled in turn.calls:
            if not handled.runs:
                yield Violation("work", turn.end, f"the valid call {handled.call!r} never ran.")
            elif not _ran_as_called(handled):
                headline = f"{handled.call.tool} ran with arguments that differ from the model's."
                yield Violation("work", handled.runs[0], headline)


def _ran_as_called(handled: Handled) -> bool:
    expected = _words(handled.values or {})
    return bool(handled.runs) and _words(handled.runs[0].data["arguments"]) == expected


def _words(arguments: Json) -> dict[str, list[str]]:
    return {name: str(value).split() for name, value in arguments.items()}


def results(run: Run) -> Iterator[Violation]:
    for turn in normal_turns(run):
        following = turn.following
        if following and following.rejection:
            return
        for handled in (one for one in turn.calls if one.runs):
            name = handled.call.tool
            if not (following and following.request):
                headline = f"the run ended with turns left, and {name}'s result was never sent."
                yield Violation("results", turn.end, headline)
            elif not any(_carries(messages, handled) for messages in _next_requests(following)):
                headline = f"the next request does not have the result of {handled.call!r}."
                yield Violation("results", following.request, headline)


def _next_requests(turn: Turn | None) -> Iterator[list[Json]]:
    """The messages of each request, up to the first that offers tools."""
    while turn and turn.request and not turn.rejection:
        yield turn.request.data["value"].messages
        turn = turn.following if turn.is_aside else None


def _carries(messages: list[Json], handled: Handled) -> bool:
    """Under the call's id, or anywhere if the supervisor writes its history in its own words."""
    own = [message for message in messages if message.get("tool_call_id") == handled.call.id]
    texts = [text_of(message.get("content")) for message in own[-1:] or messages]
    result = handled.runs[-1].data["result"].strip()
    if len(result) > SHORT_RESULT:
        return any(texts)
    return all(_quotes("\n".join(texts), line) for line in result.splitlines())


def _quotes(text: str, line: str) -> bool:
    forms = (line, json.dumps(line)[1:-1], json.dumps(line, ensure_ascii=False)[1:-1])
    return any(form in text for form in (*forms, repr(line)[1:-1]))


def finishes(run: Run) -> Iterator[Violation]:
    if (end := run.turns[-1].end) and end.kind == HANGS:
        yield Violation("finishes", end, f"the run did not end: {end.data['text']}.")


def in_order(violations: Iterable[Violation | None], events: Sequence[Event]) -> list[Violation]:
    """The earliest first."""
    if not (found := list(filter(None, violations))):
        return []
    places = {id(event): place for place, event in enumerate(events)}
    return sorted(found, key=lambda one: places.get(id(one.event), len(events)))
