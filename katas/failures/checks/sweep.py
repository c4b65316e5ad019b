"""The deep stage: each function plays the product of a few dimensions, smallest first.

values    padded and empty texts; replies that are empty or look like failures; limits of 0
errors    every kind in ERRORS, one that is not an Exception, and one before the await
time      a cancel at each point where the code waits, clean-up included; very slow calls
company   calls that overlap, wrappers inside each other, an empty chain, one name twice
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from katas.failures.checks.scenario import (
    ERRORS,
    TEXT,
    Breaker,
    Call,
    Retry,
    Scenario,
    Specialist,
    Step,
    Timeout,
    Wrapper,
)

OK, DOWN = Step(), Step(error="Down")
FAILURES = (
    *(Step(error=error) for error in ERRORS),
    Step(error="Down", message="the same as before"),
    Step(0, "Down", before_await=True),
)
ABORT = Step(error="Abort")
SLOW = 4_000  # Longer than any limit that code might add by itself.
TEXTS = (" Is {INV-123} Paid?\n", "", "Long " * 2_000)
REPLIES: tuple[dict[str, Any], ...] = (
    {},
    {"text": " Maybe\n", "confidence": 0.1, "sources": ["INV-123"]},
    {"text": "", "ok": False, "error": "none"},
)
ODD = [(text, Step(reply=reply)) for text, reply in zip(TEXTS, REPLIES, strict=True)]


def around(wrapper: Wrapper, *calls: Call, clock_speed: float = 1) -> Scenario:
    return Scenario((Specialist("finance", (), (wrapper,)),), calls, clock_speed=clock_speed)


def call(*script: Step, at: float = 0, cancel_at: float | None = None, text: str = TEXT) -> Call:
    return Call(at, text, cancel_at, script)


def time_outs() -> Iterator[Scenario]:
    for limit, margin in product((2, 0.25, 600), (-0.125, 0.125, SLOW)):
        for step in (OK, DOWN, Step(stops_in=0.5), Step(stops_in=100)):
            yield around(Timeout(limit), call(step._replace(seconds=limit + margin)))
    yield around(Timeout(0), call(OK))
    yield around(Timeout(2), call(Step(0)))
    for text, step in ODD:
        yield around(Timeout(2), call(step, text=text))
    for step in FAILURES:
        yield around(Timeout(2), call(step))
    # At the start, while waiting, at the limit, and during the clean-up.
    for cancel_at, stops_in, seconds in product((0, 1, 2, 2.5), (0, 1), (1.5, 9)):
        yield around(Timeout(2), call(Step(seconds, stops_in=stops_in), cancel_at=cancel_at))
    steps = OK, DOWN, Step(9, stops_in=1)
    for at, first, second in product((0, 0.5, 1.5, 20), steps, steps):
        yield around(Timeout(2), call(first), call(second, at=at))
    for cancel_first in (0.75, None):
        first_call = call(steps[2], cancel_at=cancel_first)
        yield around(Timeout(2), first_call, call(OK, at=0.5, cancel_at=1), call(OK, at=0.5))


def retries() -> Iterator[Scenario]:
    for attempts, safe in product((1, 2, 3, 4), (True, False)):
        for failures in range(attempts + 2 if safe else 2):
            yield around(Retry(attempts, safe), call(*[DOWN] * failures, OK))
    for step in (*FAILURES, ABORT):
        yield around(Retry(2, False), call(step, OK))
        yield around(Retry(3, True), call(step, step, OK), call(DOWN, DOWN, step, OK, at=100))
    for (text, step), safe, failures in product(ODD, (True, False), (0, 1)):
        yield around(Retry(3, safe), call(*[DOWN] * failures, step, OK, text=text))
    for seconds, safe in product((0, SLOW), (True, False)):
        yield around(Retry(3, safe), call(*[Step(seconds, "Down")] * 2, Step(seconds)))
    yield around(Retry(12, True), call(*[DOWN] * 11, OK))
    # In each try, and just after each, where code may pause before the next.
    stubborn = Step(error="Down", stops_in=0.5)
    for safe, cancel_at in product((True, False), (0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5)):
        yield around(Retry(3, safe), call(stubborn, cancel_at=cancel_at), call(DOWN, OK, at=100))
    scripts = (OK,), (DOWN, OK), (DOWN, DOWN, DOWN, OK)
    for at, first, second in product((100, 0, 1.5), scripts, scripts):
        yield around(Retry(3, True), call(*first), call(*second, at=at))
    for at, step in product((100, 0.5), (OK, DOWN)):
        yield around(Retry(3, False), call(step), call(DOWN, OK, at=at))


def history(moves: str, at: float = 0, failure: Step = DOWN, success: Step = OK) -> list[Call]:
    """A call a second: one that would Fail or Succeed, or is Cancelled. W waits for 2 s."""
    calls = []
    for move in moves:
        if move != "W":
            cancel_at = at + 0.5 if move == "C" else None
            calls.append(call(failure if move == "F" else success, at=at, cancel_at=cancel_at))
        at += 2 if move == "W" else 1
    return calls


def breaker_states() -> Iterator[Scenario]:
    """Reach each state, make each move, and then find out which state the breaker is in."""
    played = set()  # One state and a move may be the same calls as another state.
    for length, threshold in (0, 1), (0, 2), (1, 1), (1, 2), (1, 3), (2, 2):
        opened = "F" * threshold
        states = opened[1:], opened, opened + "W", opened + "WFW", opened + "WS" + opened[1:]
        for state, moves in product(states, product("FSCW", repeat=length)):
            start = state + "".join(moves)
            if (threshold, start) not in played:
                played.add((threshold, start))
                yield around(Breaker(threshold, 2), *history(start + opened + "SSS"))
    for step in (*FAILURES, ABORT):
        yield around(Breaker(2, 2), *history("FFS" if step is ABORT else "FFSSFS", failure=step))
    yield around(Breaker(2, 2), call(Step(error="KeyError")), *history("FS", at=1))
    for text, step in ODD:
        calls = history("FSFFWSFS", success=step)
        yield around(Breaker(2, 2), *(one._replace(text=text) for one in calls))
    for threshold in (5, 8):
        yield around(Breaker(threshold, 2), *history("F" * threshold + "SSS"))
    yield around(Breaker(3, 2), *history("FSFSFFSFFFS"))
    yield around(Breaker(1, 2), *history("FWFWFWFWFWFWSS"))


def breaker_times() -> Iterator[Scenario]:
    """Just before and just at the end of two cool-downs. The first starts at 0 on the clock."""
    for cool_down, speed, seconds in product((2, 0.5, 100), (1, 2), (0, 1, SLOW)):
        step, wait = Step(seconds, "Down"), cool_down / speed
        ends = seconds + wait, 2 * (seconds + wait)
        calls = [call(step, at=end - early) for end in ends for early in (0.125, 0)]
        yield around(Breaker(1, cool_down), call(step), *calls, clock_speed=speed)
    yield around(Breaker(2, 0), *history("FFF"), *history("S", 3), *history("SFS", 3.5))
    yield around(Breaker(2, 2), call(DOWN), *history("FS", SLOW), *history("FS", 2 * SLOW))
    yield around(Breaker(1, 2), call(Step(SLOW)), *history("SS", SLOW))


def breaker_company() -> Iterator[Scenario]:
    """Calls that overlap: on a new breaker, during its trial, and after it has closed again."""
    for (state, at), gap in product((("", 0), ("FFW", 4), ("FFWS", 5)), (0, 0.5)):
        for first, second, seconds in product("FSC", "FS", (1, 5)):
            step = Step(seconds, "Down" * (first == "F"), stops_in=0.25)
            slow = call(step, at=at, cancel_at=at + seconds - 0.25 if first == "C" else None)
            others = *history(second, at + gap), *history("F", at + 3), *history("FS", at + 5)
            yield around(Breaker(2, 2), *history(state), slow, *others)
    yield around(Breaker(3, 2), *[call(DOWN)] * 3, call(OK, at=1), *[call(OK, at=3)] * 3)
    yield around(Breaker(2, 2), *[call(OK)] * 8)
    yield around(Breaker(1, 2), call(Step(9)), *history("FSSS"))
    # A call from before the breaker opened ends while the trial runs. Then two more calls come.
    for old in call(Step(9), cancel_at=5), call(Step(5, "Down")), call(Step(5)):
        trial, later = call(Step(9), at=4), [call(Step(2), at=at) for at in (5.5, 6)]
        yield around(Breaker(1, 2), old, call(DOWN), trial, *later)


def chain(
    steps: Sequence[Step], *calls: Call, names: Sequence[str] = (), clock_speed: float = 1
) -> Scenario:
    named = zip(
        names or ("support", "finance", "hr", "legal", "sales", "desk"), steps, strict=False
    )
    specialists = tuple(Specialist(name, (step,)) for name, step in named)
    return Scenario(specialists, calls or (Call(),), True, clock_speed)


def chains() -> Iterator[Scenario]:
    for size in range(4):
        for errors in product(("", "Down"), repeat=size):
            steps = [Step(n + 1.125, error, reply={"text": n}) for n, error in enumerate(errors)]
            yield chain(steps)
            yield chain(steps, Call(5), Call(100), clock_speed=2)
    for step in (*FAILURES, ABORT):
        yield chain([step, OK])
        yield chain([DOWN, step._replace(seconds=2)])
    for (text, step), failures in product(ODD, (0, 1)):
        yield chain([*[DOWN] * failures, step, OK], Call(text=text))
    for seconds, last in product((0, SLOW), ("", "Down")):
        yield chain([Step(seconds, "Down"), Step(seconds, last)])
    for names, last_step in product((("hr", "hr"), ("human", "hr"), ("hr", "human")), (OK, DOWN)):
        yield chain([DOWN, last_step], names=names)
    yield chain([DOWN] * 5 + [OK])
    stubborn = Step(error="Down", stops_in=0.5)
    for cancel_at in (0, 0.5, 1, 1.5, 2, 2.5):
        yield chain([stubborn] * 3, Call(cancel_at=cancel_at), Call(100))
    for at, last_step in product((0, 0.5, 1.5), (OK, DOWN)):
        yield chain([DOWN, last_step], Call(), Call(at, "And INV-7?"))


def combined() -> Iterator[Scenario]:
    """All four at once, with the breaker outside the retry and inside it."""
    late = Step(9, stops_in=0.5)
    orders = (Retry(2, True), Breaker(2, 4)), (Breaker(2, 4), Retry(2, True))
    for order, step, cancel_at in product(orders, (DOWN, late), (None, 0.5, 2.25, 3)):
        wrappers = Timeout(2), *order
        first = Specialist("finance", (step, step, step, step, OK), wrappers)
        calls = Call(cancel_at=cancel_at), Call(6), Call(12)
        yield Scenario((first, Specialist("support", (DOWN, OK), wrappers)), calls, fallback=True)


def ctrl_c() -> Iterator[Scenario]:
    """The user presses Ctrl-C during one call. Right code ends with KeyboardInterrupt."""
    interrupted = Step(error="KeyboardInterrupt")
    for wrapper in Timeout(2), Retry(3, True), Retry(3, False), Breaker(1, 2):
        yield around(wrapper, call(interrupted, OK))
    yield around(Breaker(1, 2), call(DOWN), call(interrupted, at=5))  # During the trial.
    yield chain([interrupted, OK])


def random_histories(st: Any) -> Any:
    """A Hypothesis strategy, for histories of a breaker that the sweeps don't have."""
    return st.builds(
        lambda threshold, cool_down, moves: around(Breaker(threshold, cool_down), *history(moves)),
        st.integers(1, 4),
        st.integers(0, 4),
        st.lists(st.sampled_from("FSCW"), max_size=12).map(lambda moves: "".join(moves) + "S"),
    )
