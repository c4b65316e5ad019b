"""Joins the parts of the injection kata's checks."""

from harness.playbook import Playbook
from katas.injection.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos={
        1: ["own list", "deputy", "usable", "allowed_names_is_pure"],
        2: ["once", "whole", "tainted", "clean"],
        3: ["asked", "needless", "shown", "yes", "ctrl_c", "standing", "may_run_is_pure"],
        4: ["report", "report_is_pure"],
    },
    story="planted_in_a_ticket.toml",
    has_approver=True,
    write=reader.write,
    given=scenario.given,
)
