"""Each TODO's verdict. The coach's tick and the mark are this verdict."""

from typing import NamedTuple

from ..failure import HANG, CheckFailed

HELD, BROKEN, UNCHECKED = "held", "broken", "unchecked"


class Blame(NamedTuple):
    failure: CheckFailed
    check: str  # The name of the check that found it.


class Verdicts:
    """What one kata's checks have found so far.

    A TODO is broken if any failure blames it. It has held if none does, and its own checks and
    the deep stage could judge it. If another TODO's fault kept them from that, it is unchecked.
    """

    def __init__(self) -> None:
        self.todos: set[int] = set()  # Those that a check has named.
        self.blamed: dict[int | None, Blame] = {}
        self.checks_run = 0
        self.readable_failed = self.hung = self.deep_opened = False
        self._unjudged: set[int] = set()
        self._swept: set[int] = set()  # A deep check of its own has judged it.
        self._mixed_sweep_stopped = False

    def add(
        self, check: str, todo: int | None, is_deep: bool, failures: list[CheckFailed], judged: bool
    ) -> None:
        """`judged` is False if the check had to stop before it had judged its rules."""
        self.checks_run += 1
        for failure in failures:
            self.blamed.setdefault(failure.todo, Blame(failure, check))
            self.hung |= failure.rule == HANG
            self.readable_failed |= not is_deep
        self.deep_opened |= is_deep
        if todo is None:
            self._mixed_sweep_stopped |= is_deep and not judged
            return
        self.todos.add(todo)
        if not judged:
            self._unjudged.add(todo)
        elif is_deep:
            self._swept.add(todo)

    def may_hold(self, todo: int) -> bool:
        return todo not in self.blamed and todo not in self._unjudged

    def of(self, todo: int) -> str:
        if todo in self.blamed:
            return BROKEN
        is_swept = todo in self._swept or (self.deep_opened and not self._mixed_sweep_stopped)
        return HELD if self.may_hold(todo) and is_swept else UNCHECKED
