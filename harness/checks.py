"""The base classes of every kata's two stages: `Readable` checks, then the `Deep` stage.

They join unittest to blame.py: a check runs under the guard, what goes wrong goes into its tally,
and the tally says how the check ends. An `async def` check runs on the virtual clock of clock.py.
"""

import gc
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import iscoroutinefunction
from itertools import count
from types import CoroutineType, ModuleType
from typing import Any, ClassVar

from . import crashes, guard
from .assertions import Assertions
from .blame import Tally
from .clues import with_clues
from .failure import CheckFailed, CourseFault, Failure, Kind, MissingPackage
from .kata import CHECKED, Kata
from .manifest import in_course
from .rules import Finding
from .runner import messages, order
from .text import shorten

__unittest = True  # unittest leaves this module's frames out of tracebacks.

LOCKED = "more checks (the deep stage) run when the checks above pass"
REPORTED = "another check already reports the same bug"

_classes = count()


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """A sweep makes many short-lived objects. At Python's usual pace, the garbage collector then
    walks all imported modules again and again, which takes a sixth of a green run."""
    usual = gc.get_threshold()
    gc.set_threshold(5_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Check(Assertions):
    kata: ClassVar[Kata]
    is_deep: ClassVar[bool] = False
    position: ClassVar[tuple[int, int]]
    code: ModuleType  # The learner's file, or the solution, loaded afresh for each check.
    tally: Tally

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.position = cls.is_deep, next(_classes)
        vars(sys.modules[cls.__module__]).setdefault("load_tests", order.load_tests)

    def __init__(self, methodName: str = "runTest") -> None:
        super().__init__(methodName)
        self.name = methodName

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

        def judged_method() -> None:
            self.tally = Tally(self.kata.verdicts, self.name, self.todo, self.is_deep)
            reason_to_skip = self._fill_the_tally(method)
            self.kata.verdicts.add(self.tally)
            if self.tally.failures:
                raise self._exception()
            if reason_to_skip:
                self.skipTest(reason_to_skip)

        setattr(self, self.name, judged_method)
        return super().run(result)

    def _fill_the_tally(self, method: Callable[[], object]) -> str:
        """Gives the reason why the check counts as skipped, if it has no failure to report."""
        tally = self.tally
        if self.kata.missing:
            if not self.kata.verdicts.first_failures:
                tally.add(MissingPackage(self.kata.missing).failure)
            tally.end_early()
            return self.kata.missing
        if not tally.should_start():
            tally.end_early()
            return REPORTED
        error = self._error_of(method)
        error = self.caught_by_the_learner() or error
        if isinstance(error, unittest.SkipTest) and not crashes.learner_line(error):
            if not self.is_deep:  # The deep stage has optional parts, which need a package.
                tally.end_early()
            return str(error)
        if error:
            tally.end_with(self._with_evidence(self.failure_of(error)))
        self.trace_failures_back()
        return REPORTED if tally.has_met_a_failure else ""

    def _error_of(self, method: Callable[[], object]) -> BaseException | None:
        try:
            with guard.guarded(), _fewer_collections():
                self.code = self.kata.load()
                if isinstance(work := method(), CoroutineType):
                    from .players import clock  # asyncio is slow to import, and kata 1 needs none.

                    clock.run(work)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return error
        return None

    def _again(self, kata: Kata) -> BaseException | None:
        """Runs a copy of this check, which counts for no verdict."""
        copy = type(self)(self.name)
        copy.kata = kata  # type: ignore[misc]
        copy.tally = Tally(kata.verdicts, self.name, self.todo, self.is_deep)
        return copy._error_of(getattr(copy, self.name))

    def failure_of(self, error: BaseException) -> Failure:
        if isinstance(error, Finding) and self.kata.playbook:
            return self.kata.playbook.failure(error)
        if not hasattr(self, "code"):  # The file did not load.
            return crashes.describe(error)._replace(is_in_no_todo=True)
        is_the_learners = crashes.learner_line(error) or crashes.stray_file(error)
        if isinstance(error, CheckFailed) or is_the_learners:
            return crashes.describe(error)
        if isinstance(error, AssertionError):
            return self.unmet(*(shorten(line, 200) for line in str(error).splitlines()))
        if self._is_the_checks_own(error):
            trace = "".join(traceback.format_exception(error)).rstrip()
            message = f"The check {self.name} has a mistake. Your code is not the cause.\n\n{trace}"
            return CourseFault(message).failure
        return crashes.describe(error)

    def _is_the_checks_own(self, error: BaseException) -> bool:
        """Whether an error outside the learner's code would happen with any answer."""
        if isinstance(error, guard.Stopped):
            return False
        if isinstance(error, NameError | ImportError) or getattr(error, "obj", None) is self:
            return True
        with guard.printed_kept():
            again = self._again(self.kata.with_code(in_course(self.kata.layout.solution)))
        return repr(again) == repr(error)

    def _with_evidence(self, failure: Failure) -> Failure:
        """A played scenario has its evidence already."""
        if failure.kind is Kind.COURSE or not self.tally.is_new(failure):
            return failure
        if failure.scenario is None:
            failure = failure._replace(printed=messages.printed_lines())
            if not (failure.is_unfinished or failure.is_in_no_todo):
                is_async = iscoroutinefunction(getattr(type(self), self.name))
                failure = with_clues(failure, lambda: self._again(self.kata), is_async)
        return self.in_context(failure)

    def in_context(self, failure: Failure) -> Failure:
        return messages.in_context(self.tally.blamed(failure), self.todo, self.rule, self.notes)

    def trace_failures_back(self) -> None:
        """A kata whose TODOs build on each other may find an earlier failure to show."""

    def _exception(self) -> CheckFailed:
        """A new one, with no traceback."""
        failures = self.tally.failures
        if self.kata.missing:
            return MissingPackage(self.kata.missing)
        if faults := [failure for failure in failures if failure.kind is Kind.COURSE]:
            return CourseFault(faults[0].headline)
        is_generated = self.is_deep and not self.name.startswith("test_scenario_")
        return CheckFailed(failures[0], messages.with_next_step(failures, self.kata, is_generated))


class Readable(Check):
    """The first checks: a few short ones, with one behaviour each."""


class Deep(Check):
    """Many cases, smallest first. It opens once the first checks pass. A deep check that
    is selected by its name runs without them."""

    is_deep = True

    @classmethod
    def setUpClass(cls) -> None:
        if not cls.kata.verdicts.opens_the_deep_stage():
            raise unittest.SkipTest(LOCKED)
        super().setUpClass()

    def for_all(
        self, strategy: Callable[[Any], Any], check: Callable[[Any], object], examples: int = 100
    ) -> None:
        """Try `check` on what `strategy(hypothesis.strategies)` draws."""
        try:
            from .runner.properties import for_all
        except ImportError as error:
            if crashes.stray_file(error):
                raise
            self.skipTest("this check is optional. To run it: pip install hypothesis")
        for_all(strategy, check, examples)
