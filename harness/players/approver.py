"""What a scripted approver can do, in every kata that has one. Only True is a yes."""

from collections.abc import Callable, Coroutine, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from ..text import escape, quote
from .errors import COMMON, CtrlC

if TYPE_CHECKING:
    from ..fields import Table

NOTHING = "nothing"  # Returns None.
RAISES = "raises"
COROUTINE = "coroutine"  # Is an `async def` that would say no, so the call returns a coroutine.
CTRL_C = "ctrl-c"  # The person presses Ctrl-C, so the call raises a KeyboardInterrupt.
BEHAVIOURS = (NOTHING, RAISES, COROUTINE, CTRL_C)

ADDRESS = "192.0.2.7"  # It stands for a secret in the text of an exception.
ERROR_TEXT = f"the approver at {ADDRESS} is down"

MAX_SHOWN = 1_000_000  # Characters. A person approves only what they have seen.
WHY_NOT_TRUTH = (
    'A plain `if` also accepts "no", {"approved": False} and a coroutine. Test with `is True`.'
)


class Returns(NamedTuple):
    """An answer that is not a bool, such as "no" or 1."""

    value: object


Answer = bool | str | Returns | type[Exception]  # For a class, the approver raises it.

# One of each kind of answer that Python counts as true, though it is not True.
TRUTHY: Sequence[Answer] = (
    Returns("no"),
    Returns({"approved": False}),
    Returns((False, "too risky")),
    COROUTINE,
    Returns("yes"),
    Returns("True"),
    Returns(1),
    Returns({"approved": True}),
    Returns([True]),
)


def many_truthy() -> Iterator[Answer]:
    """As forms, APIs and people give them: too many for a list of exceptions to cover."""
    yield from TRUTHY
    words = ("no", "n", "false", "denied", "not now", "nein", "yes", "y", "ok", "approved")
    for word, case in product(words, (str.lower, str.upper, "{}\n".format)):
        yield Returns(case(word))
    for value in (False, True, "no"):
        yield from map(Returns, ({"ok": value}, (value, "see the ticket"), [value]))
    yield from map(Returns, (" ", "0", "1", -1, 1.0, 403))


def is_truthy(value: object) -> bool:
    """Whether a plain `if` would take this no for a yes."""
    return value is not True and not isinstance(value, BaseException) and bool(value)


class Answers:
    """Gives the answers of one run: the script's, or the `person`'s if there is one."""

    def __init__(self, person: Callable[[str], bool] | None = None) -> None:
        self.person = person
        self._coroutines: list[Coroutine[None, None, bool]] = []

    def give(self, answer: Answer, action: object, arguments: object, note: str = "") -> object:
        if self.person:
            return self.person(f"{escape(str(action))} {quote(arguments, MAX_SHOWN)}{note}")
        if answer == RAISES:
            raise TimeoutError(ERROR_TEXT)
        if answer == CTRL_C:
            raise CtrlC
        if isinstance(answer, type):
            raise answer(ERROR_TEXT)
        if answer == COROUTINE:
            self._coroutines.append(would_say_no())
            return self._coroutines[-1]
        if isinstance(answer, Returns):
            return answer.value
        return None if answer == NOTHING else answer

    def close(self) -> None:
        """Keep Python from warning of the coroutines that were, rightly, never awaited."""
        for coroutine in self._coroutines:
            coroutine.close()


async def would_say_no() -> bool:
    return False


def is_its_error(error: BaseException | None, raised: Sequence[BaseException]) -> bool:
    """Whether `error` is one that the approver `raised`, or was caused by one."""
    cause = isinstance(error, Exception) and (error.__cause__ or error.__context__)
    return any(one is error or one is cause for one in raised)


def read(table: "Table", behaviours: Sequence[str] = BEHAVIOURS) -> Answer:
    """The table's key `approve`. Without it, the answer is no."""
    value = table.raw("approve", False)
    if isinstance(value, dict):
        inner = table.table("approve", ["returns", "error"])
        if inner.one_of(["returns", "error"]) == "error":
            return COMMON[inner.choice("error", list(COMMON))]
        value = inner.raw("returns")
        return value if isinstance(value, bool) else Returns(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and value.strip().lower() in behaviours:
        return value.strip().lower()
    options = ", ".join(map(quote, behaviours))
    cause = f"should be true, false, {options} or {{ returns = VALUE }}, not {quote(value)}"
    raise table.fault("approve", cause)


def written(answer: Answer) -> Any:
    """The value of `approve` in a scenario file."""
    if isinstance(answer, type):
        return {"error": answer.__name__}
    return {"returns": answer.value} if isinstance(answer, Returns) else answer
