"""Kata 6's checks. Run them with:  python3 -m unittest -v katas/failures/test_failures.py

They run on a pretend clock: asyncio.sleep and time-outs take no real time.
"""

import asyncio
from itertools import product

from harness import clock
from harness.checks import Deep, Readable
from harness.kata import Kata
from katas.records import Attempt

KATA = Kata("katas/failures/failures.py")

TEXT = " Is INV-123 paid? "
GOOD = {"text": "It is paid", "confidence": 0.9}


class Down(Exception):
    pass


class Stub:
    """A specialist that takes `seconds` over each outcome in turn, and repeats the last."""

    def __init__(self, check, *outcomes, seconds=1):
        self.check, self.outcomes, self.seconds = check, outcomes, seconds
        self.calls = self.running = self.finished = 0

    async def __call__(self, text):
        self.check.same(text, TEXT, "the text that the specialist was given")
        outcome = self.outcomes[min(self.calls, len(self.outcomes) - 1)]
        self.calls += 1
        self.running += 1
        self.check.note(f"{clock.now():4g} s    specialist asked; in {self.seconds} s: {outcome!r}")
        try:
            await asyncio.sleep(self.seconds)
        except asyncio.CancelledError:
            await asyncio.sleep(0.5)  # Stopping takes a moment, as closing a connection does.
            raise
        finally:
            self.running -= 1
        self.finished += 1
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class Failures:
    kata = KATA

    def breaker(self, stub, **options):
        self.case(f"Breaker({', '.join(f'{key}={value}' for key, value in options.items())})")
        return self.code.Breaker(stub, clock=clock.now, **options)

    async def fails(self, specialist, kind=Down, times=1):
        for _ in range(times):
            error = await self.awaiting_raises(kind, specialist(TEXT))
        return error

    async def is_open(self, breaker):
        stub, asked = breaker.specialist, breaker.specialist.calls
        self.note(f"{(before := clock.now()):4g} s    a call, which should be refused")
        await self.fails(breaker, self.code.CircuitOpen)
        self.same((stub.calls - asked, clock.now() - before), (0, 0), "calls made, seconds taken")

    async def cancel(self, work, stub):
        """Cancel the caller a quarter of a second in."""
        rule = self.rule
        self.about("the caller's cancellation stops the call, and reaches the caller")
        asked, finished = stub.calls + 1, stub.finished
        task = asyncio.ensure_future(work)
        await asyncio.sleep(0.25)
        self.note(f"{clock.now():4g} s    the caller is cancelled")
        task.cancel()
        await self.awaiting_raises(asyncio.CancelledError, task)
        await asyncio.sleep(2)
        self.same(stub.calls, asked, "how often the specialist was asked")
        self.expect((stub.running, stub.finished) == (0, finished), "the specialist's call ran on")
        self.about(rule)


