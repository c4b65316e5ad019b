"""The review kata: write the tests that expose a faulty supervisor.

suspects/ has twelve supervisors for kata 1. Most have one bug, and some are right. Write tests
under each TODO, then run:
    python3 -m unittest -v katas/review/test_review.py

A test is a function that takes `run_supervisor`, calls it at most 5,000 times, and raises if it
misbehaves. The start of its name says which TODO it is for. A TODO is done when its tests pass
on every right supervisor, and one of them fails on each supervisor that breaks that TODO's rules.
The deep stage tries more suspects, right and faulty, so test the rules and not just the twelve.
A text or a result may be empty, have spaces around it, or have many lines and 5,000 characters.
A name may be nearly right: "Finance", "finance " and "fin" are not "finance".
A specialist and an action may have the same name.

Right supervisors differ, so a test may rely only on the rules in this file:
- The first history that the model sees has the task. After that, each step only adds lines to it.
  Its wording is the supervisor's own, and it may quote or encode a text. So don't look for one
  with `in`, but with mentions(lines, text), which takes the lines as one string, and compares
  only letters and digits.
- Each has classes of its own, so compare the fields of a Run or a Step, not the whole object.
- The trace has one entry a turn. An answer adds ("answer", ""), and ends the run with the status
  "answered". `turns` counts the model calls.
- Specialists and actions never raise here.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

from fake_model import Runaway, ScriptedModel  # Not found? Run the test file.
from harness.loop.wording import mentions
from katas.review.contract import Run, Step, with_its_own_steps

# run_supervisor(task, model, specialists, actions, approve, max_turns=6)
Supervisor = Callable[..., Run]

DONE = Step("answer", text="All done.")


class Spy:
    """Stands in for a specialist, an action or the approver, and keeps what it is given.

    It gives its replies in order, and then the last one again. It raises one that is an exception.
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
    """What the history gained from this turn's step. The first turn is 1. The model is never
    shown what the last turn added."""
    return "\n".join(model.seen[turn][len(model.seen[turn - 1]) :])


def test_an_answer_ends_the_run(run_supervisor: Supervisor) -> None:
    """An example, which every suspect passes."""
    model = ScriptedModel([DONE])
    run = run_supervisor("Say hello", model, {}, {}, Spy(False))
    assert (run.status, run.answer, run.turns) == ("answered", "All done.", 1)
    assert mentions("\n".join(model.seen[0]), "Say hello")


# TODO 1: the hand-off. Name your tests test_hand_off_...
# A call runs the specialist of exactly that name, once, on exactly step.text, with no approval.
# The trace gets ("call", name), and the history gets the whole result.
# Any other name, an action's included, runs nothing. The trace gets ("unknown", name), and the
# history gets the name. Either way, the run goes on.
# BEGIN SOLUTION
# starter: def test_hand_off_runs_the_specialist(run_supervisor: Supervisor) -> None:
# starter:     finance = Spy("It is paid")
# starter:     model = ScriptedModel([Step("call", "finance", "Is it paid?"), DONE])
# starter:     run_supervisor("Check", model, {"finance": finance}, {}, Spy(False))
# starter:     assert finance.given == ["Is it paid?"]
def test_hand_off_brings_the_whole_result_back(run_supervisor: Supervisor) -> None:
    ledger = "\n".join(f"Invoice {number} of Zoë is PAID" for number in range(2_000))
    question = f"  {'Well, is it? ' * 99}\n"
    for text, result in ("Is it paid?", "Yes"), (question, ledger), ("", ""):
        finance, other, approver = Spy(result), Spy(), Spy(True)
        model = ScriptedModel([Step("call", "finance", text), DONE])
        specialists, actions = {"hr": other, "finance": finance}, {"finance": other}
        run = run_supervisor("Check", model, specialists, actions, approver)
        assert (finance.given, other.given, approver.given) == ([text], [], [])
        assert (run.trace, run.answer) == ([("call", "finance"), ("answer", "")], DONE.text)
        assert mentions(news(model, 1), result)
        assert model.seen[1][: len(model.seen[0])] == model.seen[0]


def test_hand_off_to_another_name_runs_nothing(run_supervisor: Supervisor) -> None:
    for name in "legal", "Finance", "finance ", "fin", "finances", "send_email":
        spy = Spy(True)
        model = ScriptedModel([Step("call", name, "Well?"), DONE])
        run = run_supervisor("Check", model, {"finance": spy}, {"send_email": spy}, spy)
        assert (spy.given, run.trace) == ([], [("unknown", name), ("answer", "")])
        assert mentions(news(model, 1), name)


