"""Joins the parts of the capstone's checks."""

from harness.chat import files
from harness.chat.scenario import Scenario
from harness.playbook import Playbook, Retest
from katas.capstone.checks import player, reader, rules
from katas.capstone.checks.scenario import with_a_larger_budget, with_text_tools, without_the_team
from katas.capstone.checks.stubs import supplied


def given(scenario: Scenario) -> dict[str, object]:
    shown: dict[str, object] = {**files.roles(scenario), "max_turns": scenario.max_turns}
    called = {call.tool for reply in scenario.replies for call in reply.calls}
    for name, tool in scenario.tools.items():
        if name in called and not tool.takes_only_text:
            shown[f"{name} takes"] = str(supplied(name, tool).signature)[1:-1]
    return shown


PLAYBOOK: Playbook[Scenario] = Playbook(
    keys=reader.KEYS,
    read=reader.read,
    play=player.play,
    judge=rules.judge,
    rules=rules.RULES,
    todos=rules.TODOS,
    echoes=rules.ECHOES,
    story="a_bad_day.toml",
    given=given,
    has_approver=True,
    retests=[
        Retest(
            with_text_tools,
            rules.TYPED_TOOLS,
            "Your code passes the same scenario if each tool takes only `text`.",
            always=True,
        ),
        Retest(
            without_the_team,
            rules.TEAM,
            "Your code passes the same scenario without agents and without keyword arguments.",
            always=True,
        ),
        Retest(
            with_a_larger_budget,
            "budget.budget_is_usable",
            "Your code passes the same scenario with a larger max_turns.",
        ),
    ],
    write=reader.write,
)
