"""One message's way through the katas: session, route, briefing, guarded specialist, fallback."""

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
from desk.staff import DEFAULT_POLICY, POLICIES, generalist, secret_fields
from desk.transactions import Transactions
from katas.endpoint.arc import timestamp
from katas.records import Attempt
from katas.sessions.store import Store

# What the failures kata wraps. A member of the staff that is only this gets its Request as JSON.
TextSpecialist = Callable[[str], Awaitable[Mapping[str, Any]]]

# The wrappers of failures pass only the text on, and all chats share a breaker. So the rest of
# the request travels beside the call: a ContextVar follows it into the tasks that it starts.
REQUEST: ContextVar[Request] = ContextVar("request")

log = logging.getLogger("desk")


class Notes(TypedDict):
    """What the desk stores about a chat, beside the sessions kata's session."""

    state: dict[str, Any]
    user: dict[str, Any]
    messages: list[dict[str, str]]
    created_at: str


@dataclass
class Turn:
    """One message, and what became of it."""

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
    ) -> Turn:
        """With `to`, the chat starts with that specialist and is not routed."""
        async with self.transactions.open(chat_id) as store:
            turn = Turn(trace_id, new_notes(user))
            if to is None:
                to = await self.router.route(text[:READ_CHARACTERS], user, turn.events.append)
            chats = self._chats(store, turn, to)
            return await self._answer(store, turn, chat_id, text, chats.start)

    async def message(self, chat_id: str, text: str, trace_id: str) -> Turn:
        async with self.transactions.open(chat_id) as store:
            turn = Turn(trace_id, await _notes(store, chat_id))
            return await self._answer(store, turn, chat_id, text, self._chats(store, turn).message)

    async def end(self, chat_id: str) -> str:
        """Returns the time at which the chat was created."""
        async with self.transactions.open(chat_id) as store:
            turn = Turn("", await _notes(store, chat_id))
            await self._chats(store, turn).end(f"chat:{chat_id}")
            await store.save(f"notes:{chat_id}", {})
            return turn.notes["created_at"]

    def _chats(self, store: Store, turn: Turn, to: str = "") -> Any:
        """The router of sessions can't wait for a model, so it is given the chosen route."""
        specialists = {name: partial(self.consult, turn, name) for name in self.staff}
        return self.code.sessions.Chats(lambda text: to, specialists, store)

    async def _answer(
        self,
        store: Store,
        turn: Turn,
        chat_id: str,
        text: str,
        deliver: Callable[[str, str], Awaitable[Any]],
    ) -> Turn:
        # For every message, because a chat that is already stored may hold such a field.
        user = turn.notes["user"]
        turn.notes["user"] = self.code.context.scrub(user, secret_fields(user))
        _remember(turn, "user", text)
        answer = await deliver(f"chat:{chat_id}", text)
        if answer.specialist == self.code.sessions.HUMAN:
            turn.agent, turn.email = answer.specialist, None
        turn.text = answer.text
        _remember(turn, turn.agent, turn.text)
        await store.save(f"notes:{chat_id}", turn.notes)
        return turn

    async def consult(
        self, turn: Turn, name: str, own_id: str | None, text: str, may_hand_off: bool = True
    ) -> Any:
        """One delegation, in the form that the sessions kata expects of a specialist."""
        sessions, context = self.code.sessions, self.code.context
        state = context.update(context.State(), turn.notes["state"])
        errors: dict[str, Exception] = {}

        async def ask(who: str, text: str) -> Mapping[str, Any]:
            policy = context.Policy(**POLICIES.get(who, DEFAULT_POLICY))
            briefing = context.brief(state, turn.notes["user"], turn.notes["messages"], policy)
            fields = ", ".join(briefing["user"]) or "no user field"
            shown = f"the state, {fields}, {len(briefing['messages'])} of the last messages"
            turn.events.append(f"briefed {who}: {shown}")
            request = Request(
                text,
                briefing,
                turn.trace_id,
                own_id=own_id if who == name else None,
                may_hand_off=may_hand_off and who == name,
                report=turn.events.append,
            )
            token = REQUEST.set(request)
            try:
                return await self.guarded[who](text)
            except Exception as error:
                errors[who] = error
                cause = error if isinstance(error, SpecialistError) else type(error).__name__
                turn.events.append(f"{who} failed ({cause}), falling back")
                raise
            finally:
                REQUEST.reset(token)

        chain = [(who, partial(ask, who)) for who in dict.fromkeys([name, generalist(self.staff)])]
        turn.agent, reply, attempts = await self.code.failures.with_fallback(text, chain)
        turn.delegations.append(attempts)
        _log_delegation(turn, name, errors)

        changes = dict(reply.get("changes", {}))
        hand_off = None
        if turn.agent == name:  # A fallback answers once. It neither takes the chat nor moves it.
            own_id = reply["chat"]
            if reply.get("hand_off") and reply["hand_off"][0] != name:
                hand_off = sessions.HandOff(*reply["hand_off"])
                changes["hand_off_reason"] = hand_off.reason
                turn.events.append(f"{name} hands off to {hand_off.to}: {hand_off.reason}")
        # An id that is named again moves to the end, where "it" is looked for.
        earlier = [one for one in state.order_ids if one not in changes.get("order_ids", ())]
        state = state._replace(order_ids=tuple(earlier[-KEPT_ORDER_IDS:]))
        turn.notes["state"] = context.update(state, changes)._asdict()
        turn.email = reply.get("email")
        return sessions.Reply(own_id or "", reply["text"], hand_off)


async def _notes(store: Store, chat_id: str) -> Notes:
    stored = await store.load(f"notes:{chat_id}") or {}
    return cast(Notes, {**new_notes({}), **stored})  # Stored notes may lack created_at.


async def _deliver(specialist: TextSpecialist, text: str) -> Mapping[str, Any]:
    if isinstance(specialist, Specialist):
        return await specialist.answer(REQUEST.get())
    return await specialist(REQUEST.get().to_json())


def _remember(turn: Turn, role: str, text: str) -> None:
    messages = [*turn.notes["messages"], {"role": role, "text": text[:KEPT_CHARACTERS]}]
    turn.notes["messages"] = messages[-KEPT_MESSAGES:]


def _log_delegation(turn: Turn, name: str, errors: Mapping[str, Exception]) -> None:
    """Any other error's message might hold the user's text, which stays out of the log."""
    causes = [str(error) for error in errors.values() if isinstance(error, SpecialistError)]
    log.info(
        "delegation trace=%s to=%s handled_by=%s errors=%s seconds=%.3f%s",
        json.dumps(turn.trace_id[:200]),  # The caller chose it, line breaks and all.
        name,
        turn.agent,
        ",".join(f"{who}:{type(error).__name__}" for who, error in errors.items()) or "none",
        sum(attempt.seconds for attempt in turn.delegations[-1]),
        f" cause={json.dumps('; '.join(causes))}" if causes else "",
    )
