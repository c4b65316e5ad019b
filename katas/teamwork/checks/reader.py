"""Reads a scenario file of the teamwork kata. scenarios/README.md has the format."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from string import Formatter

from harness.fields import Table
from harness.players import errors
from harness.text import quote
from katas.teamwork.checks.scenario import (
    Ask,
    Block,
    Branch,
    Chain,
    Parallel,
    Scenario,
    Specialist,
    Step,
)

# With these limits, a correct solution never records more events than the log allows.
MAX_CALLS = 1_000
MAX_SPECIALISTS = 20
MAX_ITEMS = 50
MAX_CHARACTERS = 2_000
MAX_SECONDS = 3_600

KEYS = ("budget", "steps", "specialists", "cancel_at")
SPECIALIST_KEYS = ("seconds", "reply", "error", "stops_in", "budget", "steps")
STEP_KEYS = {
    "ask": ("text", "times"),
    "parallel": ("limit",),
    "chain": ("inputs",),
    "classifier": ("text", "branches", "default"),
}


def read(file: Table) -> Scenario:
    listed = file.table("specialists")
    names = list(listed)
    if not 1 <= len(names) <= MAX_SPECIALISTS:
        raise listed.fault(
            "", f"write 1 to {MAX_SPECIALISTS} tables of the form [specialists.NAME]"
        )
    team = {
        name: Specialist(reply=_text(listed, name))
        if isinstance(listed.raw(name), str)
        else _specialist(listed.table(name, SPECIALIST_KEYS), names)
        for name in names
    }
    if not file.items("steps"):
        raise file.fault("steps", "give at least one step")
    steps = _steps(file, names)
    _check_size(file, team, steps)
    return Scenario(
        team, steps, file.seconds("cancel_at", 0, MAX_SECONDS) if "cancel_at" in file else None
    )


def _text(table: Table, key: str) -> str:
    if len(text := table.get(key, str)) > MAX_CHARACTERS:
        raise table.fault(
            key, f"this text is longer than the limit of {MAX_CHARACTERS:,} characters"
        )
    return text


def _name(table: Table, key: str, names: Collection[str]) -> str:
    """An unknown name is only a warning, because the author may want to test the KeyError."""
    table.warn_if_near(key, name := _text(table, key), names)
    return name


def _specialist(table: Table, names: Collection[str]) -> Specialist:
    table.one_of(("reply", "error"), required=False)
    table.needs("budget", "steps")
    error = errors.read(table, "Down")
    return Specialist(
        table.seconds("seconds", 1, MAX_SECONDS),
        _text(table, "reply") if "reply" in table else "Done",
        error.kind if error else "",
        table.seconds("stops_in", 0, MAX_SECONDS),
        _steps(table, names),
    )


def _steps(table: Table, names: Collection[str]) -> Sequence[Step]:
    keys = list(dict.fromkeys(key for kind, own in STEP_KEYS.items() for key in (kind, *own)))
    steps = [_step(one, names) for one in table.tables("steps", keys, "step", [], MAX_ITEMS)]
    return [Block(table.whole("budget"), steps)] if "budget" in table else steps


def _step(table: Table, names: Collection[str]) -> Step:
    kind = table.kind(STEP_KEYS)
    if kind == "ask":
        return Ask(_name(table, "ask", names), _text(table, "text"), table.whole("times", 1, 1))
    if kind == "parallel":
        listed = table.tables("parallel", ("ask", "text"), "request", maximum=MAX_ITEMS)
        requests = [(_name(one, "ask", names), _text(one, "text")) for one in listed]
        if not requests:
            raise table.fault("parallel", "give at least one request")
        return Parallel(requests, table.whole("limit", len(requests), minimum=1))
    if kind == "chain":
        return _chain(table, names)
    branches = table.table("branches")
    for label in branches:
        if label != label.strip().lower():
            raise branches.fault(label, "write the label in lower case, with no spaces around it")
    return Branch(
        _text(table, "text"),
        _name(table, "classifier", names),
        {label: _name(branches, label, names) for label in branches},
        _name(table, "default", names),
    )


def _chain(table: Table, names: Collection[str]) -> Chain:
    listed = table.table("inputs")
    if len(listed.data) > MAX_ITEMS:
        raise listed.fault(
            "", f"there are {len(listed.data):,} inputs, but the limit is {MAX_ITEMS}"
        )
    inputs = {key: _text(listed, key) for key in listed}
    links, known = [], set(inputs)
    for link in table.tables("chain", ("ask", "prompt", "save_as"), "link", maximum=MAX_ITEMS):
        prompt, save_as = _text(link, "prompt"), _text(link, "save_as")
        for field in _fields(link, prompt):
            link.warn_if_near("prompt", field, known)
        links.append((_name(link, "ask", names), prompt, save_as))
        known.add(save_as)
    if not links:
        raise table.fault("chain", "give at least one link")
    return Chain(links, inputs)


def _fields(link: Table, prompt: str) -> list[str]:
    advice = (
        "put only a simple name in braces, such as {order}. For a literal brace, write {{ or }}"
    )
    try:
        parts = [part[1:] for part in Formatter().parse(prompt) if part[1] is not None]
    except ValueError:
        raise link.fault("prompt", advice) from None
    if not all(name and name.isidentifier() and not any(rest) for name, *rest in parts):
        raise link.fault("prompt", advice)
    if len(parts) > 10:
        raise link.fault("prompt", f"this prompt has {len(parts)} names, but the limit is 10")
    return [str(name) for name, *_ in parts]


def _asked(steps: Sequence[Step]) -> list[tuple[str, int]]:
    """Each specialist that these steps may call, with the number of calls."""
    asked = []
    for step in steps:
        if isinstance(step, Ask):
            asked.append((step.name, step.times))
        elif isinstance(step, Parallel):
            asked += [(name, 1) for name, _ in step.requests]
        elif isinstance(step, Chain):
            asked += [(name, 1) for name, *_ in step.links]
        elif isinstance(step, Branch):
            names = step.classifier, *{step.default, *step.branches.values()}
            asked += [(name, 1) for name in names]
        else:
            asked += _asked(step.steps)
    return asked


def _check_size(file: Table, team: Mapping[str, Specialist], steps: Sequence[Step]) -> None:
    """The count ignores budgets, because wrong code may ignore them too."""
    asks = {name: _asked(one.steps) for name, one in team.items()}
    try:
        TopologicalSorter({name: [other for other, _ in asks[name]] for name in team}).prepare()
    except CycleError as error:
        circle = " asks ".join(map(quote, reversed(error.args[1])))
        raise file.table("specialists").fault("", f"{circle}, so the run would never end") from None

    @cache
    def calls(name: str) -> int:
        return 1 + sum(calls(other) * times for other, times in asks.get(name, ()))

    if (total := sum(calls(name) * times for name, times in _asked(steps))) > MAX_CALLS:
        raise file.fault("steps", f"these can make {total:,} calls, but the limit is {MAX_CALLS:,}")
