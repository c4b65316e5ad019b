"""Run these checks with:  python3 -m unittest -v katas/failures/test_failures.py

They run on a virtual clock: asyncio.sleep and time-outs take no real time.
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
        """Wrap a specialist that follows `script`, and call it at these seconds.
        Gives each call's reply, or the name of its error."""
        finance = Specialist("finance", tuple(script), (wrapper,))
        self.log = self.play(Scenario((finance,), tuple(map(Call, calls_at))))
        calls = [span for span in self.log.spans if span.name != "finance"]
        return [type(call.error).__name__ if call.error else call.value for call in calls]

    def test_1_a_low_confidence_is_a_failure(self):
        """A reply needs its text and a confidence of 0.7."""
        sure = {"text": "Yes", "confidence": 0.7}
        replies = [sure, {"text": "Hm", "confidence": 0.69}, {"text": "Hm"}, {"confidence": 1}]
        results = self.results(Validated(), [Step(reply=one) for one in replies], (0, 1, 2, 3))
        self.same(results, [sure, "BadReply", "BadReply", "BadReply"])

    def test_2_a_late_call_is_cancelled(self):
        """TODO 1: a call that timed out has no effect later."""
        late = Step(seconds=60, effect="refund")
        self.same(self.results(Timeout(5), [late, OK], calls_at=(0, 100)), ["TimedOut", PAID])
        self.same(self.log.of("acts"), [], "the effects")

    def test_3_only_safe_work_is_retried(self):
        """TODO 2: only what is safe to repeat is retried."""
        self.same(self.results(Retry(3, safe_to_repeat=False), [DOWN, OK]), ["Down"])
        self.same(self.results(Retry(3, safe_to_repeat=True), [DOWN, OK]), [PAID])
        self.same(self.results(Retry(2, safe_to_repeat=True), [DOWN, DOWN, OK]), ["Down"])

    def test_4_the_breaker_opens(self):
        """TODO 3: two failures in a row open a breaker whose threshold is 2."""
        results = self.results(Breaker(threshold=2, cool_down=30), [DOWN], calls_at=(0, 1, 2))
        self.same(results, ["Down", "Down", "CircuitOpen"])

    def test_5_the_breaker_closes_again(self):
        """TODO 3: a good trial call after the cool-down closes the breaker."""
        results = self.results(Breaker(1, cool_down=30), [DOWN, OK], calls_at=(0, 10, 40, 41))
        self.same(results, ["Down", "CircuitOpen", PAID, PAID])

    def test_6_the_fallback_chain(self):
        """TODO 4: the generalist steps in, then the human, and each attempt is recorded."""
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
        """TODO 1: a call has all of its time, and has stopped when TimedOut is raised."""
        self.search(sweep.time_outs())

    def test_2_retries(self):
        """TODO 2: each call gets `attempts` tries if it is safe to repeat, and otherwise one."""
        self.search(sweep.retries())

    def test_3_breaker_states(self):
        """TODO 3: the breaker opens, tries again and closes, after any history of calls."""
        self.search(sweep.breaker_states())
        self.search(sweep.breaker_times())

    def test_4_calls_that_overlap(self):
        """TODO 3: calls run side by side while it is closed, and the trial runs alone."""
        self.search(sweep.breaker_company())

    def test_5_chains(self):
        """TODO 4: the chain is asked in order until one replies, and then it is a human's turn."""
        self.search(sweep.chains())

    def test_6_all_together(self):
        """The wrappers work inside each other."""
        self.search(sweep.combined())

    def test_6_ctrl_c(self):
        """Ctrl-C is never caught."""
        self.search(sweep.ctrl_c())

    def test_7_random_histories(self):
        """TODO 3: the breaker works with any threshold and cool-down."""
        self.search_at_random(sweep.random_histories)


if __name__ == "__main__":
    unittest.main(verbosity=2)
