"""The generated scenarios of the deep stage. Each function yields its smallest scenarios first.

The scenarios combine these dimensions:

values       empty texts, texts with spaces around them, replies that are empty or that look
             like failures, and limits of 0
errors       every kind in ERRORS, an error that is not an Exception, and an error that is
             raised before the await
time         a cancellation at each point where the code waits (also during a clean-up), and
             very slow calls
concurrency  calls that overlap, nested wrappers, an empty chain, and a chain that repeats a name
"""

from collections.abc import Iterator, Sequence
from enum import Enum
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
ABORT = Step(error="Abort")  # Abort is not a subclass of Exception.
DOWN_AND_SLOW_TO_STOP = Step(error="Down", stops_in=0.5)
SLOW = 4_000  # Seconds. This is longer than any time limit that a learner might add.
TEXTS = (" Is {INV-123} Paid?\n", "", "Long " * 2_000)
REPLIES: tuple[dict[str, Any], ...] = (
    {},
    {"text": " Maybe\n", "confidence": 0.1, "sources": ["INV-123"]},
    {"text": "", "ok": False, "error": "none"},
)
UNUSUAL_TEXTS_AND_REPLIES = [
    (text, Step(reply=reply)) for text, reply in zip(TEXTS, REPLIES, strict=True)
]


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
    for text, step in UNUSUAL_TEXTS_AND_REPLIES:
        yield around(Timeout(2), call(step, text=text))
    for step in FAILURES:
        yield around(Timeout(2), call(step))
    # The caller is cancelled at the start, during the call, at the limit, or during the clean-up.
    for cancel_at, stops_in, seconds in product((0, 1, 2, 2.5), (0, 1), (1.5, 9)):
        yield around(Timeout(2), call(Step(seconds, stops_in=stops_in), cancel_at=cancel_at))
    # Several calls use one wrapper.
    too_slow = Step(seconds=9, stops_in=1)
    steps = OK, DOWN, too_slow
    for at, first, second in product((0, 0.5, 1.5, 20), steps, steps):
        yield around(Timeout(2), call(first), call(second, at=at))
    for cancel_first in (0.75, None):
        first_call = call(too_slow, cancel_at=cancel_first)
        yield around(Timeout(2), first_call, call(OK, at=0.5, cancel_at=1), call(OK, at=0.5))


def retries() -> Iterator[Scenario]:
    for attempts, safe in product((1, 2, 3, 4), (True, False)):
        for failures in range(attempts + 2 if safe else 2):
            yield around(Retry(attempts, safe), call(*[DOWN] * failures, OK))
    for step in (*FAILURES, ABORT):
        yield around(Retry(2, False), call(step, OK))
        yield around(Retry(3, True), call(step, step, OK), call(DOWN, DOWN, step, OK, at=100))
    for (text, step), safe, failures in product(UNUSUAL_TEXTS_AND_REPLIES, (True, False), (0, 1)):
        yield around(Retry(3, safe), call(*[DOWN] * failures, step, OK, text=text))
    for seconds, safe in product((0, SLOW), (True, False)):
        yield around(Retry(3, safe), call(*[Step(seconds, "Down")] * 2, Step(seconds)))
    yield around(Retry(12, True), call(*[DOWN] * 11, OK))
    # The caller is cancelled during each attempt, and just after it, where the code may pause.
    for safe, cancel_at in product((True, False), (0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5)):
        cancelled = call(DOWN_AND_SLOW_TO_STOP, cancel_at=cancel_at)
        yield around(Retry(3, safe), cancelled, call(DOWN, OK, at=100))
    scripts = (OK,), (DOWN, OK), (DOWN, DOWN, DOWN, OK)
    for at, first, second in product((100, 0, 1.5), scripts, scripts):
        yield around(Retry(3, True), call(*first), call(*second, at=at))
    for at, step in product((100, 0.5), (OK, DOWN)):
        yield around(Retry(3, False), call(step), call(DOWN, OK, at=at))


class Move(Enum):
    """One item in a sequence of calls to a breaker."""

    FAIL = "a call that fails if it reaches the specialist"
    SUCCEED = "a call that succeeds if it reaches the specialist"
    CANCEL = "a call whose caller is cancelled after half a second"
    WAIT = "no call for COOL_DOWN seconds"


FAIL, SUCCEED, CANCEL, WAIT = Move.FAIL, Move.SUCCEED, Move.CANCEL, Move.WAIT
COOL_DOWN = 2


