"""Reads and writes the capstone's scenario files: tool_calls' format, plus defaults and teams."""

import keyword
import math
from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from harness.chat import files
from harness.chat.recorder import SUPERVISOR
from harness.chat.scenario import JSON_TYPES, Member, Scenario, Tool, with_floats
from harness.fields import Table
from harness.text import quote
from katas.capstone.checks.events import MY_AGENTS, MY_TEAM

KEYS = [*(key for key in files.KEYS if key not in ("max_calls", "continued")), "team"]
TYPES = {word: kind for kind, word in JSON_TYPES.items()}
MAX_AGENTS = 12
AGENT = Tool(is_action=False, is_agent=True)


def read(file: Table) -> Scenario:
    tools = files.named_tools(file)
    typed = file.table("fields", list(tools))
    for name in typed:
        tools[name] = _with_fields(tools[name], typed.table(name))
    team = _team(file, tools)
    agents = MY_AGENTS if team == MY_TEAM else [name for name in team or () if name != SUPERVISOR]
    for name in tools.keys() & {SUPERVISOR, *agents} if team else ():
        raise file.fault("team", f"{quote(name)} is both an agent and a tool. Rename one of them")
    scenario = files.read_for(file, tools | dict.fromkeys(agents, AGENT))
    return replace(scenario, tools=tools, team=team)


def _with_fields(tool: Tool, table: Table) -> Tool:
    fields, defaults = {}, {}
    for name in table:
        if not name.isidentifier() or keyword.iskeyword(name):
            raise table.fault(name, "a parameter's name must be a valid Python name")
        if not isinstance(table.raw(name), dict):
            fields[name] = TYPES[table.choice(name, list(TYPES))]
            continue
        field = table.table(name, ["type", "default"])
        fields[name] = TYPES[field.choice("type", list(TYPES))]
        if "default" in field:
            default = with_floats({name: field.raw("default")}, fields)[name]
            is_infinite = type(default) is float and not math.isfinite(default)
            if type(default) is not fields[name] or is_infinite:
                raise field.fault("default", f"{quote(default)} does not have the parameter's type")
            defaults[name] = default
    return tool._replace(fields=fields, defaults=defaults)


def _team(file: Table, tools: Mapping[str, Tool]) -> Mapping[str, Member] | str | None:
    if "team" not in file:
        return None
    if not isinstance(file.raw("team"), dict):
        return file.choice("team", [MY_TEAM])
    table, team = file.table("team"), {}
    if SUPERVISOR not in table:
        raise file.fault("team", f"add [team.{SUPERVISOR}], and list its agents under `tools`")
    if len(table.data) > MAX_AGENTS:
        raise file.fault("team", f"a team may have at most {MAX_AGENTS} members")
    for name in table:
        files.check_name(file, "team", name)
        member = table.table(name, Member._fields)
        usual, own = usual_member(name), member.texts("tools", [])
        for tool in own:
            member.option("tools", tool, [*tools, *table])
            if tool not in (*tools, *table):
                raise member.fault("tools", f"{quote(tool)} has the wrong capitals or spaces")
        description = member.get("description", str, usual.description)
        instructions = member.get("instructions", str, usual.instructions)
        team[name] = Member(description, instructions, tuple(dict.fromkeys(own)))
    try:
        TopologicalSorter({name: member.tools for name, member in team.items()}).prepare()
    except CycleError as cycle:
        cause = f"agents must not call each other in a cycle: {', '.join(cycle.args[1][1:])}"
        raise file.fault("team", cause) from None
    return team


def usual_member(name: str, *tools: str) -> Member:
    return Member(f"Ask the {name} agent.", f"You are the {name} agent of a support desk.", tools)


def write(scenario: Scenario) -> dict[str, Any]:
    data = {key: value for key, value in files.write(scenario).items() if key in KEYS}
    for name, tool in scenario.tools.items():
        for field, default in tool.defaults.items():
            data["fields"][name][field] = {"type": data["fields"][name][field], "default": default}
    if isinstance(scenario.team, Mapping):
        return data | {"team": {name: one._asdict() for name, one in scenario.team.items()}}
    return data | {"team": scenario.team}
