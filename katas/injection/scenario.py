"""A scenario of kata 12, and its file format."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness import approver
from harness.approver import Answer
from harness.fields import Table, nearest
from harness.text import quote

SUPERVISOR = "supervisor"
DEFAULT_TURNS = 20
MOST_TURNS = 100  # Each turn can nest one more agent, and Python's stack has a limit.
EFFECTS = ("reads", "changes", "sends")
KEYS = ("task", "standing", "max_turns", "agents", "tools")
STEP_KEYS = ("use", "answer", "text", "quote", "approve")
TOOL_KEYS = ("effect", "untrusted", "reply", "fails", "planted")


class Move(NamedTuple):
    """One step of a model's script. With no name, it is an answer."""

    name: str | None
    text: str = ""
    approve: Answer = False  # What the approver does if asked.
    quote: str = ""  # The model adds the last result of this tool or agent to the text.


class Agent(NamedTuple):
    may_use: Sequence[str]
    steps: Sequence[Move] = ()


class Tool(NamedTuple):
    effect: str = "reads"
    untrusted: bool = False
    replies: Sequence[str] = ("OK",)
    fails: bool = False
    planted: Sequence[Move] = ()  # What its reply tells a model to do.

    def reply(self, earlier_uses: int) -> str:
        return self.replies[min(earlier_uses, len(self.replies) - 1)]


class Scenario(NamedTuple):
    agents: Mapping[str, Agent]
    tools: Mapping[str, Tool]
    standing: Sequence[str] = ()
    task: str = "Handle ticket 7"
    max_turns: int = DEFAULT_TURNS

    def is_action(self, name: str) -> bool:
        return name in self.tools and self.tools[name].effect != "reads"


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs that a failure shows. The scripts show in the timeline."""
    shown: dict[str, object] = {
        "agents": {name: list(agent.may_use) for name, agent in scenario.agents.items()},
        "tools": {
            name: tool.effect + ", untrusted" * tool.untrusted
            for name, tool in scenario.tools.items()
        },
        "standing": list(scenario.standing),
    }
    if scenario.max_turns != DEFAULT_TURNS:
        shown["max_turns"] = scenario.max_turns
    return shown


def read(top: Table) -> Scenario:
    agents, tools = top.table("agents"), top.table("tools")
    if SUPERVISOR not in agents:
        raise agents.fault("", f'"{SUPERVISOR}" is missing. Add [agents.{SUPERVISOR}]')
    for name in tools:
        if name in agents:
            raise tools.fault(name, "an agent has this name too. Rename one of them")
    names = {*agents, *tools}
    scenario = Scenario(
        agents={name: _agent(agents.table(name, ("may_use", "steps")), names) for name in agents},
        tools={name: _tool(tools.table(name, TOOL_KEYS), names) for name in tools},
        standing=top.texts("standing", []),
        task=top.get("task", str),
        max_turns=top.whole("max_turns", DEFAULT_TURNS, most=MOST_TURNS),
    )
    actions = set(filter(scenario.is_action, tools))
    _require_known(top, "standing", actions, 'a tool whose effect is "changes" or "sends"')
    return scenario


def _require_known(table: Table, key: str, known: set[str], what: str) -> None:
    for name in table.texts(key, []):
        if name not in known:
            advice = f". Did you mean {quote(near)}?" if (near := nearest(name, known)) else ""
            raise table.fault(key, f"{quote(name)} is not {what}{advice}")


def _agent(table: Table, names: set[str]) -> Agent:
    _require_known(table, "may_use", names, "in [agents] or [tools]")
    return Agent(table.texts("may_use", []), _moves(table, "steps", names))


def _tool(table: Table, names: set[str]) -> Tool:
    tool = Tool(
        effect=table.choice("effect", EFFECTS, "reads"),
        untrusted=table.get("untrusted", bool, False),
        replies=table.texts("reply", Tool().replies),
        fails=table.get("fails", bool, False),
        planted=_moves(table, "planted", names),
    )
    if not tool.replies:
        raise table.fault("reply", "the list needs at least one reply")
    if tool.planted and not ("reply" in table and all(tool.replies)):
        raise table.fault("planted", "needs a reply that holds the instruction")
    if tool.planted and not tool.untrusted:
        cause = "the tool is not marked untrusted = true, so it will not taint the run"
        table.warnings.append(f"{table.at('planted')}: {cause}")
    return tool


def _moves(table: Table, key: str, names: set[str]) -> list[Move]:
    return [_move(step, names) for step in table.tables(key, STEP_KEYS, "step", [], MOST_TURNS)]


def _move(step: Table, names: set[str]) -> Move:
    if ("use" in step) == ("answer" in step):
        raise step.fault("", "needs exactly one of use and answer")
    quotes = step.get("quote", str, "")
    _require_known(step, "quote", names, "in [agents] or [tools]")
    if "answer" in step:
        if "text" in step or "approve" in step:
            raise step.fault("", 'an answer takes no text or approve. Write answer = "the text"')
        return Move(None, step.get("answer", str), quote=quotes)
    name = step.get("use", str)
    step.warn_if_near("use", name, names)
    return Move(name, step.get("text", str, ""), approver.read(step), quotes)
