"""One message's way through the katas: session, route, briefing, guarded specialist, fallback."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any
from weakref import WeakValueDictionary

from desk.staff import GENERALIST, POLICIES, Stub
from katas.records import Attempt
from katas.sessions.store import Store

Specialist = Callable[[str], Awaitable[Mapping[str, Any]]]

KEPT_MESSAGES = 10
KEPT_CHARACTERS = 2000  # Of each, for later briefings. The specialist gets the whole message.

log = logging.getLogger("desk")


@dataclass
class Turn:
    """One message, and what became of it."""

    trace_id: str
    notes: dict[str, Any]  # The chat's shared state, user and latest messages, as JSON data.
    agent: str = ""
    text: str = ""
    email: str | None = None
    events: list[str] = field(default_factory=list)
    delegations: list[list[Attempt]] = field(default_factory=list)


def new_notes(user: Mapping[str, Any]) -> dict[str, Any]:
    return {"state": {}, "user": dict(user), "messages": []}


class Desk:
    def __init__(
        self,
        code: SimpleNamespace,
        staff: Mapping[str, Specialist],
        store: Store,
        timeout: float = 10,
        cool_down: float = 30,
    ) -> None:
        self.code = code
        self.staff = staff
        self.store = store
        # Two messages to one chat take turns. A lock goes when nobody holds or awaits it.
        self.locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.guarded: dict[str, Specialist] = {}
        failures = code.failures
        for name, specialist in staff.items():
            timed = failures.with_timeout(specialist, timeout)
            # A stub only reads. Another server may have acted on a message that got no reply.
            retried = failures.with_retry(timed, 2, safe_to_repeat=isinstance(specialist, Stub))
            self.guarded[name] = failures.validated(failures.Breaker(retried, cool_down=cool_down))

    async def start(
        self, chat_id: str, text: str, trace_id: str, user: Mapping[str, Any], to: str | None = None
    ) -> Turn:
        """With `to`, the chat starts with that specialist and is not routed."""
        async with self._lock(chat_id):
            turn = Turn(trace_id, new_notes(user))
            return await self._answer(turn, chat_id, text, self._chats(turn, to).start)

    async def message(self, chat_id: str, text: str, trace_id: str) -> Turn:
        async with self._lock(chat_id):
            turn = Turn(trace_id, await self.store.load(f"notes:{chat_id}") or new_notes({}))
            return await self._answer(turn, chat_id, text, self._chats(turn).message)

    async def end(self, chat_id: str) -> None:
        async with self._lock(chat_id):
            await self._chats(Turn("", {})).end(f"chat:{chat_id}")
            await self.store.save(f"notes:{chat_id}", {})

    def _lock(self, chat_id: str) -> asyncio.Lock:
        return self.locks.setdefault(chat_id, asyncio.Lock())

    def _chats(self, turn: Turn, to: str | None = None) -> Any:
        def route(text: str) -> str:
            decision = self.code.routing.decide(text, turn.notes["user"])
            turn.events.append(f"routed to {decision.route} by {decision.why}")
            return str(decision.route if decision.route in self.staff else GENERALIST)

        specialists = {name: partial(self.consult, turn, name) for name in self.staff}
        return self.code.sessions.Chats((lambda _: to) if to else route, specialists, self.store)

    async def _answer(
        self, turn: Turn, chat_id: str, text: str, deliver: Callable[[str, str], Awaitable[Any]]
    ) -> Turn:
        self._remember(turn, "user", text)
        answer = await deliver(f"chat:{chat_id}", text)
        if answer.specialist == self.code.sessions.HUMAN:
            turn.agent, turn.email = answer.specialist, None
        turn.text = answer.text
        self._remember(turn, turn.agent, turn.text)
        await self.store.save(f"notes:{chat_id}", turn.notes)
        return turn

    def _remember(self, turn: Turn, role: str, text: str) -> None:
        messages = [*turn.notes["messages"], {"role": role, "text": text[:KEPT_CHARACTERS]}]
        turn.notes["messages"] = messages[-KEPT_MESSAGES:]

    async def consult(self, turn: Turn, name: str, own_id: str | None, text: str) -> Any:
        """One delegation, in the form that the sessions kata expects of a specialist."""
        sessions, context = self.code.sessions, self.code.context
        state = context.update(context.State(), turn.notes["state"])

        async def ask(who: str, text: str) -> Mapping[str, Any]:
            policy = context.Policy(**POLICIES[who])
            briefing = context.brief(state, turn.notes["user"], turn.notes["messages"], policy)
            fields = ", ".join(briefing["user"]) or "no user field"
            shown = f"the state, {fields}, {len(briefing['messages'])} of the last messages"
            turn.events.append(f"briefed {who}: {shown}")
            request = {"text": text, "briefing": briefing, "trace": turn.trace_id}
            request["chat"] = own_id if who == name else None
            try:
                return await self.guarded[who](json.dumps(request))
            except Exception as error:
                errors.append(f"{who}:{type(error).__name__}")
                turn.events.append(f"{who} failed ({type(error).__name__}), falling back")
                raise

        errors: list[str] = []
        chain = [(who, partial(ask, who)) for who in dict.fromkeys([name, GENERALIST])]
        turn.agent, reply, attempts = await self.code.failures.with_fallback(text, chain)
        turn.delegations.append(attempts)
        log.info(
            "delegation trace=%s to=%s handled_by=%s errors=%s seconds=%.3f",
            json.dumps(turn.trace_id[:200]),  # The caller chose it, line breaks and all.
            name,
            turn.agent,
            ",".join(errors) or "none",
            sum(attempt.seconds for attempt in attempts),
        )

        changes = dict(reply.get("changes", {}))
        hand_off = None
        if turn.agent == name:  # A stand-in answers once. It neither takes the chat nor moves it.
            own_id = reply["chat"]
            if reply.get("hand_off") and reply["hand_off"][0] != name:
                hand_off = sessions.HandOff(*reply["hand_off"])
                changes["hand_off_reason"] = hand_off.reason
                turn.events.append(f"{name} hands off to {hand_off.to}: {hand_off.reason}")
        turn.notes["state"] = context.update(state, changes)._asdict()
        turn.email = reply.get("email")
        return sessions.Reply(own_id, reply["text"], hand_off)
