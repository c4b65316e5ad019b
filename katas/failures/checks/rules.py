"""The rules. Each wrapper is judged by its own span: what it was given, what it asked of
the layer inside it, and what it gave back. Pauses between tries are the learner's choice."""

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

OWN_CANCEL = "Catching it there may catch the caller's too. asyncio.wait([task]) never raises it."
OWN_RULES = {
    "with_timeout": {
        "full_time": Rule("a call has all of its time"),
        "cancels": Rule("a late call is cancelled", "To stop waiting does not stop the call."),
        "waits": Rule("a late call has stopped before TimedOut is raised"),
        "timed_out": Rule("a late call ends in TimedOut"),
    },
    "with_retry": {
        "unsafe": Rule(
            "work that is not safe to repeat is tried once",
            "A call that failed may still have had its effect.",
        ),
        "tries": Rule("each call gets `attempts` tries, until one replies"),
    },
    "Breaker": {
        "closed": Rule("a closed breaker lets calls through"),
        "opens": Rule("`threshold` failures in a row open the breaker"),
        "refuses": Rule("an open breaker raises CircuitOpen at once"),
        "trial": Rule("one trial call goes through after the cool-down"),
    },
    "with_fallback": {
        "order": Rule("the chain is asked in order, until one replies"),
        "outcome": Rule("the Outcome names who replied, or the human"),
        "attempts": Rule("each specialist that was asked has its Attempt"),
    },
}
COMMON_RULES = {
    "once": Rule("the specialist is asked once"),
    "unchanged": Rule("the text, the reply and the error are passed on unchanged"),
    "ctrl_c": CTRL_C_RULE,
    "cancel": Rule(
        "the caller's cancel stops the call, and reaches the caller",
        "A cancel arrives as a CancelledError, at the line that is awaiting. From there,\n"
        "the call under way must be stopped, and the CancelledError must reach the caller.",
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
BESIDE_THE_TRIAL = "the breaker let a call through while its trial was running."


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    """Inner wrappers first."""
    if log.of(PRESSES_CTRL_C):  # If it had propagated, the run would not have ended.
        raise broken(log.spans[0], "ctrl_c", log.spans[0].end, CTRL_C_WAS_CAUGHT)
    layers: dict[tuple[int, type], list[Span]] = {}
    for span in log.spans:
        if isinstance(span.role, Layer):
            layers.setdefault((span.role.position, type(span.role.wrapper)), []).append(span)
    for position, specialist in enumerate(scenario.specialists):
        for wrapper in specialist.wrappers:
            calls = layers.get((position, type(wrapper)), [])
            if isinstance(wrapper, Timeout):  # What it leaves running shows in every layer.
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
        headline = "the caller was cancelled after its call had ended. A timer was left running."
        yield Violation("with_timeout.cancel", event, headline)


def broken(span: Span, rule: str, at: Event | None, headline: str) -> Violation:
    details = []
    if span.cancelled_at and span.cancel:
        details = [f"the caller's cancel arrived at {span.cancelled_at}"]
    elif span.cancelled_at and rule == "timed_out":
        details = [f"your own cancel came back at {span.cancelled_at}", OWN_CANCEL]
    return Violation(f"{span.name}.{rule}", at, headline, details)


def failed(span: Span) -> bool:
    return isinstance(span.error, Exception)


def same_text(span: Span) -> None:
    for inner in span.children:
        headline = f"{span.name} changed the text. It should pass it on as it is."
        texts = inner.start.data["text"], span.start.data["text"]
        same(f"{span.name}.unchanged", inner.start, headline, *texts)


def was_cancelled(span: Span) -> bool:
    """Whether the caller was cancelled. If so, judges what followed."""
    if span.cancel is None:
        return False
    top = span
    while top.parent:
        top = top.parent
    if span.task != top.task:
        return True  # The cancel may not have come this far. An outer wrapper answers for it.
    for inner in span.walk():
        if inner.first > span.cancel_position:
            headline = f"the caller was cancelled, but {span.name} then made another call."
            raise broken(span, "cancel", inner.start, headline)
        is_stub = isinstance(inner.role, Layer) and inner.role.wrapper is None
        in_time = inner.stopping and inner.stopping.time <= span.cancel.time + TOLERANCE
        if is_stub and inner.cancel and not in_time:
            headline = f"the caller was cancelled, but {span.name} let the call run on."
            raise broken(span, "cancel", inner.stopping or inner.end, headline)
    if not span.ended(CANCELLED):
        headline = f"the caller was cancelled, but {span.name} {span.outcome}, not CancelledError."
        raise broken(span, "cancel", span.end, headline)
    return True


def only_call(span: Span) -> Span:
    if not span.children:
        raise broken(span, "once", span.end, f"{span.name} {span.outcome} without asking anyone.")
    if len(span.children) > 1:
        headline = f"{span.name} asked a second time. It should ask once."
        raise broken(span, "once", span.children[1].start, headline)
    return span.children[0]


def passes_on(span: Span, inner: Span) -> None:
    """The wrapper ended as the call inside it did."""
    if inner.ended(CANCELLED) or inner.last > span.last:
        headline = f"{span.name} {span.outcome} before {inner.name} had replied or failed."
    elif inner.ended(RAISES) and span.error is not inner.error:
        headline = f"{span.name} {span.outcome}, but should raise {show(inner.error)} itself."
    elif inner.ended(RETURNS) and not (
        isinstance(span.value, Mapping) and span.value == inner.value
    ):
        headline = f"{span.name} {span.outcome}, but should return the reply unchanged."
    else:
        return
    raise broken(span, "unchanged", span.end, headline)


def judge_timeout(span: Span, seconds: float) -> None:
    same_text(span)
    if was_cancelled(span) or (seconds == 0 and not span.children and span.raised("TimedOut")):
        return
    inner, deadline = only_call(span), span.start.time + seconds
    limit = f"the limit of {seconds:g} s"
    if inner.stopping and inner.stopping.time < deadline - TOLERANCE:
        raise broken(span, "full_time", inner.stopping, f"the call was cancelled before {limit}.")
    if (inner.stopping.time if inner.stopping else inner.end_time) > deadline + TOLERANCE:
        headline = f"{inner.name}'s call ran on after {limit}. It should have been cancelled."
        raise broken(span, "cancels", inner.stopping or inner.end, headline)
    if inner.stopping and inner.last > span.last:
        headline = f"with_timeout {span.outcome} too early: the call had not yet stopped."
        raise broken(span, "waits", span.end, headline)
    if inner.stopping and not span.raised("TimedOut"):
        headline = f"the call was late, so with_timeout should raise TimedOut. It {span.outcome}."
        raise broken(span, "timed_out", span.end, headline)
    may_time_out = inner.end_time > deadline - TOLERANCE or inner.raised("TimeoutError")
    if not (may_time_out and span.raised("TimedOut")):
        passes_on(span, inner)
    if span.end_time > inner.end_time + TOLERANCE:
        headline = f"the call was over at {inner.end_time:g} s, but with_timeout went on waiting."
        raise broken(span, "unchanged", span.end, headline)


def one_after_another(span: Span, rule: str) -> None:
    """Another call is made only after a failure."""
    for before, inner in zip(span.children, span.children[1:], strict=False):
        if before.last > inner.first:
            why = "while the call before it was still running"
        elif before.ended(RETURNS):
            why = "although it already had a reply"
        elif not failed(before):
            why = f"after {before.name} {before.outcome}. Only an Exception is a failure"
        else:
            continue
        raise broken(span, rule, inner.start, f"{span.name} made another call {why}.")


def judge_retry(span: Span, retry: Retry) -> None:
    same_text(span)
    cancelled, tries = was_cancelled(span), span.children
    allowed = retry.attempts if retry.safe_to_repeat else 1
    if len(tries) > 1 and not retry.safe_to_repeat:
        headline = "the work is not safe to repeat, but with_retry tried it a second time."
        raise broken(span, "unsafe", tries[1].start, headline)
    one_after_another(span, "tries")
    if len(tries) > allowed:
        headline = f"this is try {allowed + 1} of one call, but `attempts` is {allowed}."
        raise broken(span, "tries", tries[allowed].start, headline)
    if cancelled:
        return
    if len(tries) < allowed and (not tries or failed(tries[-1])):
        headline = f"with_retry {span.outcome} after {len(tries)} of this call's {allowed} tries."
        raise broken(span, "tries", span.end, headline)
    passes_on(span, tries[-1])


class Circuit:
    """Follows one breaker's calls, and knows from their outcomes which state it must be in."""

    def __init__(self, breaker: Breaker, clock_speed: float) -> None:
        self.threshold, self.cool_down = breaker
        self.clock_speed = clock_speed
        self.in_a_row = 0
        self.opened_at: float | None = None
        self.trial: Span | None = None
        self.running: set[Span] = set()
        self.last_trial = ""  # How it ended.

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
        """`old` began before the breaker opened, and the learner may count it or ignore it. Its
        success may close the breaker, but nothing else lets a call in beside the trial."""
        if self.trial is None:
            return
        next_end = min(span.last for span in calls if span.children and span.last > old.last)
        later = [span for span in calls if old.last < span.first < next_end]
        if old.ended(RETURNS) and all(span.children for span in later):
            return
        for span in later:
            self.refuses(span, "trial", BESIDE_THE_TRIAL)

    def starts(self, span: Span) -> None:
        same_text(span)
        if self.opened_at is None:
            count = f"{self.in_a_row} of {self.threshold} failures in a row"
            why = "its trial call succeeded, and it has " if self.last_trial == RETURNS else ""
            self.lets_through(span, "closed", f"it should be closed: {why or 'it has '}{count}")
            return
        now = span.start.time * self.clock_speed
        waited = now - self.opened_at
        passed = f"{waited:g} s of the {self.cool_down:g} s cool-down have passed on self.clock()"
        is_over = waited >= self.cool_down
        if is_over != (now >= self.opened_at + self.cool_down):  # Floats round either way.
            is_over = bool(span.children)
        if self.trial:
            self.refuses(span, "trial", BESIDE_THE_TRIAL)
        elif is_over:
            why = "the last trial was cancelled" if self.last_trial == CANCELLED else passed
            self.lets_through(span, "trial", f"this one should be the trial: {why}")
            self.trial = span
        elif self.last_trial == RAISES:
            headline = f"a failed trial starts a new cool-down, but a call went through: {passed}."
            self.refuses(span, "trial", headline)
        else:
            count = f"{self.threshold} failure{'s in a row' * (self.threshold > 1)}"
            headline = f"the breaker should be open after {count}, but it let a call through."
            self.refuses(span, "opens", headline + f" Only {passed}." * (waited > 0))

    def lets_through(self, span: Span, rule: str, why: str) -> None:
        if not span.children and span.raised("CircuitOpen"):
            raise broken(span, rule, span.end, f"the breaker refused a call, but {why}.")
        if span.children or not span.cancel:
            inner = only_call(span)
            if inner.start.time > span.start.time + TOLERANCE:
                headline = "the breaker made a call wait. It should let it through at once."
                raise broken(span, rule, inner.start, headline)
        self.running.add(span)

    def refuses(self, span: Span, rule: str, otherwise: str) -> None:
        if span.end_time > span.start.time + TOLERANCE and not any(
            inner.start.time <= span.start.time + TOLERANCE for inner in span.children
        ):
            headline = "the open breaker made a call wait. It should raise CircuitOpen at once."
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
            due = f"it is {names[position]}'s turn" if names[position:] else "all have failed"
            headline = f"with_fallback asked {names[inner.role.position]}, but {due}."
            raise broken(span, "order", inner.start, headline)
    if cancelled:
        return
    last = asked[-1] if asked else None
    if last and not (last.ended(RETURNS) or failed(last)):
        return passes_on(span, last)
    replied = last is not None and last.ended(RETURNS)
    if type(span.value).__name__ != "Outcome":
        headline = f"with_fallback {span.outcome}. It should return an Outcome, even if all fail."
        raise broken(span, "outcome", span.end, headline)
    if not replied and len(asked) < len(names):
        raise broken(span, "order", span.end, f"with_fallback never asked {names[len(asked)]}.")
    handled_by, reply, attempts = span.value
    if not (isinstance(handled_by, str) and isinstance(reply, Mapping)):
        raise broken(span, "outcome", span.end, "the Outcome should have a name and a reply.")
    if last and replied:
        expected = names[len(asked) - 1], last.value
        headline = f"{expected[0]} replied, so the Outcome should have that name and that reply."
    else:
        expected = span.role
        headline = "nobody replied, so the Outcome should have HUMAN and HUMAN_REPLY."
    same("with_fallback.outcome", span.end, headline, (handled_by, reply), tuple(expected))
    judge_attempts(span, attempts, names, scenario.clock_speed)


def judge_attempts(span: Span, attempts: object, names: Sequence[str], speed: float) -> None:
    if not isinstance(attempts, list) or not all(isinstance(one, Attempt) for one in attempts):
        headline = "the Outcome's attempts should be a list of Attempt objects."
        raise broken(span, "attempts", span.end, headline)
    expected = [
        Attempt(name, inner.ended(RETURNS), round((inner.end_time - inner.start.time) * speed, 6))
        for name, inner in zip(names, span.children, strict=False)
    ]
    if [one[:2] for one in attempts] != [one[:2] for one in expected]:
        headline = "there should be one Attempt for each one that was asked, ok if it replied."
        same("with_fallback.attempts", span.end, headline, attempts, expected)
    for one, right in zip(attempts, expected, strict=True):
        is_number = isinstance(one.seconds, int | float)
        if not (is_number and math.isclose(one.seconds, right.seconds, abs_tol=TOLERANCE)):
            headline = (
                f"{one.specialist}'s Attempt should have the seconds that it took on `clock`."
            )
            same("with_fallback.attempts", span.end, headline, one, right)
