"""Run these checks with:  python3 -m unittest -v katas/failures/test_failures.py

The checks use a virtual clock, so asyncio.sleep and time-outs take no real time.
"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import Played, Search, with_scenarios
from katas.failures.checks import sweep
from katas.failures.checks.playbook import PLAYBOOK
from katas.failures.checks.scenario import (
    PAID,
    Breaker,
    Call,
    Retry,
    Scenario,
    Specialist,
    Step,
    Timeout,
    Validated,
)

KATA = Kata("katas/failures/failures.py", PLAYBOOK)

OK, DOWN = Step(seconds=1, reply=PAID), Step(seconds=1, error="Down")


class Checks(Played, Readable):
    kata = KATA

    def results(self, wrapper, script, calls_at=(0,)):
        """Wrap a specialist that follows `script`, and call it at each time in `calls_at`.
        For each call, return the reply or the name of the exception."""
        finance = Specialist("finance", tuple(script), (wrapper,))
        self.log = self.play(Scenario((finance,), tuple(map(Call, calls_at))))
        calls = [span for span in self.log.spans if span.name != "finance"]
        return [type(call.error).__name__ if call.error else call.value for call in calls]

    def test_1_a_low_confidence_is_a_failure(self):
        """The example wrapper accepts only a reply with a text and a confidence of 0.7 or more."""
        sure = {"text": "Yes", "confidence": 0.7}
        replies = [sure, {"text": "Hm", "confidence": 0.69}, {"text": "Hm"}, {"confidence": 1}]
        script = [Step(reply=reply) for reply in replies]
        results = self.results(Validated(), script, calls_at=(0, 1, 2, 3))
        self.same(results, [sure, "BadReply", "BadReply", "BadReply"])

    def test_2_a_late_call_is_cancelled(self):
        """TODO 1: a call that takes too long is cancelled, so it can't pay a refund later."""
        late = Step(seconds=60, effect="refund")
        self.same(self.results(Timeout(5), [late, OK], calls_at=(0, 100)), ["TimedOut", PAID])
        self.same(self.log.of("acts"), [], "the actions that finance completed")

    def test_3_only_safe_work_is_retried(self):
        """TODO 2: with_retry repeats safe work after a failure, and never repeats unsafe work."""
        self.same(self.results(Retry(3, safe_to_repeat=False), [DOWN, OK]), ["Down"])
        self.same(self.results(Retry(3, safe_to_repeat=True), [DOWN, OK]), [PAID])
        self.same(self.results(Retry(2, safe_to_repeat=True), [DOWN, DOWN, OK]), ["Down"])

    def test_4_the_breaker_opens(self):
        """TODO 3: if the threshold is 2, the breaker opens after two failures in a row."""
        results = self.results(Breaker(threshold=2, cool_down=30), [DOWN], calls_at=(0, 1, 2))
        self.same(results, ["Down", "Down", "CircuitOpen"])

    def test_5_the_breaker_closes_again(self):
        """TODO 3: the breaker closes when the trial call after the cool-down succeeds."""
        results = self.results(Breaker(1, cool_down=30), [DOWN, OK], calls_at=(0, 10, 40, 41))
        self.same(results, ["Down", "CircuitOpen", PAID, PAID])

    def test_6_the_fallback_chain(self):
        """TODO 4: after a failure, the next specialist is called. The human is the last choice."""
        finance = Specialist("finance", (Step(seconds=5, error="Down"),))
        support = Specialist("support", (OK, DOWN))
        log = self.play(Scenario((finance, support), (Call(at=0), Call(at=100)), fallback=True))
        first, second = (event.data["value"] for event in log.of("returns", actor="with_fallback"))
        self.same(first, ("support", PAID, [("finance", False, 5), ("support", True, 1)]))
        self.same(second.handled_by, self.code.HUMAN)


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_time_outs(self):
        """TODO 1: a call may use its full time limit, and has stopped before TimedOut is raised."""
        self.search(sweep.time_outs())

    def test_2_retries(self):
        """TODO 2: safe work gets up to `attempts` attempts, and other work gets one attempt."""
        self.search(sweep.retries())

    def test_3_breaker_states(self):
        """TODO 3: the breaker is in the right state after each sequence of calls."""
        self.search(sweep.breaker_states())
        self.search(sweep.breaker_times())

    def test_4_calls_that_overlap(self):
        """TODO 3: a closed breaker allows concurrent calls. A half-open breaker allows one call."""
        self.search(sweep.breaker_concurrency())

    def test_5_chains(self):
        """TODO 4: specialists are called in order. If none replies, the human gets the request."""
        self.search(sweep.chains())

    def test_6_all_together(self):
        """The wrappers also work when they are nested."""
        self.search(sweep.combined())

    def test_6_ctrl_c(self):
        """Your code lets KeyboardInterrupt (Ctrl-C) propagate."""
        self.search(sweep.ctrl_c())

    def test_7_random_histories(self):
        """TODO 3: the breaker works with any threshold and cool-down."""
        self.search_at_random(sweep.random_call_sequences)


if __name__ == "__main__":
    unittest.main(verbosity=2)
