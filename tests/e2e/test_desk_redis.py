"""Desks that share a real Redis: at the same moment, killed, stalled or cut off."""

import asyncio
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx
import pytest
import redis
from redis.asyncio.client import Pipeline

from desk.core import Desk
from desk.messages import StoreError
from desk.redis_store import PREFIX, RedisStore
from desk.staff import NAMES, Stub
from katas.sessions.solution import DuplicateChat, EndedChat
from katas.sessions.store import MemoryStore
from tests import servers
from tests.desk_in_process import solutions
from tests.desk_over_http import post, said, say, start
from tests.support import eventually

LOCK = f"{PREFIX}lock:c"


@pytest.fixture
def shared():
    with servers.redis(servers.free_port()) as server, redis.Redis("127.0.0.1", server.port) as db:
        db.url = f"redis://127.0.0.1:{server.port}"
        yield db


def stored(shared, key):
    return json.loads(shared.get(PREFIX + key))


def heard(notes):
    return [one["text"] for one in notes["messages"] if one["role"] == "user"]


@pytest.mark.parametrize("delay", ["0.3", pytest.param("4", marks=pytest.mark.slow)])
def test_two_desks_keep_both_messages_and_the_hand_off(shared, delay):
    """A reply of 4 seconds is slower than a lock's lifetime."""
    options = "--sessions", shared.url, "--delay", delay
    texts = "My payslip?", "And INV-123?"
    with servers.desk(*options) as one, servers.desk(*options) as two, ThreadPoolExecutor() as pool:
        start(one, "Invoice INV-7", chatId="c")
        assert all(map(said, pool.map(say, (one, two), "cc", texts)))
    assert sorted(heard(stored(shared, "notes:supervisor:c"))[1:]) == sorted(texts)
    assert stored(shared, "chat:supervisor:c")["specialist"] == "hr"


@pytest.mark.parametrize("method", ["start", "message"])
def test_a_killed_desk_leaves_nothing_and_the_retry_works(shared, method):
    def send(desk):
        return start(desk, "INV-7", chatId="c") if method == "start" else say(desk, "c", "INV-7")

    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        silent.settimeout(60)
        remote = "--remote", f"finance=http://127.0.0.1:{silent.getsockname()[1]}"
        with (
            servers.desk("--sessions", shared.url, "--timeout", "600", *remote) as doomed,
            servers.desk("--sessions", shared.url) as other,
        ):
            earlier = ["My invoice"] if method == "message" else []
            for text in earlier:
                start(other, text, chatId="c")
            first = pool.submit(send, doomed)
            with silent.accept()[0]:  # The desk now waits for the specialist.
                doomed.process.kill()
                assert isinstance(first.exception(), httpx.TransportError)
            assert said(send(other)).startswith("finance-agent: INV-7")
    assert heard(stored(shared, "notes:supervisor:c")) == [*earlier, "INV-7"]


def test_a_field_on_the_never_list_is_not_stored(shared):
    cards = [{"Card_Number": "secret-2", "kind": "debit"}]
    metadata = {"plan": "enterprise", "password": "secret-1", "wallet": {"cards": cards}}
    with servers.desk("--sessions", shared.url) as desk:
        assert said(start(desk, "Hi", chatId="c", metadata=metadata)).startswith("finance-agent")
        first = {"parts": [{"type": "TextPart", "content": "Hi"}]}
        post(desk, "task.create", initialMessage=first, metadata=metadata)
        eventually(lambda: len(shared.keys(f"{PREFIX}notes:*")) == 2)
    assert b"secret" not in b"".join(filter(None, shared.mget(shared.keys())))
    kept = {"plan": "enterprise", "wallet": {"cards": [{"kind": "debit"}]}}
    assert stored(shared, "notes:supervisor:c")["user"] == kept


class Slow(Stub):
    """Holds back its answer to "Wait" until the test lets it go on."""

    def __init__(self):
        super().__init__("finance")
        self.waiting, self.go_on, self.asked = asyncio.Event(), asyncio.Event(), []

    async def work(self, request, own_id):
        self.asked.append(request.text)
        if request.text == "Wait":
            self.waiting.set()
            await self.go_on.wait()
        return await super().work(request, own_id)

    async def during(self, call):
        task = asyncio.ensure_future(call)
        await self.waiting.wait()
        return task


