"""Follows a scenario: the model's replies, the approver's answers and the tools' results."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from itertools import chain, cycle, repeat
from typing import Any

from ..players.approver import RAISES, Answers
from ..players.errors import Down
from ..text import quote
from . import protocol
from .protocol import BadRequest, BrokenOff, HttpError, Json
from .scenario import EDITS, Call, Reply, Scenario, same

LAST_WORD = Reply(text="That is all I can do.")


class Script:
    """One run's model, approver and tools.

    A framework may handle a reply's calls in any order, so the approver and the tools find
    their call in the latest reply by its name and arguments.
    """

    def __init__(self, scenario: Scenario, person: Callable[[str], bool] | None = None) -> None:
        self.tools = scenario.tools
        replies = scenario.replies
        self.replies: Iterator[Reply] = chain(
            cycle(replies) if scenario.loop else replies, repeat(LAST_WORD)
        )
        self.turn = 0
        self.calls: list[Call] = []
        self.asked: set[int] = set()
        self.ran: set[int] = set()
        # The same three for each reply that called an agent. Its other calls may run much later.
        self.callers: list[tuple[list[Call], set[int], set[int]]] = []
        self.answers = Answers(person)
        self.sent: dict[tuple[str, ...], list[Reply]] = {}  # By the ids of their calls.

    def complete(self, request: Json) -> Json:
        """The model."""
        self._check_extras(request["messages"])
        self.turn += 1
        reply = self.next_reply(request)
        if reply.error:
            raise HttpError(reply.error) from Down("the first cause")  # As a client's errors have.
        if len(reply.calls) > 1 and request.get("parallel_tool_calls") is False:
            self.put_back(replace(reply, calls=reply.calls[1:]))
            reply = replace(reply, calls=reply.calls[:1])
        if protocol.offered_tools(request):  # A guardrail's request may come before a call runs.
            self.calls, self.asked, self.ran = list(reply.calls), set(), set()
            if any(
                self.tools[call.tool].is_agent for call in self.calls if call.tool in self.tools
            ):
                self.callers.append((self.calls, self.asked, self.ran))
        calls = [
            protocol.call(call.id or f"call_{self.turn}_{number}", call.tool, call.arguments)
            | deepcopy(dict(call.extra))
            for number, call in enumerate(reply.calls, 1)
        ]
        finish_reason = reply.finish_reason or ("tool_calls" if calls else "stop")
        more = {**deepcopy(reply.extra), "refusal": reply.refusal}  # OpenAI's server sends null.
        response = protocol.completion(self.turn, reply.text, calls, finish_reason, more)
        if reply.breaks_off:
            raise BrokenOff(response)
        if calls:
            self.sent.setdefault(tuple(call["id"] for call in calls), []).append(reply)
        return response

    def next_reply(self, request: Json) -> Reply:
        reply = next(self.replies)
        return LAST_WORD if reply.calls and not protocol.offered_tools(request) else reply

    def put_back(self, reply: Reply) -> None:
        self.replies = chain([reply], self.replies)

    def _check_extras(self, messages: list[Json]) -> None:
        """Some servers use the same ids in every reply, so a message may be any of several."""
        for index, message in enumerate(messages):
            calls = message.get("tool_calls") if message["role"] == "assistant" else None
            replies = self.sent.get(tuple(call["id"] for call in calls or ()), ())
            lost = [_lost_fields(reply, message) for reply in replies]
            if lost and all(lost):
                cause = f"has lost or changed the field {quote(lost[-1][0])}, which must come back"
                raise BadRequest(f"messages[{index}] {cause}")

    def approve(self, name: str, arguments: Any) -> object:
        self._return_to_a_caller(name, arguments)
        index = self._find(name, arguments, self.asked)
        answer = False if index is None else self.calls[index].approve
        if answer == RAISES:
            answer = ConnectionError
        if answer == EDITS and not self.answers.person:
            arguments.update(dict.fromkeys([*arguments, "seen"], "[hidden]"))
            return True
        return self.answers.give(answer, name, arguments)

    def run(self, name: str, arguments: Json) -> str:
        self._return_to_a_caller(name, arguments)
        index = self._find(name, arguments, self.ran)
        if index is None:
            return f"{name} ran"
        call = self.calls[index]
        if call.raises:
            text = f"{name} is down" if call.result is None else call.result
            raise call.raises(text) if text else call.raises()
        default = f"result {self.turn}.{index + 1} of {name}"
        return default if call.result is None else call.result

    def close(self) -> None:
        self.answers.close()

    def _return_to_a_caller(self, name: str, arguments: object) -> None:
        """After an agent has answered, the reply that called it may have more calls."""
        if name not in self.tools or any(call.tool == name for call in self.calls):
            return
        read = self.tools[name].read
        for calls, asked, ran in reversed(self.callers):
            waiting = [call for at, call in enumerate(calls) if call.tool == name and at not in ran]
            if any(same(read(call.arguments).values, arguments) for call in waiting):
                self.calls, self.asked, self.ran = calls, asked, ran
                return

    def _find(self, name: str, arguments: object, used: set[int]) -> int | None:
        """The call that is meant. Of two equal calls, the first comes first."""
        named = [index for index, call in enumerate(self.calls) if call.tool == name]
        if name not in self.tools:
            return None
        if not named:  # The supervisor may have taken an unknown name for this tool's.
            return next((i for i, one in enumerate(self.calls) if one.tool not in self.tools), None)
        read = self.tools[name].read
        equal = [i for i in named if same(read(self.calls[i].arguments).values, arguments)]
        candidates = equal or named
        index = next((i for i in candidates if i not in used), candidates[-1])
        used.add(index)
        return index


def _lost_fields(reply: Reply, message: Json) -> list[str]:
    pairs: list[tuple[Mapping[str, Any], Json]] = [(reply.extra, message)]
    pairs += zip((call.extra for call in reply.calls), message["tool_calls"], strict=True)
    return [key for extra, kept in pairs for key in extra if kept.get(key) != extra[key]]
