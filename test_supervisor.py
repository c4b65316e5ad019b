"""Kata 1's checks. Run them with:  python3 -m unittest -v

`self.play` runs your supervisor on a scripted model, watches what it does, and fails as soon
as it breaks something that supervisor.py asks for.
"""

from harness.checks import Readable
from harness.kata import Kata
from harness.loop import pairs, sweep
from harness.loop.checks import LoopCheck, LoopSearch, with_scenarios
from harness.loop.scenario import act, answer, call
from specialists import outbox

KATA = Kata("supervisor.py")


class Checks(LoopCheck, Readable):
    kata = KATA

    def test_1_an_immediate_answer(self):
        """An immediate answer ends the run."""
        run = self.play(answer("Nothing to chase."))
        self.same(run, self.code.Run("answered", "Nothing to chase.", 1, [("answer", "")]))

    def test_2_a_hand_off_comes_back(self):
        """TODO 1: a specialist's result comes back to the model."""
        run = self.play(call("finance", "Is INV-123 paid?"), answer("It is overdue."))
        self.same(run.trace, [("call", "finance"), ("answer", "")])

    def test_3_an_unknown_specialist(self):
        """TODO 1: the model is told when it invents a name."""
        run = self.play(call("legal", "May we sue?"), answer("I can't ask legal."))
        self.same(run.trace, [("unknown", "legal"), ("answer", "")])

    def test_4_the_turn_budget(self):
        """TODO 2: a model that never answers is stopped."""
        self.play_unless_open(call("finance", "Are you sure?"), loop=True, max_turns=3)
        run = self.play(answer("Too late."), max_turns=0)
        self.same(run.trace, [("stopped", "budget")])

    def test_5_a_refused_action(self):
        """TODO 3: a refused action does not run."""
        self.play(act("send_email", "Pay or else", approve=False), answer("Not sent."))
        self.same(outbox, [])

    def test_6_an_approved_action(self):
        """TODO 3: an approved action runs once."""
        self.play(act("send_email", "Please pay", approve=True), answer("Sent."))
        self.same(outbox, ["Please pay"])


@with_scenarios
class DeepStage(LoopSearch):
    kata = KATA

    def test_1_every_short_script(self):
        """Every script of up to four steps, with turns to spare and without."""
        self.search(sweep.short_scripts())

    def test_2_long_and_odd_scripts(self):
        """Near-miss names, awkward texts, approvers that fail, and long runs."""
        self.search(sweep.odd_scripts())

    def test_3_pairs_of_runs(self):
        """Runs share nothing, and a step that didn't run reads differently from one that did."""
        self.skip_if_found()
        pairs.nothing_left_behind(self.judged)
        pairs.bad_news_is_told(self.judged)

    def test_4_random_scripts(self):
        """Hypothesis looks for a script that the others missed."""
        self.search_at_random(sweep.random_scripts)
