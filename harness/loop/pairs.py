"""The rules that take two runs to judge."""

from collections.abc import Callable

from harness.failure import CheckFailed
from harness.loop.play import Play
from harness.loop.rules import RULES
from harness.loop.scenario import Scenario, act, answer, call
from harness.loop.show import table
from harness.loop.wording import mentions
from harness.text import quote

Player = Callable[[Scenario], Play]
DONE = answer("All done.")


def nothing_left_behind(play: Player) -> None:
    rule = "a run leaves nothing behind"
    for todo, move in (
        (1, call("finance", "Secret7")),
        (3, act("send_email", "Secret7", approve=True)),
    ):
        first = play(Scenario([move, DONE], task="Private4"))
        trace = list(first.run.trace)
        second = play(Scenario([call("hr", "Who is away?"), call("legal", "And?"), DONE]))
        history = "\n".join(second.seen[-1])
        if mentions(history, "Private4") or mentions(history, "Secret7"):
            details = [f"the second run's history: {quote(history, 200)}"]
            headline = "one run's history showed up in the next."
            raise CheckFailed(todo, rule, headline, details, RULES[rule])
        if first.run.trace != trace:
            raise CheckFailed(None, rule, "A run changed an earlier run's trace.", [], RULES[rule])


def bad_news_is_told(play: Player) -> None:
    """Wording can't be judged, but a step that didn't run must not read just like one that did."""
    ask, refund = call("legal", "May we?"), act("refund", "Order 7", approve=True)
    known = Scenario([], specialists={"legal": ["We may"]}, actions={"refund": ["Paid"]})
    for todo, move, other in (
        (1, ask, Scenario([ask, DONE])),
        (3, refund, Scenario([refund, DONE])),
        (3, refund, known._replace(steps=[refund._replace(approve=False), DONE])),
    ):
        ran, not_run = play(known._replace(steps=[move, DONE])), play(other)
        if set(not_run.seen[1]) <= set(ran.seen[1]):
            rule = "the model is told what did not run"
            headline = f"nothing in the history says that {move.name} did not run."
            details = [*table(not_run, 1), f"history  {quote(not_run.seen[1], 200)}"]
            raise CheckFailed(todo, rule, headline, details, RULES[rule])
