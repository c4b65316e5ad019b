"""What the solutions do beyond their contracts, as learners copy them."""

import asyncio
from contextlib import closing
from dataclasses import make_dataclass

import pytest

from harness.events import Log
from harness.loop import scenario as kata_1
from harness.players import clock
from harness.players.approver import CTRL_C
from katas.approvals import solution as approvals
from katas.approvals.checks.playbook import PLAYBOOK as APPROVALS
from katas.approvals.checks.player import saved
from katas.approvals.checks.scenario import from_kata_1
from katas.approvals.checks.stubs import RUN, World
from katas.approvals.store import SavedRun, Step, Store
from katas.context import solution as context
from katas.failures import solution as failures
from katas.sessions import solution as sessions
from katas.sessions.store import MemoryStore
from katas.teamwork import solution as teamwork


@pytest.mark.parametrize("breaker_has_closed_again", [False, True])
def test_a_slow_call_from_before_the_breaker_opened_changes_nothing(breaker_has_closed_again):
    async def main():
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

    (result,) = asyncio.run(main())
    assert isinstance(result, dict if breaker_has_closed_again else failures.CircuitOpen)


def test_a_cancel_that_comes_with_the_reply_propagates():
    async def main():
        async def specialist(text):
            asyncio.get_running_loop().call_soon(caller.cancel)
            return {}

        caller = asyncio.create_task(failures.with_timeout(specialist, 60)("Hi"))
        await asyncio.wait([caller])
        return caller

    assert asyncio.run(main()).cancelled()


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


def test_ctrl_c_in_a_scenario_of_kata_1_leaves_the_run_paused():
    email = kata_1.act("send_email", "Please pay", approve=CTRL_C)
    scenario = from_kata_1(kata_1.Scenario([email, kata_1.answer("Done")]))
    log, problems = APPROVALS.run(approvals, scenario)
    assert (problems, saved(log).status) == ([], "paused")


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

    async def main():
        requests = [("hr", ""), ("email", "a"), ("email", "bb"), ("email", "ccc")]
        team = {"hr": gives_up, "email": email}
        work = asyncio.create_task(teamwork.in_parallel(team, requests, 4))
        if cancels_the_caller:
            asyncio.get_running_loop().call_later(1, work.cancel)
        await asyncio.wait([work])
        return work, set(running)

    work, left = clock.run(main())
    assert (left, work.cancelled()) == (set(), cancels_the_caller)
    if not cancels_the_caller:
        assert [result.text for result in work.result()] == [None, "Sent", "Sent", "Sent"]
        assert isinstance(work.result()[0].error, asyncio.CancelledError)


def test_a_secret_in_a_dataclass_with_slots_is_hidden():
    account = make_dataclass("Account", ["password", "plan"], slots=True)("hunter2", "pro")
    assert context.scrub(account, ["password"]) == {"plan": "pro"}


@pytest.mark.parametrize("is_first", [False, True])
def test_a_slow_reply_does_not_undo_a_hand_off(is_first):
    async def finance(own_id, text):
        await asyncio.sleep(10 if text == "slow" else 1)
        return sessions.Reply("f1", "", sessions.HandOff("hr", "pay") if text == "pay" else None)

    async def hr(own_id, text):
        return sessions.Reply("h1", "")

    async def main():
        chats = sessions.Chats(lambda _: "finance", {"finance": finance, "hr": hr}, MemoryStore())
        if not is_first:
            await chats.start("a", "Hello")
        slow = chats.start if is_first else chats.message
        await asyncio.gather(slow("a", "slow"), chats.message("a", "pay"))
        return await chats.store.load("a")

    assert clock.run(main()) == {"specialist": "hr", "own_id": "h1", "ended": False}
