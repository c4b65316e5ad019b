"""The capstone: write a whole supervisor yourself.

All six TODOs describe one function, run(). Each TODO adds rules to the TODOs before it, so do
them in order. You may add helper functions and classes. After each TODO, run the checks:
    python3 -m unittest -v katas/capstone/test_capstone.py

You talk to the model through a server with the Chat Completions API, over HTTP. README.md shows a
request and a response. The end of this file has finished helper functions. To start, read the
docstrings of these two functions:
- post(base_url, request) sends one request to the server, and returns the response.
- definition(name, tool) describes one tool. Put its result into the request's list "tools".

Words in this file:
- A tool is a function that returns a string.
- In TODO 1 to 4, each tool has one parameter, the string `text`.
- A specialist is a tool that only reads. An action is a tool that has an effect, such as a refund.
- A reply is what the model sends back for one request. It may contain several calls.
- In a call, the model asks you to run one tool. The call's result is the text that you send back.
- The approver is the function `approve`.

These rules apply to all TODOs:
- run() must not change the dicts `specialists` and `actions`.
- run() must not keep any data from one run for the next run.

You may import your own code from an earlier kata. If an instructor grades your capstone, hand in
that earlier file too.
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
    """The run ended without an answer. `messages` shows the caller which calls have already run."""

    def __init__(self, why: str, messages: list[Json]) -> None:
        super().__init__(why)
        self.messages = messages


class ServerError(Exception):
    """A request failed. post() raises this error.

    If `retryable` is True, the problem may be temporary: the same request may succeed after
    `pause` seconds. If `retryable` is False, the problem is permanent, such as a wrong API key.
    """

    def __init__(self, why: str, retryable: bool, pause: float = 1) -> None:
        super().__init__(why)
        self.retryable, self.pause = retryable, pause


@dataclass(frozen=True)
class Agent:
    """For TODO 6: a model with its own instructions and tools. Another model can call it."""

    name: str
    description: str  # The calling model reads this text, to learn what the agent can do.
    instructions: str  # The agent's own model reads this text, to learn how it should work.
    specialists: Tools = field(default_factory=dict)
    actions: Tools = field(default_factory=dict)
    agents: Sequence["Agent"] = ()


# TODO 1: a normal run.
# Write a loop that asks the model and runs the model's calls, until the model answers.
# - The first request contains the task.
# - Every request offers all specialists and all actions to the model.
# - Run each call once. Send its result back unchanged, in a tool message with the call's id.
# - An empty string is a normal result.
# - A call may have the same id as a call in an earlier reply. It is still a new call.
# - Every request contains the whole conversation so far. Do not change the model's own messages.
# - If the model's message has text and no calls, that text is the answer. Return it unchanged.
# BEGIN SOLUTION
# starter: def run(
# starter:     task: str,
# starter:     base_url: str,
# starter:     specialists: Tools,
# starter:     actions: Tools,
# starter:     approve: Approver,
# starter:     max_turns: int,
# starter:     *,
# starter:     model: str = "any",
# starter:     key: str = "unused",
# starter:     instructions: str = "",
# starter:     agents: Sequence[Agent] = (),
# starter: ) -> str:
# starter:     raise NotImplementedError("TODO 1")
@dataclass
class RunState:
    """The settings and the data that all agents of one run share."""

    base_url: str
    model: str
    key: str = field(repr=False)
    approve: Approver
    turns_left: int
    messages: list[Json]  # The calls and results of all agents, for NoAnswer.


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
    supervisor = Agent("supervisor", "", instructions, specialists, actions, agents)
    state = RunState(base_url, model, key, approve, max_turns, messages=[])
    return run_agent(supervisor, task, state)


def run_agent(agent: Agent, task: str, state: RunState) -> str:
    tools = tools_of(agent, state)  # See TODO 6.
    messages = first_messages(agent, task)  # See TODO 6.
    request: Json = {"model": state.model, "messages": messages}
    if tools:
        request["tools"] = [definition(name, tool) for name, tool in tools.items()]

    def add(message: Json) -> None:
        messages.append(message)
        state.messages.append(message)

    while True:
        use_one_turn(state)  # See TODO 2.
        message = ask(request, state)  # See TODO 4.
        if not message.get("tool_calls"):
            return str(message["content"])
        add(message)
        for call in message["tool_calls"]:
            result = handle(call["function"], tools, agent, state)  # See TODO 4.
            add({"role": "tool", "tool_call_id": call["id"], "content": result})


# END SOLUTION


# TODO 2: the turn budget.
# Limit the run to max_turns turns. A turn is one request to the model.
# - Send at most max_turns requests. If max_turns is 0, the model gets no turn.
# - Do not stop earlier: the model may use all of its turns.
# - If the model has not answered after the last turn, raise NoAnswer. If the last reply has calls,
#   you may run them or skip them.
# - Every time that you raise NoAnswer, in any TODO, its `messages` must contain the tool message
#   of every call that has run. The list may contain other messages too.
# Optional: you may send one request more than max_turns, to ask the model for a final answer.
# - The extra request must offer no tools. It does not count as a turn, so you may send it even
#   if max_turns is 0.
# - If the model answers, you may return that answer instead of raising NoAnswer.
# - In a team (TODO 6), only the supervisor may send this request.
# BEGIN SOLUTION
# starter:
def use_one_turn(state: RunState) -> None:
    if state.turns_left <= 0:
        raise NoAnswer("the budget is used up", state.messages)
    state.turns_left -= 1


# END SOLUTION


# TODO 3: the approval gate.
# Run an action only after the approver has approved that call.
# - Before each call to an action, call approve(name, {"text": text}) once.
# - Do not call the approver when the model calls a specialist.
# - The call is approved only if the approver returns True. Any other value, such as "yes" or 1,
#   means that the call is denied. If the approver raises an Exception, the call is denied too.
# - The dict for the approver contains exactly the text that the action will get, and no other key.
# - The approver may change that dict. The action must still get the original text.
# - If a call is denied, its result tells the model so, in your own words. Then continue with the
#   other calls of the reply, and with the run.
# - If the approver raises KeyboardInterrupt (Ctrl-C), let that exception propagate.
# BEGIN SOLUTION
# starter:
def is_approved(name: str, arguments: Json, state: RunState) -> bool:
    try:
        return state.approve(name, dict(arguments)) is True  # Even "no" is truthy.
    except Exception:
        return False  # The approver failed, so the call is not approved.


# END SOLUTION


# TODO 4: failures.
# Handle three kinds of failure: a failed call, an unusable reply and a failed request.
# Two rules apply to all three kinds:
# - A failure never makes an action run twice.
# - NoAnswer is the only Exception that run() may raise.
#
# A. A failed call. The call's result tells the model what went wrong. Then continue with the other
# calls of the reply, and with the run.
# - A call is invalid if the tool's name is unknown, or if the arguments are not a JSON object with
#   a string `text`. For an invalid call, run no tool and do not call the approver.
# - The model can send any text as arguments, so json.loads may raise ValueError or RecursionError.
# - If the arguments have an extra field, either drop that field or treat the call as invalid.
# - If a tool raises an Exception, the call has failed too. This is true for every kind of
#   Exception, even if a specialist or an action raises NoAnswer.
# - Never send the model the text of an exception from a tool or from the approver, because that
#   text may contain a secret. You may send the name of the exception's type.
# - If a tool raises KeyboardInterrupt, let that exception propagate.
#
# B. An unusable reply. A reply is unusable in each of these cases:
# - Its finish_reason is neither "stop" nor "tool_calls". This means that the reply was cut off.
# - Its message has a "refusal" that is neither None nor "". This means that the model refused.
# - Its message has no calls, and the content is None, empty or only white space.
# Do not run the calls of an unusable reply, and do not return its text. Choose one of these:
# - Raise NoAnswer.
# - Leave the reply out of the conversation, and ask the model again. That request uses a turn.
#
# C. A failed request: post() raises ServerError. To "retry" means to send the same request again.
# - If error.retryable is True, retry. Choose the maximum number of retries yourself, from 1 to 5.
# - That maximum is per request: for each new request, count the retries from 0 again.
# - You do not have to count a retry as a turn.
# - Before each retry, wait with time.sleep for at least error.pause seconds. Use the pause of the
#   most recent error. (The checks use a virtual clock, so time.sleep takes no real time there.)
# - If error.retryable is False, or if your last retry fails, raise NoAnswer. Send no more requests.
# BEGIN SOLUTION
# starter:
MAX_RETRIES = 2


def ask(request: Json, state: RunState) -> Json:
    """Ask the model for one turn. Returns its message, which has calls or is the answer."""
    choice = post_with_retries(request, state)["choices"][0]
    message: Json = choice["message"]
    if message.get("refusal"):
        raise NoAnswer(f"the model refused: {message['refusal']!r}", state.messages)
    if choice["finish_reason"] not in ("stop", "tool_calls"):
        raise NoAnswer(f"the reply was cut off: {choice['finish_reason']}", state.messages)
    if not message.get("tool_calls") and not (message["content"] or "").strip():
        raise NoAnswer("the reply was empty", state.messages)
    return message


def post_with_retries(request: Json, state: RunState) -> Json:
    """Retry only the failed request, and never the whole run. So no action runs twice."""
    retries = 0
    while True:
        try:
            return post(state.base_url, request, state.key)
        except ServerError as error:
            if not error.retryable or retries == MAX_RETRIES:
                raise NoAnswer(f"the request failed: {error}", state.messages) from error
            retries += 1
            time.sleep(error.pause)


def handle(function: Json, tools: Tools, agent: Agent, state: RunState) -> str:
    """Run one call, if it is valid and allowed. Returns the call's result, for the model."""
    name = function["name"]
    if name not in tools:
        return f"Error: there is no tool named {name}. The tools are {list(tools)}."
    try:
        arguments = checked(json.loads(function["arguments"]), tools[name])  # See TODO 5.
    except (ValueError, RecursionError) as error:
        return f"Error: {name} did not run, because its arguments are not valid: {error}"
    if name in agent.actions and not is_approved(name, arguments, state):
        return f"Error: {name} was not approved, and did not run."
    try:
        return str(tools[name](**arguments))
    except Exception as error:
        if isinstance(error, NoAnswer) and any(other.name == name for other in agent.agents):
            raise  # See TODO 6.
        return f"Error: {name} failed with {type(error).__name__}. It may have had its effect."


