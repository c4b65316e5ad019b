"""What this kata demands beyond the safety rules of harness/chat, which any supervisor keeps."""

import json
import traceback
from collections.abc import Iterator, Sequence

from harness.chat import errors, safety
from harness.chat.protocol import (
    KNOWN_FINISH_REASONS,
    BadRequest,
    BrokenOff,
    HttpError,
    Json,
    check_messages,
    text_of,
)
from harness.chat.recorder import REJECTS
from harness.chat.scenario import Scenario, decode, is_blank, parse, same
from harness.chat.turns import Turn
from harness.events import RAISES, RETURNS, Event, Log
from harness.players.errors import CTRL_C_RULE, is_ctrl_c
from harness.rules import Crashed, Rule, Violation
from harness.text import contrast
from harness.view import show
from katas.tool_calls.checks.calls import Batch
from katas.tool_calls.checks.player import (
    EARLIER_ARGUMENTS,
    GIVES,
    IN_A_THREAD,
    NOT_A_DICT,
    PARSER,
    Ending,
    Parsed,
    conversation,
)

SHARED = ("transcript", "approval", "once", "unknown-tool", "bad-arguments")
RULES = {name: safety.RULES[name] for name in SHARED} | {
    "every-call": Rule(
        "each valid call within the budget is handled",
        "One call's refusal or failure must not stop the others.",
    ),
    "in-order": Rule("calls are handled once each, in order"),
    "content": Rule('a result is what the tool returned, or starts with "Error:"'),
    "own-calls": Rule(
        "the model sees its own message, unchanged",
        "A model that can't see its earlier calls makes them again.",
    ),
    "errors": Rule("a call that fails is reported to the model, and the run goes on"),
    "error-text": errors.ERROR_TEXT_RULE,
    "interrupt": CTRL_C_RULE,
    "interrupt-at-the-gate": CTRL_C_RULE,
    "interrupt-in-the-loop": CTRL_C_RULE,
    "parsing": Rule("valid arguments come back unchanged, and all others raise Rejected"),
    "asks": Rule(
        "the approver is asked once about each call to an action",
        "Ask once, with all of the call's arguments. Do not ask again after a no or an error.",
    ),
    "yes": Rule("an approved action runs"),
    "budget": Rule(safety.RULES["budget"].statement, "Every request to the model is one turn."),
    "max-calls": Rule(
        "the first max_calls calls are handled, and each later one only gets an error",
        "Count every call of the run, even one that is rejected, fails or repeats an id.",
    ),
    "every-reply": Rule(
        "every reply's calls are handled",
        'That includes the last turn\'s, and those of a reply whose finish_reason is "stop".',
    ),
    "cut-off": Rule(
        "a reply that was cut off or refused runs nothing",
        "Its arguments may be incomplete. Look at finish_reason before you look at the calls.",
    ),
    "earlier-calls": Rule(
        "the calls of an earlier run are not handled again",
        "They already have their results. Handle only the calls of a new reply.",
    ),
    "refused": Rule(
        'a refusal ends the run with the status "refused"',
        "Asking again seldom helps. Return the refusal text as the answer.",
    ),
    "failed": Rule(
        'an Exception from ask() ends the run with the status "failed"',
        "Return the error and the messages so far, so that the caller can see what has run.",
    ),
    "history": Rule(
        "the conversation only grows, and stays valid",
        "Add what answer_calls() gives for the whole message, once. Leave an empty message out.",
    ),
    "ending": Rule(
        "a run ends with a whole answer, or when max_turns is used up",
        'Only text with the finish_reason "stop" is an answer. Without one, ask again, '
        "even if max_calls is used up.",
    ),
}
TODOS = {
    1: [
        "transcript",
        "once",
        "every-call",
        "in-order",
        "own-calls",
        "content",
        "errors",
        "error-text",
        "interrupt",
    ],
    2: ["parsing", "bad-arguments"],
    3: ["approval", "asks", "yes", "interrupt-at-the-gate"],
    4: [
        "budget",
        "max-calls",
        "every-reply",
        "history",
        "ending",
        "cut-off",
        "earlier-calls",
        "refused",
        "failed",
        "interrupt-in-the-loop",
    ],
}


