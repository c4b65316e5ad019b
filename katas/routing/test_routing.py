"""Run these checks with:  python3 -m unittest -v katas/routing/test_routing.py"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # Lets you run this from any folder.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import Played, Search, with_scenarios
from katas.routing.checks import sweep
from katas.routing.checks.playbook import PLAYBOOK
from katas.routing.checks.scenario import DECISION, ROUTES, Scenario, Truth

KATA = Kata("katas/routing/routing.py", PLAYBOOK)


class Checks(Played, Readable):
    kata = KATA

    def test_1_plain_messages(self):
        """A message with one keyword goes to the route that has this keyword."""
        for word, route in ("invoice", "finance"), ("salary", "hr"), ("question", "support"):
            log = self.play(Scenario(DECISION, f"About my {word}", ROUTES, Truth((word,))))
            self.same(log.events[-1].to, route)

    def test_2_whole_words_only(self):
        """TODO 1: `score` counts only whole words, and it ignores letter case."""
        hr = self.code.Route("hr", ("hr", "pto"))
        self.returns(0, self.code.score, "I have three monitors", hr)
        self.returns(0, self.code.score, "My laptop is slow", hr)
        self.returns(1, self.code.score, " HR.\n", hr)
        self.returns(1, self.code.score, "finance or hr", hr)

    def test_3_keywords_and_patterns_add_up(self):
        """TODO 1: each keyword and each pattern earns one point."""
        finance = self.code.Route("finance", ("invoice", "payment"), (r"INV-\d+",))
        self.returns(3, self.code.score, "Payment for invoice inv-7? Which invoice?", finance)

    def test_4_the_best_score_wins(self):
        """TODO 2: `best_route` prefers a specific route first, and a higher score second."""
        # Replace `score` with a simple version, so that a bug in TODO 1 can't fail this check.
        self.code.score = lambda text, route, *_, **__: sum(w in text for w in route.keywords)
        finance = self.code.Route("finance", ("budget",))
        hr = self.code.Route("hr", ("sick", "leave"))
        support = self.code.Route("support", ("help", "issue"), generic=True)
        best_route = self.code.best_route
        self.returns("hr", best_route, "budget for sick leave", [finance, hr])
        self.returns("finance", best_route, "help with a budget issue", [support, finance])
        self.returns(None, best_route, "good morning", [finance, support])

    def test_5_precedence(self):
        """TODO 3: a mention wins against a rule, and a rule wins against the score."""
        routes = [self.code.Route("finance", ("invoice",)), self.code.Route("hr")]
        rules = [self.code.Rule("mood", "<", 0, route="hr", priority=1)]
        decide, angry = self.code.decide, {"mood": -1}
        self.returns(("hr", "rule"), decide, "My invoice!", angry, routes, rules)
        self.returns(("finance", "mention"), decide, "@finance Hello?", angry, routes, rules)

    def test_6_a_model_as_the_router(self):
        """TODO 4: if the reply has exactly one route name, return it. Otherwise use `fallback`."""
        routes = [self.code.Route("finance"), self.code.Route("hr")]
        for reply, route in (" HR.\n", "hr"), ("finance or hr", "human"), ("legal", "human"):
            self.case("routes    finance and hr; the fallback is 'human'", f"reply     {reply!r}")
            chosen = self.code.route_by_model("Hi", lambda _, reply=reply: reply, routes, "human")
            self.same(chosen, route)


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_keywords(self):
        """TODO 1: a keyword is plain text. It earns one point if it is a whole word of the text."""
        self.search(sweep.neighbours())
        self.search(sweep.repeats())
        self.search(sweep.plain_text())

    def test_2_patterns(self):
        """TODO 1: a pattern earns one point if it matches anywhere."""
        self.search(sweep.patterns())

    def test_3_contests(self):
        """TODO 2: prefer a specific route, then the higher score, then the earlier route."""
        self.search(sweep.contests())

    def test_4_mentions(self):
        """TODO 3: the first mention of a route in the text chooses that route."""
        self.search(sweep.mentions())

    def test_5_rules(self):
        """TODO 3: with no mention, use the rules first, then the score, then the default route."""
        self.search(sweep.rules())
        self.search(sweep.score_or_default())

    def test_6_replies(self):
        """TODO 4: a reply chooses a route only if it names exactly one route, as a whole word."""
        self.search(sweep.replies())

    def test_7_random_messages(self):
        """Your code also works for longer, random messages and replies."""
        self.search_at_random(sweep.at_random)


if __name__ == "__main__":
    unittest.main(verbosity=2)
