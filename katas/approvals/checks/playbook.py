"""Joins the parts of the approvals kata's checks."""

from harness.playbook import Playbook
from katas.approvals.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    has_approver=True,
    story="double_click.toml",
    given=scenario.given,
)
