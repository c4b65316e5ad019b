"""Joins the parts of the sessions kata's checks."""

from harness.playbook import Playbook
from katas.sessions.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="follow_up.toml",
    given=scenario.given,
)
