"""The review kata's checks. They run your tests on each suspect, and see which ones fail."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import with_scenarios
from katas.review.checks.calls import LineUp, Unread
from katas.review.checks.playbook import PLAYBOOK

KATA = Kata("katas/review/review.py", PLAYBOOK, half_points=True)


class Checks(LineUp, Readable):
    kata = KATA

    def test_1_the_example(self):
        """A test that is for no TODO passes on the right suspects."""
        self.line_up("no TODO")

    def test_2_the_hand_off(self):
        """TODO 1: your tests expose the faulty hand-offs, and accept the right suspects."""
        self.line_up("hand_off")

    def test_3_the_budget(self):
        """TODO 2: your tests expose the faulty budgets, and accept the right suspects."""
        self.line_up("budget")

    def test_4_the_gate(self):
        """TODO 3: your tests expose the faulty gates, and accept the right suspects."""
        self.line_up("gate")

    def test_5_the_property(self):
        """TODO 4: your property exposes the bugs that need several steps."""
        self.line_up("property")


@with_scenarios
class DeepStage(Unread):
    kata = KATA

    def test_1_more_hand_offs(self):
        """TODO 1: the same, on suspects that you have not read."""
        self.try_unread("hand_off")

    def test_2_more_budgets(self):
        """TODO 2: the same, on suspects that you have not read."""
        self.try_unread("budget")

    def test_3_more_gates(self):
        """TODO 3: the same, on suspects that you have not read."""
        self.try_unread("gate")

    def test_4_more_sequences(self):
        """TODO 4: the same, on suspects that you have not read."""
        self.try_unread("property")


if __name__ == "__main__":
    unittest.main(verbosity=2)
