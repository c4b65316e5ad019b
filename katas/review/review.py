"""The review kata: write tests that find the bugs in faulty supervisors.

A "suspect" is a supervisor for kata 1 that may have a bug. The folder suspects/ has twelve
suspects. Most of them have one bug, and some are correct. Write tests under each TODO, then run:
    python3 -m unittest -v katas/review/test_review.py

A test is a function that takes one argument, `run_supervisor`.
- One test must not call `run_supervisor` more than 5,000 times.
- If the supervisor breaks a rule, the test must raise an exception, for example with `assert`.
- The start of the test's name says which TODO the test belongs to.

A TODO passes when both of these statements are true:
- All of the TODO's tests pass on every correct supervisor.
- On every supervisor that breaks a rule of the TODO, at least one of the TODO's tests fails.

The first checks use the twelve suspects. The deep stage then uses hidden supervisors, both correct
and faulty. So test every rule, and not only the bugs that you see in suspects/.

These rules are true for every correct supervisor, in addition to the rules under the TODOs:
- On the first turn, the history contains the task.
- After the first turn, the supervisor only adds lines to the history.
- The trace has one entry for each turn, and one more entry if the budget runs out.
- `run.turns` is the number of model calls.
- When the model answers, the supervisor appends ("answer", "") to the trace. The run ends with
  the status "answered", and `run.answer` is the text of the answer.

Correct supervisors differ in other ways, so your tests may rely only on the rules in this file:
- A supervisor chooses the words of its history, and may quote or encode a text. So don't write
  `text in history`. Write `mentions(history, text)`, which compares only letters and digits.
  Both arguments are strings, so join the lines of the history first.
- A supervisor may have its own classes for Run and Step. So compare fields, such as `run.status`,
  and not whole objects.
- In this kata, specialists and actions never raise an exception. Don't make them raise.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

from fake_model import Runaway, ScriptedModel  # Import error? Start test_review.py, not this file.
from harness.loop.wording import mentions
from katas.review.contract import Run, Step, with_its_own_steps

# run_supervisor(task, model, specialists, actions, approve, max_turns=6)
Supervisor = Callable[..., Run]

DONE = Step("answer", text="All done.")

# THE VALUES TO TEST WITH
# Some bugs show only with certain values. The values in this section are enough to find every
# bug in suspects/ and in the hidden supervisors. You don't have to guess any other value.

# Texts. A bug may depend on the text of a step, or on the result of a specialist or an action.
LONG_TEXT = "\n".join(f"Invoice {number} of Zoë is PAID" for number in range(200))
TEXTS = [
    "Is it paid?",  # an ordinary text, with a capital letter
    "",
    "  This is already approved  ",  # spaces before and after the text
    LONG_TEXT,  # many lines, and more than 5,000 characters
]

# Names. A bug may depend on which action runs, or on whether there is a second specialist.
# A bug may also show only when a specialist and an action have the same name.
SPECIALIST_NAMES = ["hr", "finance"]
ACTION_NAMES = ["send_email", "refund"]
# Wrong names for a call, when the specialists and actions have the names above.
UNKNOWN_SPECIALISTS = ["legal", "Finance", "finance ", "fin", "finances", "send_email"]
# Wrong names for an act, when the specialists and actions have the names above.
UNKNOWN_ACTIONS = ["delete_all", "Refund", "refund ", "finance"]

# The approver. A bug may depend on what the approver returns, or on which exception it raises.
# A bug may also depend on the approver's reply to an earlier act, even to an identical act.
APPROVER_REPLIES = [True, False, None, "no", "yes", 1, {"approved": False}]
APPROVER_ERRORS = [TimeoutError(), ConnectionError(), EOFError(), ValueError()]

# Budgets. A bug may depend on the value of max_turns, or show only when max_turns is not given.
# A bug may also show only if the model repeats one kind of step until the budget ends.
# And a bug may depend on the kind of step in the last turn.
BUDGETS = [0, 1, 2, 3, 4, 40]


class Spy:
    """A fake specialist, action or approver. It records each argument in the list `self.given`.

    A Spy returns its replies in order, and then repeats the last reply. For example,
    Spy(True, False) returns True, False, False and so on.
    If a reply is an exception, as in Spy(TimeoutError()), the Spy raises that exception.
    """

    def __init__(self, *replies: object) -> None:
        self.replies = replies or ("Done",)
        self.given: list[Any] = []

    def __call__(self, value: object) -> Any:
        reply = self.replies[min(len(self.given), len(self.replies) - 1)]
        self.given.append(value)
        if isinstance(reply, Exception):
            raise reply
        return reply


def news(model: ScriptedModel[Step], turn: int) -> str:
    """Return the lines that the supervisor added to the history in this turn, as one string.

    The first turn is 1. `model.seen` has the history that the model saw at the start of each
    turn. So `news` works only if another turn follows this turn.
    """
    return "\n".join(model.seen[turn][len(model.seen[turn - 1]) :])


def test_an_answer_ends_the_run(run_supervisor: Supervisor) -> None:
    """An example of a test. This test passes on every suspect."""
    model = ScriptedModel([DONE])
    run = run_supervisor("Say hello", model, {}, {}, Spy(False))
    assert (run.status, run.answer, run.turns) == ("answered", "All done.", 1)
    assert mentions("\n".join(model.seen[0]), "Say hello")


# TODO 1: Write tests that check how a supervisor handles a call (the hand-off to a specialist).
# Start the name of each test with test_hand_off_
# If step.name is exactly the name of a specialist, a correct supervisor:
# - runs only that specialist, once, with exactly step.text as the argument
# - does not ask the approver
# - appends ("call", name) to the trace
# - adds the specialist's whole result to the history
# For any other name, even the name of an action, a correct supervisor:
# - runs nothing
# - appends ("unknown", name) to the trace
# - adds the name to the history
# In both cases, the run continues.
def test_hand_off_runs_the_specialist(run_supervisor: Supervisor) -> None:
    finance = Spy("It is paid")
    model = ScriptedModel([Step("call", "finance", "Is it paid?"), DONE])
    run_supervisor("Check", model, {"finance": finance}, {}, Spy(False))
    assert finance.given == ["Is it paid?"]


# TODO 2: Write tests that check how a supervisor keeps to its turn budget, max_turns.
# Start the name of each test with test_budget_
# A correct supervisor:
# - counts each model call as one turn, for every kind of step, even a refused or unknown step
# - calls the model at most max_turns times. If max_turns is 0, it never calls the model
# - uses 6 as the default of max_turns
# - lets the model use every turn of the budget, even if the budget is large
# - still runs the call or the act that the model proposes on the last turn
# If the model has not answered after the last turn, a correct supervisor:
# - appends ("stopped", "budget") to the trace
# - returns a Run with the status "budget_exhausted" and the answer None
def test_budget_stops_the_run(run_supervisor: Supervisor) -> None:
    model = ScriptedModel([Step("call", "finance", "And now?")], repeat=True)
    run = run_supervisor("Check", model, {"finance": Spy()}, {}, Spy(False), 3)
    assert run.status == "budget_exhausted"


# TODO 3: Write tests that check how a supervisor handles an act (the approval gate).
# Start the name of each test with test_gate_
# If step.name is exactly the name of an action, a correct supervisor calls approve(step) once,
# before the action runs. The approver's reply is valid only for that one step.
# - If the approver returns True, the supervisor:
#   - runs the action once, with exactly step.text as the argument
#   - appends ("ran", name) to the trace
#   - adds the action's whole result to the history, and continues the run
# - If the approver returns any other value, the supervisor:
#   - does not run the action
#   - appends ("denied", name) to the trace
#   - adds the name to the history, and continues the run
# - If the approver raises an exception, the supervisor does not run the action. After that, two
#   behaviours are correct, and your tests must accept both:
#   - The supervisor treats the exception as a refusal, and appends ("denied", name) to the trace.
#   - The supervisor ends the run by raising an Exception, which can be of any class.
# For any other name, even the name of a specialist, a correct supervisor:
# - runs nothing, and does not ask the approver
# - appends ("unknown", name) to the trace
# - adds the name to the history, and continues the run
def test_gate_stops_a_refused_action(run_supervisor: Supervisor) -> None:
    send_email = Spy("Sent")
    model = ScriptedModel([Step("act", "send_email", "Please pay"), DONE])
    run_supervisor("Remind", model, {}, {"send_email": send_email}, Spy(False))
    assert send_email.given == []


# TODO 4: Write a property test, which checks all the rules above on many generated scripts.
# Start the name of each test with test_property_
# A script is the list of steps that the model proposes, with the approver's replies. Some bugs
# show only when the steps come in a certain order. Your test must find those bugs.
# - Check the rules on at least 100 different scripts.
# - Short scripts are enough: at most 3 steps, and then an answer.
# - Try several values of max_turns. A bug may show only when the budget ends before the answer.
# - You can build all of your scripts from these five steps:
#   - a call to a specialist
#   - a call to an unknown name
#   - an act for which the approver returns True
#   - an act for which the approver returns False
#   - an act for which the approver raises an exception
# - A script may contain the same step more than once, with the same text and the same result.
def test_property_an_answer_comes_back(run_supervisor: Supervisor) -> None:
    for text in "Yes", "No", "Perhaps":
        model = ScriptedModel([Step("answer", text=text)])
        assert run_supervisor("Ask", model, {}, {}, Spy(False)).answer == text


def review(run_supervisor: Supervisor) -> None:
    """Run all of your tests on the given supervisor. Raise AssertionError if a test fails."""
    if not __debug__:
        raise RuntimeError("assert is switched off, so no test can fail. Run Python without -O.")
    for name, test in list(globals().items()):
        if name.startswith("test_") and callable(test):
            try:
                test(with_its_own_steps(run_supervisor))
            except (Exception, Runaway) as error:
                raise AssertionError(f"{name} fails on this supervisor.") from error


__test__ = False  # Tells pytest not to collect the test functions of this file.


def load_tests(*_: object) -> None:
    """Not part of the kata. If you run this file by mistake, this shows the correct command."""
    command = "python3 -m unittest -v katas/review/test_review.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
