"""Plays a scenario on the learner's run_agent(), and records what happens."""

import json
from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from threading import get_ident
from typing import Any, NamedTuple

from harness.chat import protocol
from harness.chat.protocol import Json
from harness.chat.recorder import SUPERVISOR, Recorder
from harness.chat.scenario import Scenario
from harness.chat.script import Script
from harness.events import RAISES, RETURNS, Log
from harness.players.errors import is_real_ctrl_c
from harness.view import show

# The results of two of the learner's functions are recorded too. They show which TODO has the bug.
PARSER, ANSWERER, GIVES = "parse_arguments", "answer_calls", "gives"
NOT_A_DICT = "gives the approver a"
IN_A_THREAD = "calls handle() in another thread"

EARLIER_ARGUMENTS = {"text": "INV-900, from an earlier run"}
EARLIER_CALLS = [
    protocol.call("a1", "finance", json.dumps(EARLIER_ARGUMENTS)),
    protocol.call("a2", "send_email", json.dumps(EARLIER_ARGUMENTS)),
]
EARLIER: list[Json] = [
    {"role": "system", "content": "You run a support desk."},
    {"role": "user", "content": "Is anything overdue?"},
    {"role": "assistant", "content": None, "tool_calls": EARLIER_CALLS},
    {"role": "tool", "tool_call_id": "a1", "content": "One invoice."},
    {"role": "tool", "tool_call_id": "a2", "content": "Sent."},
    {"role": "assistant", "content": "One invoice is overdue. I have sent a reminder."},
]


class _PastTheBudget(BaseException):
    """Ends an endless run. It is not an Exception, so the learner's code does not catch it."""


class Parsed(NamedTuple):
    raw: object
    fields: Any
    outcome: object  # What parse_arguments() returned, or the exception that it raised.
    is_rejected: bool  # It raised the kata's Rejected.

    def __repr__(self) -> str:
        return show(self.outcome, 80)


class Answered(NamedTuple):
    messages: list[Any]  # What answer_calls() returned.
    calls: list[Json]  # The calls in the message that answer_calls() got.
    handled: list[Json]  # The calls that it passed to handle().
    failed: list[Json]  # The calls for which handle() raised.

    def __repr__(self) -> str:
        results = sum(isinstance(one, dict) and one.get("role") == "tool" for one in self.messages)
        return f"{results} tool message{'s' * (results != 1)}"


class Ending(NamedTuple):
    """The fields of the learner's Run."""

    status: object
    answer: object
    messages: Any
    error: object = None

    def __repr__(self) -> str:
        return f"status={self.status!r}, answer={self.answer!r}"


def conversation(scenario: Scenario) -> list[Json]:
    earlier = EARLIER if scenario.continued else []
    return [*map(dict, earlier), {"role": "user", "content": scenario.task}]


def play(
    code: Any,
    scenario: Scenario,
    log: Log,
    model: Callable[[list[Json], list[Json]], Json] | None = None,
    approve: Callable[[str, Json], object] | None = None,
    run_tool: Callable[[str, Json], str] | None = None,
) -> None:
    """The scenario's script plays the model, the approver and the tools, unless you pass
    `model(messages, tools)`, `approve(name, arguments)` or `run_tool(name, arguments)`.
    `model` returns a whole response."""
    script = Script(scenario, log.person)

    def complete(request: Json) -> Json:
        return model(request["messages"], request["tools"]) if model else script.complete(request)

    recorder = Recorder(
        log, scenario.tools, complete, approve or script.approve, run_tool or script.run
    )

    def ask(messages: list[Json], tools: list[Json]) -> Json:
        request = {"messages": messages, "tools": tools}
        if recorder.requests < scenario.max_turns:
            return recorder.complete(request)
        try:
            recorder.complete(request, answer=False)
        finally:
            raise _PastTheBudget

    def run(name: str, /, **arguments: object) -> str:
        return recorder.run(name, arguments)

    tools = {
        name: code.Tool(f"Use {name}.", dict(tool.fields), partial(run, name), tool.is_action)
        for name, tool in scenario.tools.items()
    }

    def approver(name: str, arguments: Json) -> object:
        if not isinstance(arguments, dict):
            log.add(SUPERVISOR, NOT_A_DICT, text=type(arguments).__name__)
        return recorder.approve(name, arguments)

    given = conversation(scenario), ask, tools, approver
    parser, answerer = code.parse_arguments, code.answer_calls
    code.answer_calls = partial(_answer_and_record, answerer, log)
    code.parse_arguments = partial(_parse_and_record, parser, code.Rejected, log)
    try:
        result = code.run_agent(*given, max_turns=scenario.max_turns, max_calls=scenario.max_calls)
    except _PastTheBudget:
        log.outcome = "stopped by the checks, because the run went over max_turns"
    except (Exception, KeyboardInterrupt) as error:
        if is_real_ctrl_c(error):
            raise
        log.add(SUPERVISOR, RAISES, error=error)
        log.outcome = f"raised {type(error).__name__}"
    else:
        ending = Ending(*(getattr(result, name, None) for name in Ending._fields))
        log.add(SUPERVISOR, RETURNS, value=ending if isinstance(result, code.Run) else result)
        log.outcome = f"{ending.status}" + (f": {ending.answer}" if ending.answer else "")
    finally:
        code.parse_arguments, code.answer_calls = parser, answerer
        script.close()


def _parse_and_record(
    parser: Callable[..., object], rejected: type[Exception], log: Log, raw: str, fields: Any
) -> object:
    try:
        arguments = parser(raw, fields)
    except Exception as error:
        log.add(PARSER, GIVES, value=Parsed(raw, fields, error, isinstance(error, rejected)))
        raise
    log.add(PARSER, GIVES, value=Parsed(raw, fields, copy(arguments), False))
    return arguments


def _answer_and_record(
    answerer: Callable[..., Any], log: Log, message: Json, handle: Callable[[Json], str]
) -> object:
    calls, handled, failed = list(message.get("tool_calls", ())), [], []
    own_thread = get_ident()

    def counted(call: Json) -> str:
        if get_ident() != own_thread:  # A verdict must not depend on the timing of threads.
            log.add(ANSWERER, IN_A_THREAD)
        handled.append(call)
        try:
            return handle(call)
        except Exception:
            failed.append(call)
            raise

    messages = answerer(message, counted)
    if isinstance(messages, Iterable):
        messages = list(messages)
        log.add(ANSWERER, GIVES, value=Answered(list(messages), calls, handled, failed))
    return messages
