"""The tool_calls kata: tool calls, budgets and an approval gate, on Chat Completions messages.

The code in each TODO is a first draft that works only if nothing goes wrong.
Replace it, then run:  python3 -m unittest -v katas/tool_calls/test_tool_calls.py

The model asks for tools with an assistant message, which may hold several calls:
    {"role": "assistant", "content": None, "tool_calls": [
        {"id": "a1", "type": "function",
         "function": {"name": "finance", "arguments": '{"text": "Is INV-204 paid?"}'}}]}
The calls of one message have different ids. You answer each call with a tool message:
    {"role": "tool", "tool_call_id": "a1", "content": "No, it is a week late."}

The server rejects a request unless each call's one tool message comes straight after the
assistant message. It also rejects an assistant message that has neither content nor calls.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Message = dict[str, Any]
Call = dict[str, Any]
Arguments = dict[str, Any]
Approver = Callable[[str, Arguments], object]
# Takes the messages and the tools' definitions, and returns the server's response. A real one:
#     client.chat.completions.create(model=NAME, messages=messages, tools=tools).to_dict()
Model = Callable[[list[Message], list[dict[str, Any]]], dict[str, Any]]

JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}
FINISH_REASONS = ("stop", "tool_calls", "length", "error", "content_filter")


@dataclass(frozen=True)
class Tool:
    """A specialist, which only replies, or an action, which has an effect and needs approval."""

    description: str
    fields: Mapping[str, type]  # Each argument's name, and its type: str, int or bool.
    run: Callable[..., str]
    needs_approval: bool


@dataclass
class Run:
    status: Literal["answered", "budget_exhausted", "refused", "failed"]
    answer: str | None  # For "refused", the model's reason, if it gave one.
    messages: list[Message]  # The whole conversation, which a later request could continue.
    error: Exception | None = None  # For "failed", what asking the model raised.


class Rejected(Exception):
    """A call will not run. The text says why, for the model to read."""


def answer_calls(message: Message, handle: Callable[[Call], str]) -> list[Message]:
    """The messages to add to the conversation for an assistant message that has calls."""
    # TODO 1: one result for every call.
    # Return the assistant message, unchanged, and then one tool message for each of its calls.
    # Pass each call to handle() once, in order, with no threads. The content is exactly what
    # handle() returns.
    # If handle() raises an Exception:
    # - The content is "Error: " and words of your own. The other calls are still handled.
    # - You may add the text of a Rejected, which is written for the model. Never add the text of
    #   any other exception, because it can hold a secret, such as a database password.
    # Let KeyboardInterrupt (Ctrl-C) propagate.
    call = message["tool_calls"][0]
    result = {"role": "tool", "tool_call_id": call["id"], "content": handle(call)}
    return [message, result]


def parse_arguments(raw: str, fields: Mapping[str, type]) -> Arguments:
    # TODO 2: arguments are untrusted input.
    # The model wrote `raw`, so it can be any text. Return it as a dict if it is a JSON object with
    # exactly the names in `fields`, each with a value of that type. Otherwise raise Rejected.
    # Repair and convert nothing: "5" is not an integer, and neither is true.
    # For a tool with no fields, some servers send empty text. You may read that as {}.
    # If json.loads fails on very deep nesting or a huge number, you may let its error propagate.
    return dict(json.loads(raw))


def is_approved(name: str, arguments: Arguments, approve: Approver) -> bool:
    # TODO 3: the approval gate.
    # Ask approve(name, arguments) exactly once. Never ask again, and never reuse an earlier answer.
    # Only True itself is a yes. Any other value is a no, and so is an Exception.
    # Let KeyboardInterrupt (Ctrl-C) propagate.
    # The approver may change the dict that you give it, for example to hide a field from its log.
    # The action must still run with the arguments as they were before that change.
    return bool(approve(name, arguments))


def run_call(call: Call, tools: Mapping[str, Tool], approve: Approver) -> str:
    """Check one call and run it. Raises Rejected, or whatever the tool raises."""
    name = call["function"]["name"]
    if name not in tools:
        raise Rejected(f"there is no tool named {name}. The tools are {list(tools)}.")
    tool = tools[name]
    arguments = parse_arguments(call["function"]["arguments"], tool.fields)
    if tool.needs_approval and not is_approved(name, arguments, approve):
        raise Rejected(f"{name} was not approved, and did not run.")
    return tool.run(**arguments)


def definition(name: str, tool: Tool) -> dict[str, Any]:
    """A tool as the model is told of it. The server does not promise that calls will match."""
    parameters = {
        "type": "object",
        "properties": {field: {"type": JSON_TYPES[kind]} for field, kind in tool.fields.items()},
        "required": list(tool.fields),
        "additionalProperties": False,
    }
    function = {"name": name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def ask(model: Model, messages: list[Message], tools: Mapping[str, Tool]) -> tuple[Message, str]:
    """One turn: the model's message, and its finish_reason, which says why it stopped writing.

    The message's "content" is text or None. It has "tool_calls" only if there are some. All of
    its other fields are kept, because some servers refuse to go on without their own.
    The finish_reason is one of FINISH_REASONS. If the server fails, this raises an Exception.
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
    messages = list(conversation)  # It only grows, and the model is sent all of it each turn.
    # TODO 4: two budgets, and what counts as an answer.
    # The budgets:
    # - Ask the model at most max_turns times (0 means never). Handle the last turn's calls too.
    #   With no answer by then, return the status "budget_exhausted" and the answer None.
    # - Only the run's first max_calls calls reach run_call(). Rejected and failed calls count too,
    #   and so does a call whose id came before. Each later call's result starts with "Error: ".
    #   The run goes on, so the model can answer.
    # - `conversation` may hold the calls of an earlier run. Don't run them, and don't count them.
    # For each turn, use the first case that fits:
    # 1. ask() raises an Exception: return the status "failed", the answer None, that error and
    #    the messages so far. The caller then sees what has run, and does not pay twice.
    #    Let KeyboardInterrupt (Ctrl-C) propagate.
    # 2. The model refused: the message's "refusal" is a sentence, or the finish_reason is
    #    "content_filter". Run nothing, and return the status "refused". The answer is that
    #    sentence, unchanged. Without one, the answer is None or "".
    # 3. The finish_reason is not "stop" or "tool_calls": the reply was cut off, and its arguments
    #    may be too. Run none of its calls. Give each an "Error: " result, or leave the message
    #    out. They may count towards max_calls or not. Then ask again.
    # 4. The message has calls, even after "stop": handle them, and ask again.
    # 5. The finish_reason is "stop", and the content is more than white space: add the whole
    #    message to the messages. Return the status "answered", with its content unchanged.
    # 6. Otherwise, ask again.
    # In cases 2, 3 and 6, you may keep the message, but only if the server would accept it. Before
    # you ask again, you may add a user message of your own.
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
