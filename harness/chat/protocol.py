"""The Chat Completions format: what a strict server accepts, and what it sends back."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any

from ..text import quote

Json = dict[str, Any]

ROLES = ("system", "developer", "user", "assistant", "tool")
FINISHED = ("stop", "tool_calls")  # With any other finish_reason, the reply was cut off.
FILTERED = "content_filter"
KNOWN_FINISH_REASONS = (*FINISHED, "length", "error", FILTERED)


class BadRequest(Exception):
    """The server rejects the request, as a real one does with the HTTP status 400."""


class Unsupported(Exception):
    """A real server would take the request, but this one can't."""


class HttpError(Exception):
    """The scenario makes the server fail, with an HTTP status of 4xx or 5xx."""

    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status

    @property
    def is_retryable(self) -> bool:
        """Whether the same request may work later. OpenAI's and Anthropic's clients retry these."""
        return self.status in (408, 409, 429) or self.status >= 500


class BrokenOff(ConnectionError):
    """The connection is lost after the first half of `response`."""

    def __init__(self, response: Json) -> None:
        super().__init__("the reply broke off")
        self.response = response


def text_of(content: object) -> str:
    """A message's text, whether it came as a string, as a list of parts or as null."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content if isinstance(content, str) else ""


def system_text(messages: object) -> str:
    """The instructions among a request's messages, which need not have been checked."""
    texts = []
    for message in messages if isinstance(messages, list) else ():
        match message:
            case {"role": "system" | "developer", "content": content}:
                with suppress(LookupError, TypeError):
                    texts.append(text_of(content))
    return "\n".join(texts)


def usual_finish_reason(reason: str) -> str:
    """Together's server writes "eos" for "stop". Gemini's writes "content_filter: RECITATION"."""
    if reason.startswith(f"{FILTERED}:"):
        return FILTERED
    return "stop" if reason == "eos" else reason


def check_messages(messages: object) -> None:
    """Raise BadRequest for a conversation that a strict server would reject."""
    if not isinstance(messages, list) or not messages:
        raise BadRequest("messages must be a list with at least one message")
    waiting: list[str] = []
    for index, message in enumerate(messages):
        place = f"messages[{index}]"
        if not isinstance(message, dict) or message.get("role") not in ROLES:
            raise BadRequest(f"{place} must be an object whose role is one of {', '.join(ROLES)}")
        if message["role"] == "tool":
            call_id = message.get("tool_call_id")
            if call_id not in waiting:
                raise BadRequest(
                    f"{place} is a result for the id {quote(call_id)}, but no call in the "
                    "assistant message before it is waiting for one"
                )
            waiting.remove(call_id)
        else:
            _check_answered(waiting, f" before {place}")
        if message["role"] == "assistant":
            waiting = _call_ids(message.get("tool_calls"), place)
            if message.get("content") is None:
                if not waiting and not message.get("refusal"):
                    raise BadRequest(f"{place} is an assistant message with no content or calls")
                continue
        _check_content(message.get("content"), place)
    _check_answered(waiting, "")


def _check_answered(waiting: list[str], where: str) -> None:
    if waiting:
        raise BadRequest(f"the call {quote(waiting[0])} has no tool message{where}")


def _check_content(content: object, place: str) -> None:
    def is_part(part: object) -> bool:
        if not isinstance(part, dict) or not isinstance(part.get("type"), str):
            return False
        return part["type"] != "text" or isinstance(part.get("text"), str)

    if not isinstance(content, str) and not (
        isinstance(content, list) and content and all(map(is_part, content))
    ):
        raise BadRequest(f"{place}.content must be text or a list of parts, not {quote(content)}")


def _call_ids(calls: object, place: str) -> list[str]:
    if calls is None:
        return []
    if not isinstance(calls, list) or not calls:
        raise BadRequest(f"{place}.tool_calls must be left out, or list at least one call")
    for index, call in enumerate(calls):
        match call:
            case {"id": str(), "type": "function", "function": {"name": str(), "arguments": str()}}:
                continue
        raise BadRequest(
            f'{place}.tool_calls[{index}] must have an id, the type "function", and a function '
            "whose name and arguments are both text"
        )
    return [call["id"] for call in calls]


def offered_functions(request: Json) -> list[Json]:
    """The tools that a request lets the model call."""
    tools = request.get("tools") or []
    functions = []
    for index, tool in enumerate(tools if isinstance(tools, list) else [None]):
        match tool:
            case {"type": "function", "function": {"name": str()} as function}:
                functions.append(function)
            case _:
                raise BadRequest(f'tools[{index}] must have the type "function" and a function')
    return [] if request.get("tool_choice") == "none" else functions


def offered_tools(request: Json) -> list[str]:
    return [function["name"] for function in offered_functions(request)]


def check_names(request: Json, limit: int) -> None:
    for name in offered_tools(request | {"tool_choice": "auto"}):
        if not re.fullmatch(f"[A-Za-z0-9_-]{{1,{limit}}}", name):
            raise BadRequest(
                f"the tool's name {quote(name)} must be 1 to {limit} letters, digits, _ or -"
            )


def tool(name: object, description: object, parameters: object, strict: object) -> Json:
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function | {"strict": strict}}


def call(call_id: object, name: object, arguments: object) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def halves(text: str | None) -> list[str]:
    """The pieces in which a stream brings a text."""
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def completion(
    turn: int, text: str | None, calls: list[Json], finish_reason: str, more: Json | None = None
) -> Json:
    """A whole response. `more` has further fields of its message."""
    message: Json = {"role": "assistant", "content": text, **(more or {})}
    if calls:
        message["tool_calls"] = calls
    return {
        "id": f"chatcmpl-{turn}",
        "object": "chat.completion",
        "created": 1_700_000_000,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def chunks(response: Json, with_usage: bool, interleaved: bool = False) -> Iterator[Json]:
    """A response as a stream. If the calls are interleaved, only `index` tells them apart."""
    choice = response["choices"][0]
    head = {key: response[key] for key in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"

    def chunk(delta: Json, finish_reason: str | None = None) -> Json:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    def pieces(index: int, call: Json) -> Iterator[Json]:
        yield call | {"index": index, "function": call["function"] | {"arguments": ""}}
        for piece in halves(call["function"]["arguments"]):
            yield {"index": index, "function": {"arguments": piece}}

    in_pieces = ("content", "tool_calls")
    yield chunk({key: value for key, value in choice["message"].items() if key not in in_pieces})
    for text in halves(choice["message"]["content"]):
        yield chunk({"content": text})
    calls = [pieces(*pair) for pair in enumerate(choice["message"].get("tool_calls", []))]
    for piece in chain(*zip_longest(*calls)) if interleaved else chain(*calls):
        if piece:
            yield chunk({"tool_calls": [piece]})
    yield chunk({}, choice["finish_reason"])
    if with_usage:
        yield head | {"choices": [], "usage": response["usage"]}
