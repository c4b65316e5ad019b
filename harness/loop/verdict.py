"""Plays and judges a scenario, and on a failure works out which TODO is to blame."""

from collections.abc import Callable
from typing import Any

from harness import guard
from harness.failure import CRASH, HANG, OPEN, CheckFailed
from harness.loop.play import Play
from harness.loop.rules import RULES, Broken, judge
from harness.loop.scenario import Scenario, answer
from harness.loop.show import table


def failure_of(play: Play, reload: Callable[[], Any] | None = None) -> CheckFailed | None:
    """With `reload`, which gives fresh code, the run is repeated to narrow the cause down."""
    try:
        judge(play)
    except Broken as broken:
        failure = broken.failure
        failure.details[:0] = table(play, broken.turn)
        if reload and failure.rule not in (OPEN, HANG):
            printed = list(guard.printed)
            _narrow(failure, play.scenario, reload)
            guard.begin()
            guard.printed.extend(printed)
        return failure
    return None


def _narrow(failure: CheckFailed, scenario: Scenario, reload: Callable[[], Any]) -> None:
    if not failure_of(Play(reload(), scenario)):
        failure.rule = "a run leaves nothing behind"
        failure.advice = f"This run passes alone, but not after others. {RULES[failure.rule]}"
        return
    moves, _ = scenario.due()
    roomy = scenario._replace(steps=[*moves, answer("Done")], loop=False, max_turns=len(moves) + 9)
    if failure.todo != 2 and not failure_of(Play(reload(), roomy)):
        failure.todo = 2
        if failure.rule != CRASH:
            failure.rule = "the whole budget can be used"
        failure.advice = (
            f"These steps pass with turns to spare, but not with a budget of {scenario.budget}.\n"
            "Every allowed turn counts in full. After the last, return a Run with the whole trace."
        )
