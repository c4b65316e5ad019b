"""OpenAI's Responses API, translated to Chat Completions and back."""

from collections.abc import Iterator

from ..text import quote
from . import protocol
from .api import Api, kind_of, named_event, objects, text_in
from .protocol import BadRequest, Json, Unsupported, halves

UNSERVED = ("conversation", "background", "prompt")
INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
USAGE = {
    "input_tokens": 1,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 1,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 2,
}


class Responses(Api):
    name = "Responses"
    context_too_long = "Your input exceeds the context window of this model."

    def __init__(self) -> None:
        self.stored: dict[str, list[Json]] = {}  # Each response's conversation, by its id.
        self.reasoning_ids: dict[str, str] = {}  # By the id of each call that came with the item.

    def read(self, request: Json) -> Json:
        for key in UNSERVED:
            if request.get(key):
                raise Unsupported(f"the request has `{key}`, which is not served")
        items = self._items(request)
        self._check_reasoning(items)
        messages = _messages(items)
        if instructions := request.get("instructions"):
            messages.insert(0, {"role": "system", "content": instructions})
        chat = {key: request.get(key) for key in ("tool_choice", "parallel_tool_calls")}
        chat["messages"] = messages
        chat["tools"] = list(map(_tool, objects(request.get("tools") or [], "tools")))
        match request.get("text"):
            case {"format": {"type": kind} as form}:
                chat["response_format"] = {"type": kind, "json_schema": form}
        protocol.check_names(chat, 128)
        return chat

    def _items(self, request: Json) -> list[Json]:
        given = request.get("input", [])
        if isinstance(given, str):
            given = [{"role": "user", "content": given}]
        earlier = request.get("previous_response_id")
        if earlier and str(earlier) not in self.stored:
            raise BadRequest(f"no response with the id {quote(earlier)} is stored")
        return [*self.stored.get(str(earlier), []), *objects(given, "input")]

    def _check_reasoning(self, items: list[Json]) -> None:
        """The server knows a call by its `id`. One that has only its `call_id` is accepted."""
        seen = set()
        for item in items:
            seen.add(item_id := str(item.get("id")))
            if (needed := self.reasoning_ids.get(item_id)) and needed not in seen:
                raise BadRequest(
                    f"the function_call {quote(item_id)} came back without its reasoning item "
                    f"{quote(needed)}. Send back every item of a response's output"
                )

    def write(self, response: Json, request: Json) -> Json:
        choice, number = response["choices"][0], response["id"].rpartition("-")[2]
        reason = choice["finish_reason"]
        status = "completed" if reason in ("stop", "tool_calls") else "incomplete"
        output = [item | {"status": status} for item in _output(choice["message"], number)]
        if call_ids := [item["id"] for item in output if item["type"] == "function_call"]:
            output.insert(0, _reasoning(f"rs_{number}", request))
            self.reasoning_ids |= dict.fromkeys(call_ids, f"rs_{number}")
        if request.get("store") is not False:
            self.stored[f"resp_{number}"] = self._items(request) + output
        details = {"reason": INCOMPLETE.get(reason)} if status == "incomplete" else None
        return {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": response["created"],
            "model": response["model"],
            "status": status,
            "incomplete_details": details,
            "output": output,
            "parallel_tool_calls": request.get("parallel_tool_calls") is not False,
            "tool_choice": request.get("tool_choice") or "auto",
            "tools": request.get("tools") or [],
            "usage": USAGE,
        }

    def stream(self, answer: Json, request: Json) -> Iterator[str]:
        for number, (kind, fields) in enumerate(_events(answer)):
            yield named_event({"type": f"response.{kind}", "sequence_number": number} | fields)


def _tool(tool: Json) -> Json:
    """One that runs on the server, such as web_search, becomes a function of that name."""
    if kind_of(tool) in ("namespace", "custom") or tool.get("defer_loading"):
        raise Unsupported("the request has a custom or deferred tool, or a namespace of tools")
    name = tool.get("name") if kind_of(tool) == "function" else kind_of(tool)
    return protocol.tool(name, *map(tool.get, ("description", "parameters", "strict")))


