"""The review kata's checks. They run your tests on correct and on faulty supervisors."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # To run from any folder.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import with_scenarios
from katas.review.checks.calls import HiddenSuspects, VisibleSuspects
from katas.review.checks.playbook import PLAYBOOK

KATA = Kata("katas/review/review.py", PLAYBOOK, half_points=True)


class Checks(VisibleSuspects, Readable):
    kata = KATA

    def test_1_the_example(self):
        """The example test, and any other test outside the TODOs, passes on correct suspects."""
        self.try_visible("no TODO")

    def test_2_the_hand_off(self):
        """TODO 1: your tests find the hand-off bugs in suspects/, and pass on correct suspects."""
        self.try_visible("hand_off")

    def test_3_the_budget(self):
        """TODO 2: your tests find the budget bugs in suspects/, and pass on correct suspects."""
        self.try_visible("budget")

    def test_4_the_gate(self):
        """TODO 3: your tests find the approval bugs in suspects/, and pass on correct suspects."""
        self.try_visible("gate")

    def test_5_the_property(self):
        """TODO 4: your property test finds the bugs in suspects/ that need several steps."""
        self.try_visible("property")


@with_scenarios
class DeepStage(HiddenSuspects):
    kata = KATA

    def test_1_more_hand_offs(self):
        """TODO 1: your tests find the hidden hand-off bugs, and pass on correct supervisors."""
        self.try_hidden("hand_off")

    def test_2_more_budgets(self):
        """TODO 2: your tests find the hidden budget bugs, and pass on correct supervisors."""
        self.try_hidden("budget")

    def test_3_more_gates(self):
        """TODO 3: your tests find the hidden approval bugs, and pass on correct supervisors."""
        self.try_hidden("gate")

    def test_4_more_sequences(self):
        """TODO 4: your property test finds the hidden bugs that need several steps."""
        self.try_hidden("property")


if __name__ == "__main__":
    unittest.main(verbosity=2)
