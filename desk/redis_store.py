"""The sessions kata's Store on Redis, so that the chats still exist after a desk stops."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import redis
import redis.asyncio
from redis.asyncio.lock import Lock
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import LockError

from desk.code import NotReady
from desk.limits import LOCK_SECONDS
from desk.messages import StoreError
from desk.transactions import Values
from katas.sessions.store import has_ended

PREFIX = "desk:1:"  # The number is the version of the stored format.
TIMEOUTS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 5}


class RedisStore:
    def __init__(self, url: str, ttl: float) -> None:
        try:
            with redis.Redis.from_url(url, **TIMEOUTS) as client:
                _check_server(client)
        except TypeError as error:  # The URL's query becomes the connection's arguments.
            raise NotReady(f"The Redis URL has an unknown option: {error}") from None
        except (redis.RedisError, ValueError, OSError) as error:
            raise NotReady(f"The desk can't use Redis: {error}") from None
        # When all connections are in use, this pool makes a call wait. The default pool raises.
        # Redis may close an idle connection. One retry is enough, because it opens a new one.
        pool = redis.asyncio.BlockingConnectionPool.from_url(
            url, retry=Retry(NoBackoff(), 1), retry_on_error=[redis.ConnectionError], **TIMEOUTS
        )
        self.client = redis.asyncio.Redis.from_pool(pool)
        self.milliseconds = max(1, round(ttl * 1000))

    async def load(self, key: str) -> Any:
        text = await _result_of(self.client.get(PREFIX + key))
        return None if text is None else json.loads(text)

    async def save(self, key: str, data: Mapping[str, object]) -> None:
        await _result_of(self.client.set(PREFIX + key, json.dumps(data), px=self.milliseconds))

    async def add(self, key: str, data: Mapping[str, object]) -> bool:
        command = self.client.set(PREFIX + key, json.dumps(data), px=self.milliseconds, nx=True)
        return bool(await _result_of(command))

    async def save_unless_ended(self, key: str, data: Mapping[str, object]) -> None:
        await self.save_if({key: data}, lambda now: not has_ended(now[key]))

    async def save_if(self, values: Values, allowed: Callable[[Values], bool]) -> bool:
        """Optimistic locking: if a key is written after WATCH, the transaction restarts."""
        texts = {PREFIX + key: json.dumps(data).encode() for key, data in values.items()}
        sent = False

        async def attempt(pipeline: Any) -> bool:
            nonlocal sent
            stored = await pipeline.mget(list(texts))
            # A lost connection also restarts the transaction, but the write may have succeeded.
            if sent and stored == list(texts.values()):
                return True
            now = {
                key: json.loads(text or "null") for key, text in zip(values, stored, strict=True)
            }
            if sent := allowed(now):
                pipeline.multi()
                for key, text in texts.items():
                    pipeline.set(key, text, px=self.milliseconds)
            return sent

        transaction = self.client.transaction(attempt, *texts, value_from_callable=True)
        return bool(await _result_of(transaction))

    @asynccontextmanager
    async def lock(self, name: str) -> AsyncIterator[None]:
        lock = self.client.lock(f"{PREFIX}lock:{name}", timeout=LOCK_SECONDS, sleep=0.02)
        await _result_of(lock.acquire())
        renewal = asyncio.create_task(_renew(lock))
        try:
            yield
        finally:
            renewal.cancel()
            with suppress(redis.RedisError):  # A lock that can't be released expires.
                await lock.release()


def _check_server(client: redis.Redis) -> None:
    """A cluster, a replica and a sentinel all answer a ping, but none of them can save a chat."""
    with suppress(redis.ResponseError):  # The user may not be allowed to run INFO.
        info: Any = client.info("cluster")
        if info.get("cluster_enabled"):
            raise NotReady(
                "The desk can't use Redis: this Redis runs in cluster mode, so it can't save "
                "the keys of a chat together. Use a Redis with `cluster-enabled no`."
            )
    client.delete(f"{PREFIX}unused:1", f"{PREFIX}unused:2")  # A write that changes nothing.


async def _renew(lock: Lock) -> None:
    while True:
        await asyncio.sleep(LOCK_SECONDS / 3)
        try:
            await lock.reacquire()
        except LockError:  # The lock is lost. The save will check whether the chat has changed.
            return
        except redis.RedisError:  # Redis may work again before the lock expires.
            continue


async def _result_of(command: Any) -> Any:
    try:
        return await command
    except redis.RedisError as error:
        raise StoreError(f"The desk can't use Redis: {error}") from None
