"""An API at the server's edge. Behind the edge, everything is in the Chat Completions format."""

import json
from collections.abc import Iterator

from . import protocol
from .protocol import BadRequest, Json, Unsupported

API = "served_as"  # A request that came through the edge names its API under this key.


class Api:
    """Chat Completions itself. Each other API translates to it, and back."""

    name = "Chat Completions"
    # Frameworks look for the server's usual words before they shorten the history.
    context_too_long = "This model's maximum context length is exceeded. Shorten the messages."

    def read(self, request: Json) -> Json:
        """Raises BadRequest or Unsupported."""
        tools = request.get("tools")
        if tools == []:
            raise BadRequest("tools must be left out, or list at least one tool")
        for key in "tool_choice", "parallel_tool_calls":
            if request.get(key) is not None and tools is None:
                raise BadRequest(f"{key} is only allowed in a request that has tools")
        if request.get("functions"):
            raise Unsupported("the request has `functions`, which `tools` has replaced")
        if isinstance(tools, list) and any(kind_of(tool) == "custom" for tool in tools):
            raise Unsupported("the request has a custom tool. Only functions are served")
        protocol.check_names(request, 64)
        return request

    def write(self, response: Json, request: Json) -> Json:
        """The answer to `request`, which is as the client sent it."""
        return response

    def stream(self, answer: Json, request: Json) -> Iterator[str]:
        """What `write` gave, as server-sent events."""
        options = request.get("stream_options")
        with_usage = isinstance(options, dict) and bool(options.get("include_usage"))
        # The openai package parses a strict tool's call as soon as a piece of another arrives.
        is_strict = any(function.get("strict") for function in protocol.offered_functions(request))
        for chunk in protocol.chunks(answer, with_usage, interleaved=not is_strict):
            yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"


def check_model(request: Json) -> None:
    """Each of the three APIs needs the name of a model."""
    if not (isinstance(request.get("model"), str) and request["model"]):
        raise BadRequest("model is required. Any name will do")


def named_event(event: Json) -> str:
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def kind_of(value: object) -> object:
    return value.get("type") if isinstance(value, dict) else None


def objects(value: object, place: str) -> list[Json]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise BadRequest(f"{place} must be a list of objects")
    return value


def text_in(content: object, place: str) -> str:
    """The text of a string, or of a list of parts."""
    if isinstance(content, str):
        return content
    return "".join(str(part.get("text", "")) for part in objects(content, place))