class Checks(Failures, Readable):
    async def test_1_a_bluff_is_a_failure(self):
        """A reply needs its fields and a confidence of 0.7."""
        for bluff in ({"text": "Hm", "confidence": 0.69}, {"text": "Hm"}, {"confidence": 1}):
            await self.fails(self.code.validated(Stub(self, bluff)), self.code.BadReply)
        sure = {"text": "Yes", "confidence": 0.7}
        self.same(await self.code.validated(Stub(self, sure))(TEXT), sure)

    async def test_2_a_late_call_is_cancelled(self):
        """TODO 1: a call that timed out has no effect later."""
        slow = Stub(self, GOOD, seconds=60)
        await self.fails(self.code.with_timeout(slow, 5), self.code.TimedOut)
        await asyncio.sleep(100)
        self.expect(not slow.finished, "the call ran on and finished")

    async def test_3_only_safe_work_is_retried(self):
        """TODO 2: only what is safe to repeat is retried."""
        lookup, payment = Stub(self, Down(), GOOD), Stub(self, Down(), GOOD)
        self.same(await self.code.with_retry(lookup, 3, safe_to_repeat=True)(TEXT), GOOD)
        self.case("with_retry(specialist, 3, safe_to_repeat=False)")
        await self.fails(self.code.with_retry(payment, 3, safe_to_repeat=False))

    async def test_4_the_breaker_opens(self):
        """TODO 3: five failures in a row open the breaker."""
        breaker = self.breaker(Stub(self, Down()))
        await self.fails(breaker, times=5)
        await self.is_open(breaker)

    async def test_5_the_breaker_closes_again(self):
        """TODO 3: a good trial after the cool-down closes the breaker."""
        breaker = self.breaker(Stub(self, Down(), GOOD), threshold=1)
        await self.fails(breaker)
        await asyncio.sleep(31)
        self.note(f"{clock.now():4g} s    on self.clock(): a call, which should be the trial")
        self.same([await breaker(TEXT), await breaker(TEXT)], [GOOD, GOOD])

    async def test_6_the_fallback_chain(self):
        """TODO 4: the generalist steps in, and both attempts are recorded."""
        chain = [("finance", Stub(self, Down(), seconds=5)), ("support", Stub(self, GOOD))]
        outcome = await self.code.with_fallback(TEXT, chain, clock.now)
        self.same(outcome, ("support", GOOD, [("finance", False, 5), ("support", True, 1)]))