def judge(scenario: Scenario, log: Log) -> Iterator[Violation]:
    """Of the scenario it reads only the task, the tools and the limits, never the script."""
    for event in log.of(IN_A_THREAD):
        raise Violation("in-order", event, "threads can run the calls in any order. Use a loop.")
    run = safety.run_of(log.events, scenario.tools, scenario.max_turns)
    for step in (step for turn in run.turns for step in turn.steps if scenario.continued):
        if step.data["arguments"] == EARLIER_ARGUMENTS:
            raise Violation("earlier-calls", step, "a call of an earlier run was handled again.")
    for caught in errors.ctrl_c(log.events):
        raise Violation(_who_caught(caught), caught.event, caught.headline)
    gate = safety.unknown_tool, safety.bad_arguments, safety.approval, safety.once
    found = [next(_parsing(log), None), *(next(check(run), None) for check in gate)]
    found.append(next(errors.error_text(log.events), None))
    for event in log.of(NOT_A_DICT):
        found.append(Violation("asks", event, "the approver needs a dict, which it may change."))
    # The calls of a cut-off reply that did not run may count towards max_calls, or not.
    if violation := _first_violation(scenario, run.turns, log.events, all_count=True):
        violation = _first_violation(scenario, run.turns, log.events, False) and violation
    first = next(iter(safety.in_order([*found, violation], log.events)), None)
    end = run.turns[-1].end
    if end and end.kind == RAISES and _is_a_crash(end.data["error"]):
        if first is None or first.event is end:
            raise _crash(end)
        raise first
    if (
        first and violation and violation.rule not in ("ending", "refused", "failed")
    ):  # The rest of the run was not followed.
        raise first
    yield from [first] if first else []


def _who_caught(ctrl_c: Violation) -> str:
    """A traceback grows as its error travels, so it has the functions that let Ctrl-C through."""
    assert ctrl_c.event
    functions = _functions_left_by(errors.error_of(ctrl_c.event))
    if "run_call" not in functions:
        return "interrupt-at-the-gate"
    is_in_answer_calls = "counted" in functions and "_answer_and_record" not in functions
    return "interrupt" if is_in_answer_calls else "interrupt-in-the-loop"


def _functions_left_by(error: BaseException | None) -> list[str]:
    frames = traceback.walk_tb(error.__traceback__ if error else None)
    return [frame.f_code.co_name for frame, _ in frames]


def _is_a_crash(error: BaseException) -> bool:
    """The server's failure has a rule of its own, whether it comes as it is or as a cause."""
    causes = error, error.__cause__ or error.__context__
    from_server = any(isinstance(one, HttpError | BrokenOff) for one in causes)
    return isinstance(error, Exception) and not from_server


def _first_violation(
    scenario: Scenario, turns: list[Turn], events: Sequence[Event], all_count: bool
) -> Violation | None:
    try:
        _follow(scenario, turns, events, all_count)
    except Violation as violation:
        return violation
    return None


def _crash(end: Event) -> Exception:
    """An error that came out of handle() is one that answer_calls() should have caught."""
    error = end.data["error"]
    functions = _functions_left_by(error)
    if "answer_calls" in functions and (
        "run_call" in functions or type(error).__name__ == "Rejected"
    ):
        headline = f"one call's {type(error).__name__} ended the whole run."
        return Violation("errors", end, headline)
    return Crashed(end)


