"""What a check uses to judge the learner's code directly, without a playbook."""

import re
import unittest
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

from . import crashes, guard
from .failure import CheckFailed, Failure, Kind
from .text import contrast, escape, shorten

__unittest = True  # unittest leaves this module's frames out of tracebacks.

Error = TypeVar("Error", bound=BaseException)


class Assertions(unittest.TestCase):
    """A check's docstring is its label. It starts with "TODO n: " when it is about one TODO."""

    def __init__(self, methodName: str = "runTest") -> None:
        super().__init__(methodName)
        self.label = super().shortDescription() or methodName
        found = re.match(r"TODO (\d+): (.*)", self.label)
        self.todo = int(found[1]) if found else None
        self.rule = (found[2] if found else self.label).rstrip(".")
        self.notes: list[str] = []  # About the current case. A failure shows them.
        self._raised: list[tuple[CheckFailed, list[str]]] = []  # Each with its case's notes.

    def caught_by_the_learner(self) -> CheckFailed | None:
        """An assertion that failed inside a stub. This goes back to the notes of its case."""
        for error, notes in self._raised:
            if crashes.learner_line(error):
                self.notes = notes
                return error
        return None

    @contextmanager
    def subTest(self, msg: object = "", **params: Any) -> Iterator[None]:
        """A new case. Unlike unittest's own, the first one that fails ends the check."""
        self.case(shorten(f"case      {msg} {params or ''}".rstrip(), 200))
        yield

    def case(self, *lines: str) -> None:
        """Start a new case. A failure shows these lines, then those added with `note`."""
        self.notes = list(lines)
        guard.begin()

    def about(self, rule: str) -> None:
        """From here on, a failure names this rule in place of the check's label."""
        self.rule = rule

    def note(self, line: str) -> None:
        self.notes.append(line)

    def broke(self, *details: str) -> NoReturn:
        error = CheckFailed(self.unmet(*details))
        self._raised.append((error, list(self.notes)))
        raise error

    def unmet(self, *details: str) -> Failure:
        """The failure of the check's own rule."""
        # "A reply ..." loses its capital, but "DuplicateChat ..." and "HR ..." keep theirs.
        rule = re.sub(r"^[A-Z][a-z]*\b", lambda word: word[0].lower(), self.rule)
        headline = f"your code does not meet this goal: {rule}."
        return Failure(Kind.VIOLATION, self.rule, headline, details)

    def expect(self, holds: object, otherwise: str) -> None:
        if not holds:
            self.broke(f"problem:  {otherwise}")

    def same(self, result: object, expected: object, what: str = "") -> None:
        if result != expected:
            if type(expected) is tuple and len(getattr(result, "_fields", "")) == len(expected) > 0:
                expected = type(result)(*expected)  # To show it with the fields' names.
            heading = [f"The next two lines show {what}."] if what else []
            self.broke(*heading, *contrast(result, expected))

    def call(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Call the learner's function, and note the call for a failure to show."""
        shown = [repr(value) for value in arguments]
        shown += [f"{name}={value!r}" for name, value in options.items()]
        name = getattr(function, "__name__", "your function")
        if sum(map(len, shown)) < 160:
            self.note(f"call      {name}({escape(', '.join(shown))})")
        else:
            self.note(f"call      {name}(")
            self.notes += [f"            {shorten(text, 500)}," for text in shown] + ["          )"]
        return function(*arguments, **options)

    def returns(self, expected: object, function: Callable[..., Any], *arguments: Any) -> None:
        """A whole case in one call."""
        self.case()
        self.same(self.call(function, *arguments), expected)

    def raises(self, kind: type[Error], function: Callable[..., Any], *arguments: Any) -> Error:
        try:
            result = self.call(function, *arguments)
        except kind as error:
            return error
        self._did_not_raise(kind, result)

    async def awaiting_raises(self, kind: type[BaseException], work: Awaitable[Any]) -> object:
        try:
            result = await work
        except kind as error:
            return error
        except Exception as error:
            failure = crashes.describe(error)
            details = [*failure.details, f"expected  {kind.__name__} raised"]
            raise CheckFailed(failure._replace(details=details)) from None
        self._did_not_raise(kind, result)

    def _did_not_raise(self, kind: type[BaseException], result: object) -> NoReturn:
        self.broke(f"result    {shorten(repr(result), 200)}", f"expected  {kind.__name__} raised")
