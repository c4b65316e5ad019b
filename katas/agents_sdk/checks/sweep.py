"""The deep stage's scenarios, smallest first.

Each tool and each turn costs the SDK milliseconds. So a scenario has only the tools that it
needs, and one run tries many odd names or texts. No scenario here uses specialists.py.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

from harness.loop.scenario import DEFAULT_TURNS, Move, act, answer, call
from harness.loop.sweep import AWKWARD_TEXTS
from harness.players.approver import CTRL_C, NOTHING, RAISES, TRUTHY, Answer, many_truthy
from harness.players.errors import CtrlC, Down
from katas.agents_sdk.checks.scenario import ERRORS, Scenario, raises

SPECIALISTS = {"finance": ["It is overdue", "It is still overdue"], "hr": ["Nobody is away"]}
ACTIONS = {"send_email": ["Email sent", "Second email sent"], "refund": ["Paid"]}
ANSWERS = (True, False, NOTHING, RAISES)
ONE_OF_TWO_APPROVED: list[tuple[Answer, Answer]] = [
    (True, False),
    (False, True),
    (True, NOTHING),
    (NOTHING, True),
    (True, RAISES),
    (RAISES, True),
]

DONE = answer("All done.")
ASK = call("finance", "Is INV-123 paid?")
INVENTED = call("legal", "May we sue?")
APPROVED_EMAIL = act("send_email", "Please pay", approve=True)
DENIED_EMAIL = act("send_email", "Pay or else", approve=False)
REFUND = act("refund", "Order 7", approve=True)
KINDS_OF_STEP = (ASK, INVENTED, APPROVED_EMAIL, DENIED_EMAIL)


def script(*steps: Move | list[Move], **options: Any) -> Scenario:
    """A scenario that has only the SPECIALISTS and ACTIONS that its steps use."""
    turns = (step if isinstance(step, list) else [step] for step in steps)
    names = {move.name for turn in turns for move in turn}
    specialists = {name: SPECIALISTS[name] for name in SPECIALISTS if name in names}
    actions = {name: ACTIONS[name] for name in ACTIONS if name in names}
    return Scenario(steps, specialists, actions)._replace(**options)


def short_scripts() -> Iterator[Scenario]:
    """The model answers before the last turn, on the last turn, or one turn too late."""
    yield script(answer(""), max_turns=1)
    for step in KINDS_OF_STEP:
        yield script(step, DONE, max_turns=2)
        yield script(step, DONE, max_turns=1)
    for first, second in product(KINDS_OF_STEP, repeat=2):
        yield script(first, second, DONE)
    for first, second in ((APPROVED_EMAIL, ASK), (DENIED_EMAIL, APPROVED_EMAIL)):
        yield script(first, second, DONE, max_turns=2)


def answers_in_turn() -> Iterator[Scenario]:
    """The same step twice with different answers. This finds code that reuses an answer."""
    for first, second in ONE_OF_TWO_APPROVED:
        yield script(
            APPROVED_EMAIL._replace(approve=first), APPROVED_EMAIL._replace(approve=second), DONE
        )


def odd_answers() -> Iterator[Scenario]:
    """Truthy answers that are not True: first one such answer, and then several in one turn."""
    yield script(DENIED_EMAIL._replace(approve=TRUTHY[0]), DONE)
    for answers in TRUTHY[1:], list(many_truthy())[len(TRUTHY) :: 5]:
        refunds = [act("refund", f"Order {n}", approve=one) for n, one in enumerate(answers, 1)]
        yield script(refunds, DONE, max_turns=20)


def several_calls_in_a_turn() -> Iterator[Scenario]:
    for first, second in ((True, True), (False, False), *ONE_OF_TWO_APPROVED):
        yield script(
            [APPROVED_EMAIL._replace(approve=first), DENIED_EMAIL._replace(approve=second)], DONE
        )
    for duplicate in (
        APPROVED_EMAIL,
        APPROVED_EMAIL._replace(approve=False),
        act("refund", APPROVED_EMAIL.text, approve=False),
    ):
        yield script([APPROVED_EMAIL, duplicate], DONE)
    yield script([ASK, ASK, call("hr", ASK.text), INVENTED], DONE)
    yield script([ASK, DENIED_EMAIL, INVENTED], [APPROVED_EMAIL, ASK], DONE)
    yield script([APPROVED_EMAIL, DENIED_EMAIL], [DENIED_EMAIL, APPROVED_EMAIL], DONE)
    many = [act("send_email", f"Reminder {n}", approve=n != 2) for n in range(4)]
    yield script(many, DONE, max_turns=1)


def failing_models() -> Iterator[Scenario]:
    for error in ERRORS:
        yield script(raises(error))
    for error in ("RuntimeError", "UserError"):  # The text looks like MaxTurnsExceeded's text.
        yield script(raises(error, f"Max turns ({DEFAULT_TURNS}) exceeded, or a rate limit"))
    for error in ("ModelBehaviorError", "ConnectionError"):
        yield script(ASK, raises(error), max_turns=2)
    for error in ("ModelBehaviorError", "TimeoutError"):
        yield script(APPROVED_EMAIL, raises(error))
    yield script(DENIED_EMAIL, raises("UserError"), max_turns=2)


def failing_tools() -> Iterator[Scenario]:
    for step in ASK, APPROVED_EMAIL:
        yield script(step, DONE, tool_error=Down)


def ctrl_c() -> Iterator[Scenario]:
    """Ctrl-C arrives while the model, the approver, a specialist or an action is running."""
    yield script(raises("KeyboardInterrupt"))
    yield script([APPROVED_EMAIL._replace(approve=CTRL_C), DENIED_EMAIL], DONE)
    for step in ASK, APPROVED_EMAIL:
        yield script(step, DONE, tool_error=CtrlC)


def odd_names_and_texts() -> Iterator[Scenario]:
    team = {"specialists": SPECIALISTS, "actions": ACTIONS}
    yield script(ASK, call("hr", "Who is away?"), DONE)
    yield script(APPROVED_EMAIL, REFUND, DONE)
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
    """Runs that reach or exceed the kata's default of 6 turns and the SDK's default of 10."""
    yield script(ASK, loop=True)
    yield script(INVENTED, loop=True, max_turns=21)
    yield script(
        DENIED_EMAIL,
        DENIED_EMAIL,
        DENIED_EMAIL,
        DENIED_EMAIL,
        *[APPROVED_EMAIL] * 7,
        DONE,
        max_turns=12,
    )


def random_scripts(st: Any) -> Any:
    """A Hypothesis strategy; `st` is `hypothesis.strategies`."""
    acts = [
        one._replace(approve=answer)
        for one in (APPROVED_EMAIL, DENIED_EMAIL, REFUND)
        for answer in ANSWERS
    ]
    turns = st.lists(st.sampled_from([ASK, INVENTED, *acts]), min_size=1, max_size=2)
    return st.builds(
        lambda first, last, budget: script(*first, last, max_turns=budget),
        st.lists(turns, min_size=1, max_size=3),
        st.sampled_from([DONE, raises("ModelBehaviorError")]),
        st.integers(1, 4),
    )