def calls_for(
    moves: Sequence[Move], at: float = 0, failure: Step = DOWN, success: Step = OK
) -> list[Call]:
    """One call each second. The first call starts at the time `at`."""
    calls = []
    for move in moves:
        if move is WAIT:
            at += COOL_DOWN
        else:
            cancel_at = at + 0.5 if move is CANCEL else None
            calls.append(call(failure if move is FAIL else success, at=at, cancel_at=cancel_at))
            at += 1
    return calls


def on_breaker(threshold: int, *calls: Call) -> Scenario:
    return around(Breaker(threshold, COOL_DOWN), *calls)


def ways_to_reach_each_state(threshold: int) -> dict[str, list[Move]]:
    opens, almost_opens = [FAIL] * threshold, [FAIL] * (threshold - 1)
    return {
        "closed, and the next failure opens it": almost_opens,
        "open": opens,
        "half-open": [*opens, WAIT],
        "half-open after a failed trial call": [*opens, WAIT, FAIL, WAIT],
        "closed again, and the next failure opens it": [*opens, WAIT, SUCCEED, *almost_opens],
    }


def breaker_states() -> Iterator[Scenario]:
    """Reach each state and make each move. Further calls then show the breaker's new state."""
    played = set()  # Two states, each with its own moves, can give the same sequence of calls.
    for move_count, thresholds in (0, [1, 2]), (1, [1, 2, 3]), (2, [2]):
        for threshold in thresholds:
            show_the_state = [FAIL] * threshold + [SUCCEED] * 3
            states = ways_to_reach_each_state(threshold).values()
            for reach_the_state, next_moves in product(states, product(Move, repeat=move_count)):
                moves = (*reach_the_state, *next_moves, *show_the_state)
                if (threshold, moves) not in played:
                    played.add((threshold, moves))
                    yield on_breaker(threshold, *calls_for(moves))

    # Every kind of Exception counts as a failure. Abort does not count.
    fails_then_recovers = [FAIL, FAIL, SUCCEED, SUCCEED, FAIL, SUCCEED]
    for step in FAILURES:
        yield on_breaker(2, *calls_for(fails_then_recovers, failure=step))
    yield on_breaker(2, *calls_for([FAIL, FAIL, SUCCEED], failure=ABORT))
    yield on_breaker(2, call(Step(error="KeyError")), *calls_for([FAIL, SUCCEED], at=1))

    # Every reply counts as a success, before the breaker opens and in the trial call.
    opens_then_closes = [FAIL, SUCCEED, FAIL, FAIL, WAIT, SUCCEED, FAIL, SUCCEED]
    for text, step in UNUSUAL_TEXTS_AND_REPLIES:
        calls = calls_for(opens_then_closes, success=step)
        yield on_breaker(2, *(planned._replace(text=text) for planned in calls))

    for threshold in (5, 8):
        yield on_breaker(threshold, *calls_for([FAIL] * threshold + [SUCCEED] * 3))
    each_success_resets_the_count = [
        move for failures in (1, 1, 2, 3) for move in [FAIL] * failures + [SUCCEED]
    ]
    yield on_breaker(3, *calls_for(each_success_resets_the_count))
    many_trial_calls_fail = [FAIL, WAIT] * 6 + [SUCCEED, SUCCEED]
    yield on_breaker(1, *calls_for(many_trial_calls_fail))


def breaker_times() -> Iterator[Scenario]:
    """Calls just before the end of a cool-down, and exactly at its end, for two cool-downs.

    If the first call takes no time, the breaker opens when the clock shows 0.
    """
    for cool_down, speed, seconds in product((2, 0.5, 100), (1, 2), (0, 1, SLOW)):
        step, wait = Step(seconds, "Down"), cool_down / speed
        ends = seconds + wait, 2 * (seconds + wait)
        calls = [call(step, at=end - early) for end in ends for early in (0.125, 0)]
        yield around(Breaker(1, cool_down), call(step), *calls, clock_speed=speed)
    yield around(
        Breaker(threshold=2, cool_down=0),
        *calls_for([FAIL, FAIL, FAIL, SUCCEED]),
        *calls_for([SUCCEED, FAIL, SUCCEED], at=3.5),
    )
    # The breaker remembers a failure for a long time, and it puts no time limit on a call.
    much_later = *calls_for([FAIL, SUCCEED], at=SLOW), *calls_for([FAIL, SUCCEED], at=2 * SLOW)
    yield on_breaker(2, call(DOWN), *much_later)
    yield on_breaker(1, call(Step(SLOW)), *calls_for([SUCCEED, SUCCEED], at=SLOW))


