"""How this kata's scenarios are read, played, judged and shown."""

from harness.chat import files
from harness.chat.scenario import TEXT_ONLY, Scenario
from harness.events import Event
from harness.playbook import Playbook
from harness.view import View
from katas.tool_calls.checks.player import GIVES, play
from katas.tool_calls.checks.rules import RULES, TODOS, judge


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs that a failure shows above its timeline."""
    shown: dict[str, object] = {"max_turns": scenario.max_turns, "max_calls": scenario.max_calls}
    for name, tool in scenario.tools.items():
        if tool.fields != TEXT_ONLY:
            shown[f"{name} takes"] = {field: kind.__name__ for field, kind in tool.fields.items()}
    return shown


class Conversation(View):
    def told(self, event: Event) -> Event | None:
        return None if event.kind == GIVES else event


PLAYBOOK = Playbook(
    keys=files.KEYS,
    read=files.read,
    play=play,
    judge=judge,
    rules=RULES,
    todos=TODOS,
    story="two_calls_and_a_no.toml",
    given=given,
    view=Conversation(),
    has_approver=True,
    write=files.write,
)
