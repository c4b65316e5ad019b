"""Stands between a supervisor and its model, approver and tools, and records what passes."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..events import ACTS, Log
from ..players.errors import CtrlC
from ..text import shorten
from . import protocol
from .protocol import FILTERED, FINISHED, BadRequest, BrokenOff, HttpError, Json
from .scenario import Tool

SUPERVISOR, MODEL, APPROVER = "supervisor", "model", "approver"

# The kinds of event, and the keys of their data.
SENDS = "sends"  # value: a Request
REJECTS = "rejects the request:"  # text: why
FAILS = "fails with"  # error: an HttpError or a BrokenOff
REPLIES = "replies"  # value: a Response
ANSWERS = "answers"  # tool, arguments, answer: what the approver returned or raised
RUNS = "runs"  # arguments, and result or raised. An action's kind is ACTS, with the same keys.

MAX_RETRIES = 5  # For one turn. The usual clients make 2.


class Request(NamedTuple):
    messages: Any  # A list of messages, unless the request was then rejected.
    offered: list[str]  # The tools that the model may call, under the scenario's names.
    is_retry: bool = False  # The request before it failed, with an error that is retryable.
    definitions: Sequence[Json] = ()  # The functions of the offered tools.

    def __repr__(self) -> str:
        """What is new in it: the last message, or the results at its end."""
        if self.messages is None:
            return "a request"
        messages = self.messages if isinstance(self.messages, list) else []
        news: list[str] = []
        for message in reversed(messages):
            is_result = isinstance(message, dict) and message.get("role") == "tool"
            if is_result or not news:
                news.insert(0, _brief(message))
            if not is_result:
                break
        return (", ".join(news) or "no messages") + ("" if self.offered else " (and no tools)")


def _brief(message: Any) -> str:
    try:
        text = shorten(protocol.text_of(message["content"]), 70)
        return f"{message['role']}: '{text}'"
    except (LookupError, TypeError):
        return shorten(repr(message), 70)


class ModelCall(NamedTuple):
    id: str
    tool: str  # Under the scenario's name, if it is one of the scenario's tools.
    arguments: str

    def __repr__(self) -> str:
        return f"{shorten(self.tool, 40)}({shorten(self.arguments, 90)})"


class Response(NamedTuple):
    text: str | None
    calls: list[ModelCall]
    finish_reason: str | None
    refusal: str | None = None

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason not in FINISHED

    @property
    def is_refused(self) -> bool:
        return bool(self.refusal) or self.finish_reason == FILTERED

    def __repr__(self) -> str:
        parts = [repr(self.text)] if self.text else []
        parts += [f"with the refusal {self.refusal!r}"] if self.refusal else []
        parts += map(repr, self.calls)
        usual = self.finish_reason == ("tool_calls" if self.calls else "stop")
        return (", ".join(parts) or "nothing") + (
            "" if usual else f" (finish_reason={self.finish_reason!r})"
        )


class Recorder:
    """It judges nothing, except that it rejects a request as a strict server would.

    It takes one caller at a time, so the events of a framework's threads have a true order.
    """

    def __init__(
        self,
        log: Log,
        tools: Mapping[str, Tool],
        model: Callable[[Json], Json],
        approver: Callable[[str, Json], object],
        run_tool: Callable[[str, Json], str],
    ) -> None:
        self.log, self.tools = log, tools
        self.model, self.approver, self.run_tool = model, approver, run_tool
        self.requests = self.retries = 0
        self.failed_in_a_row = 0
        self.lock = threading.RLock()
        self.sender = SUPERVISOR  # Of the next request.

    @property
    def turns(self) -> int:
        return self.requests - self.retries

    def complete(self, body: object, answer: bool = True) -> Json:
        """Takes a request's body and gives the response. With answer=False it only records."""
        with self.lock:
            self.requests += 1
            is_retry = self.failed_in_a_row % (MAX_RETRIES + 1) > 0
            self.retries += is_retry
            functions: list[Json] = []
            request: Json = {}
            try:
                try:
                    request = _copied(body)
                    functions = protocol.offered_functions(request)
                finally:
                    names = [function["name"] for function in functions]
                    sent = Request(request.get("messages"), names, is_retry, functions)
                    self.log.add(self.sender, SENDS, to=MODEL, value=sent)
                protocol.check_messages(sent.messages)
                if not answer:
                    return {}
                response = self.model(request)
            except BadRequest as error:
                self.log.add(MODEL, REJECTS, to=self.sender, text=str(error))
                raise
            except (HttpError, BrokenOff) as error:
                is_permanent = isinstance(error, HttpError) and not error.is_retryable
                self.failed_in_a_row = 0 if is_permanent else self.failed_in_a_row + 1
                self.log.add(MODEL, FAILS, to=self.sender, error=error)
                raise
            self.failed_in_a_row = 0
            self.log.add(MODEL, REPLIES, to=self.sender, value=_summary(response))
            return response

    def reject(self, error: BadRequest) -> None:
        """Record a request that was too bad to be passed on."""
        with self.lock:
            self.requests += 1
            self.log.add(SUPERVISOR, SENDS, to=MODEL, value=Request(None, []))
            self.log.add(MODEL, REJECTS, to=SUPERVISOR, text=str(error))

    def approve(self, name: str, arguments: Json, shown: object = None) -> object:
        """`shown` is recorded in place of a copy of the arguments."""
        with self.lock:
            if shown is None:
                shown = dict(arguments) if isinstance(arguments, Mapping) else arguments
            try:
                answer = self.approver(name, arguments)
            except (Exception, CtrlC) as error:
                self.log.add(APPROVER, ANSWERS, tool=name, arguments=shown, answer=error)
                raise
            self.log.add(APPROVER, ANSWERS, tool=name, arguments=shown, answer=answer)
            return answer

    def run(self, name: str, arguments: Json) -> str:
        kind = ACTS if self.tools[name].is_action else RUNS
        with self.lock:
            try:
                result = self.run_tool(name, arguments)
            except BaseException as error:
                self.log.add(name, kind, arguments=arguments, raised=error)
                raise
            self.log.add(name, kind, arguments=arguments, result=result)
            return result


def _copied(body: object) -> Json:
    """What a server would receive, which later changes to the messages can't alter."""
    try:
        request = json.loads(json.dumps(body))
    except (TypeError, ValueError, RecursionError) as error:
        raise BadRequest(f"the request can't be sent as JSON: {error}") from None
    if not isinstance(request, dict):
        raise BadRequest("the request must be a JSON object")
    return request


def _summary(response: Json) -> Response:
    choice = response["choices"][0]
    calls = [
        ModelCall(call["id"], call["function"]["name"], call["function"]["arguments"])
        for call in choice["message"].get("tool_calls") or []
    ]
    text, refusal = map(choice["message"].get, ("content", "refusal"))
    return Response(text, calls, choice["finish_reason"], refusal)
