"""The Chat Completions format: what a strict server accepts, and what it sends back."""

from collections.abc import Iterator
from typing import Any

from ..text import quote

Json = dict[str, Any]

ROLES = ("system", "developer", "user", "assistant", "tool")


class BadRequest(Exception):
    """The server rejects the request, as a real one does with the HTTP status 400."""


class Outage(Exception):
    """The server fails with the HTTP status 429 or 5xx. The same request may work later."""

    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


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


def offered_tools(request: Json) -> list[str]:
    """The names of the tools that a request lets the model call."""
    tools = request.get("tools") or []
    names = []
    for index, tool in enumerate(tools if isinstance(tools, list) else [None]):
        match tool:
            case {"type": "function", "function": {"name": str(name)}}:
                names.append(name)
            case _:
                raise BadRequest(f'tools[{index}] must have the type "function" and a function')
    return [] if request.get("tool_choice") == "none" else names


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


def chunks(response: Json, with_usage: bool) -> Iterator[Json]:
    """A response as a stream. The text and each call's arguments come in two pieces."""
    choice = response["choices"][0]
    head = {key: response[key] for key in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"

    def chunk(delta: Json, finish_reason: str | None = None) -> Json:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    def halves(text: str) -> list[str]:
        return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []

    in_pieces = ("content", "tool_calls")
    yield chunk({key: value for key, value in choice["message"].items() if key not in in_pieces})
    for piece in halves(choice["message"]["content"]):
        yield chunk({"content": piece})
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        yield chunk({"tool_calls": [opening]})
        for piece in halves(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, choice["finish_reason"])
    if with_usage:
        yield head | {"choices": [], "usage": response["usage"]}
