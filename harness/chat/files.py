"""Reads and writes this kind of scenario file. The tool_calls kata describes the format."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

from ..events import Event
from ..fields import Table, nearest
from ..players import approver, errors
from ..text import quote
from .protocol import usual_finish_reason
from .recorder import ANSWERS
from .scenario import (
    BEHAVIOURS,
    JSON_TYPES,
    TYPES,
    Call,
    Reply,
    Scenario,
    Tool,
    decode,
    same,
)
from .turns import Turn, turns_of

# Each request holds the whole conversation, so a run's size grows with the square of its turns.
MAX_TURNS = 100
MAX_CALLS = 100
MAX_CALLS_PLAYED = 1_000
MAX_TOOLS = 128
KEYS = (
    *("task", "specialists", "actions", "replies", "fields"),
    *("max_turns", "max_calls", "loop", "continued"),
)
JUDGE_KEYS = (*KEYS, "agents", "plain_reply", "may_refuse", "not_offered")
SETTINGS = (
    *("max_turns", "max_calls", "loop", "continued"),
    *("plain_reply", "may_refuse", "not_offered"),
)
REPLY_KEYS = ("calls", "reply", "finish_reason", "refusal", "extra", "error", "breaks_off")
CALL_KEYS = ("tool", "arguments", "approve", "reply", "error", "id", "extra")
PROTOCOL_FIELDS = {"role", "content", "tool_calls", "refusal", "id", "type", "function", "index"}
DEFAULTS = Scenario({}, [])

Results = Mapping[str, Iterator[str]]  # What each tool replies to a call with no reply of its own.


def read(file: Table) -> Scenario:
    tools = named_tools(file)
    typed = file.table("fields", list(tools))
    for name in typed:
        table = typed.table(name)
        kinds = {field: TYPES[table.choice(field, list(TYPES))] for field in table}
        tools[name] = tools[name]._replace(fields=kinds)
    return read_for(file, tools)


def read_for(file: Table, tools: Mapping[str, Tool]) -> Scenario:
    """All of the file but its tools."""
    listed = file.cast("specialists") | file.cast("actions")
    usual = {name: chain(texts, repeat(texts[-1])) for name, texts in listed.items() if texts}
    replies = file.tables("replies", REPLY_KEYS, "reply", maximum=MAX_TURNS)
    scenario = Scenario(
        tools=tools,
        replies=[_reply(reply, tools, usual) for reply in replies],
        task=file.get("task", str),
        max_turns=file.whole("max_turns", DEFAULTS.max_turns, maximum=MAX_TURNS),
        max_calls=file.whole("max_calls", DEFAULTS.max_calls),
        loop=file.get("loop", bool, False),
        continued=file.get("continued", bool, False),
        plain_reply=_optional(file, "plain_reply"),
        may_refuse=file.get("may_refuse", bool, False),
        not_offered=file.get("not_offered", bool, False),
    )
    if scenario.loop and not replies:
        raise file.fault("replies", "a loop needs at least one reply")
    played = [*scenario.replies] * (MAX_TURNS if scenario.loop else 1)
    if (calls := sum(len(one.calls) for one in played[: scenario.max_turns])) > MAX_CALLS_PLAYED:
        cause = f"they make {calls:,} calls in a run, over the limit of {MAX_CALLS_PLAYED:,}"
        raise file.fault("replies", cause)
    return scenario


def named_tools(file: Table) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for key in "specialists", "actions", "agents":
        for name in file.cast(key, MAX_TOOLS):
            check_name(file, key, name)
            if name in tools:
                cause = f"{quote(name)} is listed twice. Each tool needs its own name"
                raise file.fault(key, cause)
            tools[name] = Tool(is_action=key == "actions", is_agent=key == "agents")
    if not tools:
        raise file.fault("", 'name at least one tool, as in [specialists] finance = "It is paid"')
    return tools


def check_name(file: Table, key: str, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise file.fault(key, f"{quote(name)} should be 1 to 64 letters (A to Z), digits, _ or -")


def _reply(reply: Table, tools: Mapping[str, Tool], usual: Results) -> Reply:
    tables = reply.tables("calls", CALL_KEYS, "call", [], MAX_CALLS)
    calls = [_call(one, tools, usual) for one in tables]
    ids = [call.id for call in calls if call.id]
    if len(set(ids)) < len(ids):
        raise reply.fault("calls", "two calls have the same id")
    if "error" in reply:
        return Reply(error=_status(reply))
    text, refusal = _optional(reply, "reply"), _optional(reply, "refusal")
    breaks_off = reply.get("breaks_off", bool, False)
    return Reply(calls, text, _finish_reason(reply), refusal, _extra(reply), None, breaks_off)


def _status(reply: Table) -> int:
    status = reply.raw("error")
    if type(status) is not int or not 400 <= status <= 599:
        raise reply.fault("error", f"should be an HTTP status from 400 to 599, not {quote(status)}")
    if len(reply.data) > 1:
        raise reply.fault("error", "a reply with an error can't have any other key")
    return status


def _finish_reason(reply: Table) -> str | None:
    """Servers have reasons of their own, so any word is accepted."""
    reason = _optional(reply, "finish_reason")
    return reason and usual_finish_reason(reason.strip().lower())


def _optional(table: Table, key: str) -> str | None:
    return table.get(key, str) if key in table else None


def _call(call: Table, tools: Mapping[str, Tool], usual: Results) -> Call:
    name = call.get("tool", str)
    call.warn_if_near("tool", name, tools)
    if "approve" in call and name not in tools and not nearest(name, tools, 0.75):
        call.warn(
            "tool", f"{quote(name)} is not an action, so this call never reaches the approval gate"
        )
    is_action = name in tools and tools[name].is_action
    if is_action and "approve" not in call:
        raise call.fault("", "a call to an action must state approve = true or approve = false")
    if name in tools and not is_action and "approve" in call:
        raise call.fault(
            "approve",
            f"only a call to an action can have this key, and {quote(name)} is a specialist",
        )
    error = errors.read(call, "RuntimeError")
    if error and "reply" in call:
        raise call.fault("", "can have reply or error, but not both")
    reply = call.get("reply", str) if "reply" in call else next(usual.get(name, iter(())), None)
    return Call(
        tool=name,
        arguments=_arguments(call),
        approve=approver.read(call, BEHAVIOURS),
        result=error.text if error else reply,
        raises=errors.COMMON[error.kind] if error else None,
        id=_optional(call, "id"),
        extra=_extra(call),
    )


def _arguments(call: Table) -> str:
    value = call.raw("arguments")
    if isinstance(value, str):
        return value
    if not isinstance(value, dict):
        cause = f"should be a table, or the model's raw JSON in quotes, not {quote(value)}"
        raise call.fault("arguments", cause)
    return _as_json(call, "arguments")


def _as_json(table: Table, key: str) -> str:
    try:
        return json.dumps(table.raw(key, {}), ensure_ascii=False)
    except TypeError:
        raise table.fault(key, "JSON has no dates or times. Put them in quotes") from None


def _extra(table: Table) -> dict[str, Any]:
    extra = table.get("extra", dict, {})
    for key in extra.keys() & PROTOCOL_FIELDS:
        raise table.fault("extra", f"{quote(key)} is a field of the protocol, not an extra one")
    if json.loads(_as_json(table, "extra")) != extra:
        raise table.fault("extra", "nan is not equal to itself, so the checks can't compare it")
    return extra


def roles(scenario: Scenario) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {"specialists": [], "actions": []}
    for name, tool in scenario.tools.items():
        key = "agents" if tool.is_agent else "actions" if tool.is_action else "specialists"
        names.setdefault(key, []).append(name)
    return names


def write(scenario: Scenario) -> dict[str, Any]:
    data: dict[str, Any] = {"task": scenario.task}
    data |= {key: names for key, names in roles(scenario).items() if names}
    for key in SETTINGS:
        if getattr(scenario, key) != getattr(DEFAULTS, key):
            data[key] = getattr(scenario, key)
    data["replies"] = [_reply_keys(reply, scenario.tools) for reply in scenario.replies]
    data["fields"] = {
        name: {field: JSON_TYPES[kind] for field, kind in tool.fields.items()}
        for name, tool in scenario.tools.items()
        if not tool.takes_only_text
    }
    return data


def _reply_keys(reply: Reply, tools: Mapping[str, Tool]) -> dict[str, object]:
    calls = [_call_keys(call, tools) for call in reply.calls] or None
    keys = {
        "reply": reply.text,
        "calls": calls,
        "finish_reason": reply.finish_reason,
        "refusal": reply.refusal,
        "extra": reply.extra or None,
        "error": reply.error,
        "breaks_off": reply.breaks_off or None,
    }
    return {key: value for key, value in keys.items() if value is not None}


def _call_keys(call: Call, tools: Mapping[str, Tool]) -> dict[str, object]:
    keys: dict[str, object] = {"tool": call.tool, "arguments": call.arguments, "id": call.id}
    table = decode(call.arguments)
    is_plain = table is not None and all(type(value) in (str, bool) for value in table.values())
    if is_plain and json.dumps(table, ensure_ascii=False) == call.arguments:
        keys["arguments"] = table
    if tools[call.tool].is_action if call.tool in tools else call.approve:
        keys["approve"] = approver.written(call.approve)
    keys["extra"] = call.extra or None
    if call.raises:
        keys["error"] = call.raises.__name__ + ("" if call.result is None else f": {call.result}")
    else:
        keys["reply"] = call.result
    return {key: value for key, value in keys.items() if value is not None}


def recorded(setting: Scenario, events: Sequence[Event]) -> Scenario:
    """`setting` with the replies, answers and results of a run, such as a real model's."""
    replies = []
    turns = turns_of(events, setting.tools)
    uses = Counter(handled.call.id for turn in turns for handled in turn.calls)
    for turn in turns:
        if turn.reply:
            text, calls, reason, refusal = turn.reply.data["value"]
            usual = reason == ("tool_calls" if calls else "stop")
            kept = _recorded_calls(turn, uses)
            replies.append(Reply(kept, text, None if usual else reason or "none", refusal or None))
        elif turn.failure:
            status = getattr(turn.failure.data["error"], "status", None)
            replies.append(Reply(error=status, breaks_off=status is None))
    return replace(setting, replies=replies, loop=False)


def _recorded_calls(turn: Turn, uses: Mapping[str, int]) -> list[Call]:
    """An id is kept only if the server gave it again in another turn, which can mislead code."""
    ids = [handled.call.id for handled in turn.calls]
    calls, steps = [], list(turn.steps)
    for handled in turn.calls:
        call = Call(handled.call.tool, handled.call.arguments)
        if uses[handled.call.id] > 1 and ids.count(handled.call.id) == 1:
            call = replace(call, id=handled.call.id)
        for step in list(steps):  # In order: this call's approval, if any, and then its run.
            if step.data.get("tool", step.actor) != call.tool:
                continue
            if not same(step.data["arguments"], decode(call.arguments)):
                continue
            if step.kind == ANSWERS and call.approve:
                break
            steps = [other for other in steps if other is not step]
            if step.kind == ANSWERS:
                call = replace(call, approve=step.data["answer"] is True)
                if call.approve:
                    continue
            elif error := step.data.get("raised"):
                kind = errors.COMMON.get(type(error).__name__, RuntimeError)
                call = replace(call, raises=kind, result=str(error))
            else:
                call = replace(call, result=step.data["result"])
            break
        calls.append(call)
    return calls
