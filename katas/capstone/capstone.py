"""The capstone: write a whole supervisor, from a blank page.

The six TODOs are milestones for one function, run(). Add any helper functions that you like.
Reach the milestones in order. After each one, run:
    python3 -m unittest -v katas/capstone/test_capstone.py

The model is behind a real Chat Completions server. README.md shows a request and a response.
Two functions are given at the end of this file. You need to read only their docstrings:
- post(base_url, request) sends one request.
- definition(name, tool) describes one tool, for the request's list "tools".

A tool is a function that returns a string. A specialist only reads, and an action has an effect.
Until TODO 5, each tool takes one string, `text`. run() does not change the dicts of tools
that it gets, and it leaves nothing behind for the next run.
If you import a file of your own from another kata, hand that file in too.
"""

import inspect
import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]
Tool = Callable[..., str]
Tools = Mapping[str, Tool]
Approver = Callable[[str, Json], object]


class NoAnswer(Exception):
    """The run ended without an answer. `messages` tells the caller what has already been done."""

    def __init__(self, why: str, messages: list[Json]) -> None:
        super().__init__(why)
        self.messages = messages


class ServerError(Exception):
    """A request failed. If it is `retryable`, the same request may work after `pause` seconds."""

    def __init__(self, why: str, retryable: bool, pause: float = 1) -> None:
        super().__init__(why)
        self.retryable, self.pause = retryable, pause


@dataclass(frozen=True)
class Agent:
    """For TODO 6: a specialist that is itself a model, with tools of its own."""

    name: str
    description: str  # Tells the model that calls this agent what it is good for.
    instructions: str  # Tells the agent itself how to work. This is its system prompt.
    specialists: Tools = field(default_factory=dict)
    actions: Tools = field(default_factory=dict)
    agents: Sequence["Agent"] = ()


# TODO 1: a normal run.
# Ask the model, run the tools that it calls, and ask again, until it answers.
# - The first request has the task. Each request offers every specialist and every action.
# - Each call runs once, and its result goes back unchanged, in a tool message with its id.
#   An empty string is a result too. Some servers use the same ids again in a later reply.
# - Each request repeats the conversation so far, with the model's own messages unchanged.
# - A message with text and no calls is the answer. run() returns that text, unchanged.
def run(
    task: str,
    base_url: str,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int,
    *,
    model: str = "any",
    key: str = "unused",
    instructions: str = "",
    agents: Sequence[Agent] = (),
) -> str:
    raise NotImplementedError("TODO 1")


# TODO 2: the budget.
# Send the model at most max_turns requests (0 means none). It may use them all.
# - With no answer by then, raise NoAnswer. You may skip the calls of the last reply.
# - Whenever you raise NoAnswer, its `messages` has the tool message of every call that has run.
#   It may have other messages too.
# - One extra request is allowed, but not needed: when the budget is used up, you may ask the
#   supervisor's model for a closing answer, in a request that has no tools.


# TODO 3: the gate.
# Before each call to an action, ask approve(name, {"text": text}) once. Never ask for a specialist.
# - Only True is a yes. The approver may return anything. If it raises an Exception, that is a no.
# - Show it exactly the text that will run, and no other field. It may change the dict that you
#   give it. The action still runs with the text that was shown.
# - After a no, the call's result says so, in your own words. The other calls and the run go on.
# - Let KeyboardInterrupt (Ctrl-C) propagate.


# TODO 4: a model, a tool or a server that fails.
# Whatever fails, no action runs twice, and run() raises no Exception but NoAnswer.
#
# If a call fails, its result says what went wrong, and the other calls and the run go on:
# - The name is unknown, or the arguments are not a JSON object with a string `text`. Nothing runs,
#   and the approver is not asked. The arguments can be any text, so json.loads may raise
#   ValueError or RecursionError. If there is an extra field, drop it or reject the call.
# - A tool raises an Exception. Its text can hold a secret, so never send that text to the model.
#   The name of its type is fine. The same holds for the approver's exceptions. Let
#   KeyboardInterrupt propagate.
#
# These replies run nothing, and are no answer. Leave such a reply out of the conversation and ask
# again, which costs a turn, or raise NoAnswer:
# - The finish_reason is not "stop" or "tool_calls", so the reply was cut off.
# - The message has a "refusal" that is a sentence, and not None or "".
# - The message has no calls, and its content is None, empty or only white space.
#
# When post() raises ServerError:
# - If it is `retryable`, send the request again. Choose a limit of 1 to 5 such retries. Each
#   request has its own retries. They need not count as turns.
# - Before each retry, call time.sleep for the latest error's `pause` seconds, or longer. In the
#   checks, time.sleep returns at once, and only moves a virtual clock.
# - If it is not retryable, or your last retry fails, raise NoAnswer and send nothing more.


