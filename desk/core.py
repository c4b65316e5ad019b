"""Handles one message with the katas' code.

The desk loads the chat, routes the message if the chat is new, and builds a briefing. It then asks
the specialist, with a time-out, a retry and a circuit breaker. If that fails, the fallback answers.
"""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypedDict, cast

from desk.code import Code
from desk.limits import KEPT_CHARACTERS, KEPT_MESSAGES, KEPT_ORDER_IDS, READ_CHARACTERS
from desk.messages import Request, Specialist, SpecialistError
from desk.router import Router
from desk.staff import DEFAULT_POLICY, POLICIES, default_specialist, secret_fields
from desk.transactions import Transactions
from katas.endpoint.arc import timestamp
from katas.records import Attempt
from katas.sessions.store import Store

# The type of function that the failures kata wraps. If a specialist is such a function, and not an
# instance of `Specialist`, it gets its Request as JSON text.
TextSpecialist = Callable[[str], Awaitable[Mapping[str, Any]]]

# The failures kata's wrappers pass only the text to a specialist. We can't build new wrappers for
# each request, because all chats share one circuit breaker for each specialist. So the whole
# request is in a ContextVar, which asyncio copies into each task that the call starts.
REQUEST: ContextVar[Request] = ContextVar("request")

log = logging.getLogger("desk")


class Notes(TypedDict):
    """What the desk stores about a chat, in addition to the sessions kata's session."""

    state: dict[str, Any]
    user: dict[str, Any]
    messages: list[dict[str, str]]
    created_at: str


@dataclass
class Exchange:
    """One message from the user, the reply, and the events that led to the reply."""

    trace_id: str
    notes: Notes
    agent: str = ""
    text: str = ""
    email: str | None = None
    events: list[str] = field(default_factory=list)
    delegations: list[list[Attempt]] = field(default_factory=list)


def new_notes(user: Mapping[str, Any]) -> Notes:
    return Notes(state={}, user=dict(user), messages=[], created_at=timestamp())


