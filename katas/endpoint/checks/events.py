"""ARC messages as a timeline shows them: short, and with the names of their error codes."""

from typing import Any, NamedTuple

from harness.view import show
from katas.endpoint.arc import Json, code_name


class Shown(NamedTuple):
    """A value in an event. The rules read `value`; the view prints `text`."""

    value: Any
    text: str
    job: Json | None = None  # For a call about a task: job.describe() at that moment.

    def __repr__(self) -> str:
        return self.text


def as_request(value: Any) -> Shown:
    """Only for a request that is known to be valid."""
    try:
        path = f"{show(value['method'])} from {show(value['requestAgent'])}"
        text = f"{path} to {show(value['targetAgent'])}"
    except (KeyError, TypeError):
        text = show(value, 160)
    return Shown(value, text)


def as_response(value: Any) -> Shown:
    match value:
        case {"error": {"code": int(code), "message": message, **more}}:
            details = f" {show(more['details'], 80)}" if more.get("details") else ""
            text = f"the error {code_name(code)}: {show(message, 120)}{details}"
            also = value.get("result")
            return Shown(
                value, text + ("" if also is None else f" and the result {show(also, 60)}")
            )
        case {"error": None, "result": dict(result)}:
            return Shown(value, f"the result {show(result, 120)}")
    return Shown(value, show(value, 160))


def status(description: Any) -> str | None:
    match description:
        case {"task": {"status": str(name)}}:
            return name
    return None