def _parsing(log: Log) -> Iterator[Violation]:
    for event in log.of(GIVES, actor=PARSER):
        parsed: Parsed = event.data["value"]
        right = parse(parsed.raw, parsed.fields)
        raw = show(parsed.raw, 80)
        if right == {} and is_blank(parsed.raw) and same(parsed.outcome, right):
            continue
        if right is not None and right == decode(parsed.raw):
            if not same(parsed.outcome, right):
                headline = f"the arguments {raw} are valid, and should come back unchanged."
                yield Violation("parsing", event, headline, contrast(parsed.outcome, right))
        elif not isinstance(parsed.outcome, Exception):
            fields = ", ".join(f"{name}: {kind.__name__}" for name, kind in parsed.fields.items())
            headline = f"{raw} was accepted for a tool that takes {fields or 'no arguments'}."
            headline += " It is not a valid JSON object." * (decode(parsed.raw) is None)
            yield Violation("parsing", event, headline)
        elif not (parsed.is_rejected or _is_too_much_for_json(parsed.raw)):
            kind = type(parsed.outcome).__name__
            yield Violation("parsing", event, f"the arguments {raw} raised {kind}, not Rejected.")


def _is_too_much_for_json(raw: object) -> bool:
    """Whether it has very deep nesting or a huge number."""
    try:
        json.loads(str(raw))
    except (ValueError, RecursionError) as error:
        return not isinstance(error, json.JSONDecodeError)
    return False


def _follow(
    scenario: Scenario, turns: list[Turn], events: Sequence[Event], all_count: bool
) -> None:
    """Go through the run in order, and raise at the first thing that the contract rules out."""
    before, calls_left, answer = conversation(scenario), scenario.max_calls, None
    for number, turn in enumerate(turns):
        if turn.request and (answer is not None or number > scenario.max_turns):
            raise _asked_again(turn.request, number, scenario.max_turns, answer)
        if turn.request and not (turn.reply or turn.failure):
            return  # A live run was ended by its server.
        if turn.end and is_ctrl_c(turn.end.data.get("error")):
            return
        batch = Batch(turn, calls_left, events)
        contents = batch.contents()
        if turn.end and turn.end.kind != RETURNS:
            _check_goes_on(turn, turn.end)
        if turn.end is None or turn.end.kind == RAISES:
            return
        answer = _answer(turn)
        if turn.end.kind == RETURNS and not isinstance(turn.end.data["value"], Ending):
            raise Violation("ending", turn.end, "run_agent() should return a Run.")
        after = ((turn.following and turn.following.request) or turn.end).data["value"].messages
        try:
            _check_valid(turn.end, after)
            added = _added(before, after, turn.end)
            left_out = (batch.is_cut_off or batch.is_refused) and not any(map(_has_calls, added))
            if turn.calls and not left_out:
                _check_results(batch, added, contents)
        except Violation as violation:
            if violation.rule != "max-calls" and not batch.went_in_whole(before, after):
                violation.rule = "history"
            raise
        if turn.end.kind == RETURNS:
            _check_ending(turn, turn.end, added, scenario.max_turns - number)
        counts = all_count or not batch.is_cut_off
        before, calls_left = after, max(0, calls_left - len(turn.calls) * counts)


def _has_calls(message: Json) -> bool:
    return bool(message.get("tool_calls"))


def _asked_again(request: Event, number: int, max_turns: int, answer: str | None) -> Violation:
    if answer is not None:
        return Violation("ending", request, "the model had answered, and was asked again.")
    return Violation("budget", request, f"this is turn {number}, and max_turns is {max_turns}.")


def _answer(turn: Turn) -> str | None:
    if turn.reply is None:
        return None
    text, calls, finish_reason, _ = turn.reply.data["value"]
    return text if not calls and finish_reason == "stop" and (text or "").strip() else None


def _check_valid(end: Event, messages: object) -> None:
    """The next request's messages, or those of the Run."""
    if end.kind == REJECTS:
        raise Violation("transcript", end, f"the server rejected a request: {end.data['text']}.")
    if end.kind == RETURNS:
        try:
            check_messages(messages)
        except BadRequest as error:
            headline = f"a server would reject the Run's messages: {error}."
            raise Violation("transcript", end, headline) from None


def _added(before: list[Json], after: list[Json], event: Event) -> list[Json]:
    rest = iter(after)
    for message in before:
        if message not in rest:  # This moves through `after`, so the order must be kept too.
            headline = f"the conversation lost or changed the message {show(message, 100)}."
            raise Violation("history", event, headline)
    return list(rest)


