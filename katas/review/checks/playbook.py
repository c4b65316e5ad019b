"""Joins the parts of the review kata's checks."""

from collections.abc import Sequence

from harness.events import Event, Log
from harness.playbook import Playbook
from harness.text import escape, shorten
from harness.view import View
from katas.review.checks import player, reader, rules


class OneLineForEachTest(View):
    def timeline(self, events: Sequence[Event], here: Event | None = None) -> list[str]:
        """Show the whole name of each test."""
        shown = ((one.actor, one.kind, *map(repr, one.data.values())) for one in events)
        return [shorten(escape(" ".join(words)), 300) for words in shown]

    def excerpt(self, given: object, events: Sequence[Event], here: Event | None) -> list[str]:
        return self.timeline([here] if here else events)

    def ending(self, log: Log) -> list[str]:
        return [f"Outcome: {log.outcome}"]


PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="a_list_of_refusals.toml",
    given=lambda suspect: {},
    view=OneLineForEachTest(),
    write=reader.write,
)