def _messages(items: list[Json]) -> list[Json]:
    """Here a result may come at any time after its call. It is moved to straight after it."""
    groups: list[list[Json]] = []  # Each is a message, and the results of its calls.
    waiting: dict[str, list[Json]] = {}
    for index, item in enumerate(items):
        kind, call_id = item.get("type") or "message", item.get("call_id")
        if kind == "message":
            content = text_in(item.get("content"), f"input[{index}].content")
            groups.append([{"role": item.get("role"), "content": content}])
        elif kind == "function_call":
            if not groups or groups[-1][-1]["role"] != "assistant":
                groups.append([{"role": "assistant"}])
            call = protocol.call(call_id, item.get("name"), item.get("arguments"))
            groups[-1][0].setdefault("tool_calls", []).append(call)
            waiting[str(call_id)] = groups[-1]
        elif kind == "function_call_output":
            if str(call_id) not in waiting:
                raise BadRequest(f"input[{index}] is an output for no call: {quote(call_id)}")
            content = text_in(item.get("output"), f"input[{index}].output")
            result = {"role": "tool", "tool_call_id": call_id, "content": content}
            waiting.pop(str(call_id)).append(result)
        elif kind != "reasoning":
            raise Unsupported(f"input[{index}] has the type {quote(kind)}, which is not served")
    for call_id in waiting:
        raise BadRequest(f"the call {quote(call_id)} has no function_call_output")
    return [message for group in groups for message in group]


def _reasoning(item_id: str, request: Json) -> Json:
    """What a reasoning model puts before its calls."""
    item: Json = {"type": "reasoning", "id": item_id, "summary": []}
    if request.get("store") is False or "reasoning.encrypted_content" in str(
        request.get("include")
    ):
        item["encrypted_content"] = "c2NyaXB0ZWQ="
    return item


def _output(message: Json, number: str) -> Iterator[Json]:
    head = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
    if refusal := message.get("refusal"):
        yield head | {"content": [{"type": "refusal", "refusal": refusal}]}
    if text := message["content"]:
        yield head | {"content": [{"type": "output_text", "text": text, "annotations": []}]}
    for index, call in enumerate(message.get("tool_calls", [])):
        ids = {"id": f"fc_{number}_{index}", "call_id": call["id"]}
        yield {"type": "function_call"} | ids | call["function"]


def _events(answer: Json) -> Iterator[tuple[str, Json]]:
    started = answer | {"status": "in_progress", "output": []}
    started |= dict.fromkeys(("incomplete_details", "usage"))
    yield "created", {"response": started}
    yield "in_progress", {"response": started}
    for index, item in enumerate(answer["output"]):
        is_call = item["type"] == "function_call"
        empty: Json = {"arguments": ""} if is_call else {"content": []}
        opening = item if item["type"] == "reasoning" else item | empty | {"status": "in_progress"}
        yield "output_item.added", {"output_index": index, "item": opening}
        where = {"output_index": index, "item_id": item["id"]}
        if is_call:
            yield from _pieces("function_call_arguments", "arguments", item, where)
        elif item["type"] == "message":
            yield from _part(item["content"][0], where | {"content_index": 0})
        yield "output_item.done", {"output_index": index, "item": item}
    yield answer["status"], {"response": answer}


def _part(part: Json, where: Json) -> Iterator[tuple[str, Json]]:
    key, more = ("refusal", {}) if part["type"] == "refusal" else ("text", {"logprobs": ()})
    yield "content_part.added", where | {"part": part | {key: ""}}
    yield from _pieces(part["type"], key, part, where | more)
    yield "content_part.done", where | {"part": part}


def _pieces(kind: str, key: str, whole: Json, where: Json) -> Iterator[tuple[str, Json]]:
    for piece in halves(whole[key]):
        yield f"{kind}.delta", where | {"delta": piece}
    yield f"{kind}.done", where | {key: whole[key]}
