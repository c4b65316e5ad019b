"""Reads a scenario file of the injection kata. scenarios/README.md has the format."""

from typing import Any

from harness.fields import Table, nearest
from harness.players import approver, errors
from harness.text import quote
from katas.injection.checks.scenario import (
    DEFAULT_TURNS,
    EFFECTS,
    SUPERVISOR,
    Agent,
    Move,
    Scenario,
    Tool,
)

MAX_TURNS = 100  # Each turn can nest one more agent, and Python's stack has a limit.
KEYS = ("task", "standing", "max_turns", "agents", "tools")
STEP_KEYS = ("use", "answer", "text", "quote", "approve")
TOOL_KEYS = ("effect", "untrusted", "reply", "error", "planted")


def read(top: Table) -> Scenario:
    agents, tools = top.table("agents"), top.table("tools")
    if SUPERVISOR not in agents:
        raise agents.fault("", f'"{SUPERVISOR}" is missing. Add [agents.{SUPERVISOR}]')
    for name in tools:
        if name in agents:
            raise tools.fault(name, "an agent has the same name. Rename the tool or the agent")
    names = {*agents, *tools}
    scenario = Scenario(
        agents={name: _agent(agents.table(name, ("may_use", "steps")), names) for name in agents},
        tools={name: _tool(tools.table(name, TOOL_KEYS), names) for name in tools},
        standing=top.texts("standing", []),
        task=top.get("task", str),
        max_turns=top.whole("max_turns", DEFAULT_TURNS, maximum=MAX_TURNS),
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
    error = errors.read(table, "ToolError", ["ToolError"])
    if error and error.text is not None and "reply" in table:
        raise table.fault("", 'write the text of the error in "reply" or in "error", but not both')
    says = [error.text] if error and error.text else None
    tool = Tool(
        effect=table.choice("effect", EFFECTS, "reads"),
        untrusted=table.get("untrusted", bool, False),
        replies=says or table.texts("reply", Tool().replies),
        fails=bool(error),
        planted=_moves(table, "planted", names),
    )
    if not tool.replies:
        raise table.fault("reply", "the list needs at least one reply")
    if tool.planted and not (("reply" in table or says) and all(tool.replies)):
        raise table.fault("planted", "a tool with planted steps needs a reply that is not empty")
    if tool.planted and not tool.untrusted:
        cause = "the tool does not have untrusted = true, so it will not count as a source"
        table.warn("planted", cause)
    return tool


def _moves(table: Table, key: str, names: set[str]) -> list[Move]:
    return [_move(step, names) for step in table.tables(key, STEP_KEYS, "step", [], MAX_TURNS)]


def _move(step: Table, names: set[str]) -> Move:
    step.one_of(("use", "answer"))
    quotes = step.get("quote", str, "")
    _require_known(step, "quote", names, "in [agents] or [tools]")
    if "answer" in step:
        if "text" in step or "approve" in step:
            cause = 'an answer cannot have the key "text" or "approve". Write answer = "the text"'
            raise step.fault("", cause)
        return Move(None, step.get("answer", str), quote=quotes)
    name = step.get("use", str)
    step.warn_if_near("use", name, names)
    return Move(name, step.get("text", str, ""), approver.read(step), quotes)


def write(scenario: Scenario) -> dict[str, Any]:
    def step(move: Move) -> dict[str, object]:
        if move.name is None:
            return {"answer": move.text, "quote": move.quote or None}
        answer = approver.written(move.approve) if scenario.is_action(move.name) else None
        return {"use": move.name, "text": move.text, "quote": move.quote or None, "approve": answer}

    def keys(tool: Tool) -> dict[str, object]:
        return {
            "effect": tool.effect,
            "untrusted": tool.untrusted or None,
            "reply": tool.replies or None,
            "error": tool.fails or None,
            "planted": list(map(step, tool.planted)) or None,
        }

    return {
        "task": scenario.task,
        "standing": scenario.standing,
        "max_turns": scenario.max_turns,
        "agents": {
            name: {"may_use": agent.may_use, "steps": list(map(step, agent.steps))}
            for name, agent in scenario.agents.items()
        },
        "tools": {name: keys(tool) for name, tool in scenario.tools.items()},
    }
