"""Reads a scenario file's keys, with errors that give the place and the cause, and writes them."""

import difflib
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from .text import quote

T = TypeVar("T")

REQUIRED: Any = object()
MAX_ITEMS = 1_000
TYPE_NAMES = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


def typed(value: object, kind: type[T], place: str) -> T:
    # Not isinstance, to which true is a whole number.
    if type(value) is not kind:
        raise ValueError(f"{place}: should be {TYPE_NAMES[kind]}, not {quote(value)}")
    return value


def nearest(name: str, known: Collection[str], likeness: float = 0.6) -> str | None:
    lowered = {one.lower(): one for one in known}
    near = difflib.get_close_matches(name[:50].strip().lower(), lowered, 1, likeness)
    return lowered[near[0]] if near else None


class Table:
    """One TOML table. With `keys`, any other key is an error. Every error is a ValueError."""

    def __init__(
        self,
        value: object,
        keys: Sequence[str] | None,
        place: str = "",
        parent: "Table | None" = None,
        rename: Callable[[dict[str, Any], Sequence[str]], dict[str, Any]] | None = None,
        meant: Mapping[str, str] | None = None,
    ) -> None:
        """`rename` gives a table today's words, and `meant` maps other words to those."""
        self.place = place
        self.keys = keys
        self.rename: Any = parent.rename if parent else rename
        self.meant: Mapping[str, str] = parent.meant if parent else meant or {}
        self.data: dict[str, Any] = typed(value, dict, place)
        if self.rename and keys:
            self.data = self.rename(self.data, keys)
        self.top_keys: Sequence[str] = parent.top_keys if parent else keys or ()
        self.warnings: list[str] = parent.warnings if parent else []
        for key in self.data:
            if keys is None or key in keys:
                continue
            if self.meant.get(key) in keys:
                advice = f'Use the key "{self.meant[key]}"'
            elif key in self.top_keys:
                advice = "Put it at the top of the file, before every [table]"
            elif near := nearest(key, keys):
                advice = f'Did you mean "{near}"?'
            else:
                advice = f"The keys are {', '.join(keys)}"
            raise self.fault("", f"unknown key {quote(key)}. {advice}")

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def __iter__(self) -> Iterator[str]:
        return iter(self.data)

    def at(self, key: str) -> str:
        """The place of a key, or with "" of this table, as a message names it."""
        if not (key and self.place):
            return key or self.place or "top level"
        if self.place.endswith("]"):
            return f"{self.place} {key if self.keys else quote(key)}"
        return f"{self.place}, {key}"

    def fault(self, key: str, cause: str) -> ValueError:
        return ValueError(f"{self.at(key)}: {cause}")

    def warn_if_near(
        self,
        key: str,
        name: str,
        known: Collection[str],
        effect: str = "is unknown, so this has no effect",
    ) -> None:
        """An unknown name may be meant, so a likely typing mistake is only a warning."""
        if name not in known and (near := nearest(name, known, 0.75)):
            self.warn(key, f"{quote(name)} {effect}. Did you mean {quote(near)}?")

    def warn(self, key: str, cause: str) -> None:
        self.warnings.append(f"{self.at(key)}: {cause}")

    def one_of(self, keys: Collection[str], required: bool = True) -> str:
        """Which of these keys the table has, or "" if it may have none."""
        found = [key for key in keys if key in self]
        if len(found) > 1 or (required and not found):
            *others, last = keys
            amount = "needs exactly" if required else "takes only"
            has = " and ".join(found) or "none"
            raise self.fault("", f"{amount} one of {', '.join(others)} and {last}, but has {has}")
        return found[0] if found else ""

    def kind(self, kinds: Mapping[str, Collection[str]], common: Collection[str] = ()) -> str:
        """Like `one_of`, where each of `kinds` allows its own further keys."""
        kind = self.one_of(kinds)
        for key in self:
            if key not in (kind, *kinds[kind], *common):
                raise self.fault(key, f'can\'t be used together with "{kind}"')
        return kind

    def needs(self, key: str, other: str) -> None:
        if key in self and other not in self:
            raise self.fault(key, f'this has no effect without "{other}"')

    def seconds(self, key: str, default: float = REQUIRED, maximum: float = 86_400) -> float:
        return round(self.number(key, default, maximum=maximum), 3)

    def cast(self, key: str, maximum: int = MAX_ITEMS) -> dict[str, list[str]]:
        """[specialists] or [actions]: each name with its replies. A list gives only the names."""
        if not isinstance(self.data.get(key, {}), dict):
            return {name: [] for name in self.texts(key, maximum=maximum)}
        members, replies = self.table(key), {}
        for name in members:
            is_table = isinstance(members.raw(name), dict)
            table, at = (members.table(name, ["reply"]), "reply") if is_table else (members, name)
            replies[name] = table.texts(at, [], maximum=1_000_000)
            if at in table and not replies[name]:
                raise table.fault(at, "the list needs at least one reply")
        return replies

    def raw(self, key: str, default: Any = REQUIRED) -> Any:
        """The value, of any type."""
        if key not in self.data and default is REQUIRED:
            where = "" if self.place else ". It must come before every [table]"
            raise self.fault("", f'"{key}" is missing{where}')
        return self.data.get(key, default)

    def get(self, key: str, kind: type[T], default: T = REQUIRED) -> T:
        value: T = self.raw(key, default)
        return typed(value, kind, self.at(key)) if key in self else value

    def whole(
        self, key: str, default: int = REQUIRED, minimum: int = 0, maximum: int = 1_000
    ) -> int:
        self.get(key, int, default)
        return int(self.number(key, default, minimum, maximum))

    def number(
        self, key: str, default: float = REQUIRED, minimum: float = 0, maximum: float = 86_400
    ) -> float:
        value: float = self.raw(key, default)
        if type(value) not in (int, float):
            raise self.fault(key, f"should be a number, not {quote(value)}")
        if key in self and not minimum <= value <= maximum:
            raise self.fault(key, f"should be from {minimum:,} to the limit of {maximum:,}")
        return value

    def choice(self, key: str, options: Sequence[str], default: str = REQUIRED) -> str:
        """One of `options`, in any letter case."""
        value = self.get(key, str, default)
        return self.option(key, value, options) if key in self else value

    def option(self, key: str, value: str, options: Sequence[str]) -> str:
        for option in options:
            if option.lower() == value.strip().lower():
                return option
        listed = ", ".join(map(quote, options))
        advice = f" Did you mean {quote(near)}?" if (near := nearest(value, options)) else ""
        raise self.fault(key, f"should be one of {listed}, not {quote(value)}.{advice}")

    def items(self, key: str, default: Any = REQUIRED, maximum: int = MAX_ITEMS) -> list[Any]:
        items = list(self.get(key, list, default))
        if len(items) > maximum:
            raise self.fault(key, f"there are {len(items):,}, over the limit of {maximum:,}")
        return items

    def texts(self, key: str, default: Any = REQUIRED, maximum: int = MAX_ITEMS) -> list[str]:
        """A list of texts. One text stands for a list of one."""
        if key in self and not isinstance(self.data[key], list):
            return [self.get(key, str)]
        return [typed(text, str, self.at(key)) for text in self.items(key, default, maximum)]

    def table(self, key: str, keys: Sequence[str] | None = None) -> "Table":
        """A table inside this one. One that was left out is empty."""
        place = self.at(key) if self.place else f"[{key}]"
        return Table(self.data.get(key, {}), keys, place, self)

    def tables(
        self,
        key: str,
        keys: Sequence[str] | None,
        item: str,
        default: Any = REQUIRED,
        maximum: int = MAX_ITEMS,
    ) -> list["Table"]:
        """A list of tables. `item` is what a message calls one of them, as in "step 2"."""
        inside = f"{self.place}, " if self.place else ""
        values = enumerate(self.items(key, default, maximum), 1)
        return [Table(value, keys, f"{inside}{item} {number}", self) for number, value in values]


def to_toml(data: Mapping[str, Any], inside: str = "") -> str:
    """Plain keys first, with a line for each table in a list, and then the [tables].

    A key whose value is None is left out.
    """
    lines, tables = [], []
    for key, value in data.items():
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            lines += [f"{_key(key)} = [", *(f"  {_value(item)}," for item in value), "]"]
        elif isinstance(value, Mapping) and (not inside or "steps" in value):
            name = f"{inside}{_key(key)}"
            tables += [f"\n[{name}]\n{to_toml(value, f'{name}.')}"] if value else []
        elif value is not None:
            lines.append(f"{_key(key)} = {_value(value)}")
    return "".join([*(f"{line}\n" for line in lines), *tables])


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        given = {key: item for key, item in value.items() if item is not None}
        pairs = ", ".join(f"{_key(key)} = {_value(item)}" for key, item in given.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    # JSON's strings, numbers and booleans are TOML's too, except that TOML also escapes DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
