"""The capstone's checks. `self.play` serves a scripted model, runs your run(), and judges it."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.chat.scenario import Call, Reply
from harness.checks import Readable
from harness.events import Log
from harness.kata import Kata
from harness.played import Played, Search, with_scenarios
from katas.capstone.checks import player, sweep
from katas.capstone.checks.playbook import PLAYBOOK
from katas.capstone.checks.sweep import script

KATA = Kata("katas/capstone/capstone.py", PLAYBOOK)

DONE = Reply(text="It is a week late.")


def call(tool, text, **options):
    return Call(tool, f'{{"text": "{text}"}}', **options)


class Checks(Played, Readable):
    kata = KATA

    def test_1_the_server_answers(self):
        """post() reaches the scripted model."""
        with player.served(player.model_for(script(DONE), Log())) as base_url:
            request = {"model": "any", "messages": [{"role": "user", "content": "Hi"}]}
            response = self.code.post(base_url, request)
        self.same(response["choices"][0]["finish_reason"], "stop")

    def test_2_a_good_day(self):
        """TODO 1: the calls run, their results go back, and the answer is returned."""
        self.play(script(DONE))
        self.play(script(Reply([call("finance", "Paid?"), call("support", "Any ticket?")]), DONE))

    def test_3_the_budget(self):
        """TODO 2: a model that never answers is stopped."""
        questions = [Reply([call("finance", f"INV-{number}?")]) for number in range(9)]
        self.play(script(*questions, max_turns=3))

    def test_4_the_gate(self):
        """TODO 3: an action runs after a yes, and not after a no."""
        first = Reply([call("send_email", "Please pay", approve=True)])
        self.play(script(first, Reply([call("refund", "All of it", approve=False)]), DONE))

    def test_5_a_bad_call(self):
        """TODO 4: the run goes on after an unknown name, and after broken JSON."""
        self.play(script(Reply([call("legal", "May we?")]), DONE))
        self.play(script(Reply([Call("finance", '{"text": "Is it pa')]), DONE))

    def test_6_an_outage(self):
        """TODO 4: a request that fails is sent again."""
        self.play(script(Reply([call("finance", "Paid?")]), Reply(error=503), DONE))


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_the_judge(self):
        """The runs that `coach judge` plays."""
        self.search(sweep.of_the_judge())

    def test_2_odd_replies(self):
        """Refusals, cut-off calls, the server's own fields, and many outages."""
        self.search(sweep.of_the_brief())


if __name__ == "__main__":
    unittest.main(verbosity=2)
