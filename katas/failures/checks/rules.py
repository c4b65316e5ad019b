"""The rules of the failures kata.

Each wrapper is judged only by its own span: the text that it received, the calls that it made to
the layer inside it, and what it returned or raised. The learner may pause between attempts.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

from harness.events import CANCELLED, RAISES, RETURNS, Event, Log
from harness.players.errors import CTRL_C_RULE, CTRL_C_WAS_CAUGHT
from harness.players.spans import TOLERANCE, Span
from harness.rules import Finding, Rule, Violation, caught, same
from harness.view import show
from katas.failures.checks.player import PRESSES_CTRL_C, STRAY_CANCEL, Fallback, Layer
from katas.failures.checks.scenario import Breaker, Retry, Scenario, Timeout
from katas.records import Attempt

OWN_CANCEL = [
    "If you catch CancelledError there, you may also catch the caller's cancellation.",
    "Try asyncio.wait([task]). It waits for the task, and never raises the task's CancelledError.",
]
OWN_RULES = {
    "with_timeout": {
        "full_time": Rule(
            "a call may use its full time limit", "Use `seconds` as the time limit, unchanged."
        ),
        "cancels": Rule(
            "a call that takes too long is cancelled",
            "When you stop waiting for a task, the task continues. You must cancel it.",
        ),
        "waits": Rule(
            "a cancelled call has stopped before TimedOut is raised",
            "task.cancel() only asks the task to stop. After that, wait until the task has ended.",
        ),
        "timed_out": Rule("the caller gets TimedOut when a call takes too long"),
    },
    "with_retry": {
        "unsafe": Rule(
            "work that is not safe to repeat gets only one attempt",
            "A call that failed may still have done its work. Check `safe_to_repeat`.",
        ),
        "tries": Rule(
            "a failed call is repeated, up to `attempts` attempts in total",
            "`attempts` includes the first attempt. Each new call starts a new count.",
        ),
    },
    "Breaker": {
        "closed": Rule(
            "a closed breaker calls the specialist",
            "A success resets the count of failures. A cancellation is not a failure.",
        ),
        "opens": Rule(
            "the breaker opens after `threshold` failures in a row",
            "Count the failures in a row, and remember the time when the breaker opened.",
        ),
        "refuses": Rule("an open breaker raises CircuitOpen immediately"),
        "trial": Rule(
            "after the cool-down, the breaker allows exactly one trial call",
            "Check the breaker's state after a trial call succeeds, fails or is cancelled.",
        ),
    },
    "with_fallback": {
        "order": Rule("the specialists are called in order, until one specialist replies"),
        "outcome": Rule("the Outcome names the specialist that replied, or the human"),
        "attempts": Rule("there is one Attempt for each specialist that was called"),
    },
}
COMMON_RULES = {
    "once": Rule("the specialist is called exactly once"),
    "unchanged": Rule("the text, the reply and the exception stay unchanged"),
    "ctrl_c": CTRL_C_RULE,
    "cancel": Rule(
        "if the caller is cancelled, the call stops and the CancelledError propagates",
        "When the caller is cancelled, Python raises CancelledError at the `await` where your\n"
        "code is waiting. The running call must then be cancelled too, and the CancelledError\n"
        "must propagate to the caller.",
    ),
}
RULES = {
    f"{wrapper}.{name}": rule
    for wrapper, own in OWN_RULES.items()
    for name, rule in (own | COMMON_RULES).items()
}
TODOS = {
    todo: [rule for rule in RULES if rule.startswith(f"{wrapper}.")]
    for todo, wrapper in enumerate(OWN_RULES, 1)
}
CALL_DURING_TRIAL = (
    "the breaker allowed another call while the trial call was running. "
    "It should raise CircuitOpen."
)


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    """Judges the inner wrappers first."""
    if log.of(PRESSES_CTRL_C):  # If it had propagated, the run would not have ended.
        raise broken(log.spans[0], "ctrl_c", log.spans[0].end, CTRL_C_WAS_CAUGHT)
    layers: dict[tuple[int, type], list[Span]] = {}
    for span in log.spans:
        if isinstance(span.role, Layer):
            layers.setdefault((span.role.position, type(span.role.wrapper)), []).append(span)
    for position, specialist in enumerate(scenario.specialists):
        for wrapper in specialist.wrappers:
            calls = layers.get((position, type(wrapper)), [])
            # If with_timeout leaves a call running, every outer wrapper looks wrong too.
            # So its first violation is raised, and ends the judging.
            if isinstance(wrapper, Timeout):
                for span in calls:
                    judge_timeout(span, wrapper.seconds)
            elif isinstance(wrapper, Breaker):
                yield from caught(Circuit(wrapper, scenario.clock_speed).judge, calls)
            elif isinstance(wrapper, Retry):
                for span in calls:
                    yield from caught(judge_retry, span, wrapper)
    for span in log.spans:
        if isinstance(span.role, Fallback):
            yield from caught(judge_fallback, span, scenario)
    for event in log.of(STRAY_CANCEL):
        headline = (
            "your code cancelled the caller after the call had ended. "
            "with_timeout should stop its timer when the call ends."
        )
        yield Violation("with_timeout.cancel", event, headline)


def broken(span: Span, rule: str, at: Event | None, headline: str) -> Violation:
    details = []
    if span.cancelled_at and span.cancel:
        details = [f"The caller's cancellation raised CancelledError at {span.cancelled_at}"]
    elif span.cancelled_at and rule == "timed_out":
        details = [f"The call that you cancelled raised CancelledError at {span.cancelled_at}"]
        details += OWN_CANCEL
    return Violation(f"{span.name}.{rule}", at, headline, details)


def failed(span: Span) -> bool:
    return isinstance(span.error, Exception)


def same_text(span: Span) -> None:
    for inner in span.children:
        headline = f"{span.name} changed the text. The specialist should get it unchanged."
        texts = inner.start.data["text"], span.start.data["text"]
        same(f"{span.name}.unchanged", inner.start, headline, *texts)


def was_cancelled(span: Span) -> bool:
    """Returns whether the caller was cancelled. If it was, also judges what happened next."""
    if span.cancel is None:
        return False
    top = span
    while top.parent:
        top = top.parent
    if span.task != top.task:
        return True  # The cancellation may not have reached this task. An outer wrapper is judged.
    for inner in span.walk():
        if inner.first > span.cancel_position:
            headline = (
                f"{span.name} made a new call after the caller was cancelled. It should stop."
            )
            raise broken(span, "cancel", inner.start, headline)
        is_stub = isinstance(inner.role, Layer) and inner.role.wrapper is None
        in_time = inner.stopping and inner.stopping.time <= span.cancel.time + TOLERANCE
        if is_stub and inner.cancel and not in_time:
            headline = f"the caller was cancelled, but {span.name} did not cancel the running call."
            raise broken(span, "cancel", inner.stopping or inner.end, headline)
    if not span.ended(CANCELLED):
        headline = (
            f"the caller was cancelled, but {span.name} {span.outcome}. "
            "It should let the CancelledError propagate."
        )
        raise broken(span, "cancel", span.end, headline)
    return True


def only_call(span: Span) -> Span:
    if not span.children:
        headline = f"{span.name} {span.outcome}, but it should call the specialist first."
        raise broken(span, "once", span.end, headline)
    if len(span.children) > 1:
        headline = f"{span.name} called the specialist a second time. It should call only once."
        raise broken(span, "once", span.children[1].start, headline)
    return span.children[0]


def passes_on(span: Span, inner: Span) -> None:
    """The wrapper must return or raise exactly what the call inside it returned or raised."""
    if inner.ended(CANCELLED) or inner.last > span.last:
        headline = (
            f"{span.name} {span.outcome}. It should wait until {inner.name} replies or fails."
        )
    elif inner.ended(RAISES) and span.error is not inner.error:
        headline = (
            f"{span.name} {span.outcome}. It should let the original "
            f"exception {show(inner.error)} propagate unchanged."
        )
    elif inner.ended(RETURNS) and not (
        isinstance(span.value, Mapping) and span.value == inner.value
    ):
        headline = f"{span.name} {span.outcome}. It should return the reply unchanged."
    else:
        return
    raise broken(span, "unchanged", span.end, headline)


def judge_timeout(span: Span, seconds: float) -> None:
    same_text(span)
    if was_cancelled(span) or (seconds == 0 and not span.children and span.raised("TimedOut")):
        return
    inner, deadline = only_call(span), span.start.time + seconds
    limit = f"the time limit of {seconds:g} s"
    if inner.stopping and inner.stopping.time < deadline - TOLERANCE:
        headline = f"with_timeout cancelled the call too early. It should wait until {limit}."
        raise broken(span, "full_time", inner.stopping, headline)
    if (inner.stopping.time if inner.stopping else inner.end_time) > deadline + TOLERANCE:
        headline = (
            f"the call to {inner.name} continued after {limit}. with_timeout should cancel it."
        )
        raise broken(span, "cancels", inner.stopping or inner.end, headline)
    if inner.stopping and inner.last > span.last:
        headline = f"with_timeout {span.outcome} too early. It should wait until the call stops."
        raise broken(span, "waits", span.end, headline)
    if inner.stopping and not span.raised("TimedOut"):
        headline = (
            f"the call took too long, and with_timeout {span.outcome}. It should raise TimedOut."
        )
        raise broken(span, "timed_out", span.end, headline)
    may_time_out = inner.end_time > deadline - TOLERANCE or inner.raised("TimeoutError")
    if not (may_time_out and span.raised("TimedOut")):
        passes_on(span, inner)
    if span.end_time > inner.end_time + TOLERANCE:
        headline = (
            f"the call ended at {inner.end_time:g} s, but with_timeout continued to wait. "
            "It should end when the call ends."
        )
        raise broken(span, "unchanged", span.end, headline)


def one_after_another(span: Span, rule: str) -> None:
    """The next call may start only after the previous call has failed."""
    for before, inner in zip(span.children, span.children[1:], strict=False):
        if before.last > inner.first:
            when = "while the previous call was still running"
        elif before.ended(RETURNS):
            when = "after it had received a reply"
        elif not failed(before):
            when = f"after {before.name} {before.outcome}, which is not an Exception"
        else:
            continue
        headline = f"{span.name} made a new call {when}. It should do that only after a failure."
        raise broken(span, rule, inner.start, headline)


def judge_retry(span: Span, retry: Retry) -> None:
    same_text(span)
    cancelled, tries = was_cancelled(span), span.children
    allowed = retry.attempts if retry.safe_to_repeat else 1
    if len(tries) > 1 and not retry.safe_to_repeat:
        headline = (
            "with_retry repeated work that is not safe to repeat. It should make one attempt."
        )
        raise broken(span, "unsafe", tries[1].start, headline)
    one_after_another(span, "tries")
    if len(tries) > allowed:
        headline = f"with_retry made attempt {allowed + 1}. It should stop after attempt {allowed}."
        raise broken(span, "tries", tries[allowed].start, headline)
    if cancelled:
        return
    if len(tries) < allowed and (not tries or failed(tries[-1])):
        headline = (
            f"with_retry {span.outcome} after only {len(tries)} of {allowed} attempts. "
            "It should make the next attempt."
        )
        raise broken(span, "tries", span.end, headline)
    passes_on(span, tries[-1])


class Circuit:
    """Follows the calls to one breaker, and calculates the state that the breaker must be in."""

    def __init__(self, breaker: Breaker, clock_speed: float) -> None:
        self.threshold, self.cool_down = breaker
        self.clock_speed = clock_speed
        self.in_a_row = 0
        self.opened_at: float | None = None
        self.trial: Span | None = None
        self.running: set[Span] = set()
        self.last_trial = ""  # How the last trial call ended: RETURNS, RAISES or CANCELLED.

    def judge(self, calls: Sequence[Span]) -> None:
        moments = [(float(span.first), True, span) for span in calls]
        moments += [(span.last, False, span) for span in calls if span.end]
        for _, starts, span in sorted(moments, key=lambda moment: moment[0]):
            if starts:
                self.starts(span)
            elif span in self.running:
                self.ends(span)
            elif span.children and not span.ended(CANCELLED):
                return self.after_an_old_outcome(span, calls)

    def after_an_old_outcome(self, old: Span, calls: Sequence[Span]) -> None:
        """`old` began before the breaker opened, so the learner may count it or ignore it.

        If `old` succeeded, the breaker may close. In every other case, the breaker must still
        refuse all calls while the trial call runs.
        """
        if self.trial is None:
            return
        next_end = min(span.last for span in calls if span.children and span.last > old.last)
        later = [span for span in calls if old.last < span.first < next_end]
        if old.ended(RETURNS) and all(span.children for span in later):
            return
        for span in later:
            self.refuses(span, "trial", CALL_DURING_TRIAL)

    def starts(self, span: Span) -> None:
        same_text(span)
        if self.opened_at is None:
            why = f"The count of failures in a row is {self.in_a_row}, and `threshold` is "
            why += f"{self.threshold}."
            if self.last_trial == RETURNS:
                why = f"The last trial call succeeded. {why}"
            self.allows(span, "closed", f"it should be closed. {why}")
            return
        now = span.start.time * self.clock_speed
        waited = now - self.opened_at
        passed = f"{waited:g} s of the {self.cool_down:g} s cool-down have passed on self.clock()"
        is_over = waited >= self.cool_down
        if is_over != (now >= self.opened_at + self.cool_down):  # Rounding: accept both answers.
            is_over = bool(span.children)
        if self.trial:
            self.refuses(span, "trial", CALL_DURING_TRIAL)
        elif is_over:
            why = "the last trial call was cancelled" if self.last_trial == CANCELLED else passed
            self.allows(span, "trial", f"this call should be the trial call, because {why}.")
            self.trial = span
        elif self.last_trial == RAISES:
            headline = (
                "the breaker allowed a call, but it should raise CircuitOpen. "
                f"The failed trial call started a new cool-down, and only {passed}."
            )
            self.refuses(span, "trial", headline)
        else:
            count = "1 failure" if self.threshold == 1 else f"{self.threshold} failures in a row"
            headline = f"the breaker allowed a call after {count}. It should raise CircuitOpen."
            if waited > 0:
                headline += f" Only {passed}."
            self.refuses(span, "opens", headline)

    def allows(self, span: Span, rule: str, why: str) -> None:
        if not span.children and span.raised("CircuitOpen"):
            raise broken(span, rule, span.end, f"the breaker raised CircuitOpen, but {why}")
        if span.children or not span.cancel:
            inner = only_call(span)
            if inner.start.time > span.start.time + TOLERANCE:
                headline = "the breaker delayed a call. It should call the specialist immediately."
                raise broken(span, rule, inner.start, headline)
        self.running.add(span)

    def refuses(self, span: Span, rule: str, otherwise: str) -> None:
        if span.end_time > span.start.time + TOLERANCE and not any(
            inner.start.time <= span.start.time + TOLERANCE for inner in span.children
        ):
            headline = "the open breaker delayed a call. It should raise CircuitOpen immediately."
            raise broken(span, "refuses", span.start, headline)
        if span.children:
            raise broken(span, rule, span.children[0].start, otherwise)
        if not span.raised("CircuitOpen"):
            headline = f"the open breaker {span.outcome}. It should raise CircuitOpen."
            raise broken(span, "refuses", span.end, headline)

    def ends(self, span: Span) -> None:
        if not was_cancelled(span):
            passes_on(span, span.children[0])
        self.running.remove(span)
        was_trial = span is self.trial
        if was_trial and span.end:
            self.trial, self.last_trial = None, span.end.kind
        if span.ended(RETURNS):
            self.in_a_row, self.opened_at = 0, None
        elif failed(span):
            self.in_a_row += 1
            if was_trial or self.in_a_row >= self.threshold:
                self.opened_at = span.end_time * self.clock_speed
                self.last_trial = RAISES if was_trial else ""
                self.running.clear()


def judge_fallback(span: Span, scenario: Scenario) -> None:
    same_text(span)
    cancelled, asked = was_cancelled(span), span.children
    names = [specialist.name for specialist in scenario.specialists]
    one_after_another(span, "order")
    for position, inner in enumerate(asked):
        if inner.role.position != position:
            if position < len(names):
                should = f"It should call {names[position]} next."
            else:
                should = "It should stop, because every specialist in the chain has failed."
            headline = f"with_fallback called {names[inner.role.position]}. {should}"
            raise broken(span, "order", inner.start, headline)
    if cancelled:
        return
    last = asked[-1] if asked else None
    if last and not (last.ended(RETURNS) or failed(last)):
        return passes_on(span, last)
    replied = last is not None and last.ended(RETURNS)
    if type(span.value).__name__ != "Outcome":
        headline = (
            f"with_fallback {span.outcome}. "
            "It should return an Outcome, even if every specialist fails."
        )
        raise broken(span, "outcome", span.end, headline)
    if not replied and len(asked) < len(names):
        headline = f"with_fallback returned too early. It should call {names[len(asked)]} next."
        raise broken(span, "order", span.end, headline)
    handled_by, reply, attempts = span.value
    if not (isinstance(handled_by, str) and isinstance(reply, Mapping)):
        headline = "in the Outcome, `handled_by` should be a string, and `reply` should be a dict."
        raise broken(span, "outcome", span.end, headline)
    if last and replied:
        expected = names[len(asked) - 1], last.value
        headline = f"{expected[0]} replied, so the Outcome should have its name and its reply."
    else:
        expected = span.role
        headline = "no specialist replied, so the Outcome should have HUMAN and HUMAN_REPLY."
    same("with_fallback.outcome", span.end, headline, (handled_by, reply), tuple(expected))
    judge_attempts(span, attempts, names, scenario.clock_speed)


def judge_attempts(span: Span, attempts: object, names: Sequence[str], speed: float) -> None:
    if not isinstance(attempts, list) or not all(isinstance(item, Attempt) for item in attempts):
        headline = "the Outcome's attempts should be a list of Attempt objects."
        raise broken(span, "attempts", span.end, headline)
    expected = [
        Attempt(name, inner.ended(RETURNS), round((inner.end_time - inner.start.time) * speed, 6))
        for name, inner in zip(names, span.children, strict=False)
    ]
    recorded = [(attempt.specialist, attempt.ok) for attempt in attempts]
    if recorded != [(attempt.specialist, attempt.ok) for attempt in expected]:
        headline = (
            "there should be one Attempt for each specialist that was called. "
            "`ok` should be True only if the specialist replied."
        )
        same("with_fallback.attempts", span.end, headline, attempts, expected)
    for attempt, correct in zip(attempts, expected, strict=True):
        is_number = isinstance(attempt.seconds, int | float)
        if not (is_number and math.isclose(attempt.seconds, correct.seconds, abs_tol=TOLERANCE)):
            headline = (
                f"the Attempt for {attempt.specialist} has the wrong `seconds`. "
                "Measure the duration of that one call with clock()."
            )
            same("with_fallback.attempts", span.end, headline, attempt, correct)
