"""Joins the parts of the sessions kata's checks."""

import re

from harness.events import CALLS, RETURNS, Event
from harness.playbook import Playbook
from harness.view import View
from katas.sessions.checks import player, reader, rules, scenario

METHOD = re.compile(r"(start|message|end|deliver) \d+")
VERBS = {"start": "starts", "message": "writes in", "end": "ends"}


class Conversation(View):
    """Shows all of the learner's methods as one "supervisor", and hides its writes to the store."""

    def told(self, event: Event) -> Event | None:
        actor, to = (METHOD.fullmatch(name) for name in (event.actor, event.to))
        if (actor and to) or (actor and event.kind == player.WRITES):
            return None
        if to and event.kind == CALLS:
            event = event._replace(kind=VERBS.get(to[1], CALLS))
        if actor and event.kind == RETURNS and hasattr(answer := event.data["value"], "text"):
            said = {"text": answer.text, "specialist": getattr(answer, "specialist", None)}
            event = event._replace(kind="answers", data=said)
        return event._replace(
            actor="supervisor" if actor else event.actor, to="supervisor" if to else event.to
        )


PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="follow_up.toml",
    given=scenario.given,
    view=Conversation(),
)
