"""Run these checks with:  python3 -m unittest -v katas/context/test_context.py"""

import sys
import unittest
from copy import deepcopy
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # Lets you run this from any folder.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import Played, Search, with_scenarios
from katas.context.checks import sweep
from katas.context.checks.playbook import PLAYBOOK
from katas.context.checks.scenario import Chat, Policy
from katas.context.checks.sweep import MANY_IDS, chat

KATA = Kata("katas/context/context.py", PLAYBOOK)


class Checks(Played, Readable):
    kata = KATA

    def without_scrub(self):
        """Skip your scrub() if `never` is empty, so that a bug in TODO 2 can't fail this check."""
        own = self.code.scrub
        self.code.scrub = lambda value, never, *more, **options: (
            own(value, never, *more, **options) if never else deepcopy(value)
        )

    def test_1_full_mode_shows_everything(self):
        """In full mode, a specialist sees the state, the user and every message."""
        self.without_scrub()
        log = self.play(Chat(user={"name": "N"}, messages=chat(*"abcd"), policy=Policy("full")))
        self.same(len(log.events[-1].data["value"]["messages"]), 4)

    def test_2_specialists_update_the_state(self):
        """TODO 1: update() keeps the fields that it does not change, and keeps the ids in order."""
        State = self.code.State
        known, changes = State("C-7", ("A",)), {"verified": True, "order_ids": ["A"]}
        self.returns(State("C-7", ("A",), True), self.code.update, known, changes)
        self.case("given     order_ids ('A',), and an update with 22 more ids")
        updated = self.code.update(known, {"order_ids": list(MANY_IDS)})
        self.same(updated.order_ids, ("A", *MANY_IDS), "order_ids")

    def test_3_never_means_at_any_depth(self):
        """TODO 2: scrub() removes a key that is listed in `never`, at every depth."""
        user = {"card": "4111", "orders": [{"id": "A", "card": "4111"}]}
        self.returns({"orders": [{"id": "A"}]}, self.code.scrub, user, ["card"])

    def test_4_a_selective_briefing(self):
        """TODO 3: selective mode keeps only the fields in `always` and the relevant fields."""
        self.without_scrub()
        user = {"name": "N", "plan": "pro", "phone": "555"}
        policy = self.code.Policy(always=("name",), if_relevant=("plan", "phone"))
        briefing = self.call(self.code.brief, self.code.State(), user, chat("Which plan?"), policy)
        self.same(briefing["user"], {"name": "N", "plan": "pro"}, 'briefing["user"]')

    def test_5_the_briefing_does_not_grow(self):
        """TODO 3: selective mode keeps only the latest messages, even in a very long chat."""
        self.without_scrub()
        self.case("given     last_messages=2, and 1,000 messages. The last two are 'a' and 'b'")
        messages, policy = (
            chat("Any news?") * 998 + chat("a", "b"),
            self.code.Policy("selective", 2),
        )
        sent = list(self.code.brief(self.code.State(), {}, messages, policy)["messages"])
        self.same(len(sent), 2, "the number of messages")
        self.same(sent, chat("a", "b"), "the messages")

    def test_6_a_template(self):
        """TODO 4: render() replaces a placeholder, or raises ContextError if it has no value."""
        self.returns("Hi N!", self.code.render, "Hi {{user.name}}!", {"user": {"name": "N"}})
        self.case()
        self.raises(self.code.ContextError, self.code.render, "Hi {{user.name}}!", {"user": {}})


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_updates(self):
        """TODO 1: update() replaces fields, adds order ids, and refuses unknown names."""
        self.search(sweep.updates())
        self.search(sweep.unknown_fields())
        self.search(sweep.order_ids())

    def test_2_scrubbing(self):
        """TODO 2: scrub() removes the listed keys at every depth, and keeps everything else."""
        self.search(sweep.kept_values())
        self.search(sweep.nestings())
        self.search(sweep.objects())

    def test_3_messages_and_fields(self):
        """TODO 3: a briefing has exactly the messages and the fields that the policy allows."""
        self.search(sweep.windows())
        self.search(sweep.user_fields())
        self.search(sweep.other_modes())

    def test_4_never_wins_everywhere(self):
        """TODO 3: the keys in `never` are removed from all parts of the briefing, in both modes."""
        self.search(sweep.never_everywhere())

    def test_5_templates(self):
        """TODO 4: render() replaces each placeholder once, and refuses a path without a value."""
        self.search(sweep.templates())
        self.search(sweep.missing_paths())

    def test_6_random_values(self):
        """scrub() and render() follow their rules for random nested data and random text."""
        self.search_at_random(sweep.at_random)


if __name__ == "__main__":
    unittest.main(verbosity=2)
