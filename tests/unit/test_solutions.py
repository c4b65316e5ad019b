"""What the solutions do beyond their contracts, as learners copy them."""

import asyncio
from collections import deque
from contextlib import closing
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from harness.events import Log
from harness.players import clock
from katas.approvals import solution as approvals
from katas.approvals.checks.stubs import RUN, World
from katas.approvals.store import SavedRun, Step, Store
from katas.context import solution as context
from katas.endpoint import solution as endpoint
from katas.endpoint.arc import ArcError
from katas.failures import solution as failures
from katas.sessions import solution as sessions
from katas.sessions.store import MemoryStore
from katas.teamwork import solution as teamwork


@pytest.mark.parametrize("breaker_has_closed_again", [False, True])
def test_a_slow_call_from_before_the_breaker_opened_changes_nothing(breaker_has_closed_again):
    async def story():
        now, release = [0], asyncio.Event()

        async def specialist(text):
            if text.startswith("slow"):
                await release.wait()
            if text.endswith("fails"):
                raise ConnectionError
            return {}

        breaker = failures.Breaker(specialist, threshold=1, cool_down=30, clock=lambda: now[0])
        slow = asyncio.create_task(breaker("slow, fails" if breaker_has_closed_again else "slow"))
        await asyncio.sleep(0)
        with pytest.raises(ConnectionError):
            await breaker("fails")
        if breaker_has_closed_again:
            now[0] = 30
            await breaker("the trial")
        release.set()
        await asyncio.gather(slow, return_exceptions=True)
        return await asyncio.gather(breaker("next"), return_exceptions=True)

    (result,) = asyncio.run(story())
    assert isinstance(result, dict if breaker_has_closed_again else failures.CircuitOpen)


def test_a_cancel_that_comes_with_the_reply_propagates():
    async def story():
        async def specialist(text):
            asyncio.get_running_loop().call_soon(caller.cancel)
            return {}

        caller = asyncio.create_task(failures.with_timeout(specialist, 60)("Hi"))
        await asyncio.wait([caller])
        return caller

    assert asyncio.run(story()).cancelled()


@pytest.fixture
def paused():
    steps = [Step("act", "send_email", "Please pay"), Step("answer", "", "Done")]
    with closing(World(steps, Log())) as world:
        supervisor = world.supervisor(approvals)
        supervisor.start(RUN, "Chase INV-123")
        yield world, supervisor


@pytest.mark.parametrize("answer", ["no", "yes", 1, {"approved": False}, asyncio.sleep])
def test_only_true_resumes_with_a_yes(paused, answer):
    world, supervisor = paused
    assert supervisor.resume(RUN, 1, answer).trace[0] == ("denied", "send_email")
    assert world.actions_run == 0


@pytest.mark.parametrize("happened", ["no", None, 0])
def test_settle_does_not_guess(paused, happened):
    world, supervisor = paused
    world.error = TimeoutError()
    with pytest.raises(TimeoutError):
        supervisor.resume(RUN, 1, True)
    with pytest.raises(TypeError):
        supervisor.settle(RUN, 1, happened)
    assert world.peek().status == "outcome_unknown"


def test_the_store_syncs_its_directory_too(tmp_path):
    with closing(Store(tmp_path / "runs.db")) as store:
        store.create(SavedRun(RUN, 6, []))
        assert store.database.execute("PRAGMA synchronous").fetchone() == (3,)  # EXTRA.
        assert store.database.execute("PRAGMA fullfsync").fetchone() == (1,)


@pytest.mark.parametrize("cancels_the_caller", [False, True])
def test_no_call_outlives_in_parallel(cancels_the_caller):
    running = set()

    async def email(text):
        running.add(text)
        try:
            await asyncio.sleep(5)
        finally:
            await asyncio.sleep(len(text))  # Clean-ups of different lengths.
            running.remove(text)
        return "Sent"

    async def gives_up(text):
        raise asyncio.CancelledError

    async def story():
        requests = [("hr", ""), ("email", "a"), ("email", "bb"), ("email", "ccc")]
        team = {"hr": gives_up, "email": email}
        work = asyncio.create_task(teamwork.in_parallel(team, requests, 4))
        if cancels_the_caller:
            asyncio.get_running_loop().call_later(1, work.cancel)
        await asyncio.wait([work])
        return work, set(running)

    work, left = clock.run(story())
    assert (left, work.cancelled()) == (set(), cancels_the_caller)
    if not cancels_the_caller:
        assert [result.text for result in work.result()] == [None, "Sent", "Sent", "Sent"]
        assert isinstance(work.result()[0].error, asyncio.CancelledError)


class Login(NamedTuple):
    name: str
    Password: str


@dataclass(slots=True)
class Account:
    password: str
    logins: list


def test_a_secret_field_of_an_object_is_hidden():
    user = {"account": Account("hunter2", [Login("one", "hunter2")])}
    policy = context.Policy("full", never=("password",))
    briefing = context.brief(context.State(), user, [], policy)
    assert briefing["user"] == {"account": {"logins": [{"name": "one"}]}}


@pytest.mark.parametrize(
    "value", [SimpleNamespace(password="x"), {Login("one", "x")}, deque([{"password": "x"}])]
)
def test_an_object_that_cannot_be_scrubbed_is_refused(value):
    with pytest.raises(context.ContextError, match=type(value).__name__):
        context.scrub({"result": [value]}, ["password"])


@pytest.mark.parametrize("is_first", [False, True])
def test_a_slow_reply_does_not_undo_a_hand_off(is_first):
    async def finance(own_id, text):
        await asyncio.sleep(10 if text == "slow" else 1)
        return sessions.Reply("f1", "", sessions.HandOff("hr", "pay") if text == "pay" else None)

    async def hr(own_id, text):
        return sessions.Reply("h1", "")

    async def story():
        chats = sessions.Chats(lambda _: "finance", {"finance": finance, "hr": hr}, MemoryStore())
        if not is_first:
            await chats.start("a", "Hello")
        slow = chats.start if is_first else chats.message
        await asyncio.gather(slow("a", "slow"), chats.message("a", "pay"))
        return await chats.store.load("a")

    assert clock.run(story()) == {"specialist": "hr", "own_id": "h1", "ended": False}


def test_a_result_beside_a_garbled_error_is_not_forwarded():
    async def send(request):
        return {"result": {}, "error": "it failed"}

    with pytest.raises(ArcError, match="no usable response"):
        clock.run(endpoint.forward({}, send, "me"))
