"""The deep stage's scenarios, smallest first: values, states, errors, crashes and races."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from harness.events import Log
from harness.loop.sweep import AWKWARD_TEXTS
from harness.players.approver import NOTHING, Returns, many_truthy
from harness.players.errors import KINDS
from katas.approvals.checks.player import WAITS
from katas.approvals.checks.scenario import (
    AFTER_ACTION,
    AFTER_SAVE,
    BEFORE_ACTION,
    CARRY_ON,
    SAVE,
    START,
    Move,
    Scenario,
    perform,
    resume,
    settle,
)
from katas.approvals.checks.stubs import DIES
from katas.approvals.store import STATUSES, BadSavedRun, Stale, Step

ASK = Step("call", "finance", "Paid?")
EMAIL, REFUND = Step("act", "send_email", "Please pay"), Step("act", "refund", "Order 7")
DONE = Step("answer", "", "Done")

ERRORS = (*KINDS, Stale, BadSavedRun, KeyboardInterrupt)


def answers(turn: int) -> list[Move]:
    """Every answer that a person can give about one turn."""
    approvals = [resume(turn, approved) for approved in (True, False, NOTHING)]
    return [*approvals, settle(turn, True), settle(turn, False)]


class Endings(NamedTuple):
    """Each way in which one action can end, with the moves that lead to that ending."""

    approved: list[Move]
    denied: list[Move]
    crash_after_the_action: list[Move]
    crash_before_the_action: list[Move]
    action_raises: list[Move]


def endings(turn: int) -> Endings:
    approve = resume(turn, True)
    return Endings(
        approved=[approve],
        denied=[resume(turn, False)],
        crash_after_the_action=[approve._replace(at=AFTER_ACTION), settle(turn)],
        crash_before_the_action=[approve._replace(at=BEFORE_ACTION), settle(turn), approve],
        action_raises=[approve._replace(error=TimeoutError("no reply")), settle(turn)],
    )


def every_answer_in_every_state() -> Iterator[Scenario]:
    # Python keeps one object for each small number, so only a large turn tells `is` from `==`.
    for move in answers(300):
        status = "paused" if move.method == "resume" else "outcome_unknown"
        late = Scenario([*[ASK] * 299, EMAIL, DONE], [move], status, max_turns=400)
        for turn, budget in ((1, 6), (1, 1), (2, 2), (2, 3)):
            steps = [*[ASK] * (turn - 1), EMAIL, DONE]
            yield Scenario(steps, [move._replace(turn=turn)] * 2, status, budget)
        yield late
    for status, turn in product(STATUSES, (2, 1, 3, 0, -1)):
        for move in answers(turn) if turn == 2 else ():
            yield Scenario([ASK, EMAIL, DONE], [move], status)
        if turn != 2:
            yield Scenario([ASK, EMAIL, DONE], answers(turn), status)


def odd_answers() -> Iterator[Scenario]:
    for answer in many_truthy():
        yield Scenario([EMAIL, DONE], [resume(1, answer)], "paused")


def odd_settlements() -> Iterator[Scenario]:
    """Values that are not a bool, including 1 and 0. A valid answer afterwards must still work."""
    values: tuple[object, ...] = ("no", None, "yes", "", 1, 0, "False", {"happened": False})
    for value in values:
        moves = [settle(1, Returns(value)), settle(1, False)]
        yield Scenario([EMAIL, DONE], moves, "outcome_unknown")


def odd_texts_and_names() -> Iterator[Scenario]:
    long_text = " ".join(f"Item{number}" for number in range(2_000))
    for text in (*AWKWARD_TEXTS, long_text):
        steps = [*[EMAIL._replace(text=text)] * 3, DONE]
        moves = [START, resume(1, True), resume(2, False), *endings(3).crash_after_the_action]
        yield Scenario(steps, moves, task=text, replies={EMAIL.name: text})
    for name, ending in product(("finance", "read_file", " Close Account"), endings(2)):
        yield Scenario([ASK, Step("act", name, "Order 7"), DONE], [START, *ending])
    yield Scenario([*[ASK] * 30, EMAIL, DONE], [START], max_turns=40, finish=True)


def two_actions() -> Iterator[Scenario]:
    """Two actions, equal or different. Between them, the answer about the first is repeated."""
    for first, second in product(endings(1), endings(2)):
        moves = [START, *first, first[-1], *second]
        yield Scenario([EMAIL, EMAIL, DONE], moves, one_process=True)
    for first, budget in product(endings(1), (3, 4)):
        moves = [START, *first, *answers(1), resume(3, True)]
        yield Scenario([EMAIL, ASK, REFUND, DONE], moves, max_turns=budget)
    action_raises = resume(1, True)._replace(error=TimeoutError("no reply"))
    for status, first in ("paused", [action_raises]), ("outcome_unknown", []):
        for last in answers(1):  # The Supervisor object must not remember earlier answers.
            moves = [*first, settle(1, False), last]
            yield Scenario([EMAIL, DONE], moves, status, one_process=True)
    crash_and_settle = [resume(1, True)._replace(at=BEFORE_ACTION), settle(1)]
    for last in answers(1):
        retries = crash_and_settle * 3
        yield Scenario([EMAIL, DONE], [*retries, last], "paused", max_turns=2)


def actions_that_raise() -> Iterator[Scenario]:
    for kind, move in product(ERRORS, (perform(1), resume(1, True))):
        failing = move._replace(error=kind("the mail server is down"))
        yield Scenario([EMAIL, DONE], [failing, resume(1, True)], "paused")


def _first_moves() -> Iterator[tuple[str, Move]]:
    yield "", START
    yield "paused", perform(1)
    for approved in (True, False):
        yield "paused", resume(1, approved)
    for happened in (True, False):
        yield "outcome_unknown", settle(1, happened)


def _rivals() -> Iterator[list[Move]]:
    """What other processes can do during a race. Each list leaves the run in a different state."""
    yes, no = resume(1, True), resume(1, False)
    yield [SAVE]
    to_paused = [CARRY_ON, settle(1, False)]  # A move that does not fit the run changes nothing.
    yield to_paused
    for then in (yes._replace(at=AFTER_ACTION), no._replace(at=AFTER_SAVE), yes):
        yield [*to_paused, then]
    yield [settle(1, True)._replace(at=AFTER_SAVE)]
    yield [CARRY_ON, settle(1, True), yes, resume(2, True)._replace(at=AFTER_ACTION)]


def crashes(play: Callable[[Scenario], Log]) -> None:
    """Crash each method at each of its points. Then a person finishes the run."""
    for status, move in _first_moves():
        _at_every_point(play, Scenario([EMAIL, REFUND, DONE], [move], status, finish=True))


def races(play: Callable[[Scenario], Log]) -> None:
    """At each point of each method, let other processes make each list of moves from _rivals."""
    points: dict[Move, int] = {}  # The number of points does not depend on the other processes.
    for rivals, (status, move) in product(_rivals(), _first_moves()):
        if move.method != "perform":  # The races of resume already include perform.
            scenario = Scenario([EMAIL, REFUND, DONE], [move._replace(rivals=rivals)], status)
            if move in points:
                for point in range(1, points[move] + 1):
                    play(_at_point(scenario, point))
            else:
                points[move] = _at_every_point(play, scenario)


def _at_point(scenario: Scenario, point: int) -> Scenario:
    return scenario._replace(moves=[scenario.moves[0]._replace(at=point)])


def _at_every_point(play: Callable[[Scenario], Log], scenario: Scenario) -> int:
    """Play the scenario once for each point that the code reaches. Returns how many there are."""
    points = 0
    while play(_at_point(scenario, points + 1)).of(DIES, WAITS):
        points += 1
    return points


def random_moves(st: Any) -> Any:
    """A Hypothesis strategy; `st` is `hypothesis.strategies`."""
    plain, rivals = [*answers(1), *answers(2), CARRY_ON], [[], *_rivals()]
    moves = [
        move._replace(at=point, rivals=others)
        for point, others, move in product(range(9), rivals, plain)
    ]
    numbers = st.lists(st.integers(0, len(moves) - 1), min_size=3, max_size=3)
    return numbers.map(
        lambda drawn: Scenario([EMAIL, EMAIL, DONE], [moves[n] for n in drawn], "paused")
    )
