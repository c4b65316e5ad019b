"""The base classes of every kata's two stages: `Readable` checks, then the `Deep` stage.

A check's docstring is its label. It starts with "TODO n: " when it is about one TODO.
An `async def` check runs on the pretend clock of clock.py.
"""

import re
import sys
import traceback
import unittest
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import count
from types import CoroutineType, ModuleType
from typing import Any, ClassVar, NoReturn

from . import guard
from .failure import (
    CRASH,
    OPEN,
    CheckFailed,
    CourseFault,
    MissingPackage,
    explain,
    learner_line,
    stray_file,
)
from .kata import CHECKED, Kata
from .manifest import FIRST, PYTHON, in_course
from .rules import Finding
from .runner import order
from .text import contrast, escape, shorten

__unittest = True  # unittest leaves this module's frames out of tracebacks.

LOCKED = "the deep stage opens when the checks above pass"
REPORTED = "it meets a fault that another check reports"

_classes = count()


def printed_lines() -> list[str]:
    lines = "".join(guard.printed).splitlines()[-3:]
    return [f"your code printed: {shorten(line, 80)}" for line in lines]


class Check(unittest.TestCase):
    kata: ClassVar[Kata]
    stage_number: ClassVar[int] = 0
    position: ClassVar[tuple[int, int]]
    code: ModuleType  # The learner's file, or the solution, loaded afresh for each check.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.position = cls.stage_number, next(_classes)
        vars(sys.modules[cls.__module__]).setdefault("load_tests", order.load_tests)

    def __init__(self, methodName: str = "runTest") -> None:
        super().__init__(methodName)
        self.name = methodName
        self.label = super().shortDescription() or methodName
        found = re.match(r"TODO (\d+): (.*)", self.label)
        self.todo = int(found[1]) if found else None
        self.rule = (found[2] if found else self.label).rstrip(".")
        self.story: list[str] = []
        self.found: list[CheckFailed] = []  # Failures after which the check went on.
        self.met_a_failure = self.stopped_by_another = False
        self._raised: list[tuple[CheckFailed, list[str]]] = []

    def __str__(self) -> str:
        return self.name

    def shortDescription(self) -> None:
        """Keep `unittest -v` to one line a check."""

    @classmethod
    def setUpClass(cls) -> None:
        if cls.kata.file not in CHECKED:
            CHECKED.append(cls.kata.file)
            print(f"Checking {cls.kata.file}", *cls.kata.notes, sep="\n", file=sys.stderr)

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult | None:
        method = getattr(self, self.name)

        def guarded_method() -> None:
            failures, skip = self._failures_or_skip(method)
            is_deep = isinstance(self, Deep)
            self.kata.verdicts.add(self.name, self.todo, is_deep, failures, self.has_judged())
            if failures:
                raise self._as_one(failures)
            if skip:
                self.skipTest(skip)

        setattr(self, self.name, guarded_method)
        return super().run(result)

    def has_judged(self) -> bool:
        """Whether this check got far enough to tell if its own TODO's rules hold."""
        return not self.stopped_by_another

    def reason_to_skip(self) -> str:
        return ""

    def _failures_or_skip(self, method: Callable[[], object]) -> tuple[list[CheckFailed], str]:
        """The check's failures, each a new exception with no traceback, or why it is skipped."""
        if self.kata.missing:
            first = not self.kata.verdicts.blamed
            return [MissingPackage(self.kata.missing)] * first, self.kata.missing
        if reason := self.reason_to_skip():
            return [], reason
        error = self._error_of(method, self.kata)
        for raised, story in self._raised:
            if learner_line(raised):  # A stub's own check failed, and the learner's code caught it.
                error, self.story = raised, story
                break
        skip = REPORTED if self.met_a_failure else ""
        if isinstance(error, unittest.SkipTest) and not learner_line(error):
            self.stopped_by_another |= not isinstance(self, Deep)
            skip = str(error)
        elif error:
            # A player knows whether the other rules were judged. Any other error ends them all.
            was_played = getattr(error, "scenario", None) is not None
            self.stopped_by_another |= not was_played or isinstance(self, Deep)
            cause = self._cause_of(error)
            if isinstance(cause, CourseFault):
                return [CourseFault(cause.headline)], ""
            is_known = cause.todo in [*self.kata.verdicts.blamed, *(f.todo for f in self.found)]
            if isinstance(self, Deep) and is_known:
                skip = REPORTED
            else:
                self.found.append(cause)
        return [self._with_story(self.root_cause(cause)) for cause in self.found], skip

    def _cause_of(self, error: BaseException) -> CheckFailed:
        if isinstance(error, Finding) and self.kata.playbook:
            return self.kata.playbook.failure(error)
        if not hasattr(self, "code"):  # A file that doesn't load is no single TODO's fault.
            failure = explain(error)
            failure.todo = failure.todo if failure.rule == OPEN else None
            return failure
        if isinstance(error, CheckFailed) or learner_line(error) or stray_file(error):
            return explain(error, self.todo)
        if isinstance(error, AssertionError):
            return self._expected(*(shorten(line, 200) for line in str(error).splitlines()))
        if self._is_the_checks_own(error):
            trace = "".join(traceback.format_exception(error)).rstrip()
            return CourseFault(f"The check {self.name} has a mistake. It is not yours.\n\n{trace}")
        return explain(error, self.todo)

    def _error_of(self, method: Callable[[], object], kata: Kata) -> BaseException | None:
        try:
            with guard.guarded():
                self.code = kata.load()
                if isinstance(work := method(), CoroutineType):
                    from .players import clock  # asyncio is slow to import, and kata 1 needs none.

                    clock.run(work)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return error
        return None

    def _is_the_checks_own(self, error: BaseException) -> bool:
        """Whether an error outside the learner's code would happen with any answer."""
        if isinstance(error, guard.Stopped):
            return False
        if isinstance(error, NameError | ImportError) or getattr(error, "obj", None) is self:
            return True
        twin = type(self)(self.name)
        twin.kata = self.kata.with_code(in_course(self.kata.layout.solution))  # type: ignore[misc]
        with guard.printed_kept():
            again = twin._error_of(getattr(twin, self.name), twin.kata)
        return repr(again) == repr(error)

    def root_cause(self, failure: CheckFailed) -> CheckFailed:
        """A kata whose TODOs build on each other may find an earlier failure to show."""
        return failure

    def _with_story(self, cause: CheckFailed) -> CheckFailed:
        headline, story, details = cause.headline, self.story, list(cause.details)
        if cause.rule == OPEN:
            story = []
            if self.todo == cause.todo:
                headline += f" The goal: {self.rule}."
            elif self.todo:
                headline += f" This check of TODO {self.todo} needs it."
        elif cause.rule == CRASH and self.todo and story:
            details.append(f"the goal: {self.rule}")
        if len(story) > 20:
            story = [*story[:6], "...", *story[-13:]]
        if len(details) > 24:
            details[6:-16] = ["..."]
        details += printed_lines() if cause.printed is None else cause.printed
        lines = story + cause.run + details
        failure = CheckFailed(cause.todo, cause.rule, headline, lines, cause.advice)
        failure.scenario = cause.scenario
        return failure

    def _as_one(self, failures: list[CheckFailed]) -> CheckFailed:
        """One exception that shows them all, and ends with what to do next."""
        if isinstance(failures[0], CourseFault | MissingPackage):
            return failures[0]
        shown = [CheckFailed(f.todo, f.rule, f.headline, f.details, f.advice) for f in failures]
        steps = [shown[-1].advice, self.kata.next_step()]
        if failures[0].scenario is not None and self.can_keep_a_run():
            option = "" if self.kata.layout.name == FIRST else f" --kata {self.kata.layout.name}"
            command = f"{PYTHON} -m harness.replay{option} --smallest my.toml"
            steps.insert(1, f"To keep and replay this run: {command}")
        shown[-1].advice = "\n".join(filter(None, steps))
        shown[0].others = shown[1:]
        return shown[0]

    def can_keep_a_run(self) -> bool:
        return isinstance(self, Deep) and not self.name.startswith("test_scenario_")

    @contextmanager
    def subTest(self, msg: object = "", **params: Any) -> Iterator[None]:
        """A new case. Unlike unittest's own, the first one that fails ends the check."""
        self.case(shorten(f"case      {msg} {params or ''}".rstrip(), 200))
        yield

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
        failure = self._expected(*details)
        self._raised.append((failure, list(self.story)))
        raise failure

    def _expected(self, *details: str) -> CheckFailed:
        # "A reply ..." loses its capital, but "DuplicateChat ..." and "HR ..." keep theirs.
        rule = re.sub(r"^[A-Z][a-z]*\b", lambda word: word[0].lower(), self.rule)
        return CheckFailed(self.todo, self.rule, f"expected that {rule}.", details)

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
    """Many cases, smallest first. It opens once the readable checks pass. A deep check that
    is picked out by name runs on its own."""

    stage_number = 1

    @classmethod
    def setUpClass(cls) -> None:
        verdicts = cls.kata.verdicts
        can_mark = cls.kata.marking and any(map(verdicts.may_hold, verdicts.todos))
        if verdicts.readable_failed and not can_mark:
            raise unittest.SkipTest(LOCKED)
        super().setUpClass()

    def reason_to_skip(self) -> str:
        verdicts = self.kata.verdicts
        if self.todo is None and verdicts.hung:  # It would hang again, at some cost each time.
            self.stopped_by_another = True
            return REPORTED
        return REPORTED if self.todo and not verdicts.may_hold(self.todo) else ""

    def for_all(
        self, strategy: Callable[[Any], Any], check: Callable[[Any], object], examples: int = 100
    ) -> None:
        """Try `check` on what `strategy(hypothesis.strategies)` draws."""
        try:
            from .runner.properties import for_all
        except ImportError as error:
            if stray_file(error):
                raise
            self.skipTest("optional; to add it: pip install hypothesis")
        for_all(strategy, check, examples)
