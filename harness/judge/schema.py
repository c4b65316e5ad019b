"""Builds values that fit a JSON schema, and tells whether a value fits one."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from ..chat.protocol import Json
from ..text import quote

FULL_DEPTH = 4  # Below this, a value is as small as it can be, so a recursive schema ends.
MAX_DEPTH = 20
MAX_SIZE = 1_000  # Of a list or a text that a schema demands.
FORMATS = {
    "date": "2030-01-{day:02}",
    "date-time": "2030-01-{day:02}T09:30:00+00:00",
    "time": "09:{day:02}:00",
    "email": "customer{number}@example.com",
    "uri": "https://example.com/{number}",
    "uuid": "00000000-0000-4000-8000-{number:012}",
    "uuid4": "00000000-0000-4000-8000-{number:012}",
    "ipv4": "192.0.2.{day}",
}
TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
NOT_READ = ("not", "if", "contains", "dependentRequired", "dependentSchemas", "minProperties")


class Unfillable(Exception):
    """No value was found for the field that it names."""


class Schema:
    """One part of a schema. `root` is the whole, in which each $ref is looked up."""

    def __init__(self, keys: object, root: Json | None = None, depth: int = 0) -> None:
        self.keys: Json = keys if isinstance(keys, dict) else {}
        self.root, self.depth = self.keys if root is None else root, depth
        for _ in range(MAX_DEPTH):
            match self.keys:
                case {"$ref": str(reference), **rest} if target := self._at(reference):
                    self.keys = target | rest
                case {"allOf": [dict(only)], **rest}:
                    self.keys = only | rest
                case _:
                    break

    def _at(self, reference: str) -> Json | None:
        start, *steps = reference.split("/")
        found: Any = self.root if start == "#" else None
        for step in steps:
            found = found.get(step) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else None

    def _get(self, key: str, default: Any) -> Any:
        """A keyword's value, if it has the type that it should have."""
        kinds = (int, float) if isinstance(default, int | float) else (type(default),)
        return value if type(value := self.keys.get(key)) in kinds else default

    def _part(self, keys: object) -> "Schema":
        return Schema(keys, self.root, self.depth + 1)

    @cached_property
    def fields(self) -> dict[str, "Schema"]:
        named = self._get("properties", {})
        return {name: self._part(named.get(name)) for name in (*named, *self.required)}

    @cached_property
    def required(self) -> list[str]:
        return list(map(str, self._get("required", [])))

    @cached_property
    def listed(self) -> list[Any]:
        """The only values that it allows, if it names them."""
        return [self.keys["const"]] if "const" in self.keys else list(self._get("enum", []))

    @property
    def examples(self) -> list[Any]:
        return list(self._get("examples", []))

    @property
    def entries(self) -> "Schema | None":
        """The schema of each value, in an object whose keys are free."""
        keys = self.keys.get("additionalProperties")
        return self._part(keys) if keys and not self.fields else None

    @property
    def length_limits(self) -> tuple[int, int]:
        """Of a list, or of a text."""
        unit = "Items" if "array" in self.types else "Length"
        shortest, longest = self._get(f"min{unit}", 0), self._get(f"max{unit}", MAX_SIZE)
        return int(min(shortest, MAX_SIZE)), int(min(longest, MAX_SIZE))

    @property
    def number_limits(self) -> list[float]:
        """The smallest and the largest number that it allows, as far as it states them."""
        step = self._get("multipleOf", 0) or (1 if "integer" in self.types else 0.01)
        inwards = {"minimum": 0, "maximum": 0, "exclusiveMinimum": step, "exclusiveMaximum": -step}
        limits = [self._get(key, 0) + inwards[key] for key in inwards if key in self.keys]
        return [self.rounded(limit) for limit in limits if math.isfinite(limit)]

    def rounded(self, number: float) -> float:
        """To a multiple of the schema's step. A whole number becomes an int."""
        if step := self._get("multipleOf", 0):
            number = round(number / step) * step
        return int(number) if number == int(number) else round(number, 9)

    @cached_property
    def types(self) -> list[str]:
        named = self._get("type", []) or [self._get("type", "")]
        return [name for name in TYPES if name in named]

    @cached_property
    def choices(self) -> list["Schema"]:
        return list(map(self._part, self._get("anyOf", []) or self._get("oneOf", [])))

    def fits(self, value: object) -> bool:
        """Fields that the schema lacks are ignored."""
        if self.depth > 2 * MAX_DEPTH:
            return False
        if self.choices and not any(choice.fits(value) for choice in self.choices):
            return False
        if self.types and not any(type(value) in TYPES[name] for name in self.types):
            return False
        if self.listed and value not in self.listed:
            return False
        match value:
            case str():
                return self._has_size(len(value), "Length") and self._matches(value)
            case list():
                parts = zip(self.items(len(value)), value, strict=True)
                return self._has_size(len(value), "Items") and all(s.fits(v) for s, v in parts)
            case dict():
                given = [(one, value[name]) for name, one in self.fields.items() if name in value]
                return value.keys() >= set(self.required) and all(s.fits(v) for s, v in given)
            case int() | float():
                return self._is_in_range(value)
        return True

    def _has_size(self, size: int, unit: str) -> bool:
        return bool(self._get(f"min{unit}", 0) <= size <= self._get(f"max{unit}", math.inf))

    def _matches(self, text: str) -> bool:
        with suppress(re.error):
            return bool(re.search(self._get("pattern", ""), text))
        return text in self.examples

    def _is_in_range(self, number: float) -> bool:
        step = self._get("multipleOf", 0)
        return bool(
            self._get("minimum", -math.inf) <= number <= self._get("maximum", math.inf)
            and self._get("exclusiveMinimum", -math.inf) < number
            and number < self._get("exclusiveMaximum", math.inf)
            and (not step or math.isclose(number / step, round(number / step)))
        )

    def items(self, count: int) -> list["Schema"]:
        first = self._get("prefixItems", [])[:count]
        return list(map(self._part, first + [self.keys.get("items")] * (count - len(first))))

    def example(self, name: str, number: int) -> Any:
        """A value for the field `name`. Where the schema allows, each number gives another."""
        cause = f"the field {quote(name)}"
        try:
            for value in self._candidates(name, number) if self.depth < MAX_DEPTH else ():
                if self.fits(value):
                    return value
        except Unfillable as inner:
            cause = str(inner)
        for value in self.examples:
            return value
        raise Unfillable(cause)

    def example_list(self, name: str, number: int, length: int) -> list[Any]:
        values = [one.example(name, number + at) for at, one in enumerate(self.items(length))]
        if self.keys.get("uniqueItems"):  # A set, in the order in which tools.as_json lists one.
            return sorted({repr(value): value for value in values}.values(), key=repr)
        return values

    def with_defaults(self, value: Any) -> Any:
        """A value as a framework completes it. A list or a dict with no stated default is empty."""
        for choice in self.choices:
            if choice.fits(value):
                return choice.with_defaults(value)
        if isinstance(value, list):
            pairs = zip(self.items(len(value)), value, strict=True)
            return [item.with_defaults(one) for item, one in pairs]
        if not isinstance(value, dict):
            return value
        whole = dict(value)
        for name, field in self.fields.items():
            if name in value:
                whole[name] = field.with_defaults(value[name])
            elif "default" in field.keys:
                whole[name] = field.keys["default"]
            elif field.types in (["array"], ["object"]):
                whole[name] = [] if field.types == ["array"] else {}
        return whole

    def _candidates(self, name: str, number: int) -> Iterator[Any]:
        if known := self.listed or self.examples:
            start = (number - 1) % len(known)
            yield from known[start:] + known[:start]
        elif any(key in self.keys for key in (*NOT_READ, "$ref", "allOf")):
            return
        elif self.choices:
            choices = sorted(self.choices, key=lambda one: one.types == ["null"])
            if self.depth > FULL_DEPTH:
                choices.sort(key=lambda one: (one.types != ["null"], len(one.fields)))
            for choice in choices:
                with suppress(Unfillable):
                    yield choice.example(name, number)
        else:
            kinds = self.types or ["object" if self.fields else "string"]
            for kind in reversed(kinds) if self.depth > FULL_DEPTH else kinds:
                yield from self._of_type(kind, name, number)
        if "default" in self.keys:
            yield self.keys["default"]

    def _of_type(self, kind: str, name: str, number: int) -> Iterator[Any]:
        if kind == "string":
            yield from self._texts(name, number)
        elif kind in ("integer", "number"):
            yield from self._numbers(number if kind == "integer" else number + 0.5)
        elif kind == "array":
            usual = max(len(self._get("prefixItems", [])), self.depth <= FULL_DEPTH)
            count = min(max(usual, self._get("minItems", 0)), self._get("maxItems", MAX_SIZE))
            yield self.example_list(name, number, int(min(count, MAX_SIZE)))
        elif kind == "object":
            yield self._object(number)
        else:
            yield False if kind == "boolean" else None

    def _texts(self, name: str, number: int) -> Iterator[str]:
        if "format" not in self.keys:
            text = f"{'INV' if name == 'text' else name}-{number}"
            text = text.rjust(int(min(self._get("minLength", 0), MAX_SIZE)), "x")
            yield text[-int(self._get("maxLength", len(text))) :]
        elif form := FORMATS.get(self._get("format", "")):
            yield form.format(number=number, day=number % 28 + 1)

    def _numbers(self, usual: float) -> Iterator[float]:
        yield usual * self._get("multipleOf", 1)
        low = self._get("minimum", self._get("exclusiveMinimum", 0))
        high = self._get("maximum", self._get("exclusiveMaximum", 0))
        yield from (low + usual, high - usual, (low + high) / 2, round((low + high) / 2), low)
        if step := self._get("multipleOf", 0):
            yield (low // step + 1) * step

    def _object(self, number: int) -> Json:
        values = {}
        for name, field in self.fields.items():
            if name in self.required:
                values[name] = field.example(name, number)
            elif self.depth < FULL_DEPTH or "object" not in field.types:
                with suppress(Unfillable):
                    values[name] = field.example(name, number)
        return values
