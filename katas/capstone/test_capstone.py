"""Run these checks with:  python3 -m unittest -v katas/capstone/test_capstone.py

`self.play` starts a server with a scripted model, and calls your run(). The check fails if your
code breaks a rule of capstone.py.
"""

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
from katas.capstone.checks.sweep import call, call_to_agent, in_a_team, script, typed

KATA = Kata("katas/capstone/capstone.py", PLAYBOOK)

DONE = Reply(text="It is a week late.")


class Checks(Played, Readable):
    kata = KATA

    def test_1_the_server_answers(self):
        """The given post() gets a reply from the scripted model."""
        with Stage(script(DONE), Log()).served() as (_, base_url):
            request = {"model": "any", "messages": [{"role": "user", "content": "Hi"}]}
            response = self.code.post(base_url, request)
        self.same(response["choices"][0]["finish_reason"], "stop")

    def test_2_a_normal_run(self):
        """TODO 1: each call runs, the model gets the results, and run() returns the answer."""
        self.play(script(DONE))
        self.play(
            script(
                Reply([call("finance", text="Paid?"), call("support", text="Any ticket?")]), DONE
            )
        )

    def test_3_the_budget(self):
        """TODO 2: if the model never answers, run() raises NoAnswer after max_turns turns."""
        questions = [Reply([call("finance", text=f"INV-{number}?")]) for number in range(9)]
        self.play(script(*questions, max_turns=3))

    def test_4_the_gate(self):
        """TODO 3: an approved action runs, and a denied action does not run."""
        first = Reply([call("send_email", True, text="Please pay")])
        self.play(script(first, Reply([call("refund", False, text="All of it")]), DONE))

    def test_5_a_bad_call(self):
        """TODO 4: the run continues after a call with an unknown name or with invalid JSON."""
        self.play(script(Reply([call("legal", text="May we?")]), DONE))
        self.play(script(Reply([Call("finance", '{"text": "Is it pa')]), DONE))

    def test_6_an_outage(self):
        """TODO 4: after a retryable server error, the same request is sent again."""
        self.play(script(Reply([call("finance", text="Paid?")]), Reply(error=503), DONE))

    def test_7_real_tools(self):
        """TODO 5: a tool with typed parameters runs with the model's arguments and its defaults."""
        self.play(typed(call("find_order", order_id="A-7")))

    def test_8_a_team(self):
        """TODO 6: each agent has a separate conversation, and my_team() returns your two agents."""
        self.play(
            in_a_team(Reply([call_to_agent("billing")]), Reply(text="It was paid today."), DONE)
        )
        self.play(replace(script(DONE), team=MY_TEAM))


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def search(self, scenarios):
        with one_server():
            super().search(scenarios)

    def test_1_the_judge(self):
        """Your code keeps the basic safety rules. The command `coach judge` plays the same runs."""
        self.search(sweep.of_the_judge())

    def test_2_odd_replies(self):
        """Your code handles unusual replies, unusual approvers and long runs."""
        self.search(sweep.unusual_runs())

    def test_3_failures(self):
        """Your code handles failed calls, unusable replies and failed requests."""
        self.search(sweep.failures())

    def test_4_real_tools(self):
        """TODO 5: a tool runs only with valid arguments, and the approver sees those arguments."""
        self.search(sweep.typed_tools())

    def test_5_teams(self):
        """TODO 6: agents have separate conversations, but share the budget and the approver."""
        self.search([sweep.own_team(), *sweep.teams()])

    def test_6_equal_names(self):
        """TODO 6: two agents may have different tools with the same name."""
        self.case(
            "the supervisor has a specialist named refund, "
            "and the agent billing has an action named refund"
        )
        if self.kata.verdicts.first_failures:
            self.skipTest("fix the failure above first, because the same bug could fail this check")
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
        replies = refund, Reply([call_to_agent("billing")]), refund, DONE, refund, DONE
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
