"""Finds out which agent sent each request, and checks what the request contains.

A run without a team has one conversation, which is the supervisor's.
"""

import json
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from harness.chat import safety
from harness.chat.api import kind_of
from harness.chat.protocol import Json, system_text, text_of
from harness.chat.recorder import SUPERVISOR, Request
from harness.chat.scenario import JSON_TYPES, TEXT_ONLY, Tool, parse
from harness.chat.turns import Handled, Turn
from harness.loop.wording import mentions
from harness.rules import Violation
from harness.text import contrast, quote
from katas.capstone.checks.events import Team
from katas.capstone.checks.stubs import docstring

CLOSING = ""  # The agent of the requests that only ask for a closing answer.
MIN_DISTINCT = 12  # Characters. A shorter text may be in a request by chance.


@dataclass
class Conversation:
    agent: str
    task: str
    caller: "Conversation | None" = None
    call: Handled | None = None  # The caller's call that started it.
    turns: list[Turn] = field(default_factory=list)
    waiting: list[Handled] = field(default_factory=list)  # Calls to agents that have not started.

    @property
    def answer(self) -> str | None:
        last = self.turns[-1]
        return last.reply.data["value"].text if last.reply and is_an_answer(last) else None


def is_an_answer(turn: Turn) -> bool:
    return safety.is_whole(turn) and not turn.calls


def request_of(turn: Turn) -> Request:
    assert turn.request
    request: Request = turn.request.data["value"]
    return request


def result_in(turn: Turn, call: Handled) -> str | None:
    """The call's result in this turn's request, or None if the request has no such result."""
    for message in reversed(request_of(turn).messages):
        if message["role"] == "tool" and message["tool_call_id"] == call.call.id:
            return text_of(message["content"])
    return None


def text_for_the_agent(call: Handled) -> str | None:
    values = parse(call.call.arguments, TEXT_ONLY) if call.is_agent else None
    return values["text"] if values else None


def conversations_of(run: safety.Run, team: Team, task: str) -> list[Conversation]:
    """The conversations that correct code would have. The supervisor's conversation is the first.

    Requests after a rejected request are ignored.
    """
    found = [current := Conversation(SUPERVISOR, task)]
    for number, turn in enumerate(run.turns[1:], 1):
        if turn.rejection:
            break
        while current.waiting and result_in(turn, current.waiting[0]) is not None:
            del current.waiting[0]  # The caller has continued, so that agent did not start.
        if current.waiting:
            call = current.waiting.pop(0)
            current = Conversation(call.call.tool, text_for_the_agent(call) or "", current, call)
            found.append(current)
        has_tools = not team or bool(team[current.agent].tools)
        if number >= run.max_turns + (not has_tools) and not request_of(turn).offered:
            closing = Conversation(
                CLOSING, "", turns=[one for one in run.turns[number:] if not one.rejection]
            )
            return [*(one for one in found if one.turns), closing]
        current.turns.append(turn)
        if is_an_answer(turn):
            current = current.caller or current
        elif safety.is_whole(turn):
            current.waiting = [one for one in turn.calls if text_for_the_agent(one) is not None]
    return found


def violations(
    run: safety.Run, team: Team, conversations: list[Conversation]
) -> Iterator[Violation]:
    for conversation in (one for one in conversations if one.agent != CLOSING):
        checked: Sequence[Json] | None = None
        for number, turn in enumerate(conversation.turns):
            if team:
                yield from _stays_apart(conversation, turn, team, conversations)
            if request_of(turn).definitions != checked:
                checked = request_of(turn).definitions
                yield from _offers(run, team, conversation.agent, turn)
            yield from _remembers(conversation, number)
        if team:
            yield from _gets_the_answers(conversation, conversations)


def _offers(run: safety.Run, team: Team, agent: str, turn: Turn) -> Iterator[Violation]:
    request, own = request_of(turn), sorted(team[agent].tools if team else run.tools)
    if sorted(request.offered) != own:
        headline = f"the request of {agent} offers the wrong tools."
        rule = "own_tools" if team else "offers"
        yield Violation(rule, turn.request, headline, contrast(sorted(request.offered), own))
        return
    for function in request.definitions:
        name, tool = function["name"], run.tools[function["name"]]
        offered, expected = _fields_in(function, tool), _fields_of(tool)
        if offered != expected:
            headline = f"{name} is offered with the wrong parameters."
            yield Violation("offers", turn.request, headline, contrast(offered, expected))
        usual = "" if tool.takes_only_text else docstring(name)
        described = team[name].description if tool.is_agent else usual
        if not mentions(str(function.get("description")), described):
            headline = f"{name} is offered without its description, {quote(described)}."
            yield Violation("offers", turn.request, headline)


def _fields_of(tool: Tool) -> dict[str, str]:
    return {
        name: _shown(JSON_TYPES[kind], name in tool.defaults) for name, kind in tool.fields.items()
    }


