"""Kata 5's checks. Run them with:  python3 -m unittest -v katas/context/test_context.py"""

import json
from copy import deepcopy
from itertools import product

from harness.checks import Deep, Readable
from harness.kata import Kata

KATA = Kata("katas/context/context.py")

WRAPPERS = [lambda inner: {"x": inner}, lambda inner: [1, inner], lambda inner: (inner, "y")]


def chat(*texts):
    return [{"role": "user", "text": text} for text in texts]


def plain(value):
    """Lists and tuples count as the same."""
    return json.loads(json.dumps(value))


class Context:
    kata = KATA

    def result(self, function, *arguments):
        self.case()
        before = deepcopy(arguments)
        result = self.call(function, *arguments)
        self.same(arguments, before, "the arguments, after the call")
        return result

    def briefing(self, user, messages, **policy):
        state, policy = self.code.State(customer="C-7"), self.code.Policy(**policy)
        return plain(self.result(self.code.brief, state, user, messages, policy))

    def refuses(self, name, function, *arguments):
        self.case()
        error = self.raises(self.code.ContextError, function, *arguments)
        self.expect(name in str(error), f"the message {str(error)!r} doesn't name {name}")


class Checks(Context, Readable):
    def test_1_full_mode_shows_everything(self):
        """In full mode, a specialist sees the state, the user and every message."""
        briefing = self.briefing({"name": "N"}, chat("a", "b", "c", "d"), mode="full")
        self.same(briefing["state"]["customer"], "C-7")
        self.same((briefing["user"], briefing["messages"]), ({"name": "N"}, chat(*"abcd")))

    def test_2_specialists_update_the_state(self):
        """TODO 1: an update keeps what others have found out."""
        state = self.code.State(customer="C-7", order_ids=("A",))
        updated = self.result(self.code.update, state, {"verified": True, "order_ids": ["B"]})
        self.same(updated, self.code.State("C-7", ("A", "B"), True))

    def test_3_never_means_at_any_depth(self):
        """TODO 2: a never-include field goes, at any depth."""
        user = {"card": "4111", "orders": [{"id": "A", "card": "4111"}]}
        self.same(plain(self.result(self.code.scrub, user, ["card"])), {"orders": [{"id": "A"}]})

    def test_4_a_selective_briefing(self):
        """TODO 3: a selective briefing has the chosen and the relevant fields."""
        user = {"name": "N", "plan": "pro", "phone": "555"}
        policy = {"always": ("name",), "if_relevant": ("plan", "phone")}
        briefing = self.briefing(user, chat("Which plan?"), **policy)
        self.same(briefing["user"], {"name": "N", "plan": "pro"}, "its user")

    def test_5_the_briefing_does_not_grow(self):
        """TODO 3: a selective briefing is no larger at turn 1,000 than at turn 10."""
        early, late = (len(str(self.briefing({}, chat("Any news?") * n))) for n in (10, 1000))
        self.case()
        self.expect(late <= early, f"it has {early} characters at turn 10, {late} at turn 1,000")

    def test_6_a_template(self):
        """TODO 4: a template is filled in, and a missing field is an error."""
        self.returns("Hi N!", self.code.render, "Hi {{user.name}}!", {"user": {"name": "N"}})
        self.refuses("user.name", self.code.render, "Hi {{user.name}}!", {"user": {}})


