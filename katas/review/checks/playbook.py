"""Joins the parts of the review kata's checks."""

from harness.playbook import Playbook
from katas.review.checks import player, reader, rules

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="a_list_of_refusals.toml",
    given=lambda suspect: {},
    write=reader.write,
)
