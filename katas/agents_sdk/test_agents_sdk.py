"""Kata 10's checks. Run them with:  python3 -m unittest -v katas/agents_sdk/test_agents_sdk.py

Kata 1's rules judge each run. The sweep is shallower, as a turn of the SDK takes milliseconds.
"""

from harness.checks import Readable
from harness.kata import Kata
from harness.loop import pairs, sweep
from harness.loop.checks import LoopCheck, LoopSearch, with_scenarios
from harness.loop.scenario import act, answer, call
from katas.agents_sdk.witness import require_sdk, witnessed

KATA = Kata("katas/agents_sdk/agents_sdk.py")

ADVICE = {
    1: 'A specialist\'s tool wraps bridge.watch(specialist), and is named tool_name("call", name).',
    2: "Give the SDK the budget, and catch the error that it raises when that is spent.",
    3: "An action's tool wraps bridge.watch(action), and tells the SDK that it needs approval.\n"
    "After each interruption, go on from the state. That run may pause too, or give None.",
}


class OnTheSdk:
    kata = KATA

    @classmethod
    def setUpClass(cls):
        require_sdk()
        super().setUpClass()

    def supervisor(self, code):
        return witnessed(code)

    def adjust(self, failure):
        failure.todo = failure.raised_under or failure.todo or self.todo
        failure.advice = ADVICE.get(failure.todo, "")


class Checks(OnTheSdk, LoopCheck, Readable):
    def test_1_an_immediate_answer(self):
        """The SDK runs the scripted model."""
        self.play(answer("Nothing to chase."))

    def test_2_a_specialist_is_a_tool(self):
        """TODO 1: a specialist's result comes back to the model."""
        self.play(call("finance", "Is INV-123 paid?"), answer("It is overdue."))

    def test_3_an_unknown_tool(self):
        """TODO 1: the model is told when it invents a name."""
        self.play(call("legal", "May we sue?"), answer("I can't ask legal."))

    def test_4_the_sdks_turn_limit(self):
        """TODO 2: the SDK stops at the budget."""
        self.play(answer("Too late."), max_turns=0)
        self.play(call("finance", "Are you sure?"), loop=True, max_turns=3)

    def test_5_a_rejected_interruption(self):
        """TODO 3: a refused action does not run."""
        self.play(act("send_email", "Pay or else", approve=False), answer("Not sent."))

    def test_6_an_approved_interruption(self):
        """TODO 3: an approved action runs once."""
        self.play(act("send_email", "Please pay", approve=True), answer("Sent."))


@with_scenarios
class DeepStage(OnTheSdk, LoopSearch):
    def test_1_every_short_script(self):
        """Every script of up to two steps."""
        self.search(sweep.short_scripts(depth=2))

    def test_2_long_and_odd_scripts(self):
        """Near-miss names, awkward texts, approvers that fail, and long runs."""
        self.search(sweep.odd_scripts(longest=25))

    def test_3_pairs_of_runs(self):
        """Runs share nothing."""
        self.skip_if_found()
        pairs.nothing_left_behind(self.judged)

    def test_4_other_errors_rise(self):
        """TODO 2: only the SDK's turn limit counts as a spent budget."""

        class BrokenModel:
            def next_step(self, history):
                raise ConnectionError("the model is down")

        self.case("the model raises ConnectionError")
        try:
            run = self.code.run_supervisor("Chase", BrokenModel(), {}, {}, bool)
        except ConnectionError:
            return
        self.broke(f"result    {run}", "expected  ConnectionError raised")

    def test_5_random_scripts(self):
        """Hypothesis looks for a script that the others missed."""
        self.search_at_random(sweep.random_scripts)