class DeepStage(Context, Deep):
    def test_1_updates(self):
        """TODO 1: a change replaces its field alone, and order ids add up."""
        values = ["C-7", ("B", "A"), True, "payroll", "paid"]
        state = self.code.State(*values)
        self.same(self.result(self.code.update, state, {}), state)
        for position, name in enumerate(state._fields):
            for value in ("new", "", False, None) if name != "order_ids" else ():
                expected = self.code.State(*values[:position], value, *values[position + 1 :])
                self.same(self.result(self.code.update, state, {name: value}), expected)
        for new, ids in [("", "BA"), ("A", "BA"), ("DCD", "BADC"), ("ZYXWVB", "BAZYXWV")]:
            for kind in (list, tuple):
                updated = self.result(self.code.update, state, {"order_ids": kind(new)})
                self.same(updated.order_ids, tuple(ids), "order_ids")
        for name in ("verifed", "Customer", "count"):
            self.refuses(name, self.code.update, state, {"verified": False, name: 1})

    def nested(self, wrappers):
        secret, clean = {"card": 1, "CARD": 2, "pin": 3, "id": 0}, {"id": 0}
        for wrap in wrappers:
            secret, clean = wrap(secret), wrap(clean)
        self.same(plain(self.result(self.code.scrub, secret, ("card", "PIN"))), plain(clean))

    def test_2_scrubbing(self):
        """TODO 2: the listed keys go, in any letter case and any nesting, and nothing else does."""
        for depth in range(5):
            for wrappers in product(WRAPPERS, repeat=depth):
                self.nested(wrappers)
        self.nested(WRAPPERS * 15)
        kept = {"Cards": "card", "car": ["card"], "a": None, "b": "", "c": {}, "d": [], "e": False}
        for value in (kept, "card", 7, None):
            self.same(plain(self.result(self.code.scrub, value, ["card"])), value)
        self.same(self.result(self.code.scrub, {"card": {"id": 1}}, ["card"]), {})

    def test_3_messages(self):
        """TODO 3: selective mode keeps the last messages, in order, and full mode keeps all."""
        for length, last in product(range(6), range(7)):
            messages = chat(*"abcde"[:length])
            recent = [one for age, one in enumerate(reversed(messages)) if age < last][::-1]
            for mode, expected in ("selective", recent), ("full", messages):
                briefing = self.briefing({}, messages, mode=mode, last_messages=last)
                self.same(briefing["messages"], expected, "its messages")
                self.same(sorted(briefing), ["messages", "state", "user"], "its parts")
                self.same(briefing["state"], plain(self.code.State("C-7")._asdict()), "its state")

    def test_4_fields(self):
        """TODO 3: never beats always, and always beats relevance."""
        lists = [(), ("plan", "absent")]
        for mode, always, if_relevant, never, text, last in product(
            ("selective", "full"), lists, lists, lists, ("Hi", "planet", "My plan, absent"), (0, 3)
        ):
            policy = {"always": always, "if_relevant": if_relevant, "never": never}
            messages = chat("An old plan", text)
            briefing = self.briefing({"plan": 0}, messages, mode=mode, last_messages=last, **policy)
            wanted = mode == "full" or always or (if_relevant and text.startswith("My"))
            self.same(briefing["user"], {"plan": 0} if wanted and not never else {}, "its user")

    def test_5_never_wins_everywhere(self):
        """TODO 3: the never list holds for the state, the user and the messages, in both modes."""
        user = {"wallet": [{"card": "4111"}]}
        messages = [{"role": "user", "text": "Hi", "form": {"Card": "4111"}}]
        for mode in ("selective", "full"):
            policy = {"mode": mode, "always": ("wallet",), "never": ("card", "customer")}
            briefing = self.briefing(user, messages, **policy)
            self.same(briefing["user"], {"wallet": [{}]}, "its user")
            self.same(briefing["messages"][0]["form"], {}, "its message's form")
            self.expect("customer" not in briefing["state"], "the state still has its customer")
        briefing = self.briefing({"hi": 1}, messages, if_relevant=("hi",), never=("text",))
        self.same(briefing["user"], {"hi": 1}, "its user, chosen before the text was scrubbed")

    def verbatim(self, text):
        briefing = {"a": text, "b": "secret", "c": text}
        self.returns(f"{text} secret {text}", self.code.render, "{{a}} {{b}} {{c}}", briefing)

    def test_6_templates(self):
        """TODO 4: each placeholder is replaced once, by exactly its value."""
        briefing = {"a": {"b": {"c": "deep"}}, "text": "hello", "list": [1]}
        for template, expected in [
            ("", ""),
            ("{x} {{}} {0} 100% }}", "{x} {{}} {0} 100% }}"),
            ("{{ a.b.c }}\n{{text}}{{text}} {x}", "deep\nhellohello {x}"),
        ]:
            self.returns(expected, self.code.render, template, briefing)
        for value in (0, False, None, "", ["A"]):
            self.returns(str(value), self.code.render, "{{v}}", {"v": value})
        for path in ("b", "x.y", "a.x.c", "a.keys", "text.upper", "text.h", "list.0", "a.b.c.d"):
            self.refuses(path, self.code.render, f"{{{{text}}}} {{{{{path}}}}}", briefing)
        for text in ("{{b}}", "{{missing}}", "{{a}}", "{b}", r"C:\new \1 \g<0>", "<b>&"):
            self.verbatim(text)

    def test_7_random_values(self):
        """TODO 4: whatever a user writes comes out as they wrote it."""
        pieces = ["{{", "}}", "a", "b", "c", " ", "\\", "1", "."]
        self.for_all(lambda st: st.lists(st.sampled_from(pieces)).map("".join), self.verbatim)
