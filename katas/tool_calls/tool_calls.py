"""The tool_calls kata: tool calls, budgets and an approval gate, on Chat Completions messages.

The code in each TODO is a first draft that works only if nothing goes wrong.
Replace each draft, then run:  python3 -m unittest -v katas/tool_calls/test_tool_calls.py

The model runs on a server. When the model wants to use tools, it sends an assistant message
that contains one or more tool calls ("calls" in this file):
    {"role": "assistant", "content": None, "tool_calls": [
        {"id": "a1", "type": "function",
         "function": {"name": "finance", "arguments": '{"text": "Is INV-204 paid?"}'}}]}
The calls in one message have different ids, but a later message may use an id again.
Your code answers each call with a tool message. The content of the tool message is the result
of the call:
    {"role": "tool", "tool_call_id": "a1", "content": "No, it is a week late."}

Every request to the server contains the whole conversation. The server rejects the request
unless the conversation follows these rules:
- Each call has exactly one tool message.
- The tool messages come directly after the assistant message that contains their calls.
- Each assistant message has content, or calls, or both.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Message = dict[str, Any]
Call = dict[str, Any]
Arguments = dict[str, Any]
Approver = Callable[[str, Arguments], object]
# A Model is a function. It takes the messages and the definitions of the tools, and it returns
# the server's response. With a real server, the function would return:
#     client.chat.completions.create(model=NAME, messages=messages, tools=tools).to_dict()
Model = Callable[[list[Message], list[dict[str, Any]]], dict[str, Any]]

JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}
FINISH_REASONS = ("stop", "tool_calls", "length", "error", "content_filter")


@dataclass(frozen=True)
class Tool:
    """A function that the model can call. A tool is either a specialist or an action.

    A specialist only replies. An action changes something, so it needs approval.
    """

    description: str
    fields: Mapping[str, type]  # The name and the type (str, int or bool) of each argument.
    run: Callable[..., str]
    needs_approval: bool


@dataclass
class Run:
    status: Literal["answered", "budget_exhausted", "refused", "failed"]
    answer: str | None  # If the status is "refused", this is the model's reason, if there is one.
    messages: list[Message]  # The whole conversation. Keep it valid, so that it can be sent again.
    error: Exception | None = None  # If the status is "failed", this is the error from ask().


class Rejected(Exception):
    """Raised for a call that must not run. The exception's text tells the model the reason."""


def answer_calls(message: Message, handle: Callable[[Call], str]) -> list[Message]:
    """`message` is an assistant message with calls. handle(call) returns the result of one call."""
    # TODO 1: give every call exactly one result.
    # Return a list: first `message`, unchanged, and then one tool message for each call.
    # - Pass each call to handle() exactly once, in the order of the calls. Do not use threads.
    # - If handle() returns, the content of the tool message is exactly the returned value.
    # - If handle() raises an Exception, the content starts with "Error: ". You choose the rest of
    #   the text. Then continue with the next call.
    # - If that exception is a Rejected, you may put its text in the content. Never put the text
    #   of any other exception in the content. That text can contain a secret, such as a password.
    # - Let KeyboardInterrupt (Ctrl-C) propagate.
    call = message["tool_calls"][0]
    result = {"role": "tool", "tool_call_id": call["id"], "content": handle(call)}
    return [message, result]


def parse_arguments(raw: str, fields: Mapping[str, type]) -> Arguments:
    # TODO 2: validate the arguments of a call, and return them as a dict.
    # The model wrote `raw`, so `raw` can be any text. Raise Rejected unless all of these are true:
    # - `raw` is a JSON object.
    # - The object has exactly the names that are in `fields`.
    # - Each value has the type that `fields` gives for its name.
    # Do not repair the text, and do not convert a value. For example, with fields={"cents": int}:
    #     '{"cents": 5}'      returns {"cents": 5}
    #     '{"cents": "5"}'    raises Rejected, because a string is not an integer
    #     '{"cents": true}'   raises Rejected, because a boolean is not an integer
    # In two special cases, you have a choice:
    # - If `fields` is empty, some servers send empty text as `raw`. You may then return {}.
    # - json.loads can fail because of very deep nesting or a huge number. You may let that
    #   exception propagate.
    return dict(json.loads(raw))


def is_approved(name: str, arguments: Arguments, approve: Approver) -> bool:
    # TODO 3: ask the approver (the function `approve`), and return whether the action may run.
    # - Call approve(name, arguments) exactly once. Never ask a second time, and never reuse the
    #   answer to an earlier question.
    # - Return True only if the approver returns the value True. For any other value, such as
    #   "yes" or 1, return False.
    # - If the approver raises an Exception, return False.
    # - Let KeyboardInterrupt (Ctrl-C) propagate.
    # - The approver may change the dict that you give it, for example to hide a field from its
    #   log. The action must still run with the original arguments.
    return bool(approve(name, arguments))


