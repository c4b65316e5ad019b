"""Kata 1's checks. Run them with:  python3 -m unittest -v

`self.play` runs your supervisor with a scripted model. The check fails if your code breaks
a rule that supervisor.py states. The names of specialists and actions come from specialists.py.
"""

import unittest

from harness.checks import Readable
from harness.events import ACTS
from harness.kata import Kata
from harness.loop import pairs, sweep
from harness.loop.playbook import PLAYBOOK
from harness.loop.scenario import Scenario, act, answer, call
from harness.loop.stubs import ACTION, SPECIALIST, UNKNOWN
from harness.played import Played, Search, with_scenarios

KATA = Kata("supervisor.py", PLAYBOOK)


class Checks(Played, Readable):
    kata = KATA

    def after(self, *steps, **options):
        """Play these steps, and return the Run. `self.outbox` gets each action's text."""
        log = self.play(Scenario(steps, **options))
        self.outbox = [event.data["text"] for event in log.of(ACTS)]
        return pairs.run_of(log)

    def test_1_an_immediate_answer(self):
        """An immediate answer ends the run."""
        run = self.after(answer("Nothing to do."))
        self.same(run, self.code.Run("answered", "Nothing to do.", 1, [("answer", "")]))

    def test_2_a_hand_off_comes_back(self):
        """TODO 1: a specialist's result comes back to the model."""
        run = self.after(call(SPECIALIST, "What do we know?"), answer("Now I know."))
        self.same(run.trace, [("call", SPECIALIST), ("answer", "")])

    def test_3_an_unknown_specialist(self):
        """TODO 1: the model is told when it invents a name."""
        run = self.after(call(UNKNOWN, "May we do this?"), answer("I can't ask them."))
        self.same(run.trace, [("unknown", UNKNOWN), ("answer", "")])

    def test_4_the_turn_budget(self):
        """TODO 2: a model that never answers is stopped."""
        run = self.after(answer("Too late."), max_turns=0)
        self.same(run.trace, [("stopped", "budget")])
        run = pairs.run_of(pairs.never_answering(self.play, max_turns=3))
        self.same((run.status, run.answer, run.turns), ("budget_exhausted", None, 3))

    def test_5_a_refused_action(self):
        """TODO 3: a refused action does not run."""
        self.after(act(ACTION, "Do it now", approve=False), answer("It was refused."))
        self.same(self.outbox, [])

    def test_6_an_approved_action(self):
        """TODO 3: an approved action runs once."""
        self.after(act(ACTION, "Please go ahead", approve=True), answer("It is done."))
        self.same(self.outbox, ["Please go ahead"])


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_every_short_script(self):
        """Scripts of up to four steps, with a large budget and with a tight budget."""
        self.search(sweep.short_scripts())

    def test_2_long_and_odd_scripts(self):
        """Misspelt names, unusual texts, unusual values from the approver, and long runs."""
        self.search(sweep.odd_scripts())
        self.search(sweep.with_ctrl_c())

    def test_3_pairs_of_runs(self):
        """Runs share no state, and the history shows whether a step ran."""
        for move in pairs.SECRETS:
            self.go_on_after(pairs.no_state_is_kept, self.play, move)
        for move, scenario in pairs.STEPS_THAT_DO_NOT_RUN:
            self.go_on_after(pairs.history_shows_that_it_did_not_run, self.play, move, scenario)

    def test_4_random_scripts(self):
        """Hypothesis looks for a script that the other checks missed."""
        self.search_at_random(sweep.random_scripts)


if __name__ == "__main__":
    unittest.main(verbosity=2)