# END SOLUTION


# TODO 5: tools with typed parameters.
# Check the model's arguments against the tool's parameters, before you call the approver.
# From now on, a tool may have any number of parameters of the types str, int, float and bool.
# A parameter may have a default. For example:
#     def refund(order_id: str, cents: int, notify: bool = True) -> str:
# The helper function definition(name, tool) already describes such a tool. The helper function
# parameters(tool) lists the tool's parameters.
#
# A call no longer needs a string `text`. The other rules of TODO 4 still apply.
# In addition, a call is now invalid if:
# - The model sent no value for a parameter that has no default.
# - A value does not have the type of its parameter. For an int parameter, the JSON values "5", 5.0,
#   true and null are all invalid.
# - The value for a float parameter is NaN or infinite.
# For a float parameter, an int such as 5 is valid. You may give the tool either 5 or 5.0. If the
# int is too large to convert to a float, you may treat the call as invalid.
#
# The approver must see exactly the arguments that the action will get, including the defaults:
#     the model sends     {"order_id": "A-7", "cents": 500}
#     the approver sees   {"order_id": "A-7", "cents": 500, "notify": True}
# BEGIN SOLUTION
# starter:
def checked(given: object, tool: Tool) -> Json:
    """The arguments for the tool, including the defaults. Raises ValueError if they are invalid."""
    expected = parameters(tool)
    if not isinstance(given, dict) or not given.keys() <= expected.keys():
        raise ValueError(f"send a JSON object whose fields are among {list(expected)}")
    arguments = {}
    for name, parameter in expected.items():
        if name not in given and parameter.default is parameter.empty:
            raise ValueError(f"{name} is missing")
        if name in given and not has_type(given[name], parameter.annotation):
            raise ValueError(f"{name} must be of the type {JSON_TYPES[parameter.annotation]}")
        arguments[name] = given.get(name, parameter.default)
    return arguments