def run_call(call: Call, tools: Mapping[str, Tool], approve: Approver) -> str:
    """Check one call, and run its tool. Raises Rejected, or any exception that the tool raises."""
    name = call["function"]["name"]
    if name not in tools:
        raise Rejected(f"there is no tool named {name}. The tools are {list(tools)}.")
    tool = tools[name]
    arguments = parse_arguments(call["function"]["arguments"], tool.fields)
    if tool.needs_approval and not is_approved(name, arguments, approve):
        raise Rejected(f"{name} was not approved, and did not run.")
    return tool.run(**arguments)


def definition(name: str, tool: Tool) -> dict[str, Any]:
    """Describe a tool for the model. The model can still send calls that don't match."""
    parameters = {
        "type": "object",
        "properties": {field: {"type": JSON_TYPES[kind]} for field, kind in tool.fields.items()},
        "required": list(tool.fields),
        "additionalProperties": False,
    }
    function = {"name": name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def ask(model: Model, messages: list[Message], tools: Mapping[str, Tool]) -> tuple[Message, str]:
    """Send one request to the model. This is one turn. Returns (message, finish_reason).

    - message["content"] is text or None.
    - The message has the key "tool_calls" only if it contains at least one call.
    - The message may have the key "refusal". A model that refuses the task puts its reason there.
    - The message keeps any other fields that the server added. Some servers reject the next
      request if those fields are missing.
    - finish_reason says why the model stopped writing. It is one of FINISH_REASONS.

    If the server fails, this function raises an Exception.
    """
    response = model(messages, [definition(*entry) for entry in tools.items()])
    if response.get("error"):  # Some servers send an error with the HTTP status 200.
        raise RuntimeError(f"the server sent an error: {response['error']}")
    choice = response["choices"][0]
    message = {"role": "assistant", "content": None, **(choice.get("message") or {})}
    if isinstance(message["content"], list):
        parts = message["content"]
        message["content"] = "".join(part["text"] for part in parts if part["type"] == "text")
    if not message.get("tool_calls"):
        message.pop("tool_calls", None)
    # Some servers write "eos" for "stop", or add a detail, as in "content_filter: RECITATION".
    reason = str(choice.get("finish_reason")).partition(":")[0]
    if reason not in (*FINISH_REASONS, "eos"):
        raise RuntimeError(f"the reply has the unknown finish_reason {reason!r}")
    return message, "stop" if reason == "eos" else reason


def run_agent(
    conversation: Sequence[Message],
    model: Model,
    tools: Mapping[str, Tool],
    approve: Approver,
    max_turns: int = 6,
    max_calls: int = 12,
) -> Run:
    messages = list(conversation)
    # TODO 4: write the loop that asks the model and handles its calls, until the run ends.
    # Send all of `messages` to the model in every turn. Append to this list, but never remove or
    # change a message that is in it.
    #
    # The turn budget:
    # - Ask the model at most max_turns times. If max_turns is 0, do not ask the model at all.
    # - If the reply in the last turn has calls, handle those calls too.
    # - If the model has not answered after max_turns turns, return a Run with the status
    #   "budget_exhausted" and the answer None.
    #
    # The call budget:
    # - Count the calls of the whole run. Pass only the first max_calls calls to run_call().
    # - A call counts even if it is rejected or if it fails.
    # - A call may have the same id as a call in an earlier message. It still counts as a new call.
    # - A call that is over this budget gets a result that starts with "Error: ". The run
    #   continues, so that the model can still answer.
    # - `conversation` may contain calls from an earlier run. Do not run or count those calls.
    #
    # In each turn, use the first of these six cases that applies:
    # 1. ask() raises an Exception.
    #    Return a Run with the status "failed", the answer None, the messages so far and the
    #    exception. (The messages show which actions have already run, so that nobody repeats
    #    an action such as a refund.) Let KeyboardInterrupt (Ctrl-C) propagate.
    # 2. The model refused: message.get("refusal") is a non-empty string, or the finish_reason is
    #    "content_filter".
    #    Run no calls. Return a Run with the status "refused". The answer is the "refusal" string,
    #    unchanged. If there is no such string, the answer is None or "".
    # 3. The finish_reason is neither "stop" nor "tool_calls". This means that the reply was cut
    #    off (it is incomplete), so the arguments of its calls may be incomplete too.
    #    Run none of these calls. You may drop the message. Or you may append the message, and
    #    give each call a result that starts with "Error: ". You may choose whether these calls
    #    count for the call budget. Then ask the model again.
    # 4. The message has calls. (This case applies even if the finish_reason is "stop".)
    #    Handle the calls, and ask the model again.
    # 5. The finish_reason is "stop", and the content has a character that is not white space.
    #    Append the whole message to `messages`. Return a Run with the status "answered". The
    #    answer is the content, unchanged.
    # 6. None of the cases above applies.
    #    Ask the model again.
    #
    # Two things are optional:
    # - In cases 2, 3 and 6, you may append the model's message to `messages`. If you do, the
    #   conversation must still follow the server's rules, which are at the top of this file.
    # - Before you ask the model again, you may append a user message that you write yourself.
    while True:
        message, _ = ask(model, messages, tools)
        if "tool_calls" not in message:
            return Run("answered", message["content"], [*messages, message])
        messages += answer_calls(message, lambda call: run_call(call, tools, approve))


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/tool_calls/test_tool_calls.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
