"""Joins the parts of the agents_sdk kata's checks."""

from harness.playbook import Playbook
from katas.agents_sdk.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="trusting_the_defaults.toml",
    has_approver=True,
    write=reader.write,
    echoes={
        "errors_propagate_after_a_pause": 2,
        "ctrl_c_in_a_specialist": 2,
        "ctrl_c_after_a_pause": 2,
    },
    given=scenario.given,
)
