"""Run these checks with:  python3 -m unittest -v katas/evaluation/test_evaluation.py"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # Lets you run this from any folder.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import Played, Search, with_scenarios
from katas.evaluation.checks import sweep
from katas.evaluation.checks.playbook import PLAYBOOK
from katas.records import Attempt

KATA = Kata("katas/evaluation/evaluation.py", PLAYBOOK)


class Checks(Played, Readable):
    kata = KATA

    def cases(self, *rows):
        """Each row is (expected, routed), or (expected, routed, answered_well)."""
        return [self.code.Case(*row) for row in rows]

    def test_1_the_overall_figure_looks_good(self):
        """The overall accuracy is high, though every finance message goes to the wrong route."""
        cases = self.cases(("finance", "support"), *[("support", "support")] * 7)
        self.returns(0.875, self.code.overall_accuracy, cases)

    def test_2_accuracy_for_each_route(self):
        """TODO 1: a route's Score counts only the cases that expect this route."""
        cases = self.cases(("tax", "hr"), ("tax", "tax"), ("hr", "hr"))
        expected = {"tax": self.code.Score(1, 2, 0.5), "hr": self.code.Score(1, 1, 1.0)}
        self.returns(expected, self.code.routing_scores, cases, ["tax", "hr"])

    def test_3_a_route_with_no_cases(self):
        """TODO 1: if a route has no cases, its accuracy is None."""
        expected = {"tax": self.code.Score(0, 0, None), "hr": self.code.Score(1, 1, 1.0)}
        self.returns(expected, self.code.routing_scores, self.cases(("hr", "hr")), ["tax", "hr"])

    def test_4_the_confusion_matrix(self):
        """TODO 2: `confusion` counts the cases for each pair (expected, routed)."""
        cases = self.cases(("tax", "hr"), ("hr", "hr"), ("tax", "hr"))
        self.returns({("tax", "hr"): 2, ("hr", "hr"): 1}, self.code.confusion, cases)

    def test_5_a_specialists_own_accuracy(self):
        """TODO 3: a specialist's Score counts only the correctly routed cases."""
        cases = self.cases(("hr", "hr", True), ("hr", "hr", False), ("tax", "hr", False))
        self.returns({"hr": self.code.Score(1, 2, 0.5)}, self.code.specialist_scores, cases, ["hr"])

    def test_6_delegation_metrics(self):
        """TODO 4: `delegation_metrics` returns a Metrics with five correct values."""
        ok, failed = Attempt("hr", True, 1.0), Attempt("tax", False, 1.0)
        requests = [[], [], [ok], [failed, ok]]
        expected = self.code.Metrics(0.5, 1.0, mean_seconds=1.5, fallback_rate=0.5, alert=True)
        self.returns(expected, self.code.delegation_metrics, requests)


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_routing_scores(self):
        """TODO 1: there is a Score for each name in `routes` and for each expected route."""
        self.search(sweep.case_mixes("routing_scores"))

    def test_2_confusion(self):
        """TODO 2: the result has a count for each pair (expected, routed) that a case has."""
        self.search(sweep.case_mixes("confusion"))

    def test_3_specialist_scores(self):
        """TODO 3: a specialist's Score counts only correctly routed cases that have a grade."""
        self.search(sweep.case_mixes("specialist_scores"))

    def test_4_metrics(self):
        """TODO 4: each metric follows its definition, also when no request was delegated."""
        self.search(sweep.request_mixes())

    def test_5_the_alert(self):
        """TODO 4: `alert` is True only if fallback_rate is strictly greater than alert_above."""
        self.search(sweep.alerts())

    def test_6_random_mixes(self):
        """Your code also works for longer, random lists of cases and requests."""
        self.search_at_random(sweep.at_random)


if __name__ == "__main__":
    unittest.main(verbosity=2)