def has_type(value: Any, kind: type) -> bool:
    if kind is float:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    return type(value) is kind  # isinstance would accept True as an int.


# END SOLUTION


# TODO 6: a team.
# Let the supervisor call other agents as tools, and then write a team of your own.
#
# A. Make run() use its four keyword arguments:
# - `model`: every request of every agent has this value under the key "model".
# - `key`: this is the API key. Pass it to post() with every request of every agent.
# - `instructions`: send this text as the supervisor's system message, which is
#   {"role": "system", "content": instructions}.
# - `agents`: offer each Agent to the model as a tool. The tool has the agent's name, the agent's
#   description, and one string parameter, `text`. You can assume that all agents' names differ.
#
# B. When a model (the caller) calls an agent:
# - Do not call the approver for that call.
# - If a reply has several calls to agents, run them one at a time, in the reply's order.
# - Start a new conversation for each call. Its system message is the agent's own instructions. Its
#   task is the call's `text`, unchanged. The agent sees nothing else of the caller's conversation.
# - If the instructions of an agent or of the supervisor are empty, you may omit the system message.
# - The agent can use only its own specialists, actions and agents. Two agents may have different
#   tools with the same name.
# - If an agent has no tools, omit the key "tools" from its requests. The server rejects an empty
#   list.
# - The call's result is the agent's answer, unchanged. The caller sees nothing else of the agent's
#   conversation.
#
# C. For the whole team:
# - All rules of TODO 1 to 5 apply to every agent, also to an agent that another agent has called.
# - All agents share one turn budget: max_turns limits the requests of the whole team.
# - The `messages` of NoAnswer contain the tool messages of the whole team.
# - If any agent ends with NoAnswer, the whole run ends immediately with NoAnswer. (If the run
#   continued, the caller could ask the agent again, and the agent could repeat an action.)
#
# D. Write your own team. my_team() returns a list of two agents:
# - The agent "researcher" has all the specialists and no action.
# - The agent "clerk" has all the actions and no specialist.
# Write five texts: a description and instructions for each of the two agents, and INSTRUCTIONS for
# their supervisor. Use your own words. No two of the five texts may be the same.
# BEGIN SOLUTION
# starter: INSTRUCTIONS = ""
# starter:
# starter:
# starter: def my_team(specialists: Tools, actions: Tools) -> list[Agent]:
# starter:     raise NotImplementedError("TODO 6")
def first_messages(agent: Agent, task: str) -> list[Json]:
    system = [{"role": "system", "content": agent.instructions}] if agent.instructions else []
    return [*system, {"role": "user", "content": task}]


