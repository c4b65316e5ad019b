"""Joins the parts of the endpoint kata's checks."""

from harness.playbook import Playbook
from katas.endpoint.checks import player, reader, rules, scenario

FUNCTIONS = {1: "validate", 2: "handle", 3: "forward", 4: "handle_task"}

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules={
        f"{function}.{name}": rules.RULES[name]
        for function in FUNCTIONS.values()
        for name in rules.RULES
    },
    todos={
        todo: [f"{function}.{name}" for name in rules.RULES] for todo, function in FUNCTIONS.items()
    },
    story="leaked_password.toml",
    given=scenario.given,
)
