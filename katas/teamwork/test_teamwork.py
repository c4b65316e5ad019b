"""Run these checks with:  python3 -m unittest -v katas/teamwork/test_teamwork.py

They run on a virtual clock: asyncio.sleep takes no real time.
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
        """Take one step with this team. Gives what your function returned, and when."""
        end = self.play(Scenario(team, [step])).events[-1]
        return end.data["value"], end.time

    async def test_1_replies_name_their_source(self):
        """A merged reply says who said what."""
        reply = await merged([Result("hr", "Signed"), Result("finance", error=TimeoutError())])
        self.same(reply.text, "hr: Signed\nfinance: (no reply)")

    def test_2_a_fan_out(self):
        """TODO 1: specialists work at the same time, and results come in request order."""
        step = Parallel([("finance", "Pay?"), ("hr", "Contract?")], limit=2)
        team = {"finance": Specialist(3, "Paid"), "hr": Specialist(1, "Signed")}
        results, seconds = self.result(step, **team)
        self.same(results, [Result("finance", "Paid"), Result("hr", "Signed")])
        self.same(seconds, 3, "the seconds that it took")

    def test_3_one_failure_loses_nothing(self):
        """TODO 1: the limit holds, and one failure loses no other result."""
        step = Parallel([("finance", "Pay?"), ("hr", "Contract?")], limit=1)
        team = {"finance": Specialist(1, error="ConnectionError"), "hr": Specialist(3, "Signed")}
        (first, second), seconds = self.result(step, **team)
        self.assertIsInstance(first.error, ConnectionError)
        self.same(second, Result("hr", "Signed"))
        self.same(seconds, 1 + 3, "the seconds that it took")

    def test_4_a_chain(self):
        """TODO 2: a later step gets an earlier result by name."""
        links = [("support", "Find {what}", "order"), ("finance", "Refund {order}", "end")]
        team = {"support": Specialist(reply="order 7"), "finance": Specialist()}
        known, _ = self.result(Chain(links, inputs={"what": "my lamp"}), **team)
        self.same(known, {"what": "my lamp", "order": "order 7", "end": "Re: Refund order 7"})

    def test_5_a_branch(self):
        """TODO 3: the classifier's label picks the specialist, or else the default."""
        step = Branch("Pay?", "sorter", branches={"money": "finance"}, default="support")
        team = {"finance": Specialist(reply="Paid"), "support": Specialist(reply="Hello")}
        result, _ = self.result(step, sorter=Specialist(reply="Money\n"), **team)
        self.same(result, Result("finance", "Paid"))
        result, _ = self.result(step, sorter=Specialist(reply="weather"), **team)
        self.same(result, Result("support", "Hello"))

    def test_6_no_escape_from_the_budget(self):
        """TODO 4: with one budget inside another, the smaller one holds."""
        for outer, inner in (2, 3), (3, 2):
            steps = [Block(outer, [Block(inner, [Ask("hr", times=5)])])]
            log = self.play(Scenario({"hr": Specialist()}, steps))
            self.same(len(log.of("returns", actor="hr")), 2, "the turns that could be taken")


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_fan_outs(self):
        """TODO 1: `limit` calls run at a time, and every request gets its own result."""
        self.search(sweep.fan_outs())

    def test_2_cancelled_and_nested_fan_outs(self):
        """TODO 1: a cancel ends all the work, and each fan-out has a limit of its own."""
        self.search(sweep.fan_outs_in_company())

    def test_3_chains(self):
        """TODO 2: each link sees all that came before it, and an error ends the chain."""
        self.search(sweep.chains())

    def test_4_branches(self):
        """TODO 3: only the chosen branch is asked, and any other label means the default."""
        self.search(sweep.branches())

    def test_5_nested_budgets(self):
        """TODO 4: every level's limit holds, and what is spent inside is gone outside."""
        self.search(sweep.nested_budgets())

    def test_6_supervisors_side_by_side(self):
        """TODO 4: nested supervisors share their parent's budget, and unrelated ones don't."""
        self.search(sweep.budgets_in_company())

    def test_7_all_together(self):
        """Fan-outs, chains and branches work inside each other, on one budget."""
        self.search(sweep.combined())

    def test_7_ctrl_c(self):
        """Ctrl-C is never caught."""
        self.search(sweep.ctrl_c())

    def test_8_random_fan_outs(self):
        """TODO 1: any fan-out keeps its limit and its order."""
        self.search_at_random(sweep.random_fan_outs)


if __name__ == "__main__":
    unittest.main(verbosity=2)
