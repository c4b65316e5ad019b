"""Makes the changes to a chat one at a time. Each change is stored completely or not at all."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any, Protocol, runtime_checkable
from weakref import WeakValueDictionary

from desk.messages import StoreError
from katas.sessions.store import MemoryStore, Store, has_ended

Values = Mapping[str, Any]  # The data under each key, or None for a key without data.


@runtime_checkable
class SharedStore(Protocol):
    """The methods that a Store also needs if several processes use it."""

    def lock(self, name: str) -> AbstractAsyncContextManager[None]:
        """Waits until no other process holds this lock. A process that stalls can lose it."""

    async def save_if(self, values: Values, allowed: Callable[[Values], bool]) -> bool:
        """Atomically writes all the values, if `allowed` accepts the data that is stored now."""


class Transactions:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.shared = store if isinstance(store, SharedStore) else None
        # A lock is removed from this dict when no task holds it or waits for it.
        self.locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def open(self, chat_id: str) -> AsyncIterator[Store]:
        """Yields a private copy of the chat. Stores the copy if the block ends without an error.

        The sessions kata saves several times for one message. Other desks see only the result.
        """
        session, notes = f"chat:{chat_id}", f"notes:{chat_id}"
        async with (
            self.locks.setdefault(chat_id, asyncio.Lock()),
            self.shared.lock(chat_id) if self.shared else nullcontext(),
        ):
            before = await _load(self.store, session, notes)
            copy = MemoryStore(math.inf)
            await _save(copy, before)
            yield copy

            def unchanged(now: Values) -> bool:
                """False only if the lock was lost. A chat may also expire during a slow reply."""
                return all(now[key] in (before[key], None) for key in now)

            if await self._save_if(await _load(copy, session, notes), unchanged):
                return
            # Another desk changed the chat. If it ended the chat, nothing is lost, because an
            # ended chat keeps no messages. Otherwise raise, and don't repeat the work, because a
            # remote specialist may already have acted.
            if not (before[session] and has_ended(await self.store.load(session))):
                raise StoreError("Another desk changed the chat first, so nothing was saved.")

    async def _save_if(self, values: Values, allowed: Callable[[Values], bool]) -> bool:
        if self.shared:
            return await self.shared.save_if(values, allowed)
        # A store in memory never waits, so no other task can run between the load and the save.
        if is_allowed := allowed(await _load(self.store, *values)):
            await _save(self.store, values)
        return is_allowed


async def _load(store: Store, *keys: str) -> Values:
    return {key: await store.load(key) for key in keys}


async def _save(store: Store, values: Values) -> None:
    for key, data in values.items():
        if data is not None:
            await store.save(key, data)
