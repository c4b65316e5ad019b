"""A scenario file's key `exact`: one run of the deep stage, written as the checks write it.

The deep stage plays values that a kata's other keys can't describe, such as None or a cancel
in one round of the event loop. The text is parsed, and never run as Python.
"""

import ast
import builtins
import dataclasses
import json
import sys
from collections import OrderedDict
from datetime import date
from types import ModuleType
from typing import Any

from .renames import RENAMED_CLASSES

WIDTH = 100
PLAIN_TYPES = {
    kind.__name__: kind for kind in (str, int, float, bool, list, tuple, set, OrderedDict, date)
}


def to_toml(scenario: object) -> str:
    text = _source(scenario, "")
    quoted = json.dumps(text, ensure_ascii=False) if "'''" in text else f"'''\n{text}\n'''"
    return f"exact = {quoted}\n"


def _source(value: Any, indent: str) -> str:
    """On one line if that fits, and otherwise with a line for each item."""
    if isinstance(value, type):
        return value.__name__
    if (parts := _parts(value)) is None:
        return repr(value)
    opening, items, closing = parts
    inner = indent + "  " * (len(indent) < WIDTH // 2)
    texts = [label + _source(item, inner) for label, item in items]
    line = opening + ", ".join(texts) + "," * (opening == "(" and len(texts) == 1) + closing
    if "\n" not in line and len(indent + line) < WIDTH - 15:
        return line
    return "\n".join([opening, *(f"{inner}{text}," for text in texts), indent + closing])


def _parts(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    name = type(value).__name__
    if _is_record(type(value)):
        given = value._asdict() if hasattr(value, "_asdict") else vars(value)
        usual = getattr(value, "_field_defaults", vars(type(value)))
        kept = {k: v for k, v in given.items() if k not in usual or repr(usual[k]) != repr(v)}
        return f"{name}(", [(f"{key}=", item) for key, item in kept.items()], ")"
    if isinstance(value, BaseException):
        return f"{name}(", [("", item) for item in value.args], ")"
    if isinstance(value, date):
        return "date(", [("", item) for item in value.timetuple()[:3]], ")"
    if isinstance(value, OrderedDict | set):
        return f"{name}(", [("", dict(value) if isinstance(value, dict) else list(value))], ")"
    if isinstance(value, dict):
        return "{", [(f"{key!r}: ", item) for key, item in value.items()], "}"
    if isinstance(value, list | tuple):
        opening, closing = "[]" if isinstance(value, list) else "()"
        return opening, [("", item) for item in value], closing
    return None


def _is_record(kind: type) -> bool:
    return dataclasses.is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))


def read(text: str, kata: str, readers_module: str) -> Any:
    """The names in `text` are the records and errors of the kata's checks. Raises ValueError."""
    own = [name for name in sys.modules if name.startswith(f"katas.{kata}.checks.")]
    own.sort(key=lambda name: (not name.endswith(".scenario"), name))
    shared = [name for name in sys.modules if name.endswith(("players.approver", "players.errors"))]
    kinds = _kinds([*(sys.modules[name] for name in [*own, readers_module, *shared]), builtins])
    try:
        scenario = _value(ast.parse(text.strip(), mode="eval").body, kinds)
    except (SyntaxError, TypeError, ValueError, MemoryError) as error:
        raise ValueError(f"exact: {error}. Save the run again with --smallest") from None
    if not _is_record(type(scenario)):
        raise ValueError("exact: this is not a scenario. Save the run again with --smallest")
    return scenario


def _kinds(modules: list[ModuleType]) -> dict[str, type]:
    """Of two with one name, the first module's wins."""
    found = (kind for module in reversed(modules) for kind in vars(module).values())
    classes = [kind for kind in found if isinstance(kind, type)]
    allowed = [kind for kind in classes if _is_record(kind) or issubclass(kind, BaseException)]
    return {kind.__name__: kind for kind in allowed} | PLAIN_TYPES


def _value(node: ast.expr | None, kinds: dict[str, type]) -> Any:
    match node:
        case ast.Name(name):
            name = RENAMED_CLASSES.get(name, name)
            if name not in kinds:
                raise ValueError(f"the name {name} is unknown")
            return kinds[name]
        case ast.Call(ast.Name() as kind, values, named):
            options = {str(one.arg): _value(one.value, kinds) for one in named}
            return _value(kind, kinds)(*(_value(one, kinds) for one in values), **options)
        case ast.List(items):
            return [_value(item, kinds) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item, kinds) for item in items)
        case ast.Dict(keys, values):
            return {_value(k, kinds): _value(v, kinds) for k, v in zip(keys, values, strict=True)}
        case ast.Constant() | ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("it holds more than plain values")
