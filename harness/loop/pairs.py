"""The checks of kata 1 that take more than one run."""

from collections.abc import Callable
from typing import Any

from harness.events import Log
from harness.failure import CheckFailed
from harness.loop.player import SHOWS
from harness.loop.rules import part_of
from harness.loop.scenario import Move, Scenario, act, call
from harness.loop.stubs import ACTION, SPECIALIST, UNKNOWN, UNKNOWN_ACTION
from harness.loop.sweep import DONE, FIRST, script
from harness.loop.wording import mentions
from harness.rules import Violation
from harness.text import quote

Player = Callable[[Scenario], Log]

# The last step needs neither TODO 1 nor TODO 3, unless their code handles unknown kinds of step.
ENDLESS = (
    call(SPECIALIST, "Are you sure?"),
    act(ACTION, "Once more", approve=True),
    Move("think", "", "One moment"),
)


def run_of(log: Log) -> Any:
    """What run_supervisor returned."""
    return log.events[-1].data["value"].run


def never_answering(play: Player, max_turns: int) -> Log:
    """Judges only the budget, even if the other two TODOs are wrong. It is enough that the run
    stops in time for one kind of step."""
    errors = []
    for move in ENDLESS:
        try:
            return play(Scenario([move], max_turns, loop=True, only_the_budget=True))
        except CheckFailed as error:
            errors.append(error)
    raise next((error for error in errors if error.failure.todo == 2), errors[0])


def _history(log: Log) -> list[str]:
    lines: list[str] = log.of(SHOWS)[-1].data["value"].lines
    return lines


SECRETS = call(FIRST, "Secret7"), act(ACTION, "Secret7", approve=True)


def no_state_is_kept(play: Player, move: Move) -> None:
    """The second run has a step of the same kind, so that it needs no other TODO."""
    secret = {move.name: ["Secret7"]}
    first = play(script(move, DONE, task="Private4", specialists=secret, actions=secret))
    trace = list(run_of(first).trace)
    others = [move._replace(name=name, text="And?") for name in (move.name, UNKNOWN)]
    history = "\n".join(_history(play(script(*others, DONE))))
    if mentions(history, "Private4") or mentions(history, "Secret7"):
        details = [f"the second run's history: {quote(history, 200)}"]
        headline = "text from one run's history appeared in the next run."
        raise Violation(f"{part_of(move)}.no_state_kept", None, headline, details)
    if run_of(first).trace != trace:
        raise Violation("loop.no_state_kept", None, "A run changed an earlier run's trace.")


_ASK, _PAY = call(UNKNOWN, "May we?"), act(UNKNOWN_ACTION, "Order 7", approve=True)
_KNOWN = script(specialists={UNKNOWN: ["We may"]}, actions={UNKNOWN_ACTION: ["Paid"]})
# Each step, with a scenario in which it does not run.
STEPS_THAT_DO_NOT_RUN = (
    (_ASK, script(_ASK, DONE)),
    (_PAY, script(_PAY, DONE)),
    (_PAY, _KNOWN._replace(steps=[_PAY._replace(approve=False), DONE])),
)


def history_shows_that_it_did_not_run(play: Player, move: Move, other: Scenario) -> None:
    """The wording is the learner's. But the history must differ if the step did not run."""
    ran, not_run = _history(play(_KNOWN._replace(steps=[move, DONE]))), _history(play(other))
    if set(not_run) <= set(ran):
        headline = f"nothing in the history says that {move.name} did not run."
        details = [f"step     {move!r}", f"history  {quote(not_run, 200)}"]
        raise Violation(f"{part_of(move)}.refusal_is_shown", None, headline, details)
