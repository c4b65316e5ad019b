"""Sees whether the turn budget works, whatever state the other two TODOs are in."""

from typing import Any

from harness.failure import CheckFailed
from harness.loop import cast
from harness.loop.contract import TODOS
from harness.loop.player import Play
from harness.loop.rules import Broken, judge_budget
from harness.loop.scenario import Move, Scenario, act, call
from harness.loop.view import table

# The last passes by both other TODOs, unless their code deals with unknown kinds.
ENDLESS = (
    call(cast.SPECIALIST, "Are you sure?"),
    act(cast.ACTION, "Once more", approve=True),
    Move("think", "", "One moment"),
)


def never_answering(code: Any, max_turns: int) -> Any:
    """The Run of a model that never answers. One kind of step that is stopped in time is enough."""
    failures = []
    for move in ENDLESS:
        play = Play(code, Scenario([move], max_turns, loop=True))
        try:
            judge_budget(play)
        except Broken as broken:
            broken.failure.details[:0] = table(play, broken.turn)
            failures.append(broken.failure)
        else:
            return play.run
    raise next((one for one in failures if _blames_the_budget(one)), failures[0])


def _blames_the_budget(failure: CheckFailed) -> bool:
    return (failure.raised_under or failure.todo) == TODOS["budget"]
