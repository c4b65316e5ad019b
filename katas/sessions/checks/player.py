"""Plays a scenario on the learner's Chats, and records what happens. It judges nothing.

Each call is named after its method and its step, as in "message 2". If that call uses `deliver`,
the inner call is named "deliver 2". So the rules know which method caused each event.
"""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from harness.events import RAISES, Log
from harness.players import clock
from katas.sessions.checks.scenario import STORED, Says, Scenario, Step
from katas.sessions.store import MemoryStore

ROUTES, ASKS, REPLIES, FAILS, WRITES = "routes", "asks", "replies", "fails", "writes"
KEEPS, ESCALATES, INTERRUPTS = "changes", "escalates", "interrupts"
USER, RIVAL = "user", "another process"
MIN_TIMEOUT = 5  # The learner's code may stop waiting for a specialist after this many seconds.

ARGUMENTS = {
    "start": ("chat_id", "text"),
    "message": ("chat_id", "text"),
    "end": ("chat_id",),
    "deliver": ("chat_id", "session", "text"),
}


@dataclass
class Progress:
    """The current state of one step."""

    number: int
    step: Step
    replies: Iterator[Says]
    task: "asyncio.Task[Any] | None"
    waits: int = 0


PROGRESS: ContextVar[Progress] = ContextVar("progress")
CALLERS: ContextVar[tuple[str, ...]] = ContextVar("callers", default=(USER,))


def caller() -> str:
    return CALLERS.get()[-1]


class RemoteStore:
    """Like a store across a network: other calls run before and after each operation."""

    def __init__(self, player: "Player") -> None:
        self._player = player

    async def load(self, key: str) -> Any:
        await self._player.wait("store")
        data = await self._player.memory.load(key)
        await asyncio.sleep(0)
        return data

    async def save(self, key: str, data: Mapping[str, object]) -> None:
        await self._player.wait("store")
        await self._player.write(caller(), key, data, only_if_free=False)
        await asyncio.sleep(0)

    async def add(self, key: str, data: Mapping[str, object]) -> bool:
        await self._player.wait("store")
        added = await self._player.write(caller(), key, data, only_if_free=True)
        await asyncio.sleep(0)
        return added


