"""The generated scenarios of the deep stage, smallest first."""

from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import Any

from katas.evaluation.checks.scenario import ALL_FIGURES, Cases, Requests, Scenario
from katas.records import Attempt

NAMES = ("hr", "support", "new")  # "new" is never among the routes.
GRADES = (None, True, False)
ODD_NAMES = ("hr", "HR", " hr", "hr_2", "None", "hr,hr", "a/b:c|d -> e", "default", "overall")


def case_mixes(function: str) -> Iterator[Scenario]:
    """Varies `expected`, `routed` and the grade, for up to three kinds of case.

    Then tries large counts and unusual names.
    """
    play, listed = (function,), NAMES[:2]
    kinds = list(product(NAMES, NAMES, GRADES))
    for routes in ((), NAMES[:1], listed, ("support", "idle", "hr"), ("hr", "support", "hr")):
        yield Scenario(play, (), routes)
        for kind, number in product(kinds, (1, 2)):
            yield Scenario(play, [Cases(number, *kind)], routes)
    for one, other in permutations(kinds, 2):
        yield Scenario(play, [Cases(2, *one), Cases(1, *other)], listed)
    near = [kind for kind in kinds if "hr" in kind and "new" not in kind]
    for row in combinations(near, 3):
        groups = [Cases(number, *kind) for number, kind in zip((1, 2, 4), row, strict=True)]
        yield Scenario(play, groups, listed, container=tuple)
    for good, bad in (*product((1, 2, 5), repeat=2), (1, 1_200), (1_200, 1), (300, 300)):
        groups = [Cases(good, "hr", "hr", True), Cases(bad, "hr", "hr", False)]
        yield Scenario(play, groups, listed)
        yield Scenario(play, [*groups, Cases(bad, "hr", "support")], listed)
    yield Scenario(play, [Cases(1, "hr", "", True)], listed)  # The router chose no route.
    for first, second in permutations(ODD_NAMES, 2):
        groups = [Cases(1, first, first, True), Cases(2, first, second, False)]
        yield Scenario(play, groups, (first, second) if first < second else (second,))
    every = [
        Cases(1 + n % 5, *kind) for n, kind in enumerate(product(ODD_NAMES, ODD_NAMES, GRADES))
    ]
    yield Scenario(play, every, ODD_NAMES[:7])


def _attempts(
    outcomes: tuple[bool, ...], specialists: tuple[str, ...], seconds: float
) -> tuple[Attempt, ...]:
    """One attempt for each outcome. Each attempt takes twice as long as the previous attempt."""
    return tuple(Attempt(specialists[n], ok, seconds * 2**n) for n, ok in enumerate(outcomes))


# For each attempt of a request, whether the attempt was ok.
OUTCOMES = [
    (True,),
    (False,),
    (False, True),
    (False, False),
    (False, False, True),
    (False, False, False),
]
# The specialists that make the first, the second and the third attempt.
TEAMS = (("hr", "support", "finance"), ("hr", "hr", "hr"), ("support", "hr", "support"))
OK_AT_ONCE = (Attempt("hr", ok=True, seconds=1),)
FAILS = (Attempt("hr", ok=False, seconds=1),)
FAILS_THEN_OK = (*FAILS, Attempt("support", ok=True, seconds=2))


def request_mixes() -> Iterator[Scenario]:
    """Varies the outcomes, specialists and seconds of one request. Then mixes several requests."""
    play = ("delegation_metrics",)
    yield Scenario(play)
    kinds = [(), *(_attempts(*one) for one in product(OUTCOMES, TEAMS, (0, 1 / 7, 900)))]
    kinds.append((Attempt("hr", False, 1),) * 6)
    for attempts, number in product(dict.fromkeys(kinds), (1, 2)):
        yield Scenario(play, requests=[Requests(number, attempts)])
    few = [(), *(_attempts(one, TEAMS[n % 3], n / 7) for n, one in enumerate(OUTCOMES))]
    for size, container in (2, list), (3, tuple):
        for row in permutations(few, size):
            groups = [Requests(2**n, attempts) for n, attempts in enumerate(row)]
            yield Scenario(play, requests=groups, container=container)
            yield Scenario(play, requests=[Requests(1, attempts) for attempts in row])


def alerts() -> Iterator[Scenario]:
    """Fallback rates below, at and just above each threshold. Some requests are not delegated."""
    rates = [(failed, count) for count in (0, 1, 2, 4, 5) for failed in range(count + 1)]
    for (failed, count), threshold, not_delegated in product(
        (*rates, (1, 101), (41, 201)), (None, 0, 0.25, 0.5, 0.75, 1.0), (0, 9)
    ):
        groups = [
            Requests(failed, FAILS_THEN_OK),
            Requests(count - failed, OK_AT_ONCE),
            Requests(not_delegated, ()),
        ]
        present = [group for group in groups if group.number]
        yield Scenario(("delegation_metrics",), requests=present, alert_above=threshold)
    # A float can't represent these rates exactly.
    for failed, count in (1, 20), (1, 10), (2, 5), (9, 20), (9, 10), (1, 100):
        groups = [Requests(failed, FAILS_THEN_OK), Requests(count - failed, OK_AT_ONCE)]
        yield Scenario(("delegation_metrics",), requests=groups, alert_above=failed / count)
    for threshold in (1 / 3 - 1e-9, 1 / 3 + 1e-9):
        groups = [Requests(2, OK_AT_ONCE), Requests(1, FAILS)]
        yield Scenario(("delegation_metrics",), requests=groups, alert_above=threshold)


def at_random(st: Any) -> Any:
    """For Hypothesis: larger mixes of cases and requests."""
    kinds = list(product((1, 3), NAMES, NAMES, GRADES))
    cases = st.lists(st.sampled_from([Cases(*kind) for kind in kinds]))
    tried = [(), *(_attempts(one, ("hr", "support", "hr"), 0.3) for one in OUTCOMES)]
    requests = st.lists(st.sampled_from([Requests(*kind) for kind in product((1, 3), tried)]))
    every = st.just((*ALL_FIGURES, "delegation_metrics"))
    return st.tuples(every, cases, st.just(NAMES[:2]), requests).map(lambda row: Scenario(*row))