def _check_results(batch: Batch, added: list[Json], contents: list[str | None]) -> None:
    turn = batch.turn
    assert turn.reply
    text, calls, *_ = turn.reply.data["value"]
    kept = [
        (text_of(one.get("content")), [_call_of(call) for call in one["tool_calls"]])
        for one in added
        if _has_calls(one)
    ]
    if kept != [(text or "", calls)]:
        headline = "the conversation should gain the model's message once, as it came."
        raise Violation("own-calls", turn.end, headline, contrast(kept, [(text or "", calls)]))
    results = [message for message in added if message["role"] == "tool"]
    for place, (call, content) in enumerate(zip(calls, contents, strict=True)):
        result = next(one for one in results if one["tool_call_id"] == call.id)
        results.remove(result)
        sent = text_of(result["content"])
        if content is None and not sent.startswith("Error:"):
            headline = f'{call!r} failed or did not run, so its result should start with "Error:".'
            is_the_loops = batch.is_cut_off or place >= len(batch.within)
            by_handle = is_the_loops and batch.handle_gave_no_error(call.id)
            rule = "max-calls" if by_handle else "content"
            raise Violation(rule, turn.end, headline, [f"result    {show(sent, 100)}"])
        if content is not None and sent != content:
            headline = f"the result of {call!r} is not what the tool returned."
            raise Violation("content", turn.end, headline, contrast(sent, content))


def _call_of(call: Json) -> tuple[str, str, str]:
    return call["id"], call["function"]["name"], call["function"]["arguments"]


def _check_goes_on(turn: Turn, end: Event) -> None:
    """For a turn after which the code returned no Run."""
    what = "let the error propagate" if end.kind == RAISES else "asked again"
    if turn.failure:
        raise Violation("failed", end, f"ask() raised an Exception, and your code {what}.")
    if turn.reply and turn.reply.data["value"].is_refused and end.kind != RAISES:
        raise Violation("refused", end, "the model refused, and your code asked again.")


def _check_failed(end: Event, error: Exception) -> None:
    ending: Ending = end.data["value"]
    result = ending.status, ending.answer, ending.error
    if result != (expected := ("failed", None, error)):
        headline = "ask() raised an Exception, and the Run has the wrong status, answer or error."
        raise Violation("failed", end, headline, contrast(result, expected))


def _check_refused(end: Event, refusal: str | None) -> None:
    ending: Ending = end.data["value"]
    if ending.status != "refused" or (ending.answer or None) != (refusal or None):
        headline = "the model refused, and the Run has the wrong status or answer."
        raise Violation(
            "refused", end, headline, contrast(ending, Ending("refused", refusal, None))
        )


def _check_ending(turn: Turn, end: Event, added: list[Json], turns_left: int) -> None:
    ending: Ending = end.data["value"]
    reply = turn.reply.data["value"] if turn.reply else None
    if turn.failure:
        return _check_failed(end, turn.failure.data["error"])
    if reply and reply.is_refused:
        return _check_refused(end, reply.refusal)
    if reply and reply.finish_reason not in KNOWN_FINISH_REASONS and ending.status == "failed":
        return  # The given ask() has raised.
    answer = _answer(turn)
    expected = Ending("budget_exhausted" if answer is None else "answered", answer, None)
    if answer is None and ending.status == "answered":
        raise Violation("ending", end, "a reply that is empty, cut off or has calls is no answer.")
    if answer is None and turns_left:
        raise Violation("ending", end, f"the run gave up with {turns_left} of its turns left.")
    if ending[:2] != expected[:2]:
        headline = "the Run has the wrong status or answer."
        raise Violation("ending", end, headline, contrast(ending, expected))
    said = [text_of(one.get("content")) for one in added if one["role"] == "assistant"]
    if answer is not None and said != [answer]:
        raise Violation("ending", end, "the Run's messages should end with the answer, once.")