class DeepStage(Failures, Deep):
    async def test_1_time_outs(self):
        """TODO 1: a call has all of its time, and has stopped when TimedOut is raised."""
        for limit in (1, 5, 600):
            self.case(f"with_timeout(specialist, {limit})")
            stub = Stub(self, GOOD, error := Down(), {}, seconds=limit - 0.25)
            guarded, started = self.code.with_timeout(stub, limit), clock.now()
            self.same(await guarded(TEXT), GOOD)
            self.same(await self.fails(guarded), error)
            self.same(await guarded(TEXT), {})
            self.same(clock.now() - started, 3 * stub.seconds, "the seconds that three calls took")
            stub.seconds, started = limit + 9, clock.now()
            await self.fails(guarded, self.code.TimedOut)
            self.expect(not stub.running, "the call was still running when TimedOut was raised")
            self.same(clock.now() - started, limit + 0.5, "the seconds until it had stopped")
            await self.cancel(guarded(TEXT), stub)

    async def test_2_retries(self):
        """TODO 2: each call gets `attempts` tries in all if it is safe, and otherwise one."""
        kinds = [Down, self.code.TimedOut, OSError, self.code.BadReply, self.code.CircuitOpen]
        for attempts, failures, safe, kind in product(range(1, 5), range(5), (True, False), kinds):
            self.case(f"with_retry(specialist, {attempts}, safe_to_repeat={safe})")
            outcomes = [kind(number) for number in range(failures)]
            stub = Stub(self, *outcomes, {})
            retrying = self.code.with_retry(stub, attempts, safe)
            tries = min(failures + 1, attempts if safe else 1)
            for _ in range(2):  # A second call starts afresh.
                stub.calls = 0
                (result,) = await asyncio.gather(retrying(TEXT), return_exceptions=True)
                self.same(stub.calls, tries, "how often the specialist was asked")
                self.same(result, stub.outcomes[tries - 1], "what was returned or raised")
        self.case()
        await self.cancel(self.code.with_retry(stub := Stub(self, GOOD), 3, True)(TEXT), stub)

    async def streak(self, threshold, successes):
        outcomes = [GOOD if ok else [Down, OSError][n % 2](n) for n, ok in enumerate(successes)]
        breaker = self.breaker(Stub(self, *outcomes), threshold=threshold)
        for number, outcome in enumerate(outcomes):
            if number >= threshold and not any(successes[number - threshold : number]):
                return await self.is_open(breaker)
            (result,) = await asyncio.gather(breaker(TEXT), return_exceptions=True)
            self.same(result, outcome, "what was returned or raised")

    async def test_3_failures_in_a_row(self):
        """TODO 3: the breaker opens at `threshold` failures in a row, and no sooner."""
        for length, threshold in product(range(1, 7), (1, 2, 3)):
            for successes in product((True, False), repeat=length):
                await self.streak(threshold, successes)
        breaker = self.breaker(Stub(self, Down()), threshold=3)
        await asyncio.gather(*(self.fails(breaker) for _ in range(3)))
        await self.is_open(breaker)

    async def test_4_trials(self):
        """TODO 3: one trial goes through after each full cool-down, however many calls wait."""
        stub = Stub(self, Down(), Down(), Down(), GOOD, Down(), GOOD, seconds=0)
        breaker = self.breaker(stub, threshold=2, cool_down=10)
        await self.fails(breaker, times=2)  # It opens at 0.0 on the clock, which is falsy.
        stub.seconds = 20
        for outcome in stub.outcomes[2:4]:
            await self.is_open(breaker)
            await asyncio.sleep(9.75)
            await self.is_open(breaker)
            await asyncio.sleep(0.25)
            self.note(
                f"{clock.now():4g} s    the cool-down is over: a call, which should be the trial"
            )
            trial = asyncio.gather(breaker(TEXT), return_exceptions=True)
            await asyncio.sleep(0.25)
            self.expect(stub.running, "it did not reach the specialist")
            for pause in (0, 0.25, 15):
                await asyncio.sleep(pause)
                await self.is_open(breaker)
            self.same(await trial, [outcome], "the trial's outcome")
        self.about("a good trial closes the breaker and starts the count over")
        await self.fails(breaker)  # Closed again, so one failure is not enough.
        started = clock.now()
        self.same(await asyncio.gather(breaker(TEXT), breaker(TEXT)), [GOOD, GOOD])
        self.same(clock.now() - started, 20, "the seconds that two calls side by side took")
        stub.outcomes = [Down()]
        await self.fails(breaker, times=2)
        await asyncio.sleep(10)
        self.note("          a second outage gets its trial, too")
        await self.fails(breaker)

    async def test_5_cancelled_calls(self):
        """TODO 3: a cancelled call is neither a failure nor a success, and frees the trial."""
        breaker = self.breaker(stub := Stub(self, Down()), threshold=2)
        await self.fails(breaker)
        await self.cancel(breaker(TEXT), stub)
        await self.fails(breaker)
        await self.is_open(breaker)
        await asyncio.sleep(30)
        await self.cancel(breaker(TEXT), stub)
        await self.fails(breaker)
        await self.is_open(breaker)

    async def test_6_chains(self):
        """TODO 4: the chain is asked in order until one replies, and then it is a human's turn."""
        kinds = [GOOD, {}, KeyError("boom"), self.code.CircuitOpen()]
        for outcomes in (one for size in range(4) for one in product(kinds, repeat=size)):
            self.case()
            stubs = [Stub(self, one, seconds=n + 1) for n, one in enumerate(outcomes)]
            chain = list(zip(("hr", "finance", "support"), stubs, strict=False))
            expected, attempts = (self.code.HUMAN, self.code.HUMAN_REPLY), []
            for (name, stub), outcome in zip(chain, outcomes, strict=True):
                attempts.append((name, isinstance(outcome, dict), stub.seconds))
                if attempts[-1][1]:
                    expected = name, outcome
                    break
            outcome = await self.code.with_fallback(TEXT, chain, clock.now)
            self.same(outcome, (*expected, attempts))
            named = all(isinstance(one, Attempt) for one in outcome.attempts)
            self.expect(named, "an attempt is a plain tuple, not an Attempt")
            self.same(sum(stub.calls for stub in stubs), len(attempts), "how many were asked")
        self.case()
        chain = [("hr", stub := Stub(self, GOOD)), ("support", stub)]
        await self.cancel(self.code.with_fallback(TEXT, chain, clock.now), stub)

    def test_7_random_streaks(self):
        """TODO 3: the breaker counts failures in a row, whatever its threshold."""
        self.for_all(
            lambda st: st.tuples(st.integers(1, 8), st.lists(st.booleans(), max_size=30)),
            lambda example: clock.run(self.streak(*example)),
        )