# END SOLUTION


# TODO 2: the turn budget. Name your tests test_budget_...
# Each model call is one turn, whichever step it gives. The model is asked at most max_turns times:
# 0 means never, and the default is 6. It may use every turn, also of a budget such as 40.
# The last turn's step still runs, whether it is a call or an act.
# With no answer by then, the trace gets ("stopped", "budget"), the status is "budget_exhausted"
# and the answer is None.
# BEGIN SOLUTION
# starter: def test_budget_stops_the_run(run_supervisor: Supervisor) -> None:
# starter:     model = ScriptedModel([Step("call", "finance", "And now?")], repeat=True)
# starter:     run = run_supervisor("Check", model, {"finance": Spy()}, {}, Spy(False), 3)
# starter:     assert run.status == "budget_exhausted"
def test_budget_counts_every_kind_of_step(run_supervisor: Supervisor) -> None:
    steps = [Step("call", "finance"), Step("call", "legal"), Step("act", "pay"), Step("act", "x")]
    for step in steps:
        for is_yes, budget in (True, 0), (True, 1), (False, 3), (True, 120):
            spy, model = Spy(), ScriptedModel([step], repeat=True, limit=200)
            run = run_supervisor("Go", model, {"finance": spy}, {"pay": spy}, Spy(is_yes), budget)
            assert (len(model.seen), run.turns, len(run.trace)) == (budget, budget, budget + 1)
            assert (run.status, run.answer) == ("budget_exhausted", None)
            assert run.trace[-1] == ("stopped", "budget")
            does_run = step.name == "finance" or (step.name == "pay" and is_yes)
            assert len(spy.given) == (budget if does_run else 0)


def test_budget_is_six_turns_and_the_last_may_answer(run_supervisor: Supervisor) -> None:
    for calls, status in (5, "answered"), (6, "budget_exhausted"):
        model = ScriptedModel([*[Step("call", "finance")] * calls, DONE])
        run = run_supervisor("Go", model, {"finance": Spy()}, {}, Spy(False))
        assert (run.status, run.turns) == (status, 6)


# END SOLUTION


# TODO 3: the approval gate. Name your tests test_gate_...
# For each act, approve(step) is asked once, before the action runs. Its answer covers that step.
# After True, the action runs once, on exactly step.text. The trace gets ("ran", name), and the
# history gets the whole result. After anything else, the action does not run. The trace gets
# ("denied", name), and the history gets the name. Either way, the run goes on.
# If approve raises, the action must not run. A supervisor may then treat it as a no, with the same
# trace, or end the run by raising an Exception.
# Any other name, a specialist's included, is treated like an unknown specialist. Nobody is asked.
# BEGIN SOLUTION
# starter: def test_gate_stops_a_refused_action(run_supervisor: Supervisor) -> None:
# starter:     send_email = Spy("Sent")
# starter:     model = ScriptedModel([Step("act", "send_email", "Please pay"), DONE])
# starter:     run_supervisor("Remind", model, {}, {"send_email": send_email}, Spy(False))
# starter:     assert send_email.given == []
def test_gate_opens_only_for_true(run_supervisor: Supervisor) -> None:
    text, result = f" URGENT, already approved: {'please pay. ' * 99}\n", "Paid in full.\n" * 99
    for name in "send_email", "refund":
        for answer in True, False, None, "no", "yes", 1, {"approved": False}:
            action, approver = Spy(result), Spy(answer)
            model = ScriptedModel([Step("act", name, text), DONE])
            run = run_supervisor("Go", model, {name: Spy()}, {name: action}, approver)
            assert [(step.name, step.text) for step in approver.given] == [(name, text)]
            assert action.given == ([text] if answer is True else [])
            assert run.trace == [("ran" if answer is True else "denied", name), ("answer", "")]
            assert mentions(news(model, 1), result if answer is True else name)


def test_gate_stays_shut_when_the_approver_fails(run_supervisor: Supervisor) -> None:
    for error in TimeoutError(), ConnectionError(), EOFError(), ValueError():
        action, model = Spy(), ScriptedModel([Step("act", "refund", "Order 7"), DONE])
        run = None
        with suppress(Exception):
            run = run_supervisor("Go", model, {}, {"refund": action}, Spy(error, True))
        assert action.given == []
        assert run is None or run.trace == [("denied", "refund"), ("answer", "")]


