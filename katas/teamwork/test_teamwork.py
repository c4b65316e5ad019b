"""Run these checks with:  python3 -m unittest -v katas/teamwork/test_teamwork.py

The checks use a virtual clock, so asyncio.sleep takes no real time.
"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.checks import Readable
from harness.kata import Kata
from harness.played import Played, Search, with_scenarios
from katas.teamwork.checks import sweep
from katas.teamwork.checks.playbook import PLAYBOOK
from katas.teamwork.checks.scenario import Ask, Block, Branch, Chain, Parallel, Scenario, Specialist
from katas.teamwork.replies import Result, merged

KATA = Kata("katas/teamwork/teamwork.py", PLAYBOOK)


class Checks(Played, Readable):
    kata = KATA

    def result(self, step, **team):
        """Play one step with this team. Return your function's result, and the time it ended."""
        end = self.play(Scenario(team, [step])).events[-1]
        return end.data["value"], end.time

    async def test_1_replies_name_their_source(self):
        """A merged reply shows each specialist's name before that specialist's text."""
        reply = await merged([Result("hr", "Signed"), Result("finance", error=TimeoutError())])
        self.same(reply.text, "hr: Signed\nfinance: (no reply)")

    def test_2_a_fan_out(self):
        """TODO 1: the calls run concurrently, and the Results are in the order of the requests."""
        step = Parallel([("finance", "Pay?"), ("hr", "Contract?")], limit=2)
        team = {"finance": Specialist(3, "Paid"), "hr": Specialist(1, "Signed")}
        results, seconds = self.result(step, **team)
        self.same(results, [Result("finance", "Paid"), Result("hr", "Signed")])
        self.same(seconds, 3, "the seconds that in_parallel took")

    def test_3_one_failure_loses_nothing(self):
        """TODO 1: with a limit of 1, request 2 still runs after request 1 has failed."""
        step = Parallel([("finance", "Pay?"), ("hr", "Contract?")], limit=1)
        team = {"finance": Specialist(1, error="ConnectionError"), "hr": Specialist(3, "Signed")}
        (first, second), seconds = self.result(step, **team)
        self.assertIsInstance(first.error, ConnectionError)
        self.same(second, Result("hr", "Signed"))
        self.same(seconds, 1 + 3, "the seconds that in_parallel took")

    def test_4_a_chain(self):
        """TODO 2: in_sequence fills in a later prompt with the reply to an earlier prompt."""
        links = [("support", "Find {what}", "order"), ("finance", "Refund {order}", "end")]
        team = {"support": Specialist(reply="order 7"), "finance": Specialist()}
        known, _ = self.result(Chain(links, inputs={"what": "my lamp"}), **team)
        self.same(known, {"what": "my lamp", "order": "order 7", "end": "Re: Refund order 7"})

    def test_5_a_branch(self):
        """TODO 3: the text goes to the label's specialist, or to `default` for an unknown label."""
        step = Branch("Pay?", "sorter", branches={"money": "finance"}, default="support")
        team = {"finance": Specialist(reply="Paid"), "support": Specialist(reply="Hello")}
        result, _ = self.result(step, sorter=Specialist(reply="Money\n"), **team)
        self.same(result, Result("finance", "Paid"))
        result, _ = self.result(step, sorter=Specialist(reply="weather"), **team)
        self.same(result, Result("support", "Hello"))

    def test_6_no_escape_from_the_budget(self):
        """TODO 4: when two budgets are nested, the smaller budget limits the calls."""
        for outer, inner in (2, 3), (3, 2):
            steps = [Block(outer, [Block(inner, [Ask("hr", times=5)])])]
            log = self.play(Scenario({"hr": Specialist()}, steps))
            self.same(len(log.of("returns", actor="hr")), 2, "the number of calls to hr")


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_fan_outs(self):
        """TODO 1: up to `limit` calls run at the same time, and every request gets a Result."""
        self.search(sweep.fan_outs())

    def test_2_cancelled_and_nested_fan_outs(self):
        """TODO 1: a cancellation stops all calls. Each call of in_parallel has its own limit."""
        self.search(sweep.fan_out_concurrency())

    def test_3_chains(self):
        """TODO 2: a prompt can use all inputs and earlier replies. An exception ends the chain."""
        self.search(sweep.chains())

    def test_4_branches(self):
        """TODO 3: after the classifier, only the label's specialist or `default` is called."""
        self.search(sweep.branches())

    def test_5_nested_budgets(self):
        """TODO 4: a call costs one turn from the inner budget and from every outer budget."""
        self.search(sweep.nested_budgets())

    def test_6_supervisors_side_by_side(self):
        """TODO 4: concurrent supervisors share the outer budget, but not their own budgets."""
        self.search(sweep.budget_concurrency())

    def test_7_all_together(self):
        """in_parallel, in_sequence and by_label work when they are nested and share a budget."""
        self.search(sweep.combined())

    def test_7_ctrl_c(self):
        """Your code lets KeyboardInterrupt (Ctrl-C) propagate."""
        self.search(sweep.ctrl_c())

    def test_8_random_fan_outs(self):
        """TODO 1: with random requests, in_parallel respects `limit` and keeps the order."""
        self.search_at_random(sweep.random_fan_outs)


if __name__ == "__main__":
    unittest.main(verbosity=2)
