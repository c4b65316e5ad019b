"""Joins the parts of the sessions kata's checks."""

from harness.playbook import Playbook
from katas.sessions.checks import player, reader, rules, scenario

METHODS = {1: "start", 2: "message", 3: "end", 4: "deliver"}

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules={
        f"{method}.{name}": rules.RULES[name] for method in METHODS.values() for name in rules.RULES
    },
    todos={todo: [f"{method}.{name}" for name in rules.RULES] for todo, method in METHODS.items()},
    story="follow_up.toml",
    given=scenario.given,
)
