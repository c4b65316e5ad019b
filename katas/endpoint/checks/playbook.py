"""Joins the parts of the endpoint kata's checks."""

from harness.playbook import Playbook
from katas.endpoint.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="leaked_password.toml",
    given=scenario.given,
)
