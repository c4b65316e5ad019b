"""Run these checks with:  python3 -m unittest -v katas/approvals/test_approvals.py

A scenario has a list of moves. A move is one call to a method of your Supervisor, such as resume.
`self.play` makes each move in a new simulated process. The check fails if your code breaks a rule
of approvals.py, for example with a save that is not an arrow in the README's diagram.
"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # So that any folder works.

from harness.checks import Readable
from harness.events import ACTS
from harness.kata import Kata
from harness.loop.playbook import PLAYBOOK as KATA_1
from harness.loop.sweep import short_scripts
from harness.played import Played, Search, with_scenarios, with_scenarios_of
from katas.approvals.checks import sweep
from katas.approvals.checks.playbook import PLAYBOOK
from katas.approvals.checks.player import saved
from katas.approvals.checks.scenario import (
    AFTER_ACTION,
    START,
    Scenario,
    from_kata_1,
    perform,
    resume,
    settle,
)
from katas.approvals.checks.sweep import ASK, DONE, EMAIL

KATA = Kata("katas/approvals/approvals.py", PLAYBOOK)


class Checks(Played, Readable):
    kata = KATA

    def after(self, *moves, steps=(EMAIL, DONE), **options):
        """Make these moves. Returns the saved run, and the texts of the emails that were sent."""
        log = self.play(Scenario(steps, moves, **options))
        return saved(log), [event.data["text"] for event in log.of(ACTS)]

    def test_1_a_run_without_actions(self):
        """A run without actions ends with the model's answer, and never pauses."""
        run, _ = self.after(START, steps=[ASK, DONE])
        self.assertEqual(run.trace, (("call", "finance"), ("answer", "")))

    def test_2_an_action_pauses_the_run(self):
        """TODO 1: when the model asks for an action, the run is saved and waits for approval."""
        run, sent = self.after(START, steps=[ASK, EMAIL, DONE])
        self.assertEqual((run.status, run.turns, run.pending, sent), ("paused", 2, EMAIL, []))

    def test_3_a_yes_runs_it_once(self):
        """TODO 2: an approval for the right turn runs the action. Other approvals raise Stale."""
        other_turn, yes = resume(2, True), resume(1, True)
        run, sent = self.after(other_turn, yes, yes, saved_as="paused", starter_perform=True)
        self.assertEqual((run.status, sent), ("answered", ["Please pay"]))

    def test_4_a_no_runs_nothing(self):
        """TODO 2: a denied action does not run, and the run continues."""
        run, sent = self.after(resume(1, False), saved_as="paused")
        self.assertEqual((run.trace, sent), ((("denied", "send_email"), ("answer", "")), []))

    def test_5_a_crash_during_the_action(self):
        """TODO 3: the action's result is saved, and a crash leaves the run as "outcome_unknown"."""
        run, _ = self.after(perform(1)._replace(at=AFTER_ACTION), saved_as="paused")
        self.assertEqual((run.status, run.pending), ("outcome_unknown", EMAIL))
        run, sent = self.after(perform(1), saved_as="paused")
        self.assertEqual((run.trace, sent), ((("ran", "send_email"),), ["Please pay"]))

    def test_6_a_person_settles_it(self):
        """TODO 4: settle continues the run if the action happened, and pauses the run otherwise."""
        run, sent = self.after(settle(1, True), settle(1, True), saved_as="outcome_unknown")
        self.assertEqual((run.trace, sent), ((("ran", "send_email"), ("answer", "")), []))
        run, sent = self.after(settle(1, False), saved_as="outcome_unknown")
        self.assertEqual((run.status, run.pending, sent), ("paused", EMAIL, []))


@with_scenarios
@with_scenarios_of("control", KATA_1, from_kata_1)
class DeepStage(Search):
    kata = KATA

    def test_1_every_answer_in_every_state(self):
        """An answer is accepted only if the run has the right status and the right turn."""
        self.search(sweep.every_answer_in_every_state())

    def test_1_odd_answers(self):
        """Only True approves an action, and only True or False settles an outcome."""
        self.search(sweep.odd_answers())
        self.search(sweep.odd_settlements())

    def test_2_odd_texts_and_names(self):
        """Steps and results with unusual texts or names are saved unchanged."""
        self.search(sweep.odd_texts_and_names())

    def test_3_two_actions(self):
        """The outcome of one action does not affect the next action."""
        self.search(sweep.two_actions())

    def test_4_actions_that_raise(self):
        """Every exception from an action propagates, and the run stays "outcome_unknown"."""
        self.search(sweep.actions_that_raise())

    def test_5_a_crash_at_every_point(self):
        """After a crash at any point, the run can still be finished, and no action runs twice."""
        sweep.crashes(self.try_out)

    def test_6_a_rival_at_every_point(self):
        """If another process changes the run at any point, your code does not overwrite that."""
        sweep.races(self.try_out)

    def test_7_random_moves(self):
        """The package Hypothesis generates random mixes of answers, crashes and races."""
        self.search_at_random(sweep.random_moves)

    def test_8_kata_1s_scripts(self):
        """Your code passes kata 1's shortest scenarios, with a pause at each action."""
        self.search(map(from_kata_1, short_scripts(depth=1)))


if __name__ == "__main__":
    unittest.main(verbosity=2)
