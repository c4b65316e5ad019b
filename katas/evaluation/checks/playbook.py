"""Joins the parts of the evaluation kata's checks."""

from harness.playbook import Playbook
from katas.evaluation.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos={
        1: ["routing_scores_keys", "routing_scores_values", "routing_scores_is_pure"],
        2: ["confusion_keys", "confusion_values", "confusion_is_pure"],
        3: ["specialist_scores_keys", "specialist_scores_values", "specialist_scores_is_pure"],
        4: ["metrics", "alert", "delegation_metrics_is_pure"],
    },
    story="the_total_hides_finance.toml",
    given=scenario.given,
)
