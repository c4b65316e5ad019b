"""The base classes of every kata's two stages: `Readable` checks, then the `Deep` stage.

A check's docstring is its label. It starts with "TODO n: " when it is about one TODO.
An `async def` check runs on the pretend clock of clock.py.
"""

import re
import sys
import unittest
from collections.abc import Awaitable, Callable
from types import CoroutineType, ModuleType
from typing import Any, ClassVar, NoReturn

from harness import guard
from harness.failure import CRASH, OPEN, CheckFailed, CourseFault, explain, learner_line
from harness.kata import CHECKED, Kata
from harness.text import contrast, escape, shorten

__unittest = True  # unittest leaves this module's frames out of tracebacks.

LOCKED = "the deep stage opens when the checks above pass"


class Check(unittest.TestCase):
    kata: ClassVar[Kata]
    code: ModuleType  # The learner's file, or the solution, loaded afresh for each check.

    def __init__(self, methodName: str = "runTest") -> None:
        super().__init__(methodName)
        self.name = methodName
        self.label = super().shortDescription() or methodName
        found = re.match(r"TODO (\d+): (.*)", self.label)
        self.todo = int(found[1]) if found else None
        self.rule = (found[2] if found else self.label).rstrip(".")
        self.story: list[str] = []

    def __str__(self) -> str:
        return self.name

    def shortDescription(self) -> None:
        """Keep `unittest -v` to one line a check."""

    @classmethod
    def setUpClass(cls) -> None:
        if cls.kata.file not in CHECKED:
            CHECKED.append(cls.kata.file)
            print(f"Checking {cls.kata.file}", file=sys.stderr)

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult | None:
        method = getattr(self, self.name)

        def guarded_method() -> None:
            if failure := self._attempt(method):
                self.kata.readable_checks_failed |= isinstance(self, Readable)
                raise failure

        setattr(self, self.name, guarded_method)
        return super().run(result)

    def _attempt(self, method: Callable[[], object]) -> CheckFailed | None:
        todo = None  # A file that doesn't load is no single TODO's fault.
        try:
            with guard.guarded():
                self.code = self.kata.load()
                todo = self.todo
                if isinstance(work := method(), CoroutineType):
                    from harness import clock  # asyncio is slow to import, and kata 1 needs none.

                    clock.run(work)
        except KeyboardInterrupt:
            raise
        except CourseFault as fault:
            return CourseFault(fault.headline)
        except BaseException as error:
            if isinstance(error, unittest.SkipTest) and not learner_line(error):
                raise
            return self._dress(explain(error, todo))
        return None

    def _dress(self, cause: CheckFailed) -> CheckFailed:
        """A new exception, free of traceback, that ends with what to do next."""
        headline, details = cause.headline, self.story + cause.details
        if cause.rule == OPEN:
            details = cause.details
            if self.todo == cause.todo:
                headline += f" The goal: {self.rule}."
            elif self.todo:
                headline += f" This check of TODO {self.todo} needs it."
        elif cause.rule == CRASH and self.todo and self.story:
            details.append(f"the goal: {self.rule}")
        if len(details) > 24:
            details[6:-16] = ["..."]
        for line in "".join(guard.printed).splitlines()[-3:]:
            details.append(f"your code printed: {shorten(line, 80)}")
        advice = f"{cause.advice}\n{self.kata.next_step()}".lstrip()
        return CheckFailed(cause.raised_under or cause.todo, cause.rule, headline, details, advice)

    def case(self, *lines: str) -> None:
        """Start a new case. A failure shows these lines, then those added with `note`."""
        self.story = list(lines)
        guard.begin()

    def about(self, rule: str) -> None:
        """From here on, a failure names this rule in place of the check's label."""
        self.rule = rule

    def note(self, line: str) -> None:
        self.story.append(line)

    def broke(self, *details: str) -> NoReturn:
        raise CheckFailed(
            self.todo, self.rule, f"expected that {self.rule[0].lower()}{self.rule[1:]}.", details
        )

    def expect(self, holds: object, otherwise: str) -> None:
        if not holds:
            self.broke(f"but       {otherwise}")

    def same(self, result: object, expected: object, what: str = "") -> None:
        if result != expected:
            if type(expected) is tuple and len(getattr(result, "_fields", "")) == len(expected) > 0:
                expected = type(result)(*expected)  # To show it with the fields' names.
            self.broke(*([f"look at   {what}"] if what else []), *contrast(result, expected))

    def call(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Call the learner's function, and note the call for a failure to show."""
        shown = [repr(value) for value in arguments]
        shown += [f"{name}={value!r}" for name, value in options.items()]
        name = getattr(function, "__name__", "your function")
        if sum(map(len, shown)) < 160:
            self.note(f"call      {name}({escape(', '.join(shown))})")
        else:
            self.note(f"call      {name}(")
            self.story += [f"            {shorten(text, 500)}," for text in shown] + ["          )"]
        return function(*arguments, **options)

    def returns(self, expected: object, function: Callable[..., Any], *arguments: Any) -> None:
        """A whole case in one call."""
        self.case()
        self.same(self.call(function, *arguments), expected)

    def raises(
        self, kind: type[Exception], function: Callable[..., Any], *arguments: Any
    ) -> Exception:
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
            failure = explain(error, self.todo)
            failure.details.append(f"expected  {kind.__name__} raised")
            raise failure from None
        self._did_not_raise(kind, result)

    def _did_not_raise(self, kind: type[BaseException], result: object) -> NoReturn:
        self.broke(f"result    {shorten(repr(result), 200)}", f"expected  {kind.__name__} raised")


class Readable(Check):
    """A few short checks, one behaviour each."""


class Deep(Check):
    """Many cases, smallest first. The class must come after the readable one, in the file
    and in the alphabet. A deep check that is picked out by name runs on its own."""

    @classmethod
    def setUpClass(cls) -> None:
        if cls.kata.readable_checks_failed:
            raise unittest.SkipTest(LOCKED)
        super().setUpClass()

    def for_all(self, strategy: Callable[[Any], Any], check: Callable[[Any], object]) -> None:
        """Try `check` on what `strategy(hypothesis.strategies)` draws."""
        try:
            from harness.properties import for_all
        except ImportError:
            self.skipTest("optional; to add it: pip install hypothesis")
        for_all(strategy, check)