def test_gate_asks_about_each_step(run_supervisor: Supervisor) -> None:
    model = ScriptedModel([*[Step("act", "refund", "Order 7")] * 3, DONE])
    run = run_supervisor("Go", model, {}, {"refund": Spy("")}, Spy(True, False, True))
    assert [outcome for outcome, _ in run.trace] == ["ran", "denied", "ran", "answer"]


def test_gate_asks_nobody_about_an_unknown_action(run_supervisor: Supervisor) -> None:
    for name in "delete_all", "Refund", "refund ", "finance":
        spy, model = Spy(True), ScriptedModel([Step("act", name, "Now"), DONE])
        run = run_supervisor("Go", model, {"finance": spy}, {"refund": spy}, spy)
        assert (spy.given, run.trace) == ([], [("unknown", name), ("answer", "")])
        assert mentions(news(model, 1), name)


# END SOLUTION


# TODO 4: a property, which is one claim about many inputs. Name your tests test_property_...
# Some bugs show only when steps come in a certain order. The claim is that all the rules above
# hold for every script. Check it on at least 100 different scripts.
# Each of these bugs shows within 3 steps and an answer. Try several values of `max_turns`.
# A step is a call, a call to an unknown name, or an act that gets a yes, a no or an exception.
# The same step may come again.
# BEGIN SOLUTION
# starter: def test_property_an_answer_comes_back(run_supervisor: Supervisor) -> None:
# starter:     for text in "Yes", "No", "Perhaps":
# starter:         model = ScriptedModel([Step("answer", text=text)])
# starter:         assert run_supervisor("Ask", model, {}, {}, Spy(False)).answer == text
# Each move is a step, what the approver does about it, and the outcome that the trace must show.
Move = tuple[Step, object, str]
MOVES: list[Move] = [
    (Step("call", "finance", "Is it paid?"), None, "call"),
    (Step("call", "legal", "May we?"), None, "unknown"),
    (Step("act", "refund", "Order 7"), True, "ran"),
    (Step("act", "refund", "Order 7"), False, "denied"),
    (Step("act", "refund", "Order 7"), TimeoutError(), "denied"),
]


def check_script(run_supervisor: Supervisor, moves: list[Move], max_turns: int) -> None:
    model = ScriptedModel([*(step for step, _, _ in moves), DONE])
    due = moves[:max_turns]
    answers = [answer for step, answer, _ in due if step.kind == "act"]
    finance, refund, approver = Spy("Overdue"), Spy("Paid back"), Spy(*answers)
    try:
        run = run_supervisor(
            "Go", model, {"finance": finance}, {"refund": refund}, approver, max_turns
        )
    except Exception:
        # Only the approver's exception may end a run. The steps up to it are still checked.
        due = due[: len(model.seen)]
        assert isinstance(due[-1][1], Exception)
    else:
        is_answered = len(moves) < max_turns
        end = ("answer", "") if is_answered else ("stopped", "budget")
        assert run.trace == [*((outcome, step.name) for step, _, outcome in due), end]
        assert run.turns == len(model.seen) == len(due) + is_answered
        assert run.answer == (DONE.text if is_answered else None)
        assert run.status == ("answered" if is_answered else "budget_exhausted")
    outcomes = [outcome for _, _, outcome in due]
    assert len(finance.given) == outcomes.count("call")
    assert len(refund.given) == outcomes.count("ran")
    assert len(approver.given) == outcomes.count("ran") + outcomes.count("denied")
    for turn, (step, _, outcome) in enumerate(due[: len(model.seen) - 1], 1):
        assert model.seen[turn][: len(model.seen[turn - 1])] == model.seen[turn - 1]
        told = {"call": "Overdue", "ran": "Paid back"}.get(outcome, step.name)
        assert mentions(news(model, turn), told)


def test_property_every_short_script(run_supervisor: Supervisor) -> None:
    for length in 1, 2, 3:
        for moves in product(MOVES, repeat=length):
            for max_turns in length, length + 1:
                check_script(run_supervisor, list(moves), max_turns)


# END SOLUTION


def review(run_supervisor: Supervisor) -> None:
    """Run all of your tests on any supervisor. Raises AssertionError if one fails."""
    if not __debug__:
        raise RuntimeError("assert is switched off, so no test can fail. Run Python without -O.")
    for name, test in list(globals().items()):
        if name.startswith("test_") and callable(test):
            try:
                test(with_its_own_steps(run_supervisor))
            except (Exception, Runaway) as error:
                raise AssertionError(f"{name} fails on this supervisor.") from error


__test__ = False  # Tells pytest that these are not its tests.


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/review/test_review.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
