"""Given: the parts of ARC 1.0 that are only spelling. A request looks like this:

{"arc": "1.0", "id": "r1", "method": "chat.start", "requestAgent": "web",
 "targetAgent": "finance-agent", "params": {...}, "traceId": "t-1"}
"""

import json
import math
from typing import Any

Json = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
AGENT_NOT_FOUND = -41001
AGENT_UNREACHABLE = -41003
TASK_NOT_FOUND = -42001
TASK_ALREADY_COMPLETED = -42002
TASK_ALREADY_CANCELED = -42003
CHAT_NOT_FOUND = -43001
CHAT_ALREADY_CLOSED = -43002
AUTHENTICATION_FAILED = -44001
WRONG_VERSION = -45001
MESSAGE_TOO_LARGE = -45004

DEEPEST = 64


class ArcError(Exception):
    """A fault that the caller may be told about."""

    def __init__(self, code: int, message: str, details: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details or {}  # Never null: arc-sdk's client crashes on that.


def decode(body: bytes) -> Any:
    """The body's JSON value, of any type. Raises ArcError if it has none."""
    try:
        value = json.loads(body.decode("utf-8-sig"), parse_constant=_finite, parse_float=_finite)
        level = [value]
        for _ in range(DEEPEST):
            inner = (one.values() if isinstance(one, dict) else one for one in level if _nests(one))
            if not (level := [item for items in inner for item in items]):
                return value
    except ValueError as error:
        raise ArcError(PARSE_ERROR, f"The body is not JSON in UTF-8: {error}") from None
    except RecursionError:
        pass
    raise ArcError(PARSE_ERROR, f"The body is nested more than {DEEPEST} levels deep.")


def _nests(value: object) -> bool:
    return isinstance(value, dict | list)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("NaN and infinity are not JSON numbers")
    return number


def respond(request: Any, result: Json | None = None, error: ArcError | None = None) -> Json:
    """The response to a request, however broken that was. Give it a result or an error."""
    fields = request if isinstance(request, dict) else {}
    return {
        "arc": "1.0",
        "id": fields.get("id", "error"),
        "responseAgent": fields.get("targetAgent", "unknown"),
        "targetAgent": fields.get("requestAgent", "unknown"),
        "result": result,
        "error": error and {"code": error.code, "message": error.message, "details": error.details},
        "traceId": fields.get("traceId"),
    }


def message(role: str, text: str) -> Json:
    return {"role": role, "parts": [{"type": "TextPart", "content": text}]}


def text_of(message: Any) -> str:
    """A message's text. Raises ArcError if it is anything but text."""
    parts = message.get("parts") if isinstance(message, dict) else None
    if not isinstance(parts, list) or not parts:
        raise ArcError(INVALID_PARAMS, "A message needs a list of one or more parts.")
    for part in parts:
        # ARC's guides write "text" where its schema has "TextPart".
        is_text = isinstance(part, dict) and part.get("type") in ("TextPart", "text")
        if not is_text or not isinstance(part.get("content"), str):
            raise ArcError(INVALID_PARAMS, "Each part must be a TextPart with text as its content.")
    text = "\n".join(part["content"] for part in parts)
    if not text.strip():
        raise ArcError(INVALID_PARAMS, "The message is empty.")
    return text