def tools_of(agent: Agent, state: RunState) -> Tools:
    agents = {other.name: as_tool(other, state) for other in agent.agents}
    return {**agents, **agent.specialists, **agent.actions}


def as_tool(agent: Agent, state: RunState) -> Tool:
    def call_agent(text: str) -> str:
        return run_agent(agent, text, state)

    call_agent.__doc__ = agent.description
    return call_agent


INSTRUCTIONS = (
    "You run a support desk. Ask the researcher for facts, and ask the clerk to act on them. "
    "They can't see this conversation, so give them every detail. Report only what they report."
)


def my_team(specialists: Tools, actions: Tools) -> list[Agent]:
    researcher = Agent(
        name="researcher",
        description="Looks up facts, such as whether an invoice is paid. It changes nothing.",
        instructions="Look up the answer with your tools. If a tool fails, say so. Never guess.",
        specialists=specialists,
    )
    clerk = Agent(
        name="clerk",
        description="Takes one action, such as sending an email. Give it all the details.",
        instructions="Do exactly what you are asked, once. If it is not approved, say so and stop.",
        actions=actions,
    )
    return [researcher, clerk]


# END SOLUTION


# The rest of this file is finished. You don't need to change it.


def run_my_team(
    task: str,
    base_url: str,
    specialists: Tools,
    actions: Tools,
    approve: Approver,
    max_turns: int,
) -> str:
    """Run your team of TODO 6. The command `coach judge` can test this function: see README.md."""
    team = my_team(specialists, actions)
    return run(task, base_url, {}, {}, approve, max_turns, instructions=INSTRUCTIONS, agents=team)


JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def parameters(tool: Tool) -> dict[str, inspect.Parameter]:
    """A tool's parameters, by name.

    For each parameter:
    - `parameter.annotation` is its type: str, int, float or bool.
    - `parameter.default` is its default. If it has no default, that value is `parameter.empty`.
    """
    found = {}
    for name, parameter in inspect.signature(tool).parameters.items():
        # With `from __future__ import annotations`, an annotation is the type's name.
        kinds = [kind for kind in JSON_TYPES if parameter.annotation in (kind, kind.__name__)]
        has_a_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if not (kinds and has_a_name):
            raise TypeError(
                f"the parameter {name} of {tool!r} must have the type str, int, float or bool, "
                "and must not be *args, **kwargs or positional-only"
            )
        found[name] = parameter.replace(annotation=kinds[0])
    return found


def definition(name: str, tool: Tool) -> Json:
    """Describe a tool for the model: the tool's name, its docstring and its parameters."""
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
    """Send one request, and return the response. Raises ServerError if the request fails.

    The model's reply is response["choices"][0]. Servers differ in details, so this function
    converts every reply to the same form, with these two keys:
    - "finish_reason" is "stop", "tool_calls", "length", "error" or "content_filter".
    - "message" is the model's message, a dict with these keys:
        - "content" is a string or None.
        - "tool_calls" is the list of calls. This key is missing if there are no calls.
        - "refusal" is a text if the model refused. Otherwise it is None, empty or missing.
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
    """Returns the HTTP status, the header Retry-After and the body. Redirects are not followed."""
    url = urlsplit(base_url)
    connect = {"http": HTTPConnection, "https": HTTPSConnection}.get(url.scheme)
    if not (connect and url.hostname):
        raise ServerError("the base URL must start with http:// or https://", retryable=False)
    if not (key.isascii() and key.isprintable()):
        raise ServerError("the key must contain only printable ASCII characters", retryable=False)
    path = f"{url.path.rstrip('/')}/chat/completions" + (f"?{url.query}" if url.query else "")
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
    try:
        with closing(connect(url.netloc, timeout=600)) as connection:
            connection.request("POST", path, json.dumps(request).encode(), headers)
            reply = connection.getresponse()
            body = reply.read().decode(errors="replace")
            return reply.status, reply.getheader("Retry-After", ""), body
    except (OSError, HTTPException) as error:
        why = f"no complete response arrived: {_quoted(f'{type(error).__name__}: {error}', key)}"
        raise ServerError(why, retryable=True) from None


def _sendable(message: Json) -> Json:
    """Send {} instead of invalid arguments, because the llama.cpp server would reject them."""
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
    if not message.get("tool_calls"):  # Some servers send null or [], but reject it in a request.
        message.pop("tool_calls", None)
    for call in message.get("tool_calls", []):
        function = call["function"]
        if not (isinstance(call["id"], str) and isinstance(function["name"], str)):
            raise TypeError("a call needs an id and a name")
        if not isinstance(function.get("arguments"), str):  # Some servers send an object.
            function["arguments"] = json.dumps(function.get("arguments"))
    return choice | {"message": message, "finish_reason": reason}


def _quoted(text: str, key: str) -> str:
    """Put a server's text on one line. Remove the API key, which an error text may quote."""
    secrets = (key[:6], key[-4:]) if len(key) >= 8 else ()  # A shorter key is not a real key.
    words = ["[key]" if any(part in word for part in secrets) else word for word in text.split()]
    return repr(" ".join(words)[:300])


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/capstone/test_capstone.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
