"""ARC 1.0's error codes, and functions for its messages. This file is finished.

A request looks like this:

{"arc": "1.0", "id": "r1", "method": "chat.start", "requestAgent": "web",
 "targetAgent": "finance-agent", "params": {...}, "traceId": "t-1"}
"""

import json
import math
from datetime import datetime, timezone
from typing import Any

Json = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
AGENT_NOT_FOUND = -41001
AGENT_NOT_AVAILABLE = -41002
AGENT_UNREACHABLE = -41003
TASK_NOT_FOUND = -42001
TASK_ALREADY_COMPLETED = -42002
TASK_ALREADY_CANCELED = -42003
CHAT_NOT_FOUND = -43001
CHAT_ALREADY_CLOSED = -43002
AUTHENTICATION_FAILED = -44001
WRONG_VERSION = -45001
MESSAGE_TOO_LARGE = -45004

NAMES = {code: name for name, code in dict(globals()).items() if type(code) is int}

MAX_DEPTH = 64  # The arrays and objects in a body may be nested this many levels deep.


def code_name(code: object) -> str:
    """An error code for a person to read, such as "TASK_NOT_FOUND (-42001)"."""
    return f"{NAMES[code]} ({code})" if isinstance(code, int) and code in NAMES else repr(code)


class ArcError(Exception):
    """An error that is safe to show to the caller."""

    def __init__(self, code: int, message: str, details: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        # The Python package arc-sdk has a client for ARC. That client crashes if "details" is
        # null in a response, so None is replaced with an empty dict.
        self.details = details or {}

    def __repr__(self) -> str:
        details = f", {self.details!r}" if self.details else ""
        return f"{type(self).__name__}({code_name(self.code)}, {self.message!r}{details})"


def decode(body: bytes) -> Any:
    """Return the body's JSON value, which can have any type. Raise ArcError for invalid JSON."""
    try:
        value = json.loads(body.decode("utf-8-sig"), parse_constant=_finite, parse_float=_finite)
        if not _too_deep(value):
            return value
    except ValueError as error:
        raise ArcError(PARSE_ERROR, f"The body is not JSON in UTF-8: {error}") from None
    except RecursionError:
        pass
    raise ArcError(PARSE_ERROR, f"The body is nested more than {MAX_DEPTH} levels deep.")


def _too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        contents = (part.values() if isinstance(part, dict) else part for part in level)
        level = [item for items in contents for item in items if isinstance(item, (dict, list))]
    return bool(level)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("NaN and infinity are not JSON numbers")
    return number


def respond(request: Any, result: Json | None = None, error: ArcError | None = None) -> Json:
    """Build the response, with a `result` or an `error`. This works for invalid requests too."""
    fields = request if isinstance(request, dict) else {}
    # A field of the wrong type is not copied, because it would make the response invalid too.
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    response = {
        "arc": "1.0",
        "id": fields["id"] if type(fields.get("id")) in (str, int, float) else "error",
        "responseAgent": texts.get("targetAgent", "unknown"),
        "targetAgent": texts.get("requestAgent", "unknown"),
        "result": result,
        "error": error and {"code": error.code, "message": error.message, "details": error.details},
    }
    if "traceId" in texts:
        response["traceId"] = texts["traceId"]
    return response


def timestamp() -> str:
    """The current time, in the format of the field "createdAt"."""
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def message(role: str, text: str) -> Json:
    return {"role": role, "parts": [{"type": "TextPart", "content": text}]}


def text_of(message: Any, skip_other_parts: bool = False) -> str:
    """Return a message's text. Raise ArcError if there is no text, or if a part is not text."""
    parts = message.get("parts") if isinstance(message, dict) else None
    if not isinstance(parts, list) or not parts:
        raise ArcError(INVALID_PARAMS, "A message needs a list of one or more parts.")
    texts = []
    for part in parts:
        match part:
            # ARC's documentation uses two names for this type: "TextPart" and "text".
            case {"type": "TextPart" | "text", "content": str(content)}:
                texts.append(content)
            case _ if not skip_other_parts:
                problem = "Each part must be a TextPart with text as its content."
                raise ArcError(INVALID_PARAMS, problem)
    text = "\n".join(texts)
    if not text.strip():
        raise ArcError(INVALID_PARAMS, "The message is empty.")
    return text
