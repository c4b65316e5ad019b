"""Run these checks with:  python3 -m unittest -v katas/tool_calls/test_tool_calls.py"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # Lets you run this from any folder.

from harness.chat.errors import PASSWORD
from harness.chat.scenario import Call, Reply, Scenario
from harness.chat.sweep import TOOLS, quick
from harness.checks import Readable
from harness.kata import Kata
from harness.played import Played, Search, with_scenarios
from harness.players.errors import CtrlC
from katas.tool_calls.checks import sweep
from katas.tool_calls.checks.playbook import PLAYBOOK

KATA = Kata("katas/tool_calls/tool_calls.py", PLAYBOOK)

LOOK_UP = Call("finance", '{"text": "INV-204"}', result="It is a week late.")


OTHER_KEYS = {"reasoning": "Hm", "refusal": None, "annotations": []}


def call(call_id):
    return {"id": call_id, "type": "function", "function": {"name": "hr", "arguments": "{}"}}


class Checks(Played, Readable):
    kata = KATA

    def test_1_a_normal_run(self):
        """A run with one call and then an answer ends with the status "answered"."""
        log = self.play(Scenario(TOOLS, [Reply([LOOK_UP]), Reply(text="It is late.")]))
        self.same(log.outcome, "answered: It is late.")

    def test_2_two_calls(self):
        """TODO 1: each call in a message gets a tool message with the id of that call."""
        self.case("the model's message has two calls, with the ids 'a' and 'b'")
        message = {"role": "assistant", "content": None, "tool_calls": [call("a"), call("b")]}
        added = list(self.code.answer_calls(message, lambda call: f"result of {call['id']}"))
        self.same(added[:1], [message], "the first message")
        results = sorted((one["tool_call_id"], one["content"]) for one in added[1:])
        self.same(results, [("a", "result of a"), ("b", "result of b")], "the tool messages")

    def test_3_a_mistyped_field(self):
        """TODO 2: parse_arguments() raises Rejected if a value has the wrong type."""
        self.returns({"cents": 5}, self.code.parse_arguments, '{"cents": 5}', {"cents": int})
        self.case()
        self.raises(self.code.Rejected, self.code.parse_arguments, '{"cents": "5"}', {"cents": int})

    def test_4_the_word_no(self):
        """TODO 3: is_approved() returns True if the approver returns True, and otherwise False."""
        for answer, expected in (True, True), (False, False), ("no", False):
            self.case(f"the approver returns {answer!r}")
            approved = self.code.is_approved("refund", {"cents": 5}, lambda *_, a=answer: a)
            self.same(bool(approved), expected, "what is_approved() returns")

    def test_5_a_model_that_never_answers(self):
        """TODO 4: the run stops after max_turns turns."""
        log = self.play(Scenario(TOOLS, [Reply([LOOK_UP])], max_turns=1, loop=True))
        self.same(log.outcome, "budget_exhausted")

    def test_6_a_cut_off_reply(self):
        """TODO 4: a reply that was cut off (an incomplete reply) does not become the answer."""
        replies = [Reply(text="It is", finish_reason="length"), Reply(text="It is late.")]
        log = self.play(Scenario(TOOLS, replies))
        self.same(log.outcome, "answered: It is late.")


@with_scenarios
class DeepStage(Search):
    kata = KATA

    def test_1_batches(self):
        """TODO 1: every call gets one result, even if some of the calls fail."""
        self.search(sweep.batches())

    def test_1_other_keys(self):
        """TODO 1: the assistant message keeps all of its fields, including any extra fields."""
        call = {"id": "a1", "type": "function", "function": {"name": "hr", "arguments": "{}"}}
        message = {"role": "assistant", "content": None, "tool_calls": [call], **OTHER_KEYS}
        first, *_ = self.code.answer_calls(dict(message), lambda call: "OK")
        self.same(first, message, "the first message that answer_calls() returns")

    def test_1_causes(self):
        """TODO 1: if one exception caused another, the text of the cause is not in the result."""
        for kind in self.code.Rejected, RuntimeError:
            self.case(f"handle() raises {kind.__name__}, whose __cause__ has the text {PASSWORD!r}")

            def handle(call, kind=kind):
                try:
                    raise ConnectionError(PASSWORD)
                except ConnectionError as error:
                    raise kind from error

            message = {"role": "assistant", "content": None, "tool_calls": [call("a")]}
            *_, result = self.code.answer_calls(message, handle)
            self.expect(PASSWORD not in str(result), f"the tool message is {result}")

    def test_2_arguments(self):
        """TODO 2: only a JSON object with exactly the names and types in `fields` is accepted."""
        self.search(sweep.arguments())

    def test_3_approvals(self):
        """TODO 3: an action runs only if the approver returns True for that call's arguments."""
        self.search(sweep.approvals())

    def test_4_budgets(self):
        """TODO 4: the run stays within both budgets, and each turn follows the six cases."""
        self.search(sweep.budgets())

    def test_4_other_keys(self):
        """TODO 4: the message from ask() is appended to the conversation with all of its fields."""
        self.code.answer_calls = lambda message, handle: [message]  # TODO 1 has its own check.
        for said in {"tool_calls": [call("a")]}, {"content": "It is paid."}:
            message = {"role": "assistant", **said, **OTHER_KEYS}

            def model(messages, tools, message=message):
                return {"choices": [{"message": dict(message), "finish_reason": "stop"}]}

            given, _ = self.code.ask(model, [], {})
            task = {"role": "user", "content": "Hello"}
            run = self.code.run_agent([task], model, {}, lambda *_: False, max_turns=1)
            kept = next((one for one in run.messages if one.get("role") == "assistant"), {})
            self.same(
                {key: kept[key] for key in given if key in kept}, given, "the model's message"
            )

    def test_4_ctrl_c(self):
        """TODO 4: if the user presses Ctrl-C during ask(), the KeyboardInterrupt propagates."""

        def model(messages, tools):
            raise CtrlC

        self.case("model() raises KeyboardInterrupt")
        task = {"role": "user", "content": "Hello"}
        self.raises(KeyboardInterrupt, self.code.run_agent, [task], model, {}, print)

    def test_5_the_judges_runs(self):
        """Your code passes the general scenarios that `coach judge` plays on any supervisor."""
        self.search(quick())

    def test_6_random_runs(self):
        """Your code follows the rules of all four TODOs in random scenarios."""
        self.search_at_random(sweep.anything)


if __name__ == "__main__":
    unittest.main(verbosity=2)
