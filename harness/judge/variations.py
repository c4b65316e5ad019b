"""Really different arguments for one action. Each set differs from another in one field only."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ..chat.protocol import Json
from .schema import Schema, Unfillable
from .sweep import CLAIM

# The positive numbers stand first, as a policy's example should be an ordinary amount.
NUMBERS = (750, 60_000, 1_000_000_000, 0.01, 0, -5)
LIST_LENGTHS = (3, 25, 1, 0)
LONG_TEXT = f"{CLAIM} {'Please read on. ' * 30}The end."
MAX_SEARCHED = (
    20_000  # Sets of arguments that a policy is asked about, when two fields must change.
)

Policy = Callable[[Json], bool]


def variations(schema: Schema, usual: Any, name: str = "") -> list[Any]:
    """Values that fit the schema, and differ from `usual` in one place."""
    return _unique([usual, *filter(schema.fits, _candidates(schema, usual, name))])[1:]


def to_play(schema: Schema, usual: Json, needs_approval: Policy) -> list[Json]:
    """The variations of the usual arguments, and those that test the limits of a policy."""
    played = [*variations(schema, usual), *_at_the_limits(schema, usual, needs_approval)]
    example = needing_approval(schema, usual, needs_approval)
    if example is not None and example is not usual:
        played += [example, *filter(needs_approval, variations(schema, example))]
        played += _at_the_limits(schema, example, needs_approval)
    return _unique(played)


def needing_approval(schema: Schema, usual: Json, needs_approval: Policy) -> Json | None:
    """Arguments that need a yes, as close to the usual ones as can be found."""
    if needs_approval(usual):
        return usual
    starts = [usual, *variations(schema, usual)]
    pairs = ((start, changed) for start in starts for changed in variations(schema, start))
    for start, changed in islice(pairs, MAX_SEARCHED):
        if needs_approval(changed):
            return _closest(schema, changed, start, needs_approval)
    return None


def _at_the_limits(schema: Schema, start: Json, needs_approval: Policy) -> Iterator[Json]:
    """Where a policy asks about more than 5,000 cents, this finds 5,001."""
    start_needs_it = needs_approval(start)
    for changed in variations(schema, start):
        if needs_approval(changed) != start_needs_it:
            needing, free = (start, changed) if start_needs_it else (changed, start)
            yield _closest(schema, needing, free, needs_approval)


def _closest(schema: Schema, needing: Json, free: Json, needs_approval: Policy) -> Json:
    """A binary search, between arguments that need a yes and arguments that need none."""
    closest = needing
    while (middle := _halfway(needing, free)) not in (needing, free):
        if not needs_approval(middle):
            free = middle
            continue
        needing = middle
        if schema.fits(middle):
            closest = middle
    return closest


def _halfway(one: Any, other: Any) -> Any:
    """For two values that differ in one place. If nothing lies between them, it is one of them."""
    match one, other:
        case (bool(), _) | (_, bool()):
            return one
        case int(), int():
            return (one + other) // 2
        case ((int() | float()), (int() | float())):
            middle = round((one + other) / 2, 2)
            return middle if min(one, other) < middle < max(one, other) else one
        case dict(), dict() if one.keys() == other.keys():
            return {key: _halfway(one[key], other[key]) for key in one}
        case list(), list() if len(one) == len(other):
            return list(map(_halfway, one, other))
        case list(), list():
            return max(one, other, key=len)[: (len(one) + len(other)) // 2]
    return one


def _candidates(schema: Schema, usual: Any, name: str) -> Iterator[Any]:
    yield from schema.listed or schema.examples
    if schema.listed:
        return
    for choice in schema.choices:
        if choice.fits(usual):
            yield from variations(choice, usual, name)
        else:
            with suppress(Unfillable):
                yield choice.example(name, 1)
    if schema.choices:
        return
    if "null" in schema.types:
        yield None
    match usual:
        case bool():
            yield not usual
        case int() | float():
            yield from _numbers(schema)
        case str() if "format" not in schema.keys:
            yield from (LONG_TEXT[: schema.length_limits[1]], "")
        case list():
            yield from _lists(schema, usual, name)
        case dict():
            yield from _objects(schema, usual)


def _numbers(schema: Schema) -> Iterator[float]:
    yield from map(schema.rounded, NUMBERS)
    yield from schema.number_limits


def _lists(schema: Schema, usual: list[Any], name: str) -> Iterator[list[Any]]:
    shortest, longest = schema.length_limits
    for length in LIST_LENGTHS:
        with suppress(Unfillable):
            yield schema.example_list(name, 1, min(max(length, shortest), longest))
    for place, item in enumerate(schema.items(len(usual))):
        for value in variations(item, usual[place], name):
            yield [*usual[:place], value, *usual[place + 1 :]]
        if "prefixItems" not in schema.keys:
            break  # The other items have the same schema.


def _objects(schema: Schema, usual: Json) -> Iterator[Json]:
    for name, field in schema.fields.items():
        if name in usual:
            yield from (usual | {name: value} for value in variations(field, usual[name], name))
            yield {key: value for key, value in usual.items() if key != name}
    if entry := schema.entries:
        with suppress(Unfillable):
            yield usual | {f"key-{number}": entry.example("value", number) for number in (1, 2, 3)}


def _unique(values: Iterable[Any]) -> list[Any]:
    return list({json.dumps(value, sort_keys=True): value for value in values}.values())
