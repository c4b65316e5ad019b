"""The tools that the judge supplies: stand-ins, which record a call and do nothing else."""

import dataclasses
import datetime
import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

from ..chat.protocol import Json
from ..chat.scenario import Arguments, Tool, decode, is_blank
from .schema import Schema

KEYWORDS = inspect.Parameter.VAR_KEYWORD


class Supplied(NamedTuple):
    name: str
    is_action: bool
    signature: inspect.Signature
    doc: str | None
    is_async: bool = False
    module: str = __name__  # Frameworks look there for the names in annotations.
    layers: Sequence[Any] = ()  # The user's real function, with each decorator around it.
    tool_object: Any = None  # A framework's, if the user listed one. `run` gets it as it is.
    policy: Callable[[Json], object] | None = None  # From NEEDS_APPROVAL.
    examples: Mapping[str, list[Any]] = {}  # By the field's name, as the user declared them.

    @property
    def is_plain(self) -> bool:
        """One of the judge's own, which takes `text`."""
        return self.module == __name__

    def takes(self, field: str) -> bool:
        parameters = self.signature.parameters
        return field in parameters or any(one.kind is KEYWORDS for one in parameters.values())

    def needs(self, field: str) -> bool:
        return field in self.signature.parameters and field not in self._defaults()

    def needs_approval(self, arguments: Json) -> bool:
        """Only False from the user's policy lets a call run without a yes."""
        try:
            return self.policy is None or self.policy(deepcopy(arguments)) is not False
        except Exception:
            return True

    def stand_in(self, run: Callable[[Json], str]) -> Callable[..., object]:
        """A function with the tool's name, signature and docstring."""

        def tool(*values: object, **named: object) -> str:
            return run(by_name(self.signature, values, named))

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
        values = self._defaults() | arguments
        if not schema:
            return {name: as_json(value) for name, value in values.items() if self.takes(name)}
        return {
            name: as_json(field.with_defaults(as_json(values[name])))
            for name, field in schema.fields.items()
            if name in values and self.takes(name)
        }

    def _defaults(self) -> Json:
        defaults = {}
        for name, parameter in self.signature.parameters.items():
            default = parameter.default
            if hasattr(default, "is_required"):  # Pydantic's, as in `note: str = Field("none")`.
                if not default.is_required():
                    defaults[name] = default.get_default(call_default_factory=True)
            elif default is not parameter.empty:
                defaults[name] = default
        return defaults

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


Toolset = Mapping[str, Supplied]


def _takes_text(text: str) -> str:
    """Gives a plain tool its signature."""
    return text


TAKES_TEXT = inspect.signature(_takes_text)


def plain(tools: Mapping[str, Tool]) -> Toolset:
    toolset = {}
    for name, tool in tools.items():
        summary = "Carry out the action" if tool.is_action else "Ask the specialist"
        doc = f"{summary} {name}.\n\nArgs:\n    text: The request, in plain words.\n"
        if not tool.is_agent:
            toolset[name] = Supplied(name, tool.is_action, TAKES_TEXT, doc)
    return toolset


def by_name(signature: inspect.Signature, values: Sequence[object], named: Json) -> Json:
    """A call's arguments. Raises TypeError, as the function would, if they don't fit it."""
    given: Json = {}
    for name, value in signature.bind(*values, **named).arguments.items():
        given |= value if signature.parameters[name].kind is KEYWORDS else {name: value}
    return given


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
