"""Joins the parts of the capstone's checks."""

from harness.chat import files
from harness.chat.scenario import Scenario
from harness.playbook import Playbook
from katas.capstone.checks import player, rules

# tool_calls' files, without what only that kata has.
KEYS = [key for key in files.KEYS if key not in ("fields", "max_calls", "continued")]

PLAYBOOK: Playbook[Scenario] = Playbook(
    keys=KEYS,
    read=files.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    echoes=rules.ECHOES,
    story="a_bad_day.toml",
    given=lambda scenario: {**files.roles(scenario), "max_turns": scenario.max_turns},
    has_approver=True,
    write=lambda scenario: {key: one for key, one in files.write(scenario).items() if key in KEYS},
)