def breaker_concurrency() -> Iterator[Scenario]:
    """Calls that overlap: on a new breaker, during its trial call, and after it closes again."""
    # For each state: the moves that reach the state, and the time when those moves are over.
    states: dict[str, tuple[list[Move], float]] = {
        "new": ([], 0),
        "half-open": ([FAIL, FAIL, WAIT], 4),
        "closed again": ([FAIL, FAIL, WAIT, SUCCEED], 5),
    }
    for (moves, at), gap in product(states.values(), (0, 0.5)):
        for first, second, seconds in product((FAIL, SUCCEED, CANCEL), (FAIL, SUCCEED), (1, 5)):
            step = Step(seconds, error="Down" if first is FAIL else "", stops_in=0.25)
            cancel_at = at + seconds - 0.25 if first is CANCEL else None
            yield on_breaker(
                2,
                *calls_for(moves),
                call(step, at=at, cancel_at=cancel_at),
                *calls_for([second], at=at + gap),
                *calls_for([FAIL], at=at + 3),
                *calls_for([FAIL, SUCCEED], at=at + 5),
            )
    yield on_breaker(3, *[call(DOWN)] * 3, call(OK, at=1), *[call(OK, at=3)] * 3)
    yield on_breaker(2, *[call(OK)] * 8)
    yield on_breaker(1, call(Step(9)), *calls_for([FAIL, SUCCEED, SUCCEED, SUCCEED]))
    # An old call, from before the breaker opened, ends during the trial call. Two calls follow.
    for old in call(Step(9), cancel_at=5), call(Step(5, "Down")), call(Step(5)):
        trial, later = call(Step(9), at=4), [call(Step(2), at=at) for at in (5.5, 6)]
        yield on_breaker(1, old, call(DOWN), trial, *later)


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
    for (text, step), failures in product(UNUSUAL_TEXTS_AND_REPLIES, (0, 1)):
        yield chain([*[DOWN] * failures, step, OK], Call(text=text))
    for seconds, last in product((0, SLOW), ("", "Down")):
        yield chain([Step(seconds, "Down"), Step(seconds, last)])
    for names, last_step in product((("hr", "hr"), ("human", "hr"), ("hr", "human")), (OK, DOWN)):
        yield chain([DOWN, last_step], names=names)
    yield chain([DOWN] * 5 + [OK])
    for cancel_at in (0, 0.5, 1, 1.5, 2, 2.5):
        yield chain([DOWN_AND_SLOW_TO_STOP] * 3, Call(cancel_at=cancel_at), Call(100))
    for at, last_step in product((0, 0.5, 1.5), (OK, DOWN)):
        yield chain([DOWN, last_step], Call(), Call(at, "And INV-7?"))


def combined() -> Iterator[Scenario]:
    """All four TODOs together. The breaker is first around the retry, and then inside it."""
    late = Step(9, stops_in=0.5)
    orders = (Retry(2, True), Breaker(2, 4)), (Breaker(2, 4), Retry(2, True))
    for order, step, cancel_at in product(orders, (DOWN, late), (None, 0.5, 2.25, 3)):
        wrappers = Timeout(2), *order
        first = Specialist("finance", (step, step, step, step, OK), wrappers)
        calls = Call(cancel_at=cancel_at), Call(6), Call(12)
        yield Scenario((first, Specialist("support", (DOWN, OK), wrappers)), calls, fallback=True)


def ctrl_c() -> Iterator[Scenario]:
    """The user presses Ctrl-C during one call. Correct code ends with KeyboardInterrupt."""
    interrupted = Step(error="KeyboardInterrupt")
    for wrapper in Timeout(2), Retry(3, True), Retry(3, False), Breaker(1, 2):
        yield around(wrapper, call(interrupted, OK))
    yield around(Breaker(1, 2), call(DOWN), call(interrupted, at=5))  # In the trial call.
    yield chain([interrupted, OK])


def random_call_sequences(st: Any) -> Any:
    """A Hypothesis strategy for more sequences of calls to a breaker than the functions above."""

    def scenario(threshold: int, cool_down: int, moves: list[Move]) -> Scenario:
        return around(Breaker(threshold, cool_down), *calls_for([*moves, SUCCEED]))

    moves = st.lists(st.sampled_from(list(Move)), max_size=12)
    return st.builds(scenario, st.integers(1, 4), st.integers(0, 4), moves)
