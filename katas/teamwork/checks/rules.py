"""The rules of the teamwork kata.

The rules count turns from the calls that reached a specialist. Each function is judged only by its
own span: which specialists it called, when it called them, and what it returned or raised.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from harness.events import CANCELLED, RAISES, RETURNS, Event, Log
from harness.players.errors import CTRL_C_RULE, CTRL_C_WAS_CAUGHT
from harness.players.spans import TOLERANCE, Span
from harness.rules import Finding, Rule, Violation, caught, same
from harness.view import show
from katas.teamwork.checks.player import CHANGED, MISSING, PRESSES_CTRL_C, Opened, Refusal, Used
from katas.teamwork.checks.scenario import Branch, Chain, Parallel, Scenario, Specialist
from katas.teamwork.replies import Result

COMMON_RULES = {
    "pays": Rule(
        "each call to a specialist costs exactly one turn",
        "Call a specialist only with `ask`. It takes the turn, so do not change a budget yourself.",
    ),
    "arguments": Rule("the arguments are not changed", "Make a copy, and change only the copy."),
    "cancel": Rule("if the caller is cancelled, the calls stop and the CancelledError propagates"),
    "ctrl_c": CTRL_C_RULE,
    "asks": Rule("the right specialists are called, each with the right text"),
    "result": Rule("the result has the specialists' unchanged replies"),
}
ERROR_RULE = {"error": Rule("after an exception, no call starts and the exception propagates")}
OWN_RULES = {
    "in_parallel": COMMON_RULES
    | {
        "limit": Rule(
            "at most `limit` calls run at the same time",
            "When `limit` calls are running, the next request must wait until a call ends.",
        ),
        "at_once": Rule(
            "the next request starts as soon as fewer than `limit` calls are running",
            "Start the next request when any one call ends. Do not wait for the other calls.",
        ),
        "specialist_cancels": Rule(
            "a specialist's own CancelledError goes into its Result, and stops no other request",
            "CancelledError is not a subclass of Exception. `except Exception` does not catch it.",
        ),
    },
    "in_sequence": COMMON_RULES | ERROR_RULE,
    "by_label": COMMON_RULES | ERROR_RULE,
    "turn_budget": {
        "holds": Rule(
            "the new budget and all outer budgets limit the calls",
            "Inside the `with` block, BUDGETS must hold the new budget and all outer budgets.",
        ),
        "refuses": Rule(
            "OutOfBudget is raised only when an active budget is used up",
            "Check the size of the new budget, and that it is no longer active after the block.",
        ),
        "block": Rule("the `with` block runs, and an exception from the block propagates"),
    },
}
RULES = {f"{name}.{key}": rule for name, own in OWN_RULES.items() for key, rule in own.items()}
TODOS = {
    todo: [rule for rule in RULES if rule.startswith(f"{name}.")]
    for todo, name in enumerate(OWN_RULES, 1)
}


def broken(span: Span, rule: str, at: Event | None, headline: str) -> Violation:
    return Violation(f"{span.name}.{rule}", at, headline)


class Turns:
    """Counts the turns that each budget has used: the calls to specialists inside its span."""

    def __init__(self, scenario: Scenario, log: Log) -> None:
        self.sizes = {span: span.role.turns for span in log.spans if isinstance(span.role, Opened)}
        if scenario.turns_left is not None:
            self.sizes[log.spans[0]] = scenario.turns_left
        self.calls = {
            budget: [span.first for span in budget.walk() if isinstance(span.role, Specialist)]
            for budget in self.sizes
        }

    def around(self, span: Span, before: float) -> Iterator[tuple[int, int, str]]:
        """Yields (turns left, size, owner) for each budget around `span`.

        The turns are counted at the log position `before`.
        """
        while outer := span.parent:
            if outer in self.sizes:
                size = self.sizes[outer]
                yield size - sum(first < before for first in self.calls[outer]), size, outer.name
            span = outer

    def left(self, span: Span, before: float) -> float:
        return min((left for left, _, _ in self.around(span, before)), default=math.inf)


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    used = [span for span in log.spans if isinstance(span.role, Used)]
    if used and log.of(PRESSES_CTRL_C):  # If it had propagated, the run would not have ended.
        raise broken(used[0], "ctrl_c", used[0].end, CTRL_C_WAS_CAUGHT)
    turns = Turns(scenario, log)
    for span in log.spans:
        judge_turns(span, turns)  # If the count of turns is wrong, nothing else can be judged.
    for span in used:
        if span.cancel:
            judge_cancel(span)  # If a function catches the cancellation, its calls never see it.
    for span in sorted(used, key=lambda span: span.last):
        spent = turns.left(span, span.last) <= 0
        if isinstance(step := span.role.step, Parallel):
            yield from caught(judge_parallel, span, step, spent, scenario)
        elif isinstance(step, Chain):
            yield from caught(judge_chain, InTurn(span, spent), step)
        else:
            yield from caught(judge_branch, InTurn(span, spent), step)
    for event in log.of(CHANGED):
        headline = f"{event.actor} changed its argument `{event.data['text']}`. It should not."
        yield Violation(f"{event.actor}.arguments", event, headline)


def judge_turns(span: Span, turns: Turns) -> None:
    if isinstance(span.role, Opened):
        return judge_block(span)
    left = turns.left(span, span.first)
    if isinstance(span.role, Specialist) and left <= 0:
        _, size, owner = min(turns.around(span, span.first))
        called = f"{span.name} was called, but {owner}'s budget of {size} had no turn left."
        if span.parent and isinstance(span.parent.role, Used):
            headline = f"{called} The call should raise OutOfBudget."
            raise broken(span.parent, "pays", span.start, headline)
        headline = f"{called} That budget should also limit this call."
        raise Violation("turn_budget.holds", span.start, headline)
    if left == math.inf:
        should = "no budget should be active"
    else:
        should = f"the number of turns left should be {left}"
    if isinstance(span.role, Refusal) and left > 0:
        headline = f"`ask` raised OutOfBudget here, but {should}."
        raise Violation("turn_budget.refuses", span.start, headline)
    if isinstance(span.role, Used):
        found = math.inf if span.role.turns_left is None else span.role.turns_left
        if found != left:
            had = "no budget was active" if found == math.inf else f"{found} turns were left"
            if found == 1:
                had = "1 turn was left"
            rule = "turn_budget.holds" if found > left else "turn_budget.refuses"
            raise Violation(rule, span.start, f"{had} here, but {should}.")


def judge_block(span: Span) -> None:
    body = span.role.body
    if span.end is None or body == [span.error]:
        return
    if not body:
        headline = f"turn_budget {span.outcome} too early. It should let the `with` block run."
    elif span.error is None:
        headline = f"turn_budget caught {show(body[0])}. It should let the exception propagate."
    else:
        headline = (
            f"turn_budget {span.outcome} when the `with` block ended. "
            "It should not raise an exception of its own."
        )
    raise Violation("turn_budget.block", span.end, headline)


def judge_cancel(span: Span) -> None:
    for call in span.children:
        if call.first > span.cancel_position:
            headline = (
                f"{span.name} called {call.name} after the caller was cancelled. "
                "It should not start any more calls."
            )
            raise broken(span, "cancel", call.start, headline)
        if call.cancel and not call.stopping and isinstance(span.role.step, Parallel):
            headline = (
                f"the caller was cancelled, but the call to {call.name} continued. "
                f"{span.name} should cancel the running calls."
            )
            raise broken(span, "cancel", call.end, headline)
    if not span.ended(CANCELLED):
        headline = (
            f"the caller was cancelled, but {span.name} {span.outcome}. "
            "It should let the CancelledError propagate."
        )
        raise broken(span, "cancel", span.end, headline)


def is_call(call: Span, name: str, text: str) -> bool:
    return call.name == name and (call.role is MISSING or call.start.data["text"] == text)


def has_plain_fields(span: Span, result: Result) -> None:
    """A comparison is not enough, because an object can claim to equal anything."""
    if not (isinstance(result.specialist, str) and isinstance(result.text, str | None)):
        raise broken(span, "result", span.end, "a Result's specialist and text should be strings.")


def cancelled_itself(call: Span) -> bool:
    """The specialist raised CancelledError, and nobody had cancelled it."""
    return call.ended(CANCELLED) and call.stopping is None


def judge_parallel(span: Span, step: Parallel, spent: bool, scenario: Scenario) -> None:
    calls: list[Span | None] = [None] * len(step.requests)  # Each request's call.
    for call in span.children:
        matches = [n for n, request in enumerate(step.requests) if is_call(call, *request)]
        number = next((n for n in matches if calls[n] is None), None)
        if number is None:
            if matches:
                headline = f"{call.name} was called too often. Make one call for each request."
            else:
                headline = (
                    f"{call.name} got a text that is in no request for {call.name}. "
                    "Send each request's text, unchanged, to that request's specialist."
                )
            raise broken(span, "asks", call.start, headline)
        calls[number] = call
    if not span.cancel and not span.ended(RETURNS):
        headline = f"in_parallel {span.outcome}. It should return a Result for each request."
        for call in filter(cancelled_itself, span.children):
            headline = f"{call.name} raised CancelledError by itself, and then {headline}"
            raise broken(span, "specialist_cancels", span.end, headline)
        raise broken(span, "result", span.end, headline)
    judge_timing(span, [call for call in calls if call], step.limit)
    if span.cancel:
        return
    results = span.value
    if not isinstance(results, list) or not all(isinstance(one, Result) for one in results):
        raise broken(
            span, "result", span.end, "in_parallel should return a list of Result objects."
        )
    if len(results) != len(calls):
        headline = (
            f"in_parallel returned a list of length {len(results)}. "
            f"The length should be {len(calls)}: one Result for each request."
        )
        raise broken(span, "result", span.end, headline)
    for number, ((name, _), made, result) in enumerate(
        zip(step.requests, calls, results, strict=True), 1
    ):
        error = type(result.error).__name__
        if made and (made.last > span.last or made.stopping):
            headline = f"in_parallel did not wait for {name}. It should let every call finish."
            raise broken(span, "result", span.end, headline)
        if made and cancelled_itself(made):  # asyncio may replace the error with a new one.
            if error != "CancelledError":
                headline = (
                    f"{name} raised CancelledError. That should be the error in Result {number}."
                )
                raise broken(span, "specialist_cancels", span.end, headline)
            expected = Result(name, error=result.error)
        elif made:
            expected = Result(name, made.value, made.error)
        elif (spent and error == "OutOfBudget") or (
            name not in scenario.team and error == "KeyError"
        ):
            expected = Result(name, error=result.error)
        elif spent:
            headline = (
                f"request {number} had no turn left. The error in its Result should be OutOfBudget."
            )
            raise broken(span, "result", span.end, headline)
        else:
            rule = "pays" if error == "OutOfBudget" else "asks"
            headline = f"in_parallel skipped request {number}. It should call {name}."
            raise broken(span, rule, span.end, headline)
        gave = "reply" if expected.error is None else "error"
        headline = f"Result {number} should have {name}'s name and {gave}, for request {number}."
        same("in_parallel.result", span.end, headline, result, expected)
        has_plain_fields(span, result)


def judge_timing(span: Span, calls: Sequence[Span], limit: int) -> None:
    """`calls` are in the order of their requests."""
    running: list[Span] = []
    for call in span.children:
        running = [other for other in running if other.last > call.first] + [call]
        if len(running) > limit:
            headline = (
                f"{len(running)} calls were running at the same time, but `limit` is {limit}."
            )
            raise broken(span, "limit", call.start, headline)
    room_at = [span.start.time] * limit + sorted(call.end_time for call in calls)
    for call, time in zip(calls, room_at, strict=False):
        if call.start.time > time + TOLERANCE:
            headline = f"in_parallel started this request too late. It should start at {time:g} s."
            raise broken(span, "at_once", call.start, headline)


class Ended(Exception):
    """The function ended early for a correct reason: an exception or a cancellation."""


class InTurn:
    """Follows a function that asks one specialist after another."""

    def __init__(self, span: Span, spent: bool) -> None:
        self.span, self.spent, self.count = span, spent, 0

    def reply_of(self, name: str, text: str, why: str) -> str:
        """The next call must send `text` to `name`. Raises Ended if it correctly has no reply."""
        span, should = self.span, f"{why} should send {show(text, 60)} to {name}"
        if self.count == len(span.children):
            if span.cancel or (self.spent and span.raised("OutOfBudget")):
                raise Ended
            if self.spent:
                headline = (
                    f"no turn was left to call {name}, but {span.name} {span.outcome}. "
                    "It should let OutOfBudget propagate."
                )
                raise broken(span, "error", span.end, headline)
            rule = "pays" if span.raised("OutOfBudget") else "asks"
            raise broken(span, rule, span.end, f"{should}, but {span.name} {span.outcome}.")
        call = span.children[self.count]
        self.count += 1
        if not is_call(call, name, text):
            asked = show(call.start.data.get("text", ""), 60)
            raise broken(span, "asks", call.start, f"{should}, but it sent {asked} to {call.name}.")
        if span.cancel and call.cancel:
            raise Ended
        for later in span.children[self.count :]:
            if later.first < call.last:
                headline = (
                    f"{span.name} called {later.name} too early. "
                    f"It should first wait for the reply from {call.name}."
                )
                raise broken(span, "asks", later.start, headline)
        if call.last > span.last or call.ended(CANCELLED):
            raise broken(span, "result", span.end, f"{span.name} did not wait for {name}'s reply.")
        if call.ended(RAISES):
            self.fails(span.error is call.error, f"{name} {call.outcome}")
        return str(call.value)

    def fails(self, propagated: bool, cause: str) -> None:
        span = self.span
        for later in span.children[self.count :]:
            headline = f"{cause}, but {span.name} made another call. It should stop."
            raise broken(span, "error", later.start, headline)
        if not propagated:
            headline = (
                f"{cause}, but {span.name} {span.outcome}. "
                "It should let the original exception propagate."
            )
            raise broken(span, "error", span.end, headline)
        raise Ended

    def returns(self, expected: Any, headline: str) -> None:
        span = self.span
        for later in span.children[self.count :]:
            headline = f"{span.name} made an extra call, to {later.name}. It should return instead."
            raise broken(span, "asks", later.start, headline)
        if span.cancel:
            return
        if not isinstance(span.value, type(expected)):
            kind = type(expected).__name__
            headline = f"{span.name} {span.outcome}. It should return a {kind}."
            raise broken(span, "result", span.end, headline)
        same(f"{span.name}.result", span.end, headline, span.value, expected)


def judge_chain(calls: InTurn, step: Chain) -> None:
    known = dict(step.inputs)
    with suppress(Ended):
        for number, (name, prompt, save_as) in enumerate(step.links, 1):
            try:
                text = prompt.format_map(known)
            except KeyError as error:
                kinds = ["KeyError", "OutOfBudget"] if calls.spent else ["KeyError"]
                propagated = bool(calls.span.cancel) or any(map(calls.span.raised, kinds))
                calls.fails(propagated, f"the prompt of link {number} causes {error!r}")
            known[save_as] = calls.reply_of(name, text, f"link {number}")
        headline = (
            "the returned dict should have the inputs, and the newest reply for each `save_as`."
        )
        calls.returns(known, headline)


def judge_branch(calls: InTurn, step: Branch) -> None:
    with suppress(Ended):
        label = calls.reply_of(step.classifier, step.text, "by_label").strip().lower()
        name = step.branches.get(label, step.default)
        place = "is in `branches`" if label in step.branches else "is not in `branches`"
        reply = calls.reply_of(name, step.text, f"the label {show(label, 40)} {place}, so by_label")
        calls.returns(Result(name, reply), f"the Result should have {name}'s name and its reply.")
        if not calls.span.cancel:
            has_plain_fields(calls.span, calls.span.value)
