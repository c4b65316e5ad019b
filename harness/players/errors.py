"""The errors that a stub can raise, and the key `error` of a scenario file."""

import builtins
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from ..rules import Rule
from ..text import quote

if TYPE_CHECKING:
    from ..fields import Table


class Down(Exception):
    """A service's own error, which no code knows by name."""


class Abort(BaseException):
    """Like KeyboardInterrupt, this is not an Exception, so it is not a specialist's failure."""


class CtrlC(KeyboardInterrupt):
    """A scripted Ctrl-C, which a player records. A real one still ends the checks."""


def is_ctrl_c(error: object) -> bool:
    """Whether this is a scripted Ctrl-C, or a KeyboardInterrupt that was raised in its place."""
    while isinstance(error, KeyboardInterrupt) and not isinstance(error, CtrlC):
        error = error.__context__
    return isinstance(error, CtrlC)


def is_real_ctrl_c(error: BaseException) -> bool:
    return isinstance(error, KeyboardInterrupt) and not is_ctrl_c(error)


CTRL_C_RULE = Rule(
    "Ctrl-C ends the run",
    "Write `except Exception:`. A bare `except:` and `except BaseException:` also "
    "catch KeyboardInterrupt.",
)
CTRL_C_WAS_CAUGHT = "the user pressed Ctrl-C, but your code caught the KeyboardInterrupt."

# Kinds that code is tempted to treat in a special way.
KINDS: tuple[type[Exception], ...] = (
    Down,
    ConnectionError,
    ConnectionRefusedError,
    TimeoutError,
    PermissionError,
    OSError,
    KeyError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
    NotImplementedError,
    AssertionError,
    Exception,
)
COMMON = {kind.__name__: kind for kind in (*KINDS, EOFError)}  # As input() raises.


class Error(NamedTuple):
    kind: str
    text: str | None  # None if the file gives only the kind.


def read(table: "Table", usual: str, kinds: Collection[str] = COMMON) -> Error | None:
    """`error` is true, a kind, a text, or "Kind: text". Without a kind, it is the `usual` one."""
    value = table.raw("error", False)
    if isinstance(value, bool):
        return Error(usual, None) if value else None
    if not isinstance(value, str):
        cause = f'should be true, or a text such as "TimeoutError: no reply", not {quote(value)}'
        raise table.fault("error", cause)
    start, colon, text = value.partition(":")
    for kind in kinds:
        if kind.lower() == start.strip().lower():
            return Error(kind, text.removeprefix(" ") if colon else None)
    if start.isidentifier():
        table.warn_if_near("error", start, kinds, "is read as the error's text, not as its type")
    return Error(usual, value)


def error_named(name: str, code: Any, message: str) -> BaseException:
    """One of the errors above, or one that the learner's file `code` defines."""
    from asyncio import CancelledError  # Slow to import, and most katas need none.

    kinds = {"Down": Down, "Abort": Abort, "CancelledError": CancelledError}
    error: BaseException
    error = (kinds.get(name) or getattr(builtins, name, None) or getattr(code, name))(message)
    error.__cause__ = Down("the first cause")  # Code must pass on the error, and not its cause.
    return error
