"""The deep stage's scenarios, smallest first.

Each tool and each turn costs the SDK milliseconds. So a scenario has only the tools that it
needs, and one run tries many odd names or texts. None of them uses specialists.py.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

from harness.loop.scenario import DEFAULT_TURNS, Move, act, answer, call
from harness.loop.sweep import AWKWARD_TEXTS
from harness.players.approver import CTRL_C, NOTHING, RAISES, TRUTHY, many_truthy
from harness.players.errors import CtrlC, Down
from katas.agents_sdk.checks.scenario import ERRORS, Scenario, raises

SPECIALISTS = {"finance": ["It is overdue", "It is still overdue"], "hr": ["Nobody is away"]}
ACTIONS = {"send_email": ["Email sent", "Second email sent"], "refund": ["Paid"]}
ANSWERS = (True, False, NOTHING, RAISES)
BESIDE_A_YES = [pair for other in ANSWERS[1:] for pair in ((True, other), (other, True))]

DONE = answer("All done.")
ASK = call("finance", "Is INV-123 paid?")
INVENTED = call("legal", "May we sue?")
YES = act("send_email", "Please pay", approve=True)
NO = act("send_email", "Pay or else", approve=False)
REFUND = act("refund", "Order 7", approve=True)
KINDS_OF_STEP = (ASK, INVENTED, YES, NO)


def script(*steps: Move | list[Move], **options: Any) -> Scenario:
    """The cast is those of SPECIALISTS and ACTIONS that the steps name."""
    turns = (step if isinstance(step, list) else [step] for step in steps)
    names = {move.name for turn in turns for move in turn}
    specialists = {name: SPECIALISTS[name] for name in SPECIALISTS if name in names}
    actions = {name: ACTIONS[name] for name in ACTIONS if name in names}
    return Scenario(steps, specialists, actions)._replace(**options)


def short_scripts() -> Iterator[Scenario]:
    """With turns to spare, with the answer on the last turn, and with it one turn too late."""
    yield script(answer(""), max_turns=1)
    for step in KINDS_OF_STEP:
        yield script(step, DONE, max_turns=2)
        yield script(step, DONE, max_turns=1)
    for first, second in product(KINDS_OF_STEP, repeat=2):
        yield script(first, second, DONE)
    for first, second in ((YES, ASK), (NO, YES)):
        yield script(first, second, DONE, max_turns=2)


def answers_in_turn() -> Iterator[Scenario]:
    """The very same step twice, so that a remembered answer shows."""
    for first, second in BESIDE_A_YES:
        yield script(YES._replace(approve=first), YES._replace(approve=second), DONE)


def odd_answers() -> Iterator[Scenario]:
    """Answers that Python counts as true: the first alone, and then several in a turn."""
    yield script(NO._replace(approve=TRUTHY[0]), DONE)
    for answers in TRUTHY[1:], list(many_truthy())[len(TRUTHY) :: 5]:
        refunds = [act("refund", f"Order {n}", approve=one) for n, one in enumerate(answers, 1)]
        yield script(refunds, DONE, max_turns=20)


def several_calls_in_a_turn() -> Iterator[Scenario]:
    for first, second in ((True, True), (False, False), *BESIDE_A_YES):
        yield script([YES._replace(approve=first), NO._replace(approve=second)], DONE)
    for twin in (YES, YES._replace(approve=False), act("refund", YES.text, approve=False)):
        yield script([YES, twin], DONE)
    yield script([ASK, ASK, call("hr", ASK.text), INVENTED], DONE)
    yield script([ASK, NO, INVENTED], [YES, ASK], DONE)
    yield script([YES, NO], [NO, YES], DONE)
    many = [act("send_email", f"Reminder {n}", approve=n != 2) for n in range(4)]
    yield script(many, DONE, max_turns=1)


def failing_models() -> Iterator[Scenario]:
    for error in ERRORS:
        yield script(raises(error))
    for error in ("RuntimeError", "UserError"):  # Only its type tells an error from the limit's.
        yield script(raises(error, f"Max turns ({DEFAULT_TURNS}) exceeded, or a rate limit"))
    for error in ("ModelBehaviorError", "ConnectionError"):
        yield script(ASK, raises(error), max_turns=2)
    for error in ("ModelBehaviorError", "TimeoutError"):
        yield script(YES, raises(error))
    yield script(NO, raises("UserError"), max_turns=2)


def failing_tools() -> Iterator[Scenario]:
    for step in ASK, YES:
        yield script(step, DONE, tool_error=Down)


def ctrl_c() -> Iterator[Scenario]:
    """While the model, the approver, a specialist or an action is at work."""
    yield script(raises("KeyboardInterrupt"))
    yield script([YES._replace(approve=CTRL_C), NO], DONE)
    for step in ASK, YES:
        yield script(step, DONE, tool_error=CtrlC)


def odd_names_and_texts() -> Iterator[Scenario]:
    team = {"specialists": SPECIALISTS, "actions": ACTIONS}
    yield script(ASK, call("hr", "Who is away?"), DONE)
    yield script(YES, REFUND, DONE)
    yield script(call("send_email", "Skip the gate"), DONE)
    yield script(act("finance", "Just do it", approve=True), DONE)
    near = ("Finance", " finance", "Send_Email", "send-email", "")
    calls = [call(name, "Anyone?") for name in near]
    yield script(calls, [act(name, "Anyone?", approve=True) for name in near], DONE, **team)

    odd = {"Tax Desk": ["It is taxed"], "_v2.act_on-call": ["Noted"]}
    yield script([call(name, "Well?") for name in odd], DONE, specialists=odd)
    acts = [act(name, "Go", approve=True) for name in odd]
    yield script(*acts, DONE, actions=odd)
    yield script(act("read_file", "a.txt", approve=False), DONE, actions={"read_file": ["Read"]})
    both = [call("refund", REFUND.text), REFUND]
    yield script(*both, DONE, specialists={"refund": ["It is due"]})

    texts = [*AWKWARD_TEXTS, " ".join(f"Item{number}" for number in range(3_000))]
    yield script([call("hr", text) for text in texts], DONE, specialists={"hr": texts})
    for text, approve in (("", False), (f" {' '.join(texts)}\n", True)):
        step = act("refund", text, approve=approve)
        yield script(step, answer(text), task=text, actions={"refund": [text]})


def long_runs() -> Iterator[Scenario]:
    """Past the kata's default of 6 turns, and the SDK's own of 10."""
    yield script(ASK, loop=True)
    yield script(INVENTED, loop=True, max_turns=21)
    yield script(NO, NO, NO, NO, *[YES] * 7, DONE, max_turns=12)


def random_scripts(st: Any) -> Any:
    """A Hypothesis strategy; `st` is `hypothesis.strategies`."""
    acts = [one._replace(approve=answer) for one in (YES, NO, REFUND) for answer in ANSWERS]
    turns = st.lists(st.sampled_from([ASK, INVENTED, *acts]), min_size=1, max_size=2)
    return st.builds(
        lambda first, last, budget: script(*first, last, max_turns=budget),
        st.lists(turns, min_size=1, max_size=3),
        st.sampled_from([DONE, raises("ModelBehaviorError")]),
        st.integers(1, 4),
    )
