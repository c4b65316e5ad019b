"""Given code: the store that keeps the sessions.

The course's support desk has a second kind of store, which uses Redis.
"""

import json
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, Protocol

HOUR = 3600.0


class Store(Protocol):
    """Keeps JSON data under a key. The data is deleted when its time to live (TTL) is over."""

    async def load(self, key: str) -> Any:
        """Return a copy of the data. Return None if the key does not exist."""

    async def save(self, key: str, data: Mapping[str, object]) -> None:
        """Write the data, even if the key already exists. This restarts the time to live."""

    async def add(self, key: str, data: Mapping[str, object]) -> bool:
        """Write the data and return True. But if the key exists, write nothing and return False.

        This method is atomic: no other call can run between the check and the write.
        """


async def save_unless_ended(store: Store, key: str, data: Mapping[str, object]) -> None:
    """Save a session, unless the session that is already in the store has ended.

    MemoryStore never waits, so no other call can run between the load and the save below. If the
    store is on another server, another call can run between them. Such a store should have a
    method `save_unless_ended(key, data)` that checks and saves in one step. The support desk's
    RedisStore has this method.
    """
    if atomic := getattr(store, "save_unless_ended", None):
        await atomic(key, data)
    elif not has_ended(await store.load(key)):
        await store.save(key, data)


def has_ended(stored: object) -> bool:
    return isinstance(stored, dict) and bool(stored.get("ended"))


class MemoryStore:
    def __init__(self, ttl: float = HOUR, clock: Callable[[], float] = time.monotonic) -> None:
        self.ttl = ttl
        self.clock = clock
        self.entries: OrderedDict[str, tuple[float, str]] = OrderedDict()  # Oldest first.

    async def load(self, key: str) -> Any:
        self._forget_expired()
        return json.loads(self.entries[key][1]) if key in self.entries else None

    async def save(self, key: str, data: Mapping[str, object]) -> None:
        self._write(key, data)

    async def add(self, key: str, data: Mapping[str, object]) -> bool:
        self._forget_expired()
        if key in self.entries:
            return False
        self._write(key, data)
        return True

    def _write(self, key: str, data: Mapping[str, object]) -> None:
        self._forget_expired()
        # Store JSON text, like a real store. Data that JSON can't hold then raises an error here.
        self.entries[key] = self.clock() + self.ttl, json.dumps(data)
        self.entries.move_to_end(key)

    def _forget_expired(self) -> None:
        while self.entries and next(iter(self.entries.values()))[0] <= self.clock():
            self.entries.popitem(last=False)
