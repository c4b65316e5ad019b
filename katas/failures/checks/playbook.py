"""Joins the parts of the failures kata's checks."""

from harness.playbook import Playbook
from katas.failures.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="refunded_twice.toml",
    given=scenario.given,
)