@asynccontextmanager
async def two_desks(shared):
    slow = Slow()
    staff = {name: Stub(name) for name in NAMES} | {"finance": slow}
    one, two = (Desk(solutions(), staff, RedisStore(shared.url, 600), 600) for _ in range(2))
    async with one.store.client, two.store.client:
        await one.start("c", "My invoice", "t", {})
        yield one, two, slow


def test_a_slow_reply_keeps_its_lock_and_then_frees_it(shared):
    async def main():
        async with two_desks(shared) as (one, _, slow):
            answering = await slow.during(one.message("c", "Wait", "t"))
            assert shared.persist(LOCK) and shared.expire(LOCK, 600)
            await asyncio.to_thread(eventually, lambda: 0 < shared.ttl(LOCK) < 60)
            slow.go_on.set()
            await answering
            assert not shared.exists(LOCK)

    asyncio.run(main())


def test_a_desk_that_lost_its_lock_refuses_the_message_and_undoes_nothing(shared):
    async def main():
        async with two_desks(shared) as (one, two, slow):
            stalled = await slow.during(one.message("c", "Wait", "t"))
            shared.delete(LOCK)  # As if its time had run out.
            await two.message("c", "My payslip?", "t")
            slow.go_on.set()
            with pytest.raises(StoreError, match=r"(?i)another"):
                await stalled
            assert slow.asked.count("Wait") == 1

    asyncio.run(main())
    assert heard(stored(shared, "notes:c")) == ["My invoice", "My payslip?"]
    assert stored(shared, "chat:c")["specialist"] == "hr"


@pytest.mark.parametrize("lock_is_lost", [False, True])
def test_an_end_during_a_reply_leaves_the_chat_ended_and_empty(shared, lock_is_lost):
    async def main():
        async with two_desks(shared) as (one, two, slow):
            answering = await slow.during(one.message("c", "Wait", "t"))
            ending = asyncio.ensure_future(two.end("c"))
            if lock_is_lost:
                shared.delete(LOCK)
                await ending
            slow.go_on.set()
            await asyncio.gather(answering, ending)
            with pytest.raises(EndedChat):
                await one.message("c", "Still there?", "t")

    asyncio.run(main())
    assert stored(shared, "notes:c") == {}


def test_of_two_starts_with_one_id_only_one_asks_a_specialist(shared):
    async def main():
        async with two_desks(shared) as (one, two, slow):
            first = await slow.during(one.start("d", "Wait", "t", {}, "finance"))
            second = asyncio.ensure_future(two.start("d", "Me too", "t", {}, "finance"))
            slow.go_on.set()
            await first
            with pytest.raises(DuplicateChat):
                await second
            assert "Me too" not in slow.asked

    asyncio.run(main())


def test_a_chat_that_expires_during_a_reply_is_saved_whole(shared):
    async def main():
        async with two_desks(shared) as (one, _, slow):
            answering = await slow.during(one.message("c", "Wait", "t"))
            shared.delete(f"{PREFIX}chat:c", f"{PREFIX}notes:c")
            slow.go_on.set()
            await answering

    asyncio.run(main())
    assert heard(stored(shared, "notes:c")) == ["My invoice", "Wait"]
    assert min(shared.ttl(f"{PREFIX}{kind}:c") for kind in ("chat", "notes")) > 0


def test_a_save_whose_confirmation_is_lost_counts_once(shared, monkeypatch):
    execute = Pipeline.execute

    async def cut_off(pipeline):
        monkeypatch.undo()
        await execute(pipeline)
        raise redis.WatchError  # What the client raises for a lost connection in a transaction.

    async def main():
        async with two_desks(shared) as (one, _, _):
            monkeypatch.setattr(Pipeline, "execute", cut_off)
            await one.message("c", "Due?", "t")

    asyncio.run(main())
    assert heard(stored(shared, "notes:c")) == ["My invoice", "Due?"]


def test_in_memory_too_a_cancelled_start_leaves_nothing():
    async def main():
        desk = Desk(solutions(), {"finance": (slow := Slow())}, MemoryStore(), 600)
        (await slow.during(desk.start("c", "Wait", "t", {}))).cancel()
        return await desk.start("c", "Again", "t", {})

    assert heard(asyncio.run(main()).notes) == ["Again"]