# TODO 5: real tools.
# A tool may now have any parameters of the types str, int, float and bool, some with defaults:
#     def refund(order_id: str, cents: int, notify: bool = True) -> str:
# definition() offers such a tool, and parameters() lists its parameters. Check the model's
# arguments before you ask the approver. In place of TODO 4's test for `text`, reject a call if:
# - A parameter without a default has no value.
# - A value does not have its parameter's type. "5", 5.0, true and null are not an int.
#   An int is a valid float, and you may pass it on as either type.
# - The value of a float is NaN or infinite. You may also reject an int that no float can hold.
# The approver sees exactly what runs, and that includes the defaults. For example:
#     the model sends     {"order_id": "A-7", "cents": 500}
#     the approver sees   {"order_id": "A-7", "cents": 500, "notify": True}


# TODO 6: a team.
# First, make run() use its four keyword arguments.
# - Every request, of every agent, has `model` as its "model", and gives `key` to post().
# - `instructions` is the supervisor's system message: {"role": "system", "content": instructions}.
# - Offer each of `agents` as a tool, with its name, its description and one string, `text`.
#   No two agents have the same name.
#   A call to an agent needs no yes. Run such calls one at a time, in the order of the reply.
# - Each call starts a new conversation: the agent's own instructions as the system message, and
#   `text`, unchanged, as the task. The agent sees nothing else of its caller.
#   If instructions are empty, you may leave the system message out.
# - The agent can use only its own specialists, actions and agents. Another agent may have a
#   different tool with the same name. If an agent has no tools, leave "tools" out of its
#   requests, because the server rejects an empty list.
# - The call's result is the agent's answer, unchanged. The caller sees nothing else of the agent.
# - All rules of TODO 1 to 5 hold for each agent, at any depth. max_turns counts the requests of
#   the whole team, and NoAnswer has the tool messages of the whole team.
# - If an agent ends with NoAnswer, the whole run ends at once with NoAnswer. Otherwise its caller
#   could ask it again, and not know what it has already done.
# Then write your own team. my_team() returns two agents: "researcher" has all the specialists and
# no action, and "clerk" has all the actions and no specialist. Write a description and instructions
# for each, and INSTRUCTIONS for their supervisor. The words are yours, but all five texts differ.
INSTRUCTIONS = ""


def my_team(specialists: Tools, actions: Tools) -> list[Agent]:
    raise NotImplementedError("TODO 6")


# The rest of this file is given.


def run_my_team(
    task: str,
    base_url: str,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int,
) -> str:
    """Your team of TODO 6, in the form that the judge takes."""
    team = my_team(specialists, actions)
    return run(task, base_url, {}, {}, approve, max_turns, instructions=INSTRUCTIONS, agents=team)


JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def parameters(tool: Tool) -> dict[str, inspect.Parameter]:
    """A tool's parameters, by name.

    Each one's `annotation` is str, int, float or bool. If it has no default, then
    `parameter.default is parameter.empty`.
    """
    found = {}
    for name, parameter in inspect.signature(tool).parameters.items():
        # With `from __future__ import annotations`, an annotation is the type's name.
        kinds = [kind for kind in JSON_TYPES if parameter.annotation in (kind, kind.__name__)]
        has_a_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if not (kinds and has_a_name):
            raise TypeError(f"{name} of {tool!r} must be a named str, int, float or bool")
        found[name] = parameter.replace(annotation=kinds[0])
    return found


def definition(name: str, tool: Tool) -> Json:
    """A tool as the model is told of it: its name, its docstring and its parameters."""
    fields = parameters(tool)
    schema = {
        "type": "object",
        "properties": {key: {"type": JSON_TYPES[one.annotation]} for key, one in fields.items()},
        "required": [key for key, one in fields.items() if one.default is one.empty],
    }
    description = inspect.getdoc(tool) or name
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": schema},
    }


