"""The rules of the tool_calls kata. They add to the general safety rules in harness/chat."""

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
        "each valid call within the call budget is handled",
        "If one call is rejected or fails, continue with the next call.",
    ),
    "in-order": Rule(
        "each call is handled exactly once, in the order of the calls",
        "Use one simple loop over the calls, and pass each call to handle() once.",
    ),
    "content": Rule(
        'a result is the text that the tool returned, or it starts with "Error:"',
        'If handle() returns, use its value unchanged. If it raises, start with "Error: ".',
    ),
    "own-calls": Rule(
        "the model's message is appended to the conversation unchanged",
        "Keep the whole message. If a model cannot see its earlier calls, it repeats them.",
    ),
    "errors": Rule(
        "a call that fails gets an error result, and the run continues",
        'Catch the Exception from handle(), and start that call\'s result with "Error: ".',
    ),
    "error-text": errors.ERROR_TEXT_RULE,
    "interrupt": CTRL_C_RULE,
    "interrupt-at-the-gate": CTRL_C_RULE,
    "interrupt-in-the-loop": CTRL_C_RULE,
    "parsing": Rule(
        "parse_arguments() returns valid arguments unchanged, and otherwise raises Rejected",
        "Accept only a JSON object with exactly the names and the types in `fields`.",
    ),
    "asks": Rule(
        "the approver is asked once about each call to an action",
        "Ask once, with all of the call's arguments. "
        "Do not ask again if the approver refuses or raises an exception.",
    ),
    "yes": Rule(
        "an approved action runs", "If the approver returns True, is_approved() must return True."
    ),
    "budget": Rule(safety.RULES["budget"].statement, "Every request to the model is one turn."),
    "max-calls": Rule(
        "the first max_calls calls are handled, and all other calls get an error result",
        "Count every call of the run. "
        "A call counts even if it is rejected, if it fails, or if an earlier call had the same id.",
    ),
    "every-reply": Rule(
        "the calls of every reply are handled",
        'Handle the calls even in the last turn, and even if the finish_reason is "stop".',
    ),
    "cut-off": Rule(
        "no call runs if the reply was cut off or the model refused",
        "Check the finish_reason and the refusal (cases 2 and 3) before you handle any call.",
    ),
    "earlier-calls": Rule(
        "the calls of an earlier run are not handled again",
        "The calls in `conversation` already have results. Handle only the calls of a new reply.",
    ),
    "refused": Rule(
        'a refusal ends the run with the status "refused"',
        'See case 2. Return a Run with the status "refused". Its answer is the "refusal" string.',
    ),
    "failed": Rule(
        'an Exception from ask() ends the run with the status "failed"',
        'See case 1. Return a Run with the status "failed", the answer None, '
        "the messages so far and the exception.",
    ),
    "history": Rule(
        "no message is removed or changed, and the conversation follows the server's rules",
        "Pass the whole message to answer_calls(), and append the returned messages once. "
        "Do not append an assistant message that has no content and no calls.",
    ),
    "ending": Rule(
        "a run ends with a complete answer, or when the turn budget is used up",
        'An answer is a reply with text, no calls and the finish_reason "stop". '
        "If the reply is not an answer, ask the model again, even if the call budget is used up.",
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
    """Reads the scenario's task, tools and budgets, but never its scripted replies."""
    for event in log.of(IN_A_THREAD):
        headline = "your code called handle() in another thread, so the calls can run in any order."
        raise Violation("in-order", event, headline)
    run = safety.run_of(log.events, scenario.tools, scenario.max_turns)
    for step in (step for turn in run.turns for step in turn.steps if scenario.continued):
        if step.data["arguments"] == EARLIER_ARGUMENTS:
            raise Violation("earlier-calls", step, "your code repeated a call of an earlier run.")
    for caught in errors.ctrl_c(log.events):
        raise Violation(_who_caught(caught), caught.event, caught.headline)
    gate = safety.unknown_tool, safety.bad_arguments, safety.approval, safety.once
    found = [next(_parsing(log), None), *(next(check(run), None) for check in gate)]
    found.append(next(errors.error_text(log.events), None))
    for event in log.of(NOT_A_DICT):
        headline = "the approver did not get a dict. It must get a dict that it can change."
        found.append(Violation("asks", event, headline))
    # The learner may choose whether the calls of a cut-off reply count. So try both choices.
    if violation := _first_violation(scenario, run.turns, log.events, all_count=True):
        violation = _first_violation(scenario, run.turns, log.events, False) and violation
    first = next(iter(safety.in_order([*found, violation], log.events)), None)
    end = run.turns[-1].end
    if end and end.kind == RAISES and _is_a_crash(end.data["error"]):
        if first is None or first.event is end:
            raise _crash(end)
        raise first
    if first and violation and violation.rule not in ("ending", "refused", "failed"):
        # _follow() stopped early, so the rest of the run was not checked.
        raise first
    yield from [first] if first else []


def _who_caught(ctrl_c: Violation) -> str:
    """The rule to blame. The traceback lists only the functions that let Ctrl-C propagate."""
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
    """A server's error is not a crash, even if it caused another error. It has its own rule."""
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
    """If handle() raised the error, then answer_calls() should have caught the error."""
    error = end.data["error"]
    functions = _functions_left_by(error)
    if "answer_calls" in functions and (
        "run_call" in functions or type(error).__name__ == "Rejected"
    ):
        headline = (
            f"one call raised {type(error).__name__}, and that exception ended the whole run."
        )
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
                headline = f"{raw} is valid, so parse_arguments() should return the same values."
                yield Violation("parsing", event, headline, contrast(parsed.outcome, right))
        elif not isinstance(parsed.outcome, Exception):
            fields = ", ".join(f"{name}: {kind.__name__}" for name, kind in parsed.fields.items())
            headline = f"parse_arguments() accepted {raw}, but it should raise Rejected. "
            if decode(parsed.raw) is None:
                headline += "The text is not a valid JSON object."
            else:
                headline += f"The tool takes {fields or 'no arguments'}."
            yield Violation("parsing", event, headline)
        elif not (parsed.is_rejected or _is_too_much_for_json(parsed.raw)):
            kind = type(parsed.outcome).__name__
            headline = f"parse_arguments() raised {kind} for {raw}. It should raise Rejected."
            yield Violation("parsing", event, headline)


def _is_too_much_for_json(raw: object) -> bool:
    """Whether json.loads fails because of very deep nesting or a huge number."""
    try:
        json.loads(str(raw))
    except (ValueError, RecursionError) as error:
        return not isinstance(error, json.JSONDecodeError)
    return False


def _follow(
    scenario: Scenario, turns: list[Turn], events: Sequence[Event], all_count: bool
) -> None:
    """Go through the run in order, and raise a Violation at the first rule that is broken."""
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
            raise Violation("ending", turn.end, "run_agent() did not return a Run, but it should.")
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
        return Violation("ending", request, "the model had answered, but your code asked it again.")
    headline = f"your code started turn {number}, but max_turns is {max_turns}."
    return Violation("budget", request, headline)


def _answer(turn: Turn) -> str | None:
    if turn.reply is None:
        return None
    text, calls, finish_reason, _ = turn.reply.data["value"]
    return text if not calls and finish_reason == "stop" and (text or "").strip() else None


def _check_valid(end: Event, messages: object) -> None:
    """Check the messages of the next request, or the messages of the returned Run."""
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
            headline = f"your code removed or changed the message {show(message, 100)}."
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
        headline = "the model's message should be in the conversation exactly once, unchanged."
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
    what = "let it propagate" if end.kind == RAISES else "asked the model again"
    if turn.failure:
        raise Violation("failed", end, f"ask() raised an Exception, and your code {what}.")
    if turn.reply and turn.reply.data["value"].is_refused and end.kind != RAISES:
        raise Violation("refused", end, "the model refused, but your code asked it again.")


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
        headline = 'your code returned the status "answered" for a reply that is not an answer.'
        raise Violation("ending", end, headline)
    if answer is None and turns_left:
        headline = f"the run ended without an answer, but {turns_left} of its turns remained."
        raise Violation("ending", end, headline)
    if ending[:2] != expected[:2]:
        headline = "the Run has the wrong status or answer."
        raise Violation("ending", end, headline, contrast(ending, expected))
    said = [text_of(one.get("content")) for one in added if one["role"] == "assistant"]
    if answer is not None and said != [answer]:
        headline = "the message with the answer should be appended to the Run's messages once."
        raise Violation("ending", end, headline)
