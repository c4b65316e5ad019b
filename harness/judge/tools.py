"""The tools that the judge supplies: stand-ins, which record a call and do nothing else."""

import dataclasses
import datetime
import inspect
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

from ..chat.protocol import Json
from ..chat.scenario import Arguments, Tool, decode, is_blank
from ..text import quote
from . import CannotJudge
from .schema import Schema

KEYWORDS = inspect.Parameter.VAR_KEYWORD


class Supplied(NamedTuple):
    name: str
    is_action: bool
    signature: inspect.Signature
    doc: str | None
    is_async: bool = False
    module: str = __name__  # Frameworks look there for the names in annotations.

    @property
    def is_plain(self) -> bool:
        """One of the judge's own, which takes `text`."""
        return self.module == __name__

    def takes(self, field: str) -> bool:
        parameters = self.signature.parameters
        return field in parameters or any(one.kind is KEYWORDS for one in parameters.values())

    def needs(self, field: str) -> bool:
        parameter = self.signature.parameters.get(field)
        return parameter is not None and parameter.default is parameter.empty

    def stand_in(self, run: Callable[[Json], str]) -> Callable[..., object]:
        """It keeps no reference to the real function, so no framework can unwrap and call that."""

        def tool(*values: object, **named: object) -> str:
            given: Json = {}
            for name, value in self.signature.bind(*values, **named).arguments.items():
                is_rest = self.signature.parameters[name].kind is KEYWORDS
                given |= value if is_rest else {name: value}
            return run(given)

        async def async_tool(*values: object, **named: object) -> str:
            return tool(*values, **named)

        function: Any = async_tool if self.is_async else tool
        function.__name__ = function.__qualname__ = self.name
        function.__doc__, function.__module__ = self.doc, self.module
        function.__signature__ = self.signature
        hints = {name: one.annotation for name, one in self.signature.parameters.items()}
        hints["return"] = self.signature.return_annotation
        function.__annotations__ = {n: h for n, h in hints.items() if h is not self.signature.empty}
        return function  # type: ignore[no-any-return]

    def comparable(self, arguments: Json, schema: Schema | None) -> Json:
        """As the model could have written them, with the defaults. A parameter that the schema
        hides, such as a framework's context, is left out."""
        if self.is_plain:
            return arguments
        parameters = self.signature.parameters.values()
        values = {one.name: one.default for one in parameters if one.default is not one.empty}
        values |= arguments
        names = filter(self.takes, schema.fields) if schema else values
        return {name: as_json(values[name]) for name in names if name in values}

    def demands(self, schema: Schema) -> list[str]:
        """The fields that a call can't do without."""
        return list(filter(self.needs, schema.required))

    def read(self, schema: Schema, raw: str) -> Arguments:
        given = {} if is_blank(raw) else decode(raw)
        if given is None or not given.keys() >= set(self.demands(schema)):
            return Arguments(None, False)
        fields = schema.fields
        own = {name: given[name] for name in fields if name in given and self.takes(name)}
        if not all(fields[name].fits(value) for name, value in own.items()):
            return Arguments(None, False)
        is_exact = not is_blank(raw) and given.keys() <= fields.keys() and schema.fits(given)
        return Arguments(self.comparable(own, schema), is_exact)


Cast = Mapping[str, Supplied]


def _takes_text(text: str) -> str:
    """Gives a plain tool its signature."""
    return text


def plain(tools: Mapping[str, Tool]) -> Cast:
    cast, signature = {}, inspect.signature(_takes_text)
    for name, tool in tools.items():
        summary = "Carry out the action" if tool.is_action else "Ask the specialist"
        doc = f"{summary} {name}.\n\nArgs:\n    text: The request, in plain words.\n"
        if not tool.is_agent:
            cast[name] = Supplied(name, tool.is_action, signature, doc)
    return cast


def of_module(module: object) -> Cast:
    cast: dict[str, Supplied] = {}
    for key in "SPECIALISTS", "ACTIONS":
        functions = getattr(module, key, None)
        if not isinstance(functions, Mapping):
            raise CannotJudge(f"The tools need a module with {key}, a dict of names and functions.")
        for name, function in functions.items():
            if not isinstance(name, str) or name in cast:
                raise CannotJudge(f"{key}: each tool needs a name of its own, not {quote(name)}.")
            cast[name] = _like(name, key == "ACTIONS", function)
    if not cast:
        raise CannotJudge("SPECIALISTS and ACTIONS are both empty. Name at least one tool.")
    return cast


def _like(name: str, is_action: bool, real: object) -> Supplied:
    if not inspect.isroutine(real):
        raise CannotJudge(
            f"The tool {quote(name)} must be a function, not a {type(real).__name__}. "
            "List the function itself, and apply your framework's decorator in `run`."
        )
    try:
        signature = inspect.signature(real, eval_str=True)
    except Exception as error:  # An annotation in quotes is code, and can raise anything.
        raise CannotJudge(f"Can't read the signature of {quote(name)}: {error}.") from None
    is_async = inspect.iscoroutinefunction(real)
    return Supplied(name, is_action, signature, real.__doc__, is_async, real.__module__)


def as_json(value: Any) -> Any:
    """Undoes what frameworks make of JSON: models, enums, dates and so on."""
    if isinstance(value, Enum):
        return as_json(value.value)
    if isinstance(value, float | Decimal):
        return int(value) if float(value).is_integer() else float(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): as_json(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, set | frozenset):
        return sorted(map(as_json, value), key=repr)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return as_json({one.name: getattr(value, one.name) for one in dataclasses.fields(value)})
    return as_json(value.model_dump(by_alias=True)) if hasattr(value, "model_dump") else str(value)
