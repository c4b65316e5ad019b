"""Joins the parts of the teamwork kata's checks."""

from harness.playbook import Playbook
from katas.teamwork.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="a_nested_supervisor.toml",
    echoes={rule: 4 for rule in rules.RULES if rule.endswith(".pays")},
    given=scenario.given,
)
