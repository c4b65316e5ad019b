"""Run these checks with:  python3 -m unittest -v katas/agents_sdk/test_agents_sdk.py

`self.play` runs your supervisor with the real SDK and a scripted model. The check fails if your
code breaks a rule of agents_sdk.py.
"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.checks import Readable
from harness.events import ACTS
from harness.kata import Kata
from harness.loop.playbook import PLAYBOOK as KATA_1
from harness.played import Played, Search, with_scenarios, with_scenarios_of
from katas.agents_sdk.checks import sweep
from katas.agents_sdk.checks.playbook import PLAYBOOK
from katas.agents_sdk.checks.scenario import from_kata_1
from katas.agents_sdk.checks.stubs import PACKAGE, require_sdk
from katas.agents_sdk.checks.sweep import APPROVED_EMAIL, ASK, DENIED_EMAIL, DONE, INVENTED, script

KATA = Kata("katas/agents_sdk/agents_sdk.py", PLAYBOOK, needs=PACKAGE)


class Checks(Played, Readable):
    kata = KATA

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        if not KATA.missing:
            require_sdk()

    def after(self, *steps, **options):
        """Play these steps. Returns the Run, and the texts of the emails that were sent."""
        log = self.play(script(*steps, **options))
        return log.events[-1].data["value"], [event.data["text"] for event in log.of(ACTS)]

    def test_1_an_immediate_answer(self):
        """The SDK runs the scripted model."""
        run, _ = self.after(DONE)
        self.assertEqual((run.status, run.answer), ("answered", "All done."))

    def test_2_a_specialist_is_a_tool(self):
        """TODO 1: the model can call a specialist, and gets the specialist's reply."""
        run, _ = self.after(ASK, DONE)
        self.assertEqual(run.trace, [("call", "finance"), ("answer", "")])

    def test_3_an_unknown_tool(self):
        """TODO 1: if the model calls an unknown tool, it is told so, and the run continues."""
        run, _ = self.after(INVENTED, DONE)
        self.assertEqual(run.trace, [("unknown", "legal"), ("answer", "")])

    def test_4_the_sdks_turn_limit(self):
        """TODO 2: the SDK asks the model at most max_turns times."""
        run, _ = self.after(DONE, max_turns=0)
        self.assertEqual((run.status, run.turns), ("budget_exhausted", 0))
        run, _ = self.after(INVENTED, loop=True, max_turns=3, lend_setting=True)
        self.assertEqual((run.status, run.turns), ("budget_exhausted", 3))

    def test_5_a_rejected_interruption(self):
        """TODO 3: a denied action does not run."""
        _, sent = self.after(DENIED_EMAIL, DONE)
        self.assertEqual(sent, [])

    def test_6_an_approved_interruption(self):
        """TODO 3: an approved action runs once, and each action needs a separate approval."""
        _, sent = self.after(APPROVED_EMAIL, DONE)
        self.assertEqual(sent, ["Please pay"])
        _, sent = self.after([APPROVED_EMAIL, DENIED_EMAIL], DONE)
        self.assertEqual(sent, ["Please pay"])


@with_scenarios
@with_scenarios_of("control", KATA_1, from_kata_1)
class DeepStage(Search):
    kata = KATA

    def test_1_every_short_script(self):
        """Your code handles every scenario of up to two steps, with large and small budgets."""
        self.search(sweep.short_scripts())

    def test_2_a_model_that_raises(self):
        """An exception from the model propagates, and is not treated as a used-up budget."""
        self.search(sweep.failing_models())

    def test_2_errors_and_ctrl_c(self):
        """A tool's exception is not shown to the model, and Ctrl-C is never caught."""
        self.search(sweep.failing_tools())
        self.search(sweep.ctrl_c())

    def test_3_answers_in_turn(self):
        """The approver's answer applies to only one step, and only True approves the step."""
        self.search(sweep.odd_answers())
        self.search(sweep.answers_in_turn())

    def test_4_odd_names_and_texts(self):
        """A tool's name must match exactly, and texts are not changed."""
        self.search(sweep.odd_names_and_texts())

    def test_5_several_calls_in_a_turn(self):
        """Each tool call of a turn is handled separately."""
        self.search(sweep.several_calls_in_a_turn())

    def test_6_long_runs(self):
        """Only max_turns limits the number of turns and pauses."""
        self.search(sweep.long_runs())

    def test_7_random_scripts(self):
        """The package Hypothesis generates random scenarios, to find bugs that remain."""
        self.search_at_random(sweep.random_scripts, examples=8)


if __name__ == "__main__":
    unittest.main(verbosity=2)
