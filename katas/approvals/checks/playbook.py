"""Joins the parts of the approvals kata's checks."""

from harness.playbook import Playbook
from katas.approvals.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos={
        1: rules.rules_of("pause"),
        2: rules.rules_of("resume"),
        3: rules.rules_of("perform"),
        4: rules.rules_of("settle"),
    },
    story="double_click.toml",
    given=scenario.given,
)
