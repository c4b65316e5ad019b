"""Joins the parts of the capstone's checks."""

from dataclasses import replace
from itertools import cycle, islice

from harness.chat import files
from harness.chat.scenario import Scenario
from harness.playbook import Playbook, Retest
from katas.capstone.checks import player, rules

# tool_calls' files, without what only that kata has.
KEYS = [key for key in files.KEYS if key not in ("fields", "max_calls", "continued")]


def with_turns_to_spare(scenario: Scenario) -> Scenario | None:
    replies = scenario.replies
    if scenario.loop:
        replies = list(islice(cycle(replies), scenario.max_turns))
    # Retries without end would pass once the failures stop, but they are no fault of the budget.
    if scenario.max_turns > len(replies) + 1 or any(one.error or one.breaks_off for one in replies):
        return None
    return replace(scenario, replies=replies, loop=False, max_turns=len(replies) + 9)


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
    retest=Retest(
        with_turns_to_spare, "budget.budget_is_usable", "These steps pass with turns to spare."
    ),
    write=lambda scenario: {key: one for key, one in files.write(scenario).items() if key in KEYS},
)
