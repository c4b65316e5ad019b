"""The errors that a scripted specialist can raise, by name."""

import asyncio
import builtins
from typing import Any


class Down(Exception):
    """The specialist is out of service."""


class Abort(BaseException):
    """Like KeyboardInterrupt, this is not an Exception, so it is not a specialist's failure."""


# Kinds that code is tempted to treat in a special way.
COMMON = (
    "Down",
    "ConnectionError",
    "ConnectionRefusedError",
    "TimeoutError",
    "PermissionError",
    "OSError",
    "KeyError",
    "ValueError",
    "TypeError",
    "AttributeError",
    "RuntimeError",
    "NotImplementedError",
    "AssertionError",
    "Exception",
)


def error_named(name: str, code: Any, message: str) -> BaseException:
    """One of the errors above, or one that the learner's file `code` defines."""
    kinds = {"Down": Down, "Abort": Abort, "CancelledError": asyncio.CancelledError}
    error: BaseException
    error = (kinds.get(name) or getattr(builtins, name, None) or getattr(code, name))(message)
    error.__cause__ = Down("the first cause")  # Code must pass on the error, and not its cause.
    return error
