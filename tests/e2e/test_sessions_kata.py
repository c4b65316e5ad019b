"""The sessions kata's solution, failure texts, marks and scenario files."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from redis.asyncio.client import Pipeline

from desk.redis_store import PREFIX, RedisStore
from katas.sessions.solution import Chats, EndedChat, HandOff, Reply
from katas.sessions.store import MemoryStore
from tests import pure_katas, servers
from tests.support import edited, solution

OPEN = {"specialist": "finance", "own_id": "finance#1", "ended": False}


@pytest.fixture(scope="module")
def redis_url():
    port = servers.free_port()
    with servers.redis(port):
        yield f"redis://127.0.0.1:{port}"


def with_two_stores(url, work):
    """On Redis each store has its own connections, as it would in another process."""

    async def main():
        async with AsyncExitStack() as stack:
            stores = [RedisStore(url, 600) for _ in range(2)] if url else [MemoryStore()] * 2
            for store in stores if url else ():
                await stack.enter_async_context(store.client)
                await store.client.flushdb()
            await work(*stores)

    asyncio.run(main())


@pytest.mark.parametrize("kind", ["memory", "redis"])
@pytest.mark.parametrize("method", ["start", "message"])
@pytest.mark.parametrize("ends_during", ["finance", "hr"])
def test_a_chat_that_ends_during_a_reply_stays_ended(request, kind, method, ends_during):
    async def work(own, other):
        def specialist(name, hand_off=None):
            async def reply(own_id, text):
                if name == ends_during:
                    await Chats(str, {}, other).end("a")
                return Reply(f"{name}#1", "Noted", hand_off)

            return reply

        team = {"finance": specialist("finance", HandOff("hr", "pay")), "hr": specialist("hr")}
        chats = Chats(lambda text: "finance", team, own)
        if method == "message":
            await own.save("a", OPEN)
        assert (await getattr(chats, method)("a", "Hello")).text == "Noted"
        with pytest.raises(EndedChat):
            await chats.message("a", "Still there?")

    with_two_stores(kind == "redis" and request.getfixturevalue("redis_url"), work)


def test_on_redis_an_end_between_the_check_and_the_write_wins(redis_url, monkeypatch):
    async def work(own, other):
        execute = Pipeline.execute

        async def after_an_end(pipeline):
            monkeypatch.undo()
            await Chats(str, {}, other).end("a")
            return await execute(pipeline)

        await own.save_unless_ended("a", OPEN)
        assert await own.client.pttl(PREFIX + "a") > 0
        monkeypatch.setattr(Pipeline, "execute", after_an_end)
        await own.save_unless_ended("a", OPEN | {"own_id": "finance#2"})
        assert await own.load("a") == OPEN | {"ended": True}

    with_two_stores(redis_url, work)


def first_failure(course, *edits):
    course.write(edited(solution("sessions"), *edits), "sessions")
    return course.failures("sessions")[0]["message"]


@pytest.mark.parametrize(("limit", "shown"), [("(self.max_hops or 3)", 0), ("0", 3), ("2", 1)])
def test_a_failure_shows_max_hops(course, limit, shown):
    message = first_failure(course, ">= self.max_hops", f">= {limit}")
    assert message.startswith("TODO 4: ")
    assert ["max_hops", str(shown)] in [line.split() for line in message.splitlines()]


@pytest.mark.parametrize("edit", ["False", "await self.store.load(chat_id)"])
def test_an_errors_name_keeps_its_capitals(course, edit):
    claim = "not await self.store.add(chat_id, session)"
    message = first_failure(course, claim, f"{edit} or await self.store.save(chat_id, session)")
    assert "DuplicateChat" in message
    assert "duplicateChat" not in message


def test_state_on_self_is_blamed_on_the_todo_that_set_it(course):
    course.write(
        edited(solution("sessions"), "        while (", "        self.hops = 0\n        while ("),
        "sessions",
    )
    failures = course.failures("sessions")
    assert {(one["blames"], one["rule_id"]) for one in failures} == {(4, "deliver.stateless")}
    assert all("self.hops" in one["message"].splitlines()[0] for one in failures)


@pytest.mark.slow
def test_each_todo_earns_its_own_point(tmp_path):
    pure_katas.assert_each_todo_earns_its_own_point(tmp_path, "sessions")


@pytest.mark.parametrize(
    ("steps", "place", "facts"),
    [
        ("", "steps", ["start", "message", "end"]),
        ('{ strat = "Hi" }', "step 1", ['"strat"', '"start"']),
        ('{ start = "Hi", end = true }', "step 1", ["stored", "start and end"]),
        ('{ start = "Hi", route = "finanse" }', "step 1, route", ['"finanse"', '"finance"']),
        ('{ start = "Hi" }, { end = false }', "step 2, end", ["true"]),
        ('{ end = true, route = "hr" }', "step 1, route", ['"end"']),
        ('{ start = "Hi", after = -1 }', "step 1, after", ["86,400"]),
        (
            '{ start = "Hi", replies = [{ hand_off = "hr" }] }',
            "step 1, reply 1",
            ['"reason"', "missing"],
        ),
        (
            '{ start = "Hi", replies = [{ error = true, reply = "x" }] }',
            "step 1, reply 1, error",
            ["reply"],
        ),
    ],
)
def test_a_bad_scenario_names_the_place_and_the_cause(tmp_path, steps, place, facts):
    pure_katas.assert_refused(tmp_path, "sessions", f"steps = [{steps}]", place, facts)


def test_a_name_with_a_typo_is_a_warning(tmp_path):
    start = '{ start = "Hi", replies = [{ hand_off = "finanse", reason = "money" }] }'
    text = f'steps = [{start}, {{ message = "Hi", chat = "chat1" }}]'
    hand_off, chat = pure_katas.opened(tmp_path, "sessions", text).warnings
    assert '"finance"' in hand_off
    assert '"chat-1"' in chat


def test_a_scenario_at_its_limits_passes_on_the_solution(tmp_path):
    hops = [f'{{ hand_off = "{("hr", "finance")[n % 2]}", reason = "yours" }}' for n in range(21)]
    steps = [f'{{ start = "Hi", chat = "c{n}", after = 0 }}' for n in range(99)]
    steps.append(f'{{ message = "Hi", chat = "c0", replies = [{", ".join(hops)}] }}')
    opened = pure_katas.opened(tmp_path, "sessions", f"max_hops = 20\nsteps = [{', '.join(steps)}]")
    assert not pure_katas.failure_on_the_solution("sessions", opened.scenario)
