"""The generated scenarios of the deep stage, smallest first.

They vary the chat's state, the texts and ids, and what each specialist does. They also vary the
moment of a competing call, a cancellation or an outage.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

from harness.players.errors import KINDS, CtrlC
from katas.sessions.checks.scenario import STORED, TEAM, Says, Scenario, Step
from katas.sessions.store import HOUR

TEXTS = ("", " ", " Ask HR Now ", "end", "x" * 5000)
CHATS = ("", " Chat-1 ", "finance", "0")
ODD_TEAM = ("support", "finance", "HR", "hr", "human", "")

OPEN = Step(STORED, route="finance", own_id="finance#0")
ENDED = OPEN._replace(ended=True)
STATES = [
    OPEN._replace(own_id=own_id, ended=ended)
    for own_id, ended in product(("finance#0", None, ""), (False, True))
]
START, MESSAGE = Step("start", "Hello", route="finance"), Step("message", "Due?", route="hr")
END = Step("end")


def hand_off_to(name: str, reason: str = "not mine") -> Says:
    return Says((name, reason))


def run(*steps: Step, max_hops: int = 3, team: tuple[str, ...] = TEAM) -> Scenario:
    return Scenario(steps, max_hops, team)


def in_every_state(step: Step) -> Iterator[Scenario]:
    yield run(step)
    for state in STATES:
        yield run(state, step, step)
    for state, seconds in product((OPEN, ENDED), (HOUR - 10, HOUR + 10)):
        yield run(state, step._replace(after=seconds))
    for first, then in (OPEN, ENDED), (ENDED, OPEN), (OPEN, OPEN._replace(route="hr")):
        yield run(first, step, then, step)  # Another process changes the session between the calls.
    yield run(step, OPEN, step)
    for chat in CHATS:
        own = step._replace(chat=chat)
        yield run(OPEN, own, OPEN._replace(chat=chat), own, ENDED._replace(chat=chat), own)


def interrupted(before: tuple[Step, ...], step: Step, waits: int) -> Iterator[Scenario]:
    """Cancel the step, or cause an outage, at each point where it waits. Then repeat the step."""
    for wait in range(1, waits + 1):
        yield run(*before, step._replace(cancel_at=wait), step)
        yield run(*before, step._replace(outage_at=wait), step)


def deliveries(before: tuple[Step, ...], step: Step) -> Iterator[Scenario]:
    for text in TEXTS:
        yield run(*before, step._replace(text=text))
    for says in (
        Says(text=""),
        Says(takes=900),
        hand_off_to("hr"),
        *(Says(raises=kind) for kind in KINDS),
    ):
        yield run(*before, step._replace(replies=(says,)), step)
    for hops, last in product((0, 1), (hand_off_to("support"), Says(raises=KeyError))):
        yield run(*before, step._replace(replies=(hand_off_to("hr"), last)), step, max_hops=hops)
    yield from interrupted(before, step, 7)


def starts() -> Iterator[Scenario]:
    yield from in_every_state(START)
    for name in ODD_TEAM:
        yield run(START._replace(route=name), team=ODD_TEAM)
    yield from deliveries((), START)
    for rounds in range(7):
        for rival in START, START._replace(route="hr"), OPEN._replace(only_if_free=True):
            yield run(START, rival._replace(after=0, rounds=rounds))
    # The reply takes no time, so that the second start can also overlap the last save.
    at_once = START._replace(replies=(Says(takes=0),))
    for rounds in range(10):
        yield run(at_once, START._replace(after=0, rounds=rounds))
    for after, chat in product((0, 0.5, 1), ("chat-1", "chat-2")):
        yield run(START, START._replace(route="hr", chat=chat, after=after))


def messages() -> Iterator[Scenario]:
    yield from in_every_state(MESSAGE)
    for name in ODD_TEAM:
        yield run(OPEN._replace(route=name), MESSAGE, team=ODD_TEAM)
    yield from deliveries((OPEN,), MESSAGE)
    yield run(OPEN, *[MESSAGE._replace(after=HOUR - 10)] * 3, MESSAGE._replace(after=2 * HOUR))
    other = OPEN._replace(chat="chat-2", own_id="finance#00")
    for after, rounds in product((0, 0.5, 1), range(3)):
        second = MESSAGE._replace(text="Paid?", chat="chat-2", after=after, rounds=rounds)
        yield run(OPEN, other, MESSAGE, second, MESSAGE)


def ends() -> Iterator[Scenario]:
    yield from in_every_state(END)
    yield from interrupted((OPEN,), END, 3)
    yield run(OPEN, END, MESSAGE, START, END._replace(after=2 * HOUR))
    other = OPEN._replace(chat="chat-2", route="hr", own_id="hr#0")
    for rounds, second in product(range(4), (END, MESSAGE)):
        yield run(OPEN, other, END, second._replace(chat="chat-2", after=0, rounds=rounds))


def hand_offs() -> Iterator[Scenario]:
    def message(*replies: Says, **changes: Any) -> Step:
        return MESSAGE._replace(replies=replies, **changes)

    for path, name in ((), "finance"), ((hand_off_to("hr"),), "hr"):
        odd = [
            hand_off_to("support", reason)
            for reason in ("", " ", "\t\n", "\u00a0\u3000", "0", "?", " Not Mine ")
        ]
        odd += [hand_off_to(other) for other in (name, "legal", "", "Support", " support", "human")]
        odd += [hand_off_to("support")._replace(text=""), Says(text="Hand off to support, please.")]
        for says, hops_left in product(odd, (0, 1)):
            yield run(OPEN, message(*path, says), max_hops=len(path) + hops_left)
    for name in ODD_TEAM:
        yield run(OPEN, message(hand_off_to(name), hand_off_to("hr")), team=ODD_TEAM)
    yield run(OPEN, message(hand_off_to("hr")), team=("finance",))
    for ring, length in product((("hr", "finance"), ("hr", "support", "finance")), range(1, 7)):
        replies = [hand_off_to(ring[hop % len(ring)]) for hop in range(length)]
        for max_hops in range(max(0, length - 2), length + 2):
            yield run(OPEN, message(*replies), max_hops=max_hops)
    ping_pong = [hand_off_to("hr", "payroll"), hand_off_to("finance", "money")] * 7
    for max_hops in 1, 2, 12:
        yield run(
            OPEN, message(*ping_pong), message(hand_off_to("support")), MESSAGE, max_hops=max_hops
        )
    for text in TEXTS:
        yield run(OPEN, message(hand_off_to("hr"), hand_off_to("support"), text=text))
    for hops, says in product((1, 2), (Says(takes=900), *(Says(raises=kind) for kind in KINDS))):
        yield run(OPEN, message(*ping_pong[:hops], says), MESSAGE)
    yield from interrupted((OPEN,), message(hand_off_to("hr"), hand_off_to("support")), 15)
    for after in 0, 0.5, 1, 1.5:
        second = message(*ping_pong[:2], chat="chat-2", after=after)
        yield run(OPEN, OPEN._replace(chat="chat-2"), message(*ping_pong), second, max_hops=2)


def ctrl_c() -> Iterator[Scenario]:
    """The user presses Ctrl-C while a specialist works. KeyboardInterrupt must propagate."""
    interrupted = Says(raises=CtrlC)
    yield run(START._replace(replies=(interrupted,)))
    for replies in (interrupted,), (hand_off_to("hr"), interrupted):
        yield run(OPEN, MESSAGE._replace(replies=replies))


def random_runs(st: Any) -> Any:
    """Hypothesis chooses complete steps from a list, which is faster than building each step."""
    scripts = [
        (),
        (hand_off_to("hr"),),
        (hand_off_to("hr"), hand_off_to("finance"), hand_off_to("support")),
        (Says(raises=KeyError),),
    ]
    steps = [
        step._replace(chat=chat, after=after, replies=replies if step.text else ())
        for step, chat, after, replies in product(
            (START, MESSAGE, END), ("chat-1", "chat-2"), (None, 0.5, 0.6 * HOUR), scripts
        )
    ]
    lists = st.lists(st.sampled_from(steps), min_size=1, max_size=5)
    return st.builds(lambda drawn, hops: run(*drawn, max_hops=hops), lists, st.integers(0, 3))
