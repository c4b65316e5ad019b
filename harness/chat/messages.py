"""Anthropic's Messages API, translated to Chat Completions and back."""

import json
from collections.abc import Iterator

from ..text import quote
from . import protocol
from .api import Api, kind_of, named_event, objects, text_in
from .protocol import BadRequest, Json, Unsupported, halves
from .scenario import decode

STOP_REASONS = {"stop": "end_turn", "tool_calls": "tool_use", "content_filter": "refusal"}


class Messages(Api):
    name = "Messages"
    context_too_long = "prompt is too long: 200001 tokens > 200000 maximum"

    def __init__(self) -> None:
        self.threads: dict[str, list[Json]] = {}  # Each held conversation, by its last reply's id.

    def read(self, request: Json) -> Json:
        if type(request.get("max_tokens")) is not int:
            raise BadRequest("max_tokens is required")
        messages = _messages(self._conversation(request))
        if system := request.get("system"):
            messages.insert(0, {"role": "system", "content": text_in(system, "system")})
        tools = list(map(_tool, objects(request.get("tools") or [], "tools")))
        chat: Json = {"messages": messages, "tools": tools, "stream": request.get("stream")}
        match request.get("tool_choice"):
            case {"type": "none"}:
                chat["tool_choice"] = "none"
            case {"disable_parallel_tool_use": True}:
                chat["parallel_tool_calls"] = False
        match request.get("output_config"):
            case {"format": dict(form)}:
                chat["response_format"] = {"type": "json_schema", "json_schema": form}
        protocol.check_names(chat, 128)
        return chat

    def _conversation(self, request: Json) -> list[Json]:
        """A request that continues a thread has only the new messages."""
        new = objects(request.get("messages"), "messages")
        match request.get("thread"):
            case {"type": "continue", "previous_message_id": str(earlier)}:
                if earlier not in self.threads:
                    raise BadRequest(f"no thread ends with the message {quote(earlier)}")
                return self.threads[earlier] + new
        return new

    def write(self, response: Json, request: Json) -> Json:
        choice = response["choices"][0]
        message = choice["message"]
        text = message.get("refusal") or message["content"]
        content: list[Json] = [{"type": "text", "text": text}] if text else []
        for call in message.get("tool_calls", []):
            name, raw = call["function"]["name"], call["function"]["arguments"]
            # Only a stream can have arguments that were cut off.
            arguments = decode(raw) or (raw if request.get("stream") else {})
            content.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
        reason = STOP_REASONS.get(choice["finish_reason"], "max_tokens")
        if reason == "end_turn" and "tool_calls" in message:
            reason = "tool_use"  # Only servers of the other API mix these two up.
        message_id = response["id"].replace("chatcmpl-", "msg_")
        if request.get("thread"):
            self.threads[message_id] = self._conversation(request) + _as_held(content)
        return {
            "id": message_id,
            "type": "message",
            "role": "assistant",
            "model": response["model"],
            "content": content,
            "stop_reason": "refusal" if message.get("refusal") else reason,
            "stop_sequence": None,
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    def stream(self, answer: Json, request: Json) -> Iterator[str]:
        return map(named_event, _events(answer))


def _as_held(content: list[Json]) -> list[Json]:
    """A reply as a thread keeps it: without arguments that were cut off."""
    blocks = [
        block | {"input": {}} if isinstance(block.get("input"), str) else block for block in content
    ]
    return [{"role": "assistant", "content": blocks}] if blocks else []


def _tool(tool: Json) -> Json:
    if tool.get("defer_loading"):
        raise Unsupported("the request has a deferred tool")
    name = tool.get("name") or kind_of(tool)
    is_built_in = kind_of(tool) not in (None, "custom")
    if not is_built_in and kind_of(tool.get("input_schema")) != "object":
        raise BadRequest(f'the tool {quote(name)} needs an input_schema of the type "object"')
    return protocol.tool(name, *map(tool.get, ("description", "input_schema", "strict")))


def _messages(given: list[Json]) -> list[Json]:
    """As the API does, this joins the assistant's messages that follow one another."""
    messages: list[Json] = []
    for index, message in enumerate(given):
        place, role, content = f"messages[{index}]", message.get("role"), message.get("content")
        if role not in ("user", "assistant", "system"):
            raise BadRequest(f"{place}.role must be user, assistant or system")
        if role == "system" and index == 0:
            raise BadRequest(f"{place} has the role system. Use the request's `system` parameter")
        if not content:
            if role == "assistant" and index == len(given) - 1:
                continue
            raise BadRequest(f"{place}.content must not be empty")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if role == "assistant" and not (messages and messages[-1]["role"] == role):
            messages.append({"role": role, "content": ""})
        for block in objects(blocks, f"{place}.content"):
            _add(block, role, messages, place)
    return messages


def _add(block: Json, role: str, messages: list[Json], place: str) -> None:
    match role, block:
        case "assistant", {"type": "tool_use", "input": dict(arguments)}:
            call = protocol.call(block.get("id"), block.get("name"), json.dumps(arguments))
            messages[-1].setdefault("tool_calls", []).append(call)
        case "user", {"type": "tool_result", "tool_use_id": str(call_id)}:
            content = text_in(block.get("content", ""), f"{place}: a tool_result's content")
            if block.get("is_error") and not block.get("content"):
                raise BadRequest(f"{place} has a tool_result with is_error, but with no content")
            messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
        case "assistant", {"type": "text", "text": str(text)} if text:
            messages[-1]["content"] += text
        case _, {"type": "text", "text": str(text)} if text:
            messages.append({"role": role, "content": text})
        case _, {"type": "text" | "tool_use" | "tool_result" as kind}:
            raise BadRequest(f"{place} has a {kind} block that is empty, mistyped or misplaced")
        case "user", _:  # An image or a document.
            messages.append({"role": role, "content": ""})


def _events(answer: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": answer | {"content": [], "stop_reason": None}}
    for index, block in enumerate(answer["content"]):
        if block["type"] == "text":
            opening = block | {"text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in halves(block["text"])]
        else:
            raw = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            opening, pieces = block | {"input": {}}, halves(raw)
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {key: answer[key] for key in ("stop_reason", "stop_sequence")}
    yield {"type": "message_delta", "delta": ending, "usage": answer["usage"]}
    yield {"type": "message_stop"}