class Desk:
    def __init__(
        self,
        code: Code,
        staff: Mapping[str, TextSpecialist],
        store: Store,
        timeout: float = 10,
        cool_down: float = 30,
        ask_router: Callable[[str], str] | None = None,
    ) -> None:
        self.code = code
        self.staff = staff
        self.store = store
        self.router = Router(code, staff, ask_router, timeout)
        self.transactions = Transactions(store)
        self.guarded: dict[str, TextSpecialist] = {}
        failures = code.failures
        for name, specialist in staff.items():
            timed = failures.with_timeout(partial(_deliver, specialist), timeout)
            idempotent = isinstance(specialist, Specialist) and specialist.idempotent
            retried = failures.with_retry(timed, 2, safe_to_repeat=idempotent)
            self.guarded[name] = failures.validated(failures.Breaker(retried, cool_down=cool_down))

    async def start(
        self, chat_id: str, text: str, trace_id: str, user: Mapping[str, Any], to: str | None = None
    ) -> Exchange:
        """If `to` names a specialist, the chat starts with that specialist and is not routed."""
        async with self.transactions.open(chat_id) as store:
            exchange = Exchange(trace_id, new_notes(user))
            if to is None:
                to = await self.router.route(text[:READ_CHARACTERS], user, exchange.events.append)
            chats = self._chats(store, exchange, to)
            return await self._answer(store, exchange, chat_id, text, chats.start)

    async def message(self, chat_id: str, text: str, trace_id: str) -> Exchange:
        async with self.transactions.open(chat_id) as store:
            exchange = Exchange(trace_id, await _notes(store, chat_id))
            return await self._answer(
                store, exchange, chat_id, text, self._chats(store, exchange).message
            )

    async def end(self, chat_id: str) -> str:
        """Returns the time at which the chat was created."""
        async with self.transactions.open(chat_id) as store:
            exchange = Exchange("", await _notes(store, chat_id))
            await self._chats(store, exchange).end(f"chat:{chat_id}")
            await store.save(f"notes:{chat_id}", {})
            return exchange.notes["created_at"]

    def _chats(self, store: Store, exchange: Exchange, to: str = "") -> Any:
        """`Chats` can't await a router. So its router returns `to`, which is already chosen."""
        specialists = {name: partial(self.consult, exchange, name) for name in self.staff}
        return self.code.sessions.Chats(lambda text: to, specialists, store)

    async def _answer(
        self,
        store: Store,
        exchange: Exchange,
        chat_id: str,
        text: str,
        deliver: Callable[[str, str], Awaitable[Any]],
    ) -> Exchange:
        # Remove secret fields at every message, because a stored chat may still contain them.
        user = exchange.notes["user"]
        exchange.notes["user"] = self.code.context.scrub(user, secret_fields(user))
        _remember(exchange, "user", text)
        answer = await deliver(f"chat:{chat_id}", text)
        if answer.specialist == self.code.sessions.HUMAN:
            exchange.agent, exchange.email = answer.specialist, None
        exchange.text = answer.text
        _remember(exchange, exchange.agent, exchange.text)
        await store.save(f"notes:{chat_id}", exchange.notes)
        return exchange

    async def consult(
        self,
        exchange: Exchange,
        name: str,
        own_id: str | None,
        text: str,
        may_hand_off: bool = True,
    ) -> Any:
        """Asks a specialist, and then the fallback if needed. Returns the sessions kata's Reply."""
        sessions, context = self.code.sessions, self.code.context
        state = context.update(context.State(), exchange.notes["state"])
        errors: dict[str, Exception] = {}

        async def ask(who: str, text: str) -> Mapping[str, Any]:
            policy = context.Policy(**POLICIES.get(who, DEFAULT_POLICY))
            briefing = context.brief(
                state, exchange.notes["user"], exchange.notes["messages"], policy
            )
            fields = ", ".join(briefing["user"]) or "none"
            count = len(briefing["messages"])
            messages = "the last message" if count == 1 else f"the last {count} messages"
            shown = f"the shared state, the user's fields ({fields}) and {messages}"
            exchange.events.append(f"{who} gets a briefing: {shown}")
            request = Request(
                text,
                briefing,
                exchange.trace_id,
                own_id=own_id if who == name else None,
                may_hand_off=may_hand_off and who == name,
                report=exchange.events.append,
            )
            token = REQUEST.set(request)
            try:
                return await self.guarded[who](text)
            except Exception as error:
                errors[who] = error
                cause = error if isinstance(error, SpecialistError) else type(error).__name__
                exchange.events.append(f"{who} failed ({cause}), so the desk uses a fallback")
                raise
            finally:
                REQUEST.reset(token)

        chain = [
            (who, partial(ask, who))
            for who in dict.fromkeys([name, default_specialist(self.staff)])
        ]
        exchange.agent, reply, attempts = await self.code.failures.with_fallback(text, chain)
        exchange.delegations.append(attempts)
        _log_delegation(exchange, name, errors)

        changes = dict(reply.get("changes", {}))
        hand_off = None
        # A fallback answers only this message. It does not keep the chat, and it can't hand off.
        if exchange.agent == name:
            own_id = reply["chat"]
            if reply.get("hand_off") and reply["hand_off"][0] != name:
                hand_off = sessions.HandOff(*reply["hand_off"])
                changes["hand_off_reason"] = hand_off.reason
                exchange.events.append(f"{name} hands off to {hand_off.to}: {hand_off.reason}")
        # An id that is named again moves to the end. "When is it due?" then refers to that id.
        named_now = changes.get("order_ids", ())
        earlier = [order_id for order_id in state.order_ids if order_id not in named_now]
        state = state._replace(order_ids=tuple(earlier[-KEPT_ORDER_IDS:]))
        exchange.notes["state"] = context.update(state, changes)._asdict()
        exchange.email = reply.get("email")
        return sessions.Reply(own_id or "", reply["text"], hand_off)


async def _notes(store: Store, chat_id: str) -> Notes:
    stored = await store.load(f"notes:{chat_id}") or {}
    return cast(Notes, {**new_notes({}), **stored})  # Stored notes may lack created_at.


async def _deliver(specialist: TextSpecialist, text: str) -> Mapping[str, Any]:
    if isinstance(specialist, Specialist):
        return await specialist.answer(REQUEST.get())
    return await specialist(REQUEST.get().to_json())


def _remember(exchange: Exchange, role: str, text: str) -> None:
    messages = [*exchange.notes["messages"], {"role": role, "text": text[:KEPT_CHARACTERS]}]
    exchange.notes["messages"] = messages[-KEPT_MESSAGES:]


def _log_delegation(exchange: Exchange, name: str, errors: Mapping[str, Exception]) -> None:
    """Logs an error's message only for a SpecialistError. Others could quote the user's text."""
    causes = [str(error) for error in errors.values() if isinstance(error, SpecialistError)]
    log.info(
        "delegation trace=%s to=%s handled_by=%s errors=%s seconds=%.3f%s",
        json.dumps(exchange.trace_id[:200]),  # The caller's id could contain line breaks.
        name,
        exchange.agent,
        ",".join(f"{who}:{type(error).__name__}" for who, error in errors.items()) or "none",
        sum(attempt.seconds for attempt in exchange.delegations[-1]),
        f" cause={json.dumps('; '.join(causes))}" if causes else "",
    )
