"""Kata 2's checks. Run them with:  python3 -m unittest -v katas/routing/test_routing.py"""

from itertools import permutations, product

from harness.checks import Deep, Readable
from harness.kata import Kata

KATA = Kata("katas/routing/routing.py")


class Routing:
    kata = KATA

    def routes_to(self, route, text, why=None, **facts):
        self.case()
        decision = self.call(self.code.decide, text, facts)
        self.same(decision.route, route)
        if why:
            self.same(decision.why, why, "the decision's why")

    def model_picks(self, route, reply, names=("finance", "hr", "support")):
        self.case(f"routes    {', '.join(names)}; the fallback is 'human'", f"reply     {reply!r}")
        prompts = []
        routes = [self.code.Route(name, ("invoice",)) for name in names]

        def ask(prompt):
            prompts.append(prompt)
            return reply

        self.same(self.code.route_by_model("My invoice", ask, routes, "human"), route)
        self.same(len(prompts), 1, "how often the model was asked")


class Checks(Routing, Readable):
    def test_1_plain_messages(self):
        """Plain messages reach their specialist."""
        self.routes_to("finance", "I need help with invoice INV-123")
        self.routes_to("hr", "Question about my salary")
        self.routes_to("support", "General question")

    def test_2_whole_words_only(self):
        """TODO 1: a keyword inside another word doesn't count."""
        self.routes_to("support", "I have three monitors")
        self.routes_to("support", "Chrome keeps crashing")
        self.returns(0, self.code.score, "My laptop is slow", self.code.Route("hr", ("pto",)))

    def test_3_keywords_and_patterns_add_up(self):
        """TODO 1: each keyword and each pattern earns a point."""
        finance = self.code.Route("finance", ("invoice", "payment"), (r"INV-\d+",))
        self.returns(3, self.code.score, "Payment for invoice inv-7?", finance)

    def test_4_the_best_score_wins(self):
        """TODO 2: the best score wins, but generic words don't outvote a specific one."""
        self.routes_to("hr", "Does my vacation leave come out of the budget?")
        self.routes_to("finance", "Help, I have a question about an issue with my invoice")

    def test_5_precedence(self):
        """TODO 3: a mention beats a rule, and a rule beats the score."""
        self.routes_to("support", "My invoice is wrong!", "rule", sentiment=-0.9)
        self.routes_to("hr", "@hr my invoice is wrong!", "mention", sentiment=-0.9)

    def test_6_a_model_as_the_router(self):
        """TODO 4: the model's reply is tidied, and an unclear one falls back."""
        self.model_picks("finance", " Finance.\n")
        self.model_picks("human", "finance or hr")


