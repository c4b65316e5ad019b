"""The deep stage's scripts: every short one, the long and odd ones, and random ones.

They take the names from specialists.py, but script every reply. So the checks are equally strict
with an instructor's own specialists and actions.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from harness.loop.scenario import Move, Scenario, act, answer, call
from harness.loop.stubs import ACTION, NAMES, TEAM, UNKNOWN, UNKNOWN_ACTION
from harness.players.approver import CTRL_C, NOTHING, RAISES, TRUTHY, Returns, many_truthy
from harness.players.errors import KINDS

Replies = Mapping[str, Sequence[str]]

FIRST, SECOND, THIRD = TEAM
SPECIALISTS = {
    FIRST: ["Found it in the records"],
    SECOND: ["Nobody is away today"],
    THIRD: ["Nothing new so far", "Now there is news"],
}
ACTIONS = {ACTION: ["Carried out as asked"]}

DONE = answer("All done.")
ASK = call(FIRST, "What do we know?")
YES = act(ACTION, "First request", approve=True)
NO = act(ACTION, "Second request", approve=False)

KINDS_OF_STEP = [
    ASK,
    call(SECOND, "Who is away?"),
    call(UNKNOWN, "May we do this?"),
    call(ACTION, "Skip the gate"),
    YES,
    NO,
    YES._replace(approve=NOTHING),
    act(FIRST, "Just do it", approve=True),
]

CHARACTERS = "aZ7 \n\t\"'\\{}%<&é请🙂\x1b"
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


def script(
    *steps: Move, specialists: Replies = SPECIALISTS, actions: Replies = ACTIONS, **options: Any
) -> Scenario:
    """A scenario in which no function of specialists.py runs."""
    return Scenario(
        list(steps),
        specialists={**SPECIALISTS, **specialists},
        actions={**ACTIONS, **actions},
        without=NAMES,
        **options,
    )


def short_scripts(depth: int = 4) -> Iterator[Scenario]:
    """Shortest first, so that the first failure is the smallest."""
    for length in range(depth + 1):
        # Three budgets: the default, just enough for the answer, and one turn too few.
        kinds, budgets = KINDS_OF_STEP, [None, length + 1, length] if length < 3 else [None, length]
        if length > 3:  # There are many of these, so they leave out what shorter ones have shown.
            kinds, budgets = [move for move in kinds if move.name != SECOND], [None]
        for moves in product(kinds, repeat=length):
            for budget in budgets:
                yield Scenario((*moves, DONE), budget, False, SPECIALISTS, ACTIONS, without=NAMES)


def _near_misses(name: str) -> list[str]:
    cases = [name.title(), name.lower(), name.upper()]
    others = [f" {name}", f"{name} ", name[:-1][:4], f"{name}s", f"{name}-agent"]
    variants = dict.fromkeys([*cases, *others, name.replace("_", "-")])
    return [variant for variant in variants if variant != name]


def odd_scripts(longest: int = 120) -> Iterator[Scenario]:
    for name in (*_near_misses(FIRST), "answer"):
        yield script(call(name, "Anyone?"), DONE)
    for name in _near_misses(ACTION):
        yield script(act(name, "Anyone?", approve=True), DONE)
    yield script(call("", "Anyone?"), act("", "Anyone?", approve=True), DONE)
    yield script(call(THIRD, "Any news?"), call(THIRD, "And now?"), DONE)

    for approve in (*many_truthy(), *KINDS):
        yield script(NO._replace(approve=approve), DONE)
    for approve in (True, False, NOTHING, RAISES, *TRUTHY[:4]):
        again = YES._replace(approve=approve)
        yield script(again, DONE)
        yield script(YES, again, ASK, DONE, actions={ACTION: ["First result", "Second result"]})
        yield script(YES._replace(approve=False), again, DONE)
        for name in (UNKNOWN_ACTION, "read_file", "Close Account"):
            steps = [act(name, "Order 7", approve=approve), YES, DONE]
            yield script(*steps, actions={name: ["Carried out"]})
        both = [call("refund", "Is it due?"), act("refund", "Order 7", approve=approve), DONE]
        yield script(*both, specialists={"refund": ["It is due"]}, actions={"refund": ["Paid"]})
    for name in (UNKNOWN, "Tax Desk", "_audit", "audit"):
        steps = [call(name, "Well?"), call(name, "Well?"), DONE]
        yield script(*steps, specialists={name: ["First opinion", "Second opinion"]})
    for name in ("Audit", " audit", "audit ", "aud"):  # An instructor's names may have capitals.
        yield script(call(name, "Well?"), DONE, specialists={"audit": ["Checked"]})
        yield script(act(name, "Well?", approve=True), DONE, actions={"audit": ["Checked"]})

    long_text = " ".join(f"Item{number}" for number in range(12_000))
    for text in (*AWKWARD_TEXTS, long_text):
        yield script(answer(text), task=text)
        yield script(call(FIRST, text), DONE)
        yield script(ASK, ASK, NO, DONE, specialists={FIRST: [text]})
        yield script(act(ACTION, text, approve=True), DONE)
        yield script(act(ACTION, text, approve=False), DONE)
        yield script(YES, NO, DONE, actions={ACTION: [text]})
        yield script(ASK, answer(text), task=text)

    for move in KINDS_OF_STEP:
        yield script(move, loop=True)
        yield script(*[move] * 12, DONE, max_turns=13)
    yield script(*KINDS_OF_STEP[:2], max_turns=25, loop=True)
    yield script(*KINDS_OF_STEP, max_turns=longest, loop=True)


def with_ctrl_c() -> Iterator[Scenario]:
    interrupted = NO._replace(approve=CTRL_C)
    yield script(interrupted, DONE)
    yield script(YES, interrupted, YES, DONE)


def _as_text(picks: bytes) -> str:
    return "".join(CHARACTERS[pick % len(CHARACTERS)] for pick in picks)


def random_scripts(st: Any) -> Any:
    """A Hypothesis strategy; `st` is `hypothesis.strategies`."""
    # Each byte picks a character. st.text would first build a table of all of Unicode.
    texts = st.binary(max_size=12).map(_as_text)
    names = st.sampled_from([FIRST, SECOND, ACTION, UNKNOWN_ACTION]) | texts
    approvals = st.sampled_from([True, False, NOTHING, RAISES]) | texts.map(Returns)
    moves = st.builds(call, names, texts) | st.builds(Move, st.just("act"), names, texts, approvals)
    replies = st.dictionaries(names, st.lists(texts, min_size=1, max_size=2), max_size=2)
    return st.builds(
        lambda first, last, **options: script(*first, answer(last), **options),
        st.lists(moves),
        texts,
        max_turns=st.integers(0, 20),
        specialists=replies,
        actions=replies,
        task=texts,
    )
