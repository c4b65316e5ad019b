"""Joins the parts of kata 1's checks."""

from harness.loop import player, reader, rules, scenario
from harness.loop.view import TurnByTurn
from harness.playbook import Playbook, Retest

PLAYBOOK = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    story="../harness/loop/story.toml",
    view=TurnByTurn(),
    has_approver=True,
    write=reader.write,
    simpler=scenario.simpler,
    echoes=rules.ECHOES,
    retests=[
        Retest(
            scenario.with_turns_to_spare,
            "budget_is_usable",
            "The same steps pass with a larger budget.",
        )
    ],
)
