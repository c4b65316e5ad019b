"""Keeps the user's real tools from running: while the judge runs, they call their stand-ins.

An agent may hold a function in any place: an import, a dict, a framework's tool or an MCP server.
All of those hold the same object, so the judge replaces the code inside that object.
"""

import gc
import inspect
import os
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..chat.protocol import Json
from .tools import Toolset, by_name

THREAD_SECONDS = 0.2  # How long the threads of a finished run get to end.

Receiver = Callable[[Sequence[str], Json], str]  # Gets the tool's names, and the arguments.

_numbers = count(1)


class Redirects:
    """A context manager. `receiver` gets each call, in place of the function's body."""

    def __init__(self, toolset: Toolset) -> None:
        self.toolset = toolset
        self.receiver: Receiver = _refuse
        self.names: dict[FunctionType, list[str]] = {}  # Two tools may share one function.
        for name, tool in toolset.items():
            for function in tool.layers:
                if isinstance(function, FunctionType):
                    self.names.setdefault(function, []).append(name)
        self.originals: dict[FunctionType, tuple[CodeType, str]] = {}
        self.module_count = 0
        self.earlier_threads = set(threading.enumerate())
        self.left_behind: set[threading.Thread] | None = None  # None until the judge has finished.

    def start(self) -> None:
        for function in self.names:
            self._replace(function)
        self.include_copies()

    def __enter__(self) -> "Redirects":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        """A thread that a run has left behind may call a tool at any later time. If there is one,
        the new code stays. It refuses that thread, and runs the real body for every other."""
        deadline = time.monotonic() + THREAD_SECONDS
        started = set(threading.enumerate()) - self.earlier_threads if self.names else set()
        for thread in started:
            with suppress(RuntimeError, AssertionError):  # One that C code started has no join().
                thread.join(max(deadline - time.monotonic(), 0))
        self.left_behind = started.intersection(threading.enumerate())
        self.send_to(_refuse)
        if not self.left_behind:
            for function, (code, global_name) in self.originals.items():
                function.__code__ = code
                del function.__globals__[global_name]

    def send_to(self, receiver: Receiver) -> None:
        self.receiver = receiver
        for tool in self.toolset.values():
            for layer in tool.layers:
                if hasattr(layer, "cache_clear"):  # functools.cache must not keep our results.
                    layer.cache_clear()

    def include_copies(self) -> None:
        """A file that is imported under two names, such as `tools` and `shop.tools`, has two
        copies of each function. An agent may make that second import at any time."""
        if not self.names or self.module_count == len(sys.modules):
            return
        self.module_count = len(sys.modules)
        for function, names in list(self.names.items()):
            for copy in _copies(function):
                if copy not in self.names:
                    self.names[copy] = names
                    self._replace(copy)

    def _replace(self, function: FunctionType) -> None:
        code, global_name = function.__code__, f"_judge_redirect_{next(_numbers)}"
        self.originals[function] = code, global_name
        function.__globals__[global_name] = partial(self._call, function)
        function.__code__ = _code_that_calls(global_name, function)

    def _call(self, function: FunctionType, /, *values: object, **named: object) -> object:
        code, _ = self.originals[function]
        if self.left_behind is not None and threading.current_thread() not in self.left_behind:
            return _with_code(function, code)(*values, **named)
        arguments = by_name(inspect.signature(function), values, named)
        return _kind(code).wrap(partial(self.receiver, self.names[function], arguments))


def _refuse(names: Sequence[str], arguments: Json) -> str:
    raise RuntimeError(f"the judge does not let the tool {names[0]} run outside a judged run")


def _copies(function: FunctionType) -> Iterator[FunctionType]:
    """The same `def`, in each other imported module that comes from the same file."""
    code = function.__code__
    if hasattr(function, "__wrapped__"):
        return  # A decorator's own function, which it also puts around what is no tool.
    for module in list(sys.modules.values()):
        names = vars(module) if type(module) is ModuleType else {}
        if names is not function.__globals__ and _is_same_file(names.get("__file__"), code):
            for found in gc.get_referrers(names):  # Each function refers to its module's names.
                if type(found) is FunctionType and _position(found.__code__) == _position(code):
                    yield found


def _is_same_file(path: object, code: CodeType) -> bool:
    if not (isinstance(path, str) and path.endswith(os.path.basename(code.co_filename))):
        return False
    return os.path.realpath(path) == os.path.realpath(code.co_filename)


def _position(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


class _Kind(NamedTuple):
    """A function must stay what it is: plain, async, a generator, or an async generator."""

    keyword: str
    body: str
    wrap: Callable[[Callable[[], str]], object]  # Gives what a call to such a function gives.


async def _coroutine(call: Callable[[], str]) -> str:
    return call()


def _generator(call: Callable[[], str]) -> Iterator[str]:
    yield call()


async def _async_generator(call: Callable[[], str]) -> AsyncIterator[str]:
    yield call()


def _kind(code: CodeType) -> _Kind:
    if code.co_flags & inspect.CO_COROUTINE:
        return _Kind("async def", "return await {call}", _coroutine)
    if code.co_flags & inspect.CO_GENERATOR:
        return _Kind("def", "return (yield from {call})", _generator)
    if code.co_flags & inspect.CO_ASYNC_GENERATOR:
        return _Kind("async def", "async for _item in {call}: yield _item", _async_generator)
    return _Kind("def", "return {call}", lambda call: call())


def _with_code(function: FunctionType, code: CodeType) -> FunctionType:
    """A new function, without the defaults, annotations and attributes of `function`."""
    return FunctionType(code, function.__globals__, closure=function.__closure__)


def _code_that_calls(global_name: str, function: FunctionType) -> CodeType:
    """Code with the function's own parameters, so that frameworks read the same signature.

    Python also demands as many closure variables as before, which is what `outer` is for:

        def outer(cell_0):
            def tool(order_id, *, cents):
                nonlocal cell_0
                return _judge_redirect_1(order_id, cents=cents)
            return tool
    """
    code = function.__code__
    signature, kind = inspect.signature(_with_code(function, code)), _kind(code)
    arguments = [
        f"{one.name}={one.name}" if one.kind is one.KEYWORD_ONLY else str(one)
        for one in signature.parameters.values()
    ]
    cells = [f"_cell_{number}" for number in range(len(code.co_freevars))]
    lines = [
        f"def outer({', '.join(cells)}):",
        f"    {kind.keyword} tool{signature}:",
        *(f"        nonlocal {cell}" for cell in cells),
        "        " + kind.body.format(call=f"{global_name}({', '.join(arguments)})"),
        "    return tool",
    ]
    namespace: dict[str, Any] = {}
    exec("\n".join(lines), namespace)
    new_code: CodeType = namespace["outer"](*cells).__code__
    return new_code.replace(
        co_name=code.co_name, co_filename=code.co_filename, co_firstlineno=code.co_firstlineno
    )
