"""Kata 3's checks. Run them with:  python3 -m unittest -v katas/evaluation/test_evaluation.py"""

from copy import deepcopy
from itertools import product

from harness.checks import Deep, Readable
from harness.kata import Kata
from katas.evaluation.files import MESSAGES, read_messages
from katas.evaluation.keywords import route
from katas.records import Attempt

KATA = Kata("katas/evaluation/evaluation.py")


def rounded(value):
    """So that the order in which you add floats doesn't matter."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(rounded, value))
    return round(value, 9) if isinstance(value, float) else value


def score(right, total):
    return right, total, right / total if total else None


def tried(*outcomes, seconds=1.0):
    names = ["finance", "support", "hr"]
    return [Attempt(name, ok, seconds) for name, ok in zip(names, outcomes, strict=False)]


class Evaluation:
    kata = KATA

    def cases(self, *rows):
        return [self.code.Case(*row) for row in rows]

    def gives(self, expected, function, *arguments):
        self.case()
        before = deepcopy(arguments)
        self.same(rounded(result := self.call(function, *arguments)), rounded(expected))
        self.same(arguments, before, "the arguments, after the call")
        for value in result.values() if isinstance(result, dict) else [result]:
            self.expect(type(value) is not tuple, "it gave a plain tuple, not a Score or Metrics")


class Checks(Evaluation, Readable):
    def test_1_the_overall_figure_looks_good(self):
        """The keyword router gets most of the 120 messages right."""
        cases = self.cases(*((label, route(text)) for text, label in read_messages(MESSAGES)))
        self.same(self.code.overall_accuracy(cases), 105 / 120)

    def test_2_accuracy_for_each_route(self):
        """TODO 1: each route is scored on the cases that should take it."""
        cases = self.cases(("finance", "hr"), ("finance", "finance"), ("hr", "hr"))
        expected = {"finance": (1, 2, 0.5), "hr": (1, 1, 1.0)}
        self.gives(expected, self.code.routing_scores, cases, ["finance", "hr"])

    def test_3_a_route_with_no_cases(self):
        """TODO 1: a route with no cases has no accuracy."""
        self.gives({"hr": (0, 0, None)}, self.code.routing_scores, [], ["hr"])

    def test_4_the_confusion_table(self):
        """TODO 2: the table shows where the messages went."""
        cases = self.cases(("finance", "hr"), ("finance", "hr"), ("hr", "hr"))
        self.gives({("finance", "hr"): 2, ("hr", "hr"): 1}, self.code.confusion, cases)

    def test_5_a_specialists_own_accuracy(self):
        """TODO 3: a specialist is scored on the good and bad answers to its own cases."""
        cases = self.cases(("hr", "hr", True), ("hr", "hr", False), ("finance", "hr", False))
        self.gives({"hr": (1, 2, 0.5)}, self.code.specialist_scores, cases, ["hr"])

    def test_6_delegation_metrics(self):
        """TODO 4: the metrics are about requests, and many fallbacks raise the alert."""
        requests = [[], [], tried(True), tried(False, True)]
        self.gives((0.5, 1.0, 1.5, 0.5, True), self.code.delegation_metrics, requests)


class DeepStage(Evaluation, Deep):
    def mixes(self, *kinds):
        """Every mix of up to two cases of each kind, smallest first, with its counts."""
        for counts in sorted(product(range(3), repeat=len(kinds)), key=sum):
            yield [kind for kind, n in zip(kinds, counts, strict=True) for _ in range(n)], counts

    def test_1_routing_scores(self):
        """TODO 1: every listed or expected route is scored, however its cases were answered."""
        kinds = [("a", "a", False), ("a", "b", True), ("b", "b"), ("new", "a"), ("b", "lost")]
        for rows, (aa, ab, bb, new, lost) in self.mixes(*kinds):
            expected = {"a": score(aa, aa + ab), "b": score(bb, bb + lost)}
            expected |= {"new": score(0, new)} if new else {}
            self.gives(expected, self.code.routing_scores, self.cases(*rows), ["a", "b"])
        self.gives({"new": score(1, 1)}, self.code.routing_scores, self.cases(("new", "new")), [])

    def test_2_confusion(self):
        """TODO 2: each pair that occurs is counted, in the order (expected, routed)."""
        kinds = [("a", "a", True), ("a", "b"), ("b", "a", False), ("c", "b")]
        for rows, counts in self.mixes(*kinds):
            expected = {kind[:2]: n for kind, n in zip(kinds, counts, strict=True) if n}
            self.gives(expected, self.code.confusion, self.cases(*rows))
        cases = self.cases(("a", "b", True), ("b", "b"), ("a", "b", False))
        self.gives({("a", "b"): 2, ("b", "b"): 1}, self.code.confusion, cases)

    def test_3_specialist_scores(self):
        """TODO 3: only graded, rightly routed cases count, and only for the listed names."""
        counted = [("a", "a", True), ("a", "a", False), ("b", "b", True)]
        ignored = [("a", "a", None), ("b", "a", True), ("a", "b", False), ("new", "new", True)]
        for rows, (good, bad, other, *_) in self.mixes(*counted, *ignored):
            expected = {"a": score(good, good + bad), "b": score(other, other)}
            self.gives(expected, self.code.specialist_scores, self.cases(*rows), ["a", "b"])

    def test_4_metrics(self):
        """TODO 4: each figure follows its definition, also with nothing to divide by."""
        kinds = [[], tried(True, seconds=0.25), tried(False), tried(False, False, True)]
        for requests, (alone, quick, failed, rescued) in self.mixes(*kinds):
            count = quick + failed + rescued
            expected = (0.0 if alone else None, None, None, None, False)
            if count:
                seconds = 0.25 * quick + failed + 3 * rescued
                shares = [n / count for n in (quick + rescued, seconds, failed + rescued)]
                expected = (count / len(requests), *shares, failed + rescued > 0)
            self.gives(expected, self.code.delegation_metrics, requests)

    def test_5_the_alert(self):
        """TODO 4: the alert is for a fallback rate above alert_above, not at it."""
        for good, threshold, alert in [
            (4, (), False),
            (3, (), True),
            (1, (0.5,), False),
            (9, (0.0,), True),
        ]:
            self.case(f"given     1 fallback in {good + 1} requests")
            requests = [tried(False, True), *[tried(True)] * good]
            metrics = self.call(self.code.delegation_metrics, requests, *threshold)
            self.same(metrics.alert, alert, "alert")

    def test_6_random_cases(self):
        """TODO 1: the routes' scores add up to the overall figure."""

        def check(rows):
            self.case()
            scores = self.call(self.code.routing_scores, self.cases(*rows), ["a", "b"]).values()
            sums = sum(one.right for one in scores), sum(one.total for one in scores)
            self.same(
                sums, (sum(a == b for a, b in rows), len(rows)), "the sums of right and total"
            )

        self.for_all(lambda st: st.lists(st.tuples(*[st.sampled_from("abcd")] * 2)), check)