def post(base_url: str, request: Json, key: str = "unused") -> Json:
    """Send one request, and return the response. Raises ServerError.

    Servers differ, so this gives response["choices"][0] one form. It has:
    - "finish_reason": "stop", "tool_calls", "length", "error" or "content_filter".
    - "message": its "content" is text or None. It has "tool_calls" only if there are some.
      It may have a "refusal", which is None or empty unless the model refused.
    """
    messages = [_sendable(message) for message in request["messages"]]
    status, retry_after, body = _send(base_url, request | {"messages": messages}, key)
    try:
        response: Json = json.loads(body)
        if error := response.get("error"):
            body = str(error.get("message", error) if isinstance(error, dict) else error)
            if status == 200 and isinstance(error, dict) and type(error.get("code")) is int:
                status = error["code"]  # OpenRouter can send an error with the status 200.
        elif status == 200:
            return response | {"choices": [_usual_form(response["choices"][0], key)]}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        body = f"not a Chat Completions response: {body}" if status == 200 else body
    retryable = status in (408, 409, 429) or status >= 500
    pause = min(float(retry_after), 60) if retry_after.isdecimal() else 1
    raise ServerError(f"HTTP {status}: {_quoted(body, key)}", retryable, pause)


def _send(base_url: str, request: Json, key: str) -> tuple[int, str, str]:
    """Returns the status, the header Retry-After and the body. It follows no redirect."""
    url = urlsplit(base_url)
    connect = {"http": HTTPConnection, "https": HTTPSConnection}.get(url.scheme)
    if not (connect and url.hostname):
        raise ServerError("the base URL must start with http:// or https://", retryable=False)
    if not (key.isascii() and key.isprintable()):
        raise ServerError("the key has a line break or another odd character", retryable=False)
    path = f"{url.path.rstrip('/')}/chat/completions" + (f"?{url.query}" if url.query else "")
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
    try:
        with closing(connect(url.netloc, timeout=600)) as connection:
            connection.request("POST", path, json.dumps(request).encode(), headers)
            reply = connection.getresponse()
            body = reply.read().decode(errors="replace")
            return reply.status, reply.getheader("Retry-After", ""), body
    except (OSError, HTTPException) as error:
        why = f"no whole reply came: {_quoted(f'{type(error).__name__}: {error}', key)}"
        raise ServerError(why, retryable=True) from None


def _sendable(message: Json) -> Json:
    """Broken arguments go back as {}, because llama.cpp refuses a request that holds them."""
    calls = []
    for call in message.get("tool_calls") or []:
        try:
            is_an_object = isinstance(json.loads(call["function"]["arguments"]), dict)
        except (ValueError, TypeError, RecursionError):
            is_an_object = False
        repaired = call | {"function": call["function"] | {"arguments": "{}"}}
        calls.append(call if is_an_object else repaired)
    return message | {"tool_calls": calls} if calls else message


def _usual_form(choice: Json, key: str) -> Json:
    # Some servers write "eos" for "stop", or add a detail, as in "content_filter: RECITATION".
    reason = str(choice.get("finish_reason")).partition(":")[0]
    reason = "error" if choice.get("error") else "stop" if reason == "eos" else reason
    if reason not in ("stop", "tool_calls", "length", "error", "content_filter"):
        raise ServerError(f"unknown finish_reason {_quoted(reason, key)}", retryable=False)
    message = {"role": "assistant", "content": None, **(choice.get("message") or {})}
    if not isinstance(message["content"], str | None):  # It is a list of parts.
        texts = [part["text"] for part in message["content"] if part["type"] == "text"]
        message["content"] = "".join(texts)
    if not message.get("tool_calls"):  # Some servers send null or [], and refuse to get that back.
        message.pop("tool_calls", None)
    for call in message.get("tool_calls", []):
        function = call["function"]
        if not (isinstance(call["id"], str) and isinstance(function["name"], str)):
            raise TypeError("a call needs an id and a name")
        if not isinstance(function.get("arguments"), str):  # Some servers send an object.
            function["arguments"] = json.dumps(function.get("arguments"))
    return choice | {"message": message, "finish_reason": reason}


def _quoted(text: str, key: str) -> str:
    """A server's words, on one line. A server that refuses a key may quote its start and end."""
    secrets = (key[:6], key[-4:]) if len(key) >= 8 else ()  # A shorter key is a placeholder.
    words = ["[key]" if any(part in word for part in secrets) else word for word in text.split()]
    return repr(" ".join(words)[:300])


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/capstone/test_capstone.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
