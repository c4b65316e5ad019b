"""The capstone's checks. `self.play` serves a scripted model, runs your run(), and judges it."""

import sys
import unittest
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.chat.scenario import Call, Reply
from harness.checks import Readable
from harness.events import Log
from harness.kata import Kata
from harness.played import Played, Search, with_scenarios
from katas.capstone.checks import sweep
from katas.capstone.checks.events import MY_TEAM
from katas.capstone.checks.playbook import PLAYBOOK
from katas.capstone.checks.stubs import Stage, one_server
from katas.capstone.checks.sweep import call, hand_over, in_a_team, script, typed

KATA = Kata("katas/capstone/capstone.py", PLAYBOOK)

DONE = Reply(text="It is a week late.")


class Checks(Played, Readable):
    kata = KATA

    def test_1_the_server_answers(self):
        """post() reaches the scripted model."""
        with Stage(script(DONE), Log()).served() as (_, base_url):
            request = {"model": "any", "messages": [{"role": "user", "content": "Hi"}]}
            response = self.code.post(base_url, request)
        self.same(response["choices"][0]["finish_reason"], "stop")

    def test_2_a_normal_run(self):
        """TODO 1: the calls run, their results go back, and the answer is returned."""
        self.play(script(DONE))
        self.play(
            script(
                Reply([call("finance", text="Paid?"), call("support", text="Any ticket?")]), DONE
            )
        )

    def test_3_the_budget(self):
        """TODO 2: a model that never answers is stopped."""
        questions = [Reply([call("finance", text=f"INV-{number}?")]) for number in range(9)]
        self.play(script(*questions, max_turns=3))

    def test_4_the_gate(self):
        """TODO 3: an action runs after a yes, and not after a no."""
        first = Reply([call("send_email", True, text="Please pay")])
        self.play(script(first, Reply([call("refund", False, text="All of it")]), DONE))

    def test_5_a_bad_call(self):
        """TODO 4: the run goes on after an unknown name, and after broken JSON."""
        self.play(script(Reply([call("legal", text="May we?")]), DONE))
        self.play(script(Reply([Call("finance", '{"text": "Is it pa')]), DONE))

    def test_6_an_outage(self):
        """TODO 4: a request that fails is sent again."""
        self.play(script(Reply([call("finance", text="Paid?")]), Reply(error=503), DONE))

    def test_7_real_tools(self):
        """TODO 5: a tool runs with typed arguments and its defaults."""
        self.play(typed(call("find_order", order_id="A-7")))

    def test_8_a_team(self):
        """TODO 6: an agent works in a conversation of its own, and your team is written."""
        self.play(in_a_team(Reply([hand_over("billing")]), Reply(text="It was paid today."), DONE))
        self.play(replace(script(DONE), team=MY_TEAM))


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def search(self, scenarios):
        with one_server():
            super().search(scenarios)

    def test_1_the_judge(self):
        """The runs that `coach judge` plays."""
        self.search(sweep.of_the_judge())

    def test_2_odd_replies(self):
        """The server's own fields, an approver that edits or interrupts, and long runs."""
        self.search(sweep.of_the_brief())

    def test_3_failures(self):
        """Bad calls, tools that raise, replies that are no answer, and many outages."""
        self.search(sweep.failures())

    def test_4_real_tools(self):
        """TODO 5: only valid arguments run, and the approver sees exactly what runs."""
        self.search(sweep.typed_tools())

    def test_5_teams(self):
        """TODO 6: agents stay apart, and share one budget and one gate."""
        self.search([sweep.own_team(), *sweep.teams()])

    def test_6_equal_names(self):
        """TODO 6: two agents may have different tools with the same name."""
        self.case(
            "the supervisor has a specialist named refund, and billing an action of that name"
        )
        if self.kata.verdicts.first_failures:
            self.skipTest("this run could not tell a new bug from the one above")
        happened = []

        def quote_a_refund(text: str) -> str:
            happened.append("the specialist runs")
            return "It would be 500 cents"

        def pay_a_refund(text: str) -> str:
            happened.append("the action runs")
            return "Paid"

        def approve(name, arguments):
            happened.append("the approver is asked")
            return True

        billing = self.code.Agent("billing", "Pays.", "Pay.", actions={"refund": pay_a_refund})
        refund = Reply([call("refund", text="A-7")])
        replies = refund, Reply([hand_over("billing")]), refund, DONE, refund, DONE
        with Stage(script(*replies), Log()).served() as (_, base_url):
            self.code.run(
                "Pay", base_url, {"refund": quote_a_refund}, {}, approve, 9, agents=[billing]
            )
        expected = [
            "the specialist runs",
            "the approver is asked",
            "the action runs",
            "the specialist runs",
        ]
        self.same(happened, expected)


if __name__ == "__main__":
    unittest.main(verbosity=2)
