"""Kata 1's model, `next_step(history)`, on top of a real one.

    model = StepModel(client, code.Step, {"finance": "Invoices"}, {"send_email": "Sends an email"})
    run = code.run_supervisor(task, model, specialists, actions, approve)

Each specialist and action is a tool with one argument, `text`. What the loop adds to its history
after a step goes back as that tool call's result, so the model sees its own earlier calls.
"""

import inspect
import json
import re
from collections import deque
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from harness.chat.protocol import FINISHED
from harness.live.client import Message, Reply

StepT = TypeVar("StepT")

INSTRUCTIONS = "You are a supervisor. Use the tools to do the task, then answer in a few words."
PARAMETERS = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
BAD_ARGUMENTS = 'Error: nothing ran. The arguments must be whole JSON, like {"text": "..."}.'
CUT_OFF = "Error: nothing ran, as your reply was cut off. Send the call again, and keep it short."
NO_ANSWER = "Your reply was empty or cut off. Call a tool, or give a short answer."


class Completes(Protocol):
    def complete(self, messages: Sequence[Message], tools: Sequence[Message], /) -> Reply: ...


class _Proposal(NamedTuple):
    """A step, the tool call that it came from, and what to say in place of the loop's words."""

    kind: str
    name: str
    text: str
    call_id: str | None = None
    complaint: str = ""


def describe(functions: Mapping[str, Callable[..., object]]) -> dict[str, str]:
    """Names with descriptions for a model: each function's docstring, or else its name."""
    return {
        name: (inspect.isfunction(function) and inspect.getdoc(function)) or name
        for name, function in functions.items()
    }


def tool_name(name: str, taken: Container[str]) -> str:
    """The protocol allows 64 letters, digits, _ and -, and one tool a name."""
    plain = tool = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:56] or "tool"
    number = 1
    while tool in taken:
        number += 1
        tool = f"{plain}_{number}"
    return tool


class StepModel(Generic[StepT]):
    """The model of one run. `specialists` and `actions` map names to descriptions.

    `step(kind, name, text)` makes the learner's Step. Several calls in one reply become one step
    each. A reply that can't be used becomes a call to a name that nobody has: nothing runs, the
    model is told why, and it costs a turn, so the loop's budget bounds the requests.
    """

    def __init__(
        self,
        client: Completes,
        step: Callable[[Any, str, str], StepT],
        specialists: Mapping[str, str],
        actions: Mapping[str, str],
        instructions: str = INSTRUCTIONS,
    ) -> None:
        self.messages: list[Message] = [{"role": "system", "content": instructions}]
        self._client = client
        self._step = step
        self._tools: list[Message] = []
        self._targets: dict[str, tuple[str, str]] = {}  # The kind and name behind each tool's name.
        self._waiting: deque[_Proposal] = deque()
        self._last = _Proposal("answer", "", "")
        self._lines_read = 0
        for kind, members in ("call", specialists), ("act", actions):
            for name, description in members.items():
                self._offer(kind, name, description)

    def next_step(self, history: Sequence[str]) -> StepT:
        self._tell("\n".join(map(str, history[self._lines_read :])))
        self._lines_read = len(history)
        if not self._waiting:
            self._waiting.extend(self._ask())
        self._last = self._waiting.popleft()
        return self._step(self._last.kind, self._last.name, self._last.text)

    def _offer(self, kind: str, name: str, description: str) -> None:
        tool = tool_name(name, self._targets)
        self._targets[tool] = kind, name
        function = {"name": tool, "description": description, "parameters": PARAMETERS}
        self._tools.append({"type": "function", "function": function})

    def _tell(self, news: str) -> None:
        content = self._last.complaint or news or "(no result)"
        if self._last.call_id is None:
            self.messages.append({"role": "user", "content": content})
        else:
            call_id = self._last.call_id
            self.messages.append({"role": "tool", "tool_call_id": call_id, "content": content})

    def _ask(self) -> list[_Proposal]:
        reply = self._client.complete(self.messages, self._tools)
        message, content = reply.message, reply.message["content"] or ""
        if refusal := message.get("refusal"):
            return [_Proposal("answer", "", f"The model refused: {refusal}")]
        if calls := message.get("tool_calls"):
            self.messages.append(message)
            return list(map(self._proposal if reply.finish_reason in FINISHED else _cut_off, calls))
        self.messages.append(message | {"content": content})
        if not reply.answer.strip():
            return [_Proposal("call", "(an empty or cut-off reply)", content, None, NO_ANSWER)]
        return [_Proposal("answer", "", content)]

    def _proposal(self, call: Message) -> _Proposal:
        tool, arguments = call["function"]["name"], call["function"]["arguments"]
        try:
            text = json.loads(arguments)["text"].encode(errors="replace").decode()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return _Proposal(
                "call", f"({tool}, bad arguments)", arguments, call["id"], BAD_ARGUMENTS
            )
        kind, name = self._targets.get(tool, ("call", tool))
        return _Proposal(kind, name, text, call["id"])


def _cut_off(call: Message) -> _Proposal:
    """The server may have closed the JSON itself, so whole arguments prove nothing."""
    tool, arguments = call["function"]["name"], call["function"]["arguments"]
    return _Proposal("call", f"({tool}, cut off)", arguments, call["id"], CUT_OFF)
