"""Joins the parts of the context kata's checks."""

from harness.playbook import Playbook
from katas.context.checks import player, reader, rules, scenario, sweep

PLAYBOOK = Playbook[scenario.Scenario](
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos={
        1: ["fields", "order_ids", "unknown_field", "update_is_pure"],
        2: ["scrub_hides", "scrub_keeps", "scrub_objects", "scrub_is_pure"],
        3: ["brief_hides", "brief_keeps", "brief_is_pure"],
        4: ["filled_in", "missing_path", "render_is_pure"],
    },
    story="a_long_chat.toml",
    builds_on={3: [sweep.kept_values, sweep.nestings, sweep.objects]},
    given=scenario.given,
)
