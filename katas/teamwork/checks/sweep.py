"""The generated scenarios of the deep stage. Each function yields its smallest scenarios first.

The scenarios combine these dimensions:

values       empty texts, texts with spaces or braces, the same request twice, and labels that are
             also names of specialists
errors       every common kind, CancelledError, a name that is not in the team, and a budget that
             is used up
time         every order in which calls can finish, and a cancellation at each point where the
             code waits
concurrency  two calls at the same time, a call inside a call, nested budgets, and budgets in
             separate tasks
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from harness.players.errors import COMMON
from katas.teamwork.checks.scenario import (
    Ask,
    Block,
    Branch,
    Chain,
    Parallel,
    Scenario,
    Specialist,
    Step,
    Together,
)

ERRORS = (*COMMON, "OutOfBudget")
TEXTS = ("", " Is {x} {{Paid}}?\n", "None", "Long " * 2_000)
SLOW = 4_000  # Seconds. This is longer than any time limit that a learner might add.
NAMES = ("support", "finance", "hr", "legal", "desk", "sales", "audit", "it")
OK = Specialist()


def fan_out(limit: int, members: Sequence[Specialist], **more: Any) -> Scenario:
    team = dict(zip(NAMES, members, strict=False))
    requests = [(name, f"Q{number}") for number, name in enumerate(team, 1)]
    return Scenario(team, [Parallel(requests, limit)], **more)


def fan_outs() -> Iterator[Scenario]:
    kinds = OK, Specialist(4), Specialist(2, error="Down")
    for size, limit in product(range(4), (1, 2, 3)):
        for members in product(kinds, repeat=size):
            if limit <= size + 1:
                yield fan_out(limit, members)
    for slow, limit in product(range(5), (2, 3)):
        yield fan_out(limit, [Specialist(9 if n == slow else 1) for n in range(5)])
    for error in ERRORS:
        yield fan_out(2, [Specialist(1, error=error), Specialist(2), OK])
    for place, limit, seconds in product(range(3), (1, 2), (0, 2)):
        cancels_itself = Specialist(seconds, error="CancelledError")
        yield fan_out(limit, [cancels_itself if n == place else OK for n in range(3)])
    for text in TEXTS:
        yield Scenario({"hr": Specialist(reply=text)}, [Parallel([("hr", text)], 1)])
    for seconds in (0, SLOW):
        yield fan_out(2, [Specialist(seconds)] * 3)
    team = {"hr": OK, "finance": Specialist(error="Down")}
    for limit, name in product((1, 2, 9), ("hr", "finance", "nobody")):
        yield Scenario(team, [Parallel([(name, "a"), ("hr", "b"), (name, "a")], limit)])
    for turns, limit, members in product(range(4), (1, 3), ([OK] * 3, kinds[::-1])):
        yield fan_out(limit, members, turns_left=turns)
    for limit in (2, 50):
        yield Scenario({"hr": OK}, [Parallel([("hr", f"Q{n}") for n in range(40)], limit)])


def fan_out_concurrency() -> Iterator[Scenario]:
    """Fan-outs that are cancelled, that are nested, or that run at the same time."""
    for limit, cancel_at, stops_in in product((1, 2, 4), (0, 0.5, 1, 2.5, 3.5), (0, 1)):
        members = [Specialist(seconds, stops_in=stops_in) for seconds in (3, 1, 4, 2)]
        yield fan_out(limit, members, cancel_at=cancel_at)
    yield fan_out(2, [Specialist(error="Down"), *[Specialist(3)] * 3], cancel_at=2)
    for limit in (1, 2):
        yield fan_out(limit, [Specialist(fails_to_stop=True)] * 3, cancel_at=0.5)
    yield fan_out(1, [Specialist(error="CancelledError"), OK, OK], cancel_at=1.5)
    two = [("hr", "a"), ("hr", "b")]
    for first_limit, second_limit in product((1, 2), repeat=2):
        first, second = Parallel(two, first_limit), Parallel(two, second_limit)
        team = {"hr": OK, "research": Specialist(steps=[second])}
        yield Scenario({"hr": OK}, [first, second])
        yield Scenario({"hr": OK}, [Together([first, second])])
        nested = Parallel([("research", "x"), ("research", "y")], first_limit)
        for moment in (None, 0.5):
            yield Scenario(team, [nested], cancel_at=moment)
    yield Scenario({"hr": OK}, [Parallel(two, 2), Parallel(two, 2), Ask("hr")], turns_left=3)
    # A failure in one fan-out does not affect another fan-out that runs at the same time.
    team = {"hr": Specialist(2), "finance": Specialist(error="Down")}
    yield Scenario(team, [Together([Parallel([("finance", "a")], 1), Parallel(two, 2)])])


def one_by_one(step: Step, names: Sequence[str], team: dict[str, Specialist]) -> Iterator[Scenario]:
    """The errors, delays and cancellations for a step that calls `names` one after another."""
    for turns in range(len(names) + 1):
        yield Scenario(team, [step], turns_left=turns)
    for error, name in product(ERRORS, names):
        yield Scenario(team | {name: Specialist(error=error)}, [step])
    for name in names:
        yield Scenario({other: team[other] for other in team if other != name}, [step])
        yield Scenario(team | {name: team[name]._replace(seconds=SLOW)}, [step])
    for half_seconds in range(2 * len(names)):
        yield Scenario(team, [step], cancel_at=half_seconds / 2)
    yield Scenario(team, [step, step])
    yield Scenario(team, [Together([step, step])], turns_left=2 * len(names))


def chains() -> Iterator[Scenario]:
    team = {"support": OK, "finance": OK}
    for inputs in ({}, {"a": "1"}):
        yield Scenario({}, [Chain([], inputs)])
    # Each link reads an input or a reply. It saves under a new name, or it replaces a value.
    # "a" and "z" are the names of inputs. "b", "c" and "d" are new names.
    first_links = [
        ("support", prompt, save_as) for prompt in ("{a}", "Hi") for save_as in ("a", "b")
    ]
    second_links = [
        ("finance", prompt, save_as)
        for prompt in ("Use {a}", "Use {b}")
        for save_as in ("a", "b", "c")
    ]
    for first, second in product(first_links, second_links):
        links = [first, second, ("support", "{a}, {a}", "d")]
        yield Scenario(team, [Chain(links, {"a": "1", "z": "2"})])
    links = [("support", "{a}", "b"), ("finance", "{b}", "b"), ("finance", "{b}{a}", "c")]
    yield Scenario(team, [Chain([*links, ("support", "{a}{b}{c}", "d")], {"a": "1"})])
    yield Scenario(team, [Chain([("support", "Again", "a")] * 2, {})])
    for text in (*TEXTS, "{a}", "{b}", "{", "\\1 $a"):
        members = team | {"support": Specialist(reply=text)}
        for save_as, prompt in ("b", "<{b}>{x}"), ("x", "<{x}>"):  # "b" is new. "x" is an input.
            links = [("support", "{a}", save_as), ("finance", prompt, "c")]
            yield Scenario(members, [Chain(links, {"a": text, "x": "2"})])
    for prompt in ("", " Hi\n", "{{a}}", '{{"id": "{a}"}}', "{a!r}", "{a:>4}", "{a[0]}", "$a %s"):
        yield Scenario(team, [Chain([("support", prompt, "b")], {"a": "12"})])
    for name in ("Order ID", "self", "finance", "_a"):
        links = [("support", f"{{{name}}}", name), ("finance", f"{{{name}}}", "")]
        yield Scenario(team, [Chain(links, {name: "1"})])
    yield Scenario(team, [Chain([("support", "{order}", "a"), ("finance", "Next", "b")], {})])
    yield Scenario(team, [Chain([("support", "Hi", "a"), ("finance", "{support}", "b")], {})])
    step = Chain([("support", "Find {what}", "order"), ("finance", "Pay", "end")], {"what": "it"})
    yield from one_by_one(step, list(team), team)
    other = Chain([("finance", "{what}", "order"), ("finance", "{order}", "x")], {"what": "that"})
    yield Scenario(team, [Together([step, other])])
    yield Scenario(team | {"support": Specialist(steps=[other])}, [step])
    yield Scenario(team, [Chain([("support", "Next", "a")] * 30, {})])


MATCHING_LABELS = ("pay", "payroll", "PAY", " Pay\n", "\tpay\r\n", "\u00a0pay\u3000")
MATCHING_LABELS_WITH_UNUSUAL_CHARACTERS = ("sick leave", "Straße")
ALMOST_MATCHING_LABELS = (
    *("", "pa", "pays", "no pay", "pay.", '"pay"'),
    *("pay\nroll", "pay roll", "sick  leave", "sick"),
)
LABELS_THAT_ARE_ALSO_NAMES = ("hr", "finance", "desk", "default", "sorter")
LABELS = (
    *MATCHING_LABELS,
    *MATCHING_LABELS_WITH_UNUSUAL_CHARACTERS,
    *ALMOST_MATCHING_LABELS,
    *LABELS_THAT_ARE_ALSO_NAMES,
    "again",  # Its specialist is the classifier itself.
    "strasse",  # This matches "straße" with casefold(), but not with lower().
)


def branches() -> Iterator[Scenario]:
    team = {"sorter": Specialist(reply="pay"), "finance": OK, "hr": OK, "desk": OK}
    table = {"pay": "finance", "payroll": "hr", "sick leave": "hr", "straße": "hr"}
    tables = table, {"hr": "finance", "finance": "hr", "desk": "hr", "": "hr", "again": "sorter"}
    for label, known in product(LABELS, tables):
        yield Scenario(
            team | {"sorter": Specialist(reply=label)}, [Branch("Hi", "sorter", known, "desk")]
        )
    for label, known in product(("pay", "other"), ({}, {"pay": "finance"}, {"pay": "desk"})):
        members = team | {"sorter": Specialist(reply=label)}
        yield Scenario(members, [Branch("Hi", "sorter", known, "desk")])
    yield Scenario(team, [Branch("Hi", "sorter", {"other": "hr", "default": "hr"}, "sorter")])
    for text in (*TEXTS, "payroll"):
        members = team | {"finance": Specialist(reply=text)}
        yield Scenario(members, [Branch(text, "sorter", table, "desk")])
    step = Branch("Hi", "sorter", {"pay": "finance"}, "desk")
    yield from one_by_one(step, ["sorter", "finance"], team)
    yield from one_by_one(step._replace(branches={"x": "hr"}), ["sorter", "desk"], team)
    yield Scenario(team, [Together([step, Branch("Bye", "sorter", {"pay": "hr"}, "desk")])])


ASK_ONCE, ASK_5_TIMES = Ask("hr"), Ask("hr", times=5)
HR = {"hr": Specialist(0)}


def nested_budgets() -> Iterator[Scenario]:
    for turns in (0, 1, 2):
        yield Scenario(HR, [Block(turns, [ASK_5_TIMES]), Ask("hr", times=3)])
    for outer, inner, before, inside in product(
        range(4), range(4), ([], [ASK_ONCE]), ([], [ASK_ONCE], [ASK_5_TIMES])
    ):
        yield Scenario(HR, [Block(outer, [*before, Block(inner, inside), ASK_5_TIMES]), ASK_ONCE])
    for outer, middle, inner in product((1, 2, 3), repeat=3):
        yield Scenario(
            HR,
            [
                Block(
                    outer, [Block(middle, [Block(inner, [ASK_5_TIMES]), ASK_5_TIMES]), ASK_5_TIMES]
                ),
                ASK_ONCE,
            ],
        )
    for error, inner in product(("Down", "OutOfBudget", "KeyError", "Abort"), (0, 1, 3)):
        yield Scenario(HR, [Block(inner, [ASK_ONCE], error), ASK_5_TIMES])
        yield Scenario(HR, [Block(3, [Block(inner, [ASK_ONCE], error), ASK_5_TIMES]), ASK_ONCE])
    for outer in (3, 4, 5):
        yield Scenario(
            HR,
            [
                Block(outer, [Block(2, [ASK_5_TIMES]), Block(2, [ASK_5_TIMES]), ASK_5_TIMES]),
                Block(2, [ASK_5_TIMES]),
            ],
        )
    for tightest in range(6):
        step: Step = ASK_5_TIMES
        for level in range(6):
            step = Block(1 if level == tightest else 3, [step])
        yield Scenario(HR, [step])
    yield Scenario(HR, [Block(120, [Ask("hr", times=121)])])
    yield Scenario(HR, [Block(3, [ASK_5_TIMES]), ASK_5_TIMES], turns_left=4)


def budget_concurrency() -> Iterator[Scenario]:
    """Budgets in tasks that run at the same time, in inner supervisors, and in cancelled tasks."""
    team = {"hr": OK, "finance": Specialist(1.5)}
    for hr_turns, finance_turns in product((1, 3), repeat=2):
        with_budget = Block(finance_turns, [Ask("finance", times=5)])
        without_budget = Ask("finance", times=finance_turns)
        for second in (with_budget, without_budget):
            both = Together([Block(hr_turns, [ASK_5_TIMES]), second])
            yield Scenario(team, [both, ASK_ONCE])
            for outer in (1, 3, 7):
                yield Scenario(team, [Block(outer, [both, ASK_5_TIMES]), ASK_ONCE])
    for outer, inner in product((1, 3, 5), (0, 2)):
        research = Specialist(steps=[Block(inner, [ASK_5_TIMES])])
        yield Scenario(team | {"research": research}, [Block(outer, [Ask("research", times=3)])])
    for inner in (1, 3):
        yield Scenario(
            HR, [Block(3, [Block(inner, [ASK_ONCE], "CancelledError"), ASK_5_TIMES]), ASK_ONCE]
        )
    for cancel_at in (0, 1, 2):
        yield Scenario(
            team, [Block(4, [Block(2, [ASK_5_TIMES]), ASK_5_TIMES]), ASK_ONCE], cancel_at
        )


def combined() -> Iterator[Scenario]:
    """A fan-out to two inner supervisors: research uses in_sequence, and triage uses by_label."""
    chain = Chain([("hr", "{a}", "b"), ("hr", "{b}", "c")], {"a": "1"})
    team = {
        "hr": OK,
        "research": Specialist(steps=[Block(2, [chain])]),
        "triage": Specialist(steps=[Block(3, [Branch("Hi", "hr", {}, "hr")])]),
    }
    for turns, limit, cancel_at in product(range(1, 7), (1, 2), (None, 1.5)):
        step = Parallel([("research", "x"), ("triage", "y")], limit)
        yield Scenario(team, [Block(turns, [step, ASK_5_TIMES])], cancel_at)


def ctrl_c() -> Iterator[Scenario]:
    """The user presses Ctrl-C while a specialist works. The KeyboardInterrupt must propagate."""
    team = {"hr": OK, "finance": Specialist(error="KeyboardInterrupt")}
    yield Scenario(team, [Parallel([("finance", "a"), ("hr", "b")], 1)])
    yield Scenario(team, [Chain([("finance", "Hi", "a"), ("hr", "Hi", "b")], {})])
    for classifier, default in ("finance", "hr"), ("hr", "finance"):
        yield Scenario(team, [Branch("Hi", classifier, {}, default)])


def random_fan_outs(st: Any) -> Any:
    """A Hypothesis strategy, for more requests and other durations than the functions above."""
    members = st.sampled_from(
        [Specialist(seconds, error=error) for seconds in range(7) for error in ("", "Down")]
    )
    return st.builds(fan_out, st.integers(1, 5), st.lists(members, max_size=len(NAMES)))