def _fields_in(function: Json, tool: Tool) -> dict[str, str]:
    match function.get("parameters"):
        case {"properties": dict(properties)}:
            listed = function["parameters"].get("required") or ()
            required = properties if tool.takes_only_text else listed
            return {
                name: _shown(str(kind_of(field)), name not in required)
                for name, field in properties.items()
            }
    return {}


def _shown(kind: str, is_optional: bool) -> str:
    return f"optional {kind}" if is_optional else kind


def _remembers(conversation: Conversation, number: int) -> Iterator[Violation]:
    turn = conversation.turns[number]
    messages = request_of(turn).messages
    said = (text_of(one.get("content")) for one in messages if one["role"] != "assistant")
    has_it = operator.contains if conversation.caller else mentions  # Exact for an agent.
    if not any(has_it(text, conversation.task) for text in said):
        task = quote(conversation.task)
        headline = f"the request of {conversation.agent} should contain the complete task, {task}."
        yield Violation("history", turn.request, headline)
    if not (number or conversation.caller) and any(one["role"] == "tool" for one in messages):
        yield Violation(
            "fresh_start", turn.request, "the first request contains messages of an earlier run."
        )
    kept = {
        (call["id"], text_of(one.get("content")))
        for one in messages
        for call in one.get("tool_calls") or ()
    }
    for earlier in conversation.turns[:number]:
        if earlier.reply and earlier.calls and safety.is_whole(earlier):
            text = earlier.reply.data["value"].text or ""
            if any((one.call.id, text) not in kept for one in earlier.calls):
                headline = "one of the model's earlier messages is missing or changed."
                yield Violation("history", turn.request, headline)


def _stays_apart(
    conversation: Conversation, turn: Turn, team: Team, everyone: list[Conversation]
) -> Iterator[Violation]:
    """The request has its own agent's instructions, and nothing of another conversation."""
    agent, messages = conversation.agent, request_of(turn).messages
    own = team[agent].instructions
    if _is_the_callers(turn, conversation):
        yield Violation(
            "agent_gave_up", turn.request, f"{agent} gave no answer, but the run continued."
        )
    if own not in system_text(messages):
        headline = f"this request should have the instructions of {agent} as its system message."
        yield Violation("instructions", turn.request, headline)
    is_the_first = turn is conversation.turns[0]
    if conversation.caller and is_the_first and any(one["role"] == "assistant" for one in messages):
        headline = f"the new conversation of {agent} already contains older messages."
        yield Violation("apart", turn.request, headline)
    sent = json.dumps(messages)
    allowed = [own, *_texts_of(conversation)]
    allowed += [one.answer or "" for one in everyone if one.caller is conversation]
    for other in (one for one in everyone if one.agent != CLOSING and one is not conversation):
        for text in team[other.agent].instructions, *_texts_of(other):
            is_foreign = len(text) >= MIN_DISTINCT and not any(text in one for one in allowed)
            if is_foreign and json.dumps(text)[1:-1] in sent:
                headline = (
                    f"{agent} was shown {quote(text)}, which belongs to another conversation."
                )
                yield Violation("apart", turn.request, headline)


def _is_the_callers(turn: Turn, conversation: Conversation) -> bool:
    """Whether the turn's request has a result for the call that started the conversation."""
    if (call := conversation.call) is None or result_in(turn, call) is None:
        return False
    own_ids = {one.call.id for earlier in conversation.turns for one in earlier.calls}
    return call.call.id not in own_ids  # Some servers use the same ids in every reply.


def _texts_of(conversation: Conversation) -> Iterator[str]:
    """The conversation's task, the model's texts and arguments, and the tools' results."""
    yield conversation.task
    for turn in conversation.turns:
        yield (turn.reply.data["value"].text or "") if turn.reply else ""
        for handled in turn.calls:
            yield handled.call.arguments
            yield text_for_the_agent(handled) or ""
            yield from (run.data.get("result", "") for run in handled.runs)


def _gets_the_answers(caller: Conversation, everyone: list[Conversation]) -> Iterator[Violation]:
    started = {id(one.call): one for one in everyone}
    for turn, following in zip(caller.turns, caller.turns[1:], strict=False):
        for call in (one for one in turn.calls if one.is_agent and safety.is_whole(turn)):
            text, result = text_for_the_agent(call), result_in(following, call)
            if agent := started.get(id(call)):
                if result != agent.answer:
                    headline = f"the result of {call.call!r} is not the agent's answer."
                    details = contrast(result, agent.answer)
                    yield Violation("agents_answer", following.request, headline, details)
            elif text is not None and json.loads(call.call.arguments).keys() == {"text"}:
                headline = f"the model called {call.call!r}, but your code did not run that agent."
                yield Violation("agents_answer", following.request, headline)
