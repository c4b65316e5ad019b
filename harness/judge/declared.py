"""Reads the user's --tools module: SPECIALISTS, ACTIONS and NEEDS_APPROVAL."""

import inspect
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any, get_args

from ..chat.protocol import Json
from ..text import escape, quote
from . import CannotJudge
from .tools import Supplied, Toolset, as_json

# Where the tool objects of frameworks keep their function. LangChain's may have two.
ATTRIBUTES = ("__wrapped__", "func", "coroutine", "function", "fn", "method")


def of_module(module: object) -> Toolset:
    toolset: dict[str, Supplied] = {}
    for key in "SPECIALISTS", "ACTIONS":
        listed = getattr(module, key, None)
        if not isinstance(listed, Mapping):
            raise CannotJudge(f"The tools need a module with {key}, a dict of names and functions.")
        for name, tool in listed.items():
            if not isinstance(name, str) or name in toolset:
                raise CannotJudge(f"{key}: each tool needs a name of its own, not {quote(name)}.")
            toolset[name] = _describe(name, key == "ACTIONS", tool)
    if not toolset:
        raise CannotJudge("SPECIALISTS and ACTIONS are both empty. Name at least one tool.")
    policies = getattr(module, "NEEDS_APPROVAL", {})
    if not isinstance(policies, Mapping):
        raise CannotJudge("NEEDS_APPROVAL must be a dict of actions' names and functions.")
    for name, policy in policies.items():
        if name not in toolset or not toolset[name].is_action:
            raise CannotJudge(f"NEEDS_APPROVAL names {quote(name)}, which is not in ACTIONS.")
        if not callable(policy):
            cause = f"must be a function of the call's arguments, not {quote(policy)}"
            raise CannotJudge(f"NEEDS_APPROVAL[{quote(name)}] {cause}.")
        toolset[name] = toolset[name]._replace(policy=policy)
    return toolset


def check_policy(tool: Supplied, arguments: Json) -> None:
    """A policy that fails even on the usual arguments has a bug."""
    try:
        answer = tool.policy(deepcopy(arguments)) if tool.policy else True
    except Exception as error:
        cause = f"raised {type(error).__name__}: {error}"
    else:
        if isinstance(answer, bool):
            return
        cause = f"returned {quote(answer)}"
    raise CannotJudge(
        escape(
            f"NEEDS_APPROVAL[{quote(tool.name)}] must take the arguments as one mapping, and "
            f"return True or False. For {quote(arguments, 200)}, it {cause}."
        )
    )


def _describe(name: str, is_action: bool, listed: Any) -> Supplied:
    layers = list(_layers(name, listed, set()))
    if not any(map(inspect.isfunction, layers)):
        raise CannotJudge(
            f"The tool {quote(name)} must be a function that is written in Python, or an object "
            f"that has one in a public attribute. It is a {type(listed).__name__}, which the judge "
            "can't replace. Write a function that calls it. List that function, "
            "and use it in your agent."
        )
    real = next(filter(_is_a_function, layers))
    try:
        signature = inspect.signature(real, eval_str=True)
    except Exception as error:  # An annotation in quotes is code, and can raise anything.
        raise CannotJudge(f"Can't read the signature of {quote(name)}: {error}.") from None
    return Supplied(
        name,
        is_action,
        signature,
        real.__doc__,
        is_async=inspect.iscoroutinefunction(real),
        module=real.__module__,
        layers=layers,
        tool_object=None if real is listed else listed,
        examples=_examples(signature, getattr(listed, "args_schema", None)),
    )


def _is_a_function(value: object) -> bool:
    """Not inspect.isroutine, which is also true for a tool object that can serve as a method."""
    is_cached = hasattr(value, "cache_clear")  # By functools.cache.
    return inspect.isfunction(value) or inspect.ismethod(value) or is_cached


def _examples(signature: inspect.Signature, arguments_model: object) -> dict[str, list[Any]]:
    """By the field's name, from each Pydantic `Field(examples=...)` in the tool's declaration.
    LangChain leaves them out of the schema that it sends."""
    found: dict[str, list[Any]] = {}
    seen: set[int] = set()

    def look_in(name: str, *parts: Any) -> None:
        for part in parts:
            if isinstance(examples := getattr(part, "examples", None), list):
                found.setdefault(name, as_json(examples))
            look_in(name, *get_args(part))
            if inspect.isclass(part) and id(part) not in seen:
                seen.add(id(part))
                for inner, field in getattr(part, "model_fields", {}).items():
                    look_in(field.alias or inner, field, field.annotation)

    for parameter in signature.parameters.values():
        look_in(parameter.name, parameter.annotation, parameter.default)
    look_in("", arguments_model)
    return found


def _layers(name: str, tool: Any, seen: set[int]) -> Iterator[Any]:
    """The tool, and then all that it wraps, down to the function with the real body."""
    if tool is None or id(tool) in seen or inspect.isclass(tool):
        return
    seen.add(id(tool))
    yield tool
    inner: list[Any]
    if inspect.ismethod(tool):
        inner = [tool.__func__]
    elif _is_a_function(tool):
        inner = [getattr(tool, "__wrapped__", None)]
    else:
        inner = [one for key in ATTRIBUTES if callable(one := getattr(tool, key, None))]
        inner = inner or _other_function(name, tool)
    for one in inner:
        yield from _layers(name, one, seen)


def _other_function(name: str, tool: object) -> list[Any]:
    """In any other public attribute: the function with the tool's name, or the only one."""
    attributes = getattr(tool, "__dict__", {})
    public = [value for key, value in attributes.items() if not key.startswith("_")]
    functions = list(filter(_is_a_function, public))
    named = [one for one in functions if getattr(one, "__name__", None) == name]
    return named or (functions if len(functions) == 1 else [])
