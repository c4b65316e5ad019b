"""The deep stage: each function plays the product of a few dimensions, smallest first.

values    empty and padded texts, braces, the same request twice, names that are also labels
errors    every common kind, CancelledError, a name that is not in the team, a spent budget
time      every order of finishing; a cancel at each point where the code waits
company   two calls at once, a call inside a call, budgets inside and beside each other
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
SLOW = 4_000  # Longer than any limit that code might add by itself.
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
        gives_up = Specialist(seconds, error="CancelledError")
        yield fan_out(limit, [gives_up if n == place else OK for n in range(3)])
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


def fan_outs_in_company() -> Iterator[Scenario]:
    for limit, cancel_at, stops_in in product((1, 2, 4), (0, 0.5, 1, 2.5, 3.5), (0, 1)):
        members = [Specialist(seconds, stops_in=stops_in) for seconds in (3, 1, 4, 2)]
        yield fan_out(limit, members, cancel_at=cancel_at)
    yield fan_out(2, [Specialist(error="Down"), *[Specialist(3)] * 3], cancel_at=2)
    for limit in (1, 2):
        yield fan_out(limit, [Specialist(fails_to_stop=True)] * 3, cancel_at=0.5)
    yield fan_out(1, [Specialist(error="CancelledError"), OK, OK], cancel_at=1.5)
    two = [("hr", "a"), ("hr", "b")]
    for one, other in product((1, 2), repeat=2):
        first, second = Parallel(two, one), Parallel(two, other)
        team = {"hr": OK, "research": Specialist(steps=[second])}
        yield Scenario({"hr": OK}, [first, second])
        yield Scenario({"hr": OK}, [Together([first, second])])
        for moment in (None, 0.5):
            yield Scenario(team, [Parallel([("research", "x"), ("research", "y")], one)], moment)
    yield Scenario({"hr": OK}, [Parallel(two, 2), Parallel(two, 2), Ask("hr")], turns_left=3)
    # A failure in one fan-out does not touch the one beside it.
    team = {"hr": Specialist(2), "finance": Specialist(error="Down")}
    yield Scenario(team, [Together([Parallel([("finance", "a")], 1), Parallel(two, 2)])])


def one_by_one(step: Step, names: Sequence[str], team: dict[str, Specialist]) -> Iterator[Scenario]:
    """What can happen to a step that asks `names` in turn."""
    for turns in range(len(names) + 1):
        yield Scenario(team, [step], turns_left=turns)
    for error, name in product(ERRORS, names):
        yield Scenario(team | {name: Specialist(error=error)}, [step])
    for name in names:
        yield Scenario({other: one for other, one in team.items() if other != name}, [step])
        yield Scenario(team | {name: team[name]._replace(seconds=SLOW)}, [step])
    for half_seconds in range(2 * len(names)):
        yield Scenario(team, [step], cancel_at=half_seconds / 2)
    yield Scenario(team, [step, step])
    yield Scenario(team, [Together([step, step])], turns_left=2 * len(names))


def chains() -> Iterator[Scenario]:
    team = {"support": OK, "finance": OK}
    for inputs in ({}, {"a": "1"}):
        yield Scenario({}, [Chain([], inputs)])
    # Each link reads an input or a result, and saves under a new name or replaces a value.
    for (read, first), (again, second) in product(
        product(("{a}", "Hi"), "ab"), product("ab", "abc")
    ):
        links = [("support", read, first), ("finance", f"Use {{{again}}}", second)]
        yield Scenario(team, [Chain([*links, ("support", "{a}, {a}", "d")], {"a": "1", "z": "2"})])
    links = [("support", "{a}", "b"), ("finance", "{b}", "b"), ("finance", "{b}{a}", "c")]
    yield Scenario(team, [Chain([*links, ("support", "{a}{b}{c}", "d")], {"a": "1"})])
    yield Scenario(team, [Chain([("support", "Again", "a")] * 2, {})])
    for text in (*TEXTS, "{a}", "{b}", "{", "\\1 $a"):
        members = team | {"support": Specialist(reply=text)}
        for save_as, prompt in ("b", "<{b}>{x}"), ("x", "<{x}>"):  # A new name, and an old one.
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


LABELS = (
    *("pay", "payroll", "PAY", " Pay\n", "\tpay\r\n", "\u00a0pay\u3000", "sick leave", "Straße"),
    *("", "pa", "pays", "no pay", "pay.", '"pay"', "pay\nroll", "pay roll", "sick  leave", "sick"),
    *("hr", "finance", "desk", "default", "sorter", "again", "strasse"),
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


ONE, ALL = Ask("hr"), Ask("hr", times=5)
HR = {"hr": Specialist(0)}


def nested_budgets() -> Iterator[Scenario]:
    for turns in (0, 1, 2):
        yield Scenario(HR, [Block(turns, [ALL]), Ask("hr", times=3)])
    for outer, inner, before, inside in product(
        range(4), range(4), ([], [ONE]), ([], [ONE], [ALL])
    ):
        yield Scenario(HR, [Block(outer, [*before, Block(inner, inside), ALL]), ONE])
    for outer, middle, inner in product((1, 2, 3), repeat=3):
        yield Scenario(HR, [Block(outer, [Block(middle, [Block(inner, [ALL]), ALL]), ALL]), ONE])
    for error, inner in product(("Down", "OutOfBudget", "KeyError", "Abort"), (0, 1, 3)):
        yield Scenario(HR, [Block(inner, [ONE], error), ALL])
        yield Scenario(HR, [Block(3, [Block(inner, [ONE], error), ALL]), ONE])
    for outer in (3, 4, 5):
        yield Scenario(HR, [Block(outer, [Block(2, [ALL]), Block(2, [ALL]), ALL]), Block(2, [ALL])])
    for tightest in range(6):
        step: Step = ALL
        for level in range(6):
            step = Block(1 if level == tightest else 3, [step])
        yield Scenario(HR, [step])
    yield Scenario(HR, [Block(120, [Ask("hr", times=121)])])
    yield Scenario(HR, [Block(3, [ALL]), ALL], turns_left=4)


def budgets_in_company() -> Iterator[Scenario]:
    team = {"hr": OK, "finance": Specialist(1.5)}
    for one, other in product((1, 3), repeat=2):
        for second in (Block(other, [Ask("finance", times=5)]), Ask("finance", times=other)):
            both = Together([Block(one, [ALL]), second])
            yield Scenario(team, [both, ONE])
            for outer in (1, 3, 7):
                yield Scenario(team, [Block(outer, [both, ALL]), ONE])
    for outer, inner in product((1, 3, 5), (0, 2)):
        research = Specialist(steps=[Block(inner, [ALL])])
        yield Scenario(team | {"research": research}, [Block(outer, [Ask("research", times=3)])])
    for inner in (1, 3):
        yield Scenario(HR, [Block(3, [Block(inner, [ONE], "CancelledError"), ALL]), ONE])
    for cancel_at in (0, 1, 2):
        yield Scenario(team, [Block(4, [Block(2, [ALL]), ALL]), ONE], cancel_at)


def combined() -> Iterator[Scenario]:
    """A fan-out to a supervisor that runs a chain and to one that branches, on every budget."""
    chain = Chain([("hr", "{a}", "b"), ("hr", "{b}", "c")], {"a": "1"})
    team = {
        "hr": OK,
        "research": Specialist(steps=[Block(2, [chain])]),
        "triage": Specialist(steps=[Block(3, [Branch("Hi", "hr", {}, "hr")])]),
    }
    for turns, limit, cancel_at in product(range(1, 7), (1, 2), (None, 1.5)):
        step = Parallel([("research", "x"), ("triage", "y")], limit)
        yield Scenario(team, [Block(turns, [step, ALL])], cancel_at)


def ctrl_c() -> Iterator[Scenario]:
    """The user presses Ctrl-C while a specialist works. Right code ends with KeyboardInterrupt."""
    team = {"hr": OK, "finance": Specialist(error="KeyboardInterrupt")}
    yield Scenario(team, [Parallel([("finance", "a"), ("hr", "b")], 1)])
    yield Scenario(team, [Chain([("finance", "Hi", "a"), ("hr", "Hi", "b")], {})])
    for classifier, default in ("finance", "hr"), ("hr", "finance"):
        yield Scenario(team, [Branch("Hi", classifier, {}, default)])


def random_fan_outs(st: Any) -> Any:
    """A Hypothesis strategy, for more requests and other times than the sweeps have."""
    members = st.sampled_from([Specialist(s, error=e) for s in range(7) for e in ("", "Down")])
    return st.builds(fan_out, st.integers(1, 5), st.lists(members, max_size=len(NAMES)))
