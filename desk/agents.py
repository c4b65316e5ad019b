"""The agents that the server offers. They are registered on the endpoint kata's `Endpoint`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

from desk import mail
from desk.core import Desk, Exchange, log
from desk.limits import MAX_ID_CHARACTERS, MAX_METADATA_CHARACTERS
from desk.messages import StoreError
from katas.endpoint import arc
from katas.endpoint.arc import ArcError, Json
from katas.endpoint.jobs import Jobs


class Agent:
    """The agent `supervisor` routes a new chat. `NAME-agent` gives it to the specialist NAME."""

    def __init__(self, desk: Desk, specialist: str | None, ttl: float) -> None:
        self.desk = desk
        self.specialist = specialist
        self.name = f"{specialist}-agent" if specialist else "supervisor"
        self.jobs = Jobs(ttl)

    async def start(self, request: Json) -> Json:
        params = request["params"]
        text = arc.text_of(params.get("initialMessage"))
        chat_id = f"chat-{uuid4()}" if params.get("chatId") is None else params["chatId"]
        with self._chat(chat_id) as key:
            user = _user(request)
            exchange = await self.desk.start(key, text, _trace_id(request), user, self.specialist)
        return self._result(chat_id, exchange)

    async def message(self, request: Json) -> Json:
        params = request["params"]
        text = arc.text_of(params.get("message"))
        with self._chat(chat_id := params.get("chatId")) as key:
            return self._result(chat_id, await self.desk.message(key, text, _trace_id(request)))

    async def end(self, request: Json) -> Json:
        with self._chat(chat_id := request["params"].get("chatId")) as key:
            created_at = await self.desk.end(key)
        times = {"createdAt": created_at, "closedAt": arc.timestamp()}
        return {"type": "chat", "chat": {"chatId": chat_id, "status": "CLOSED", **times}}

    async def task(self, request: Json) -> Json:
        user = _user(request) if request["method"] == "task.create" else {}
        trace_id = _trace_id(request)

        async def work(text: str) -> str:
            with self._chat(f"task-{uuid4()}") as key:
                exchange = await self.desk.start(key, text, trace_id, user, self.specialist)
            return self._reply(exchange)

        result = await self.desk.code.endpoint.handle_task(request, self.jobs, work)
        if request["params"].get("includeMessages") is False:
            result["task"].pop("messages", None)
        return result

    @contextmanager
    def _chat(self, chat_id: object) -> Iterator[str]:
        """Yields the chat's key. Converts a ChatError or a StoreError into an ArcError."""
        if not (
            isinstance(chat_id, str)
            and 0 < len(chat_id) <= MAX_ID_CHARACTERS
            and chat_id.isprintable()
        ):
            problem = f'"chatId" must be 1 to {MAX_ID_CHARACTERS} printable characters.'
            raise ArcError(arc.INVALID_PARAMS, problem)
        sessions = self.desk.code.sessions
        try:
            yield f"{self.name}:{chat_id}"
        except sessions.ChatError as error:
            code = {
                sessions.UnknownChat: arc.CHAT_NOT_FOUND,
                sessions.EndedChat: arc.CHAT_ALREADY_CLOSED,
            }.get(type(error), arc.INVALID_PARAMS)
            raise ArcError(code, str(type(error)(chat_id)), {"chatId": chat_id}) from None
        except StoreError as error:
            log.error("%s", error)
            problem = "The desk could not read or save the chat. Try again later."
            raise ArcError(arc.AGENT_NOT_AVAILABLE, problem, {"agentId": self.name}) from None

    def _reply(self, exchange: Exchange) -> str:
        suffix = "-agent" if exchange.agent in self.desk.staff else ""
        text = f"{exchange.agent}{suffix}: {exchange.text}"
        # The caller is a customer and not an approver, so `approve` always returns False.
        if exchange.email and not mail.send_now(self.desk.code, exchange.email, lambda step: False):
            text += " (No email was sent, because an email needs a person's approval.)"
        return text

    def _result(self, chat_id: object, exchange: Exchange) -> Json:
        chat = {"chatId": chat_id, "status": "ACTIVE", "createdAt": exchange.notes["created_at"]}
        return {
            "type": "chat",
            "chat": chat | {"message": arc.message("agent", self._reply(exchange))},
        }


def _user(request: Json) -> Json:
    """Returns the user's fields from `metadata`. The desk removes the secret fields later."""
    metadata = request["params"].get("metadata") or {}
    if not isinstance(metadata, dict):
        raise ArcError(arc.INVALID_PARAMS, '"metadata" must be an object.')
    # When another desk calls this desk, `metadata` has a "briefing". It is not a user's field.
    user = {name: value for name, value in metadata.items() if name != "briefing"}
    if len(json.dumps(user)) > MAX_METADATA_CHARACTERS:
        problem = f'"metadata" is over the limit of {MAX_METADATA_CHARACTERS:,} characters of JSON.'
        raise ArcError(arc.MESSAGE_TOO_LARGE, problem)
    return user


def _trace_id(request: Json) -> str:
    return request.get("traceId") or str(uuid4())


def endpoint_for(desk: Desk, ttl: float) -> Any:
    endpoint = desk.code.endpoint.Endpoint()
    for specialist in (None, *desk.staff):
        agent = Agent(desk, specialist, ttl)
        register = partial(endpoint.register, agent.name)
        register("chat.start", agent.start)
        register("chat.message", agent.message)
        register("chat.end", agent.end)
        for method in ("task.create", "task.info", "task.cancel"):
            register(method, agent.task)
    return endpoint
