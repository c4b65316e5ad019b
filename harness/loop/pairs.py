"""The rules that take two runs to judge."""

from collections.abc import Callable

from harness.failure import CheckFailed
from harness.loop.cast import ACTION, UNKNOWN, UNKNOWN_ACTION
from harness.loop.contract import RULES, TODOS
from harness.loop.player import Play
from harness.loop.scenario import Scenario, act, call
from harness.loop.sweep import DONE, FIRST, SECOND, script
from harness.loop.view import table
from harness.loop.wording import mentions
from harness.text import quote

Player = Callable[[Scenario], Play]


def nothing_left_behind(play: Player) -> None:
    rule, advice = RULES["no_state_kept"]
    for move in (call(FIRST, "Secret7"), act(ACTION, "Secret7", approve=True)):
        secret = {move.name: ["Secret7"]}
        first = play(script(move, DONE, task="Private4", specialists=secret, actions=secret))
        trace = list(first.run.trace)
        second = play(script(call(SECOND, "Who is away?"), call(UNKNOWN, "And?"), DONE))
        history = "\n".join(second.seen[-1])
        if mentions(history, "Private4") or mentions(history, "Secret7"):
            details = [f"the second run's history: {quote(history, 200)}"]
            headline = "one run's history showed up in the next."
            raise CheckFailed(TODOS[move.kind], rule, headline, details, advice)
        if first.run.trace != trace:
            raise CheckFailed(None, rule, "A run changed an earlier run's trace.", [], advice)


def bad_news_is_told(play: Player) -> None:
    """Wording can't be judged, but a step that didn't run must not read just like one that did."""
    rule, advice = RULES["refusal_is_shown"]
    ask, action = call(UNKNOWN, "May we?"), act(UNKNOWN_ACTION, "Order 7", approve=True)
    known = script(specialists={UNKNOWN: ["We may"]}, actions={UNKNOWN_ACTION: ["Paid"]})
    for move, other in (
        (ask, script(ask, DONE)),
        (action, script(action, DONE)),
        (action, known._replace(steps=[action._replace(approve=False), DONE])),
    ):
        ran, not_run = play(known._replace(steps=[move, DONE])), play(other)
        if set(not_run.seen[1]) <= set(ran.seen[1]):
            headline = f"nothing in the history says that {move.name} did not run."
            details = [*table(not_run, 1), f"history  {quote(not_run.seen[1], 200)}"]
            raise CheckFailed(TODOS[move.kind], rule, headline, details, advice)
