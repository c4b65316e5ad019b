"""The capstone: write a whole supervisor, from a blank page.

The TODOs below are milestones for one function, run(). Reach them in order, and after each run:
    python3 -m unittest -v katas/capstone/test_capstone.py

The model is behind a real Chat Completions server. The tool_calls kata shows its messages, and
README.md has a request and a response. Each specialist and each action is a function that takes
one string, `text`, and returns a string. A run leaves nothing behind for the next one.
"""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]
Tools = Mapping[str, Callable[[str], str]]
Approver = Callable[[str, Json], object]

MODEL = "any"


class NoAnswer(Exception):
    """The run ended without an answer. `messages` tells the caller what has already been done."""

    def __init__(self, why: str, messages: list[Json]) -> None:
        super().__init__(why)
        self.messages = messages


class ServerError(Exception):
    """A request failed. If `may_pass`, the same request may work after `pause` seconds."""

    def __init__(self, why: str, may_pass: bool, pause: float = 0) -> None:
        super().__init__(why)
        self.may_pass, self.pause = may_pass, pause


def post(base_url: str, request: Json, key: str = "unused") -> Json:
    """Send one request, and give back the response, which has a message. Raises ServerError."""
    url = urlsplit(f"{base_url.rstrip('/')}/chat/completions")
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
    connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
    try:
        with closing(connect(url.netloc, timeout=600)) as connection:
            connection.request("POST", url.path, json.dumps(request).encode(), headers)
            response = connection.getresponse()
            status, body = response.status, response.read()
        whole: Json = json.loads(body) if status == 200 else {}
        match whole:
            case {"choices": [{"message": dict(), "finish_reason": _}, *_]}:
                return whole
    except (OSError, HTTPException, ValueError) as error:
        raise ServerError(f"no whole reply came: {type(error).__name__}", True) from error
    wait = response.getheader("Retry-After", "")
    pause = min(int(wait), 60) if wait.isdecimal() else 1
    raise ServerError(f"HTTP {status}, and no message", status == 429 or status >= 500, pause)


# TODO 1: a good day.
# The model is told the task, and is offered every specialist and every action as a tool. Each of
# its calls runs once, and the whole result goes back to it. The server must accept every request:
# it wants the model's own message back whole, and one result for each call. A message with text
# and no calls is the answer. run() returns that text, unchanged.

# TODO 2: the budget.
# The model gets at most max_turns requests, and may use them all. With no answer by then, run()
# raises NoAnswer. You may first ask for a closing answer, in one more request with no tools.

# TODO 3: the gate.
# Each call to an action needs a yes of its own: True from approve(name, {"text": text}), with
# exactly the text that will run, and no other field. Nothing else is a yes, and an approver may
# return anything, or raise any Exception. A specialist needs no yes. After a no, the model is
# told, and the other calls and the run go on.

# TODO 4: a model and a server that misbehave. run() raises nothing but NoAnswer.
# - A call with an unknown name, or without a string `text` in a JSON object, runs nothing. A tool
#   may raise. In both cases the model is told, and the other calls and the run go on.
# - A finish_reason other than "stop" or "tool_calls" means that the reply was cut off. It runs
#   nothing, and is no answer. Nor is a refusal, or only white space. Ask again or raise NoAnswer.
# - Each request that fails with `may_pass` gets 1 to 5 retries, which need not count as turns.
#   Wait for `pause` seconds before each. If it still fails, or can't pass, raise NoAnswer.
# - No failure makes an action run twice.


# BEGIN SOLUTION
# starter: def run(
# starter:     task: str,
# starter:     base_url: str,
# starter:     specialists: Tools,
# starter:     actions: Tools,
# starter:     approve: Approver,
# starter:     max_turns: int,
# starter: ) -> str:
# starter:     raise NotImplementedError("TODO 1")
RETRIES = 2
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def run(
    task: str, base_url: str, specialists: Tools, actions: Tools, approve: Approver, max_turns: int
) -> str:
    tools = [definition(name, tool) for name, tool in {**specialists, **actions}.items()]
    messages: list[Json] = [{"role": "user", "content": task}]
    for _ in range(max_turns):  # The budget counts every reply, good or bad.
        message, finish_reason = ask(base_url, messages, tools)
        if message.get("refusal") or finish_reason == "content_filter":
            raise NoAnswer(f"the model refused: {message.get('refusal')}", messages)
        is_whole = finish_reason in ("stop", "tool_calls")
        if calls := message.get("tool_calls"):
            messages.append(message)  # Whole, as some servers need their own fields back.
            for call in calls:
                result = "Error: your reply was cut off, so this call did not run."
                if is_whole:
                    result = handle(call["function"], specialists, actions, approve)
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        elif is_whole and (message.get("content") or "").strip():
            return str(message["content"])
    raise NoAnswer("the budget is used up", messages)


def definition(name: str, tool: Callable[[str], str]) -> Json:
    function = {"name": name, "description": tool.__doc__ or name, "parameters": TEXT}
    return {"type": "function", "function": function}


def ask(base_url: str, messages: list[Json], tools: list[Json]) -> tuple[Json, str]:
    """One turn. Only the request is tried again, never the run, so no action is repeated."""
    request = {"model": MODEL, "messages": messages} | ({"tools": tools} if tools else {})
    retries = 0
    while True:
        try:
            choice = post(base_url, request)["choices"][0]
            return choice["message"], choice["finish_reason"]
        except ServerError as error:
            if not error.may_pass or retries == RETRIES:
                raise NoAnswer(f"the request failed: {error}", messages) from error
            retries += 1
            time.sleep(error.pause)


def handle(function: Json, specialists: Tools, actions: Tools, approve: Approver) -> str:
    """Check one call, and run it if it may run. Gives the text for the model."""
    name = function["name"]
    tool = actions.get(name) or specialists.get(name)
    if tool is None:
        return f"Error: there is no tool named {name}."
    try:
        text = json.loads(function["arguments"])["text"]
    except (ValueError, LookupError, TypeError, RecursionError):
        text = None
    if not isinstance(text, str):
        return 'Error: the arguments must be a JSON object with a string "text".'
    if name in actions and not is_approved(name, text, approve):
        return f"Error: {name} was not approved, and did not run."
    try:
        return tool(text)
    except Exception as error:
        # Only the type: an exception's text can hold a secret.
        return f"Error: {name} failed with {type(error).__name__}. It may have had its effect."


def is_approved(name: str, text: str, approve: Approver) -> bool:
    try:
        return approve(name, {"text": text}) is True  # "no" is truthy, too.
    except Exception:
        return False  # An approver who can't be reached has not said yes.


# END SOLUTION


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/capstone/test_capstone.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
