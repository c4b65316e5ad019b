"""Joins the parts of the routing kata's checks."""

from harness.playbook import Playbook
from katas.routing.checks import player, reader, rules, scenario

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos={
        1: ["whole_words", "every_point"],
        2: ["needs_points", "specific_first", "most_points", "first_route", "best_route_is_pure"],
        3: ["a_decision", "mention_first", "rule_second", "score_last", "decide_is_pure"],
        4: ["one_name", "asks_once", "route_by_model_is_pure"],
    },
    story="three_monitors.toml",
    given=scenario.given,
)