class Player:
    def __init__(self, code: Any, scenario: Scenario, log: Log) -> None:
        self.code = code
        self.log = log
        self.memory = MemoryStore(clock=clock.now)
        self.usual = scenario.replies
        self.own_ids = count(1)
        self.team = {name: partial(self.specialist, name) for name in scenario.specialists}
        methods = {name: self.recorded(name) for name in ARGUMENTS}
        recording = type("Chats", (code.Chats,), methods)
        self.chats = recording(self.route, self.team, RemoteStore(self), scenario.max_hops)
        self.attributes = self.on_self()
        # Everything that on_self reads. Comparing these with copies is much faster than on_self.
        owners = code.Chats, recording, self.chats, self.chats.store
        self.namespaces = [*map(vars, owners), self.team]
        self.copies = list(map(dict, self.namespaces))

    def on_self(self) -> dict[str, object]:
        shared = {**vars(self.code.Chats), **vars(type(self.chats))}
        found = {name: value for name, value in shared.items() if not name.startswith("__")}
        found |= {f"store.{name}": value for name, value in vars(self.chats.store).items()}
        found |= {f"specialists[{name!r}]": value for name, value in self.team.items()}
        return {**found, **vars(self.chats)}

    def note_changes(self) -> None:
        """Runs when the learner's code waits or returns, to find which call changed `self`."""
        if self.namespaces == self.copies:
            return
        self.copies = list(map(dict, self.namespaces))
        before, now = self.attributes, self.on_self()
        if now != before:
            changed = (name for name in before | now if before.get(name, ...) != now.get(name, ...))
            self.log.add(caller(), KEEPS, text=f"self.{next(changed)}")
            self.attributes = now

    def recorded(self, method: str) -> Any:
        names, function = ARGUMENTS[method], getattr(self.code.Chats, method)

        async def call(chats: Any, *values: Any, **options: Any) -> Any:
            name, outer = f"{method} {PROGRESS.get().number}", CALLERS.get()
            named = dict(zip(names, values, strict=False)) | options
            if name in outer or len(values) > len(names) or set(named) != set(names):
                return await function(chats, *values, **options)  # The learner's own recursion.

            async def run(*shown: object) -> Any:
                token = CALLERS.set((*outer, name))
                try:
                    answer = await function(chats, *values, **options)
                    escalated = self.code.HUMAN, self.code.ESCALATED
                    if isinstance(answer, tuple) and answer[:2] == escalated:
                        self.log.add(name, ESCALATES, to="a person")
                    return answer
                finally:
                    self.note_changes()
                    with suppress(ValueError):  # The clean-up after a run has another context.
                        CALLERS.reset(token)

            self.note_changes()
            end = await self.log.call_async(outer[-1], name, run, *(copy(named[n]) for n in names))
            if end.kind == RAISES:
                raise end.data["error"]
            return end.data["value"]

        return call

    async def wait(self, waits_for: str, seconds: float = 0) -> None:
        """Wait for the store or a specialist. Every cancellation and outage happens here."""
        self.note_changes()
        progress = PROGRESS.get()
        progress.waits += 1
        if progress.waits == progress.step.cancel_at and progress.task:
            self.log.add(USER, INTERRUPTS, to=caller(), text="cancelled")
            progress.task.cancel()
        await asyncio.sleep(seconds)
        if progress.waits == progress.step.outage_at:
            error = ConnectionError(f"{waits_for} can't be reached")
            self.log.add(waits_for, INTERRUPTS, to=caller(), error=error)
            raise error

    async def write(self, writer: str, key: str, data: Any, only_if_free: bool) -> bool:
        if not only_if_free:
            await self.memory.save(key, data)
        elif not await self.memory.add(key, data):
            return False
        self.log.add(writer, WRITES, to="store", arguments=(key, json.loads(json.dumps(data))))
        return True

    def route(self, text: str) -> str:
        choice = PROGRESS.get().step.route
        self.log.add(caller(), ROUTES, text=text, choice=choice)
        return choice

    async def specialist(self, name: str, own_id: str | None, text: str) -> Any:
        says = next(PROGRESS.get().replies, Says())
        self.log.add(caller(), ASKS, to=name, text=text, own_id=own_id)
        asked_at, progress = clock.now(), PROGRESS.get()
        try:
            await self.wait(name, says.takes)
        except asyncio.CancelledError:
            if clock.now() >= asked_at + MIN_TIMEOUT and not progress.step.cancel_at:
                self.log.add(name, FAILS, to=caller(), error=TimeoutError("your time-out"))
            raise
        if says.raises:
            self.log.add(
                name, FAILS, to=caller(), error=(error := says.raises(says.text or "out of order"))
            )
            raise error
        own_id = f"{name}#{next(self.own_ids)}" if own_id is None else own_id
        reply = self.usual.get(name, f"{name} here") if says.text is None else says.text
        hand_off = says.hand_off and self.code.HandOff(*says.hand_off)
        more = {"hand_off": says.hand_off} if hand_off else {}
        self.log.add(name, REPLIES, to=caller(), text=reply, own_id=own_id, **more)
        return self.code.Reply(own_id, reply, hand_off)

    async def take(self, number: int, step: Step) -> None:
        for _ in range(step.rounds):
            await asyncio.sleep(0)
        if step.do == STORED:
            session = {"specialist": step.route, "own_id": step.own_id, "ended": step.ended}
            await self.write(RIVAL, step.chat, session, step.only_if_free)
            return
        PROGRESS.set(Progress(number, step, iter(step.replies), asyncio.current_task()))
        arguments = (step.chat,) if step.do == "end" else (step.chat, step.text)
        with suppress(Exception, asyncio.CancelledError):  # How the call ended is in the log.
            await getattr(self.chats, step.do)(*arguments)


async def play(code: Any, scenario: Scenario, log: Log) -> None:
    player = Player(code, scenario, log)
    await clock.in_steps(scenario.steps, lambda step: step.after, player.take)
    chats = dict.fromkeys(step.chat for step in scenario.steps)
    log.outcome = "; ".join([f"{chat} {_state(await player.memory.load(chat))}" for chat in chats])


def _state(session: Any) -> str:
    if not isinstance(session, dict):
        return "is unknown"
    return "has ended" if session.get("ended") else f"belongs to {session.get('specialist')}"
