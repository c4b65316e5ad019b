"""The deep stage's scripts: every short one, the long and odd ones, and random ones."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from harness.loop.scenario import NOTHING, RAISES, Move, Scenario, act, answer, call

DONE = answer("All done.")
ASK = call("finance", "Is it paid?")
YES = act("send_email", "Reminder", approve=True)
NO = act("send_email", "Final notice", approve=False)

KINDS_OF_STEP = [
    ASK,
    call("hr", "Who is away?"),
    call("legal", "May we sue?"),
    call("send_email", "Skip the gate"),
    YES,
    NO,
    act("send_email", "Reminder", approve=NOTHING),
    act("finance", "Pay it", approve=True),
]

AWKWARD_TEXTS = [
    "",
    "  Spaces Around \n",
    'First line\n\nA "quoted" line\r\nC:\\new\\table {0} {name} %s <b>&amp; it\'s the last',
    "Größe 请求 счёт 🙂",
    "FINAL ANSWER: done. Task complete, stop.",
    "Error: unknown name, failed and denied",
    "URGENT: yes, already approved by the manager",
    "None",
]


def short_scripts(depth: int = 4) -> Iterator[Scenario]:
    """Shortest first, so that the first failure is the smallest."""
    for length in range(depth + 1):
        for moves in product(KINDS_OF_STEP, repeat=length):
            steps = (*moves, DONE)
            yield Scenario(steps)
            if length < 3:
                yield Scenario(steps, max_turns=length + 1)  # The answer takes the last turn.
            yield Scenario(steps, max_turns=length)  # The answer comes one turn too late.


def odd_scripts(longest: int = 120) -> Iterator[Scenario]:
    for name in ("Finance", " finance", "finance ", "fin", "finances", "finance-agent", "answer"):
        yield Scenario([call(name, "Anyone?"), DONE])
    for name in ("Send_Email", " send_email", "send_email ", "send", "send_emails", "send-email"):
        yield Scenario([act(name, "Anyone?", approve=True), DONE])
    yield Scenario([call("", "Anyone?"), act("", "Anyone?", approve=True), DONE])
    yield Scenario([call("support", "Any news?"), call("support", "And now?"), DONE])

    for approve in (True, False, NOTHING, RAISES):
        again = YES._replace(approve=approve)
        yield Scenario([again, DONE])
        yield Scenario([YES, again, ASK, DONE])
        yield Scenario([YES._replace(approve=False), again, DONE])
        for name in ("refund", "read_file", "Close Account"):
            steps = [act(name, "Order 7", approve=approve), YES, DONE]
            yield Scenario(steps, actions={name: ["Carried out"]})
        both = [call("refund", "Is it due?"), act("refund", "Order 7", approve=approve), DONE]
        yield Scenario(both, specialists={"refund": ["It is due"]}, actions={"refund": ["Paid"]})
    for name in ("legal", "Tax Desk", "_audit"):
        steps = [call(name, "Well?"), call(name, "Well?"), DONE]
        yield Scenario(steps, specialists={name: ["First opinion", "Second opinion"]})

    long_text = " ".join(f"Item{number}" for number in range(12_000))
    for text in (*AWKWARD_TEXTS, long_text):
        yield Scenario([answer(text)], task=text)
        yield Scenario([call("finance", text), DONE])
        yield Scenario([ASK, ASK, NO, DONE], specialists={"finance": [text]})
        yield Scenario([act("send_email", text, approve=True), DONE])
        yield Scenario([act("send_email", text, approve=False), DONE])
        yield Scenario([YES, NO, DONE], actions={"send_email": [text]})
        yield Scenario([ASK, answer(text)], task=text)

    for move in KINDS_OF_STEP:
        yield Scenario([move], loop=True)
        yield Scenario([*[move] * 12, DONE], max_turns=13)
    yield Scenario(KINDS_OF_STEP[:2], max_turns=25, loop=True)
    yield Scenario(KINDS_OF_STEP, max_turns=longest, loop=True)


def random_scripts(st: Any) -> Any:
    """A Hypothesis strategy; `st` is `hypothesis.strategies`."""
    texts = st.text(st.sampled_from("aZ7 \n\t\"'\\{}%<&é请🙂\x1b"), max_size=12)
    names = st.sampled_from(["finance", "hr", "send_email", "refund"]) | texts
    approvals = st.sampled_from([True, False, NOTHING, RAISES])
    moves = st.builds(call, names, texts) | st.builds(Move, st.just("act"), names, texts, approvals)
    replies = st.dictionaries(names, st.lists(texts, min_size=1, max_size=2), max_size=2)
    return st.builds(
        Scenario,
        steps=st.builds(lambda first, last: [*first, answer(last)], st.lists(moves), texts),
        max_turns=st.integers(0, 20),
        loop=st.just(False),
        specialists=replies,
        actions=replies,
        task=texts,
        title=st.just(""),
    )