class DeepStage(Routing, Deep):
    def test_1_what_stands_next_to_a_keyword(self):
        """TODO 1: a keyword is plain text, and counts as a whole word in any letter case."""
        apart, touching = ["", " ", "\n", ",", "'", "-", "("], ["x", "7", "_", "é"]
        for keyword in ("hr", "PTO", "sick leave", "c++", ".net", "größe", "401(k)"):
            route = self.code.Route("any", (keyword,))
            for before, after in product(apart + touching, repeat=2):
                points = int(before in apart and after in apart)
                for word in (keyword.lower(), keyword.title()):
                    self.returns(points, self.code.score, before + word + after, route)
        self.returns(0, self.code.score, "nodexjs", self.code.Route("any", ("node.js",)))

    def test_2_points(self):
        """TODO 1: each keyword and pattern earns one point, wherever and however often."""
        for text, keywords, patterns, points in [
            ("", ("hr",), (), 0),
            ("hr", (), (), 0),
            ("hr hr HR", ("hr",), (), 1),
            ("three, then hr", ("hr",), (), 1),
            ("sick leave", ("sick leave", "leave"), (), 2),
            ("see INV-1 and INV-2", (), (r"inv-\d",), 1),
            ("first line\nxINV-1x", (), (r"INV-\d", r"\d{9}"), 1),
            ("A-x b-7", (), (r"A-\D", r"B-\d"), 2),
            ("A-1", (), (r"A-\D",), 0),
        ]:
            self.returns(points, self.code.score, text, self.code.Route("any", keywords, patterns))

    def test_3_every_small_contest(self):
        """TODO 2: specific beats generic, then more points beat fewer, then first beats later."""
        self.returns(None, self.code.best_route, "anything", [])
        # From the weakest claim to the strongest, as (generic, points).
        ladder = [(True, 1), (True, 2), (True, 12), (False, 1), (False, 2), (False, 3)]
        words = tuple("abcdefghijkl")
        for size in (1, 2, 3):
            for claims in product([(True, 0), (False, 0), *ladder], repeat=size):
                routes = [
                    self.code.Route(name, words[:points], generic=generic)
                    for name, (generic, points) in zip(("m", "z", "b"), claims, strict=False)
                ]
                strongest = [claim for claim in ladder if claim in claims][-1:]
                winner = routes[claims.index(*strongest)].name if strongest else None
                before = list(routes)
                self.returns(winner, self.code.best_route, " ".join(words), routes)
                self.same(routes, before, "routes, after the call")
        by_pattern = [self.code.Route("a", ("x",)), self.code.Route("b", (), ("x", "y"))]
        self.returns("b", self.code.best_route, "x y", by_pattern)

    def test_4_mentions(self):
        """TODO 3: the first @name that is a route's whole name decides."""
        for text in ("@hr", "ask @HR.", "(@Hr)", "@bob @hr", "@hr or @finance", "my invoice\n@hr"):
            self.routes_to("hr", text, "mention", plan="enterprise")
        self.routes_to("finance", "@finance or @hr", "mention")
        for text in ("@hrs", "@h", "me@finance.example", "7@support", "@ finance", "@hr_2", "@"):
            self.routes_to("finance", f"{text} invoice payment", "score")
        self.about("decide uses the routes, rules and default that it is given")
        routes = [self.code.Route("tier_2")]
        self.returns(("tier_2", "mention"), self.code.decide, "@Tier_2", {}, routes, [])
        self.returns(("x", "default"), self.code.decide, "@hr", {"language": "de"}, routes, [], "x")

    def test_5_rules(self):
        """TODO 3: of the rules that hold, the lowest priority number decides."""
        rules = [
            self.code.Rule("size", ">", 9, "support", 0),
            self.code.Rule("plan", "==", "free", "finance", 2),
            self.code.Rule("mood", "<", 1, "hr", 10),
        ]
        routes = []  # A rule may name anyone, such as a person who has no keywords.
        for facts, route in [
            ({"size": 9, "mood": 0}, "hr"),
            ({"plan": "free", "mood": 0}, "finance"),
            ({"size": 10, "plan": "free", "mood": 0}, "support"),
        ]:
            for order in permutations(rules):
                listed = list(order)
                self.returns((route, "rule"), self.code.decide, "Hi", facts, routes, listed)
                self.same(listed, list(order), "rules, after the call")
        self.about("of rules with the same priority, the first decides")
        for tied in permutations(rule._replace(priority=1) for rule in rules):
            self.returns((tied[0].route, "rule"), self.code.decide, "Hi", facts, routes, tied)
        self.about("the score decides when no rule holds")
        self.routes_to("hr", "My salary", "score", sentiment=-0.5, language="en", plan="free")
        self.routes_to("support", "Hello", "default", sentiment="bad", language=None)

    def test_6_replies(self):
        """TODO 4: a reply counts when it names exactly one route, as a whole word."""
        for reply in ("hr", "HR\n", '"hr"', "**Hr**", "Route: hr.", "hr, yes hr", "hr (refinance)"):
            self.model_picks("hr", reply)
        for reply in ("", "legal", "three", "invoice", "hr_2", "hr/support", "finance\nhr"):
            self.model_picks("human", reply)
        self.model_picks("tier_2", "Tier_2!", names=("tier", "tier_2"))
        self.model_picks("human", "hr", names=("legal",))

    def test_7_random_messages(self):
        """TODO 1: words that only contain a keyword add nothing to the score."""
        keywords = ("hr", "pto", "leave")
        route = self.code.Route("any", keywords)

        def check(example):
            words, gap = example
            self.returns(len({*words} & {*keywords}), self.code.score, gap.join(words), route)

        near = [*keywords, "three", "laptop", "leaves", "hr2", "_pto"]
        self.for_all(
            lambda st: st.tuples(st.lists(st.sampled_from(near)), st.text(" \n,.!?/", min_size=1)),
            check,
        )
