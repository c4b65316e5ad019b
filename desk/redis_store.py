"""The sessions kata's Store on Redis, so that chats outlive a desk process."""

import json
from collections.abc import Mapping
from typing import Any

import redis
import redis.asyncio

from desk.code import NotReady

PREFIX = "desk:1:"  # The number is the version of the stored format.
TIMEOUTS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 5}


class RedisStore:
    def __init__(self, url: str, ttl: float) -> None:
        try:
            with redis.Redis.from_url(url, **TIMEOUTS) as client:
                client.ping()
        except (redis.RedisError, ValueError) as error:
            raise NotReady(f"Can't use Redis for the sessions: {error}") from None
        # Under load, this pool makes a call wait for a connection where the default one raises.
        pool = redis.asyncio.BlockingConnectionPool.from_url(url, **TIMEOUTS)
        self.client = redis.asyncio.Redis.from_pool(pool)
        self.milliseconds = max(1, round(ttl * 1000))

    async def load(self, key: str) -> Any:
        text = await self.client.get(PREFIX + key)
        return None if text is None else json.loads(text)

    async def save(self, key: str, data: Mapping[str, object]) -> None:
        await self.client.set(PREFIX + key, json.dumps(data), px=self.milliseconds)

    async def add(self, key: str, data: Mapping[str, object]) -> bool:
        text = json.dumps(data)
        return bool(await self.client.set(PREFIX + key, text, px=self.milliseconds, nx=True))
