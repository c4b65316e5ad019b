"""Judges a played scenario, and repeats a failing one to find the real cause."""

from collections.abc import Callable
from typing import Any

from harness.checks import printed_kept
from harness.failure import CRASH, HANG, OPEN, CheckFailed, CourseFault
from harness.loop.contract import RULES, TODOS
from harness.loop.player import Play
from harness.loop.rules import Broken, judge
from harness.loop.scenario import Scenario, answer
from harness.loop.view import table


def failure_of(
    play: Play, reload: Callable[[], Any] | None = None, first: bool = False
) -> CheckFailed | None:
    """With `reload`, which gives fresh code, the run is repeated to narrow the cause down.
    `first` says that the code had not run before, so it can't have kept any state."""
    if isinstance(play.error, CourseFault):
        raise play.error
    try:
        judge(play)
    except Broken as broken:
        failure = broken.failure
        failure.details[:0] = table(play, broken.turn)
        if reload and failure.rule != OPEN:
            with printed_kept():
                _narrow(failure, play, reload, first)
        return failure
    return None


def _passes(scenario: Scenario, reload: Callable[[], Any]) -> bool:
    return not failure_of(Play(reload(), scenario))


def _narrow(failure: CheckFailed, play: Play, reload: Callable[[], Any], first: bool) -> None:
    scenario = play.scenario
    if failure.rule != HANG and not first and _passes(scenario, reload):
        failure.rule, advice = RULES["no_state_kept"]
        failure.advice = f"This run passes alone, but not after others. {advice}"
        return
    if failure.todo == TODOS["budget"] or len(play.seen) < scenario.budget - 1:
        return
    moves, _ = scenario.due()
    roomy = scenario._replace(steps=[*moves, answer("Done")], loop=False, max_turns=len(moves) + 9)
    if _passes(roomy, reload):
        failure.todo = TODOS["budget"]
        if failure.rule not in (CRASH, HANG):
            failure.rule = RULES["budget_is_usable"].statement
        failure.advice = (
            f"These steps pass with turns to spare, but not with a budget of {scenario.budget}.\n"
            "Every allowed turn counts in full. After the last, return a Run with the whole trace."
        )
