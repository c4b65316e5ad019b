"""What went wrong, as data, and the exceptions that carry it out of a check."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple


class Kind(Enum):
    VIOLATION = "the code broke a rule"
    CRASH = "the code raised"
    HANG = "the code had to be stopped"
    OPEN = "a TODO is not written yet"
    COURSE = "the course's own files, a package or a server are at fault"


class Failure(NamedTuple):
    """One thing that went wrong. Only blame.py decides its `todo`."""

    kind: Kind
    # What should be true. The words never vary, so that grading can count failures by rule.
    rule: str
    headline: str
    details: Sequence[str] = ()
    advice: str = ""

    # What blame.py reads.
    rule_id: str = ""  # In the kata's playbook.
    line_todo: int | None = None  # The TODO that the failing line stands under.
    is_in_no_todo: bool = False  # It is about the whole file, as a syntax error is.
    hides_others: bool = True  # It kept the other rules from being judged.
    todo: int | None = None

    # Where it happened.
    scenario: Any = None
    event: Any = None
    run: Sequence[str] = ()  # The inputs and the timeline, which stand above the details.
    printed: Sequence[str] = ()  # The last lines that the learner's code printed.

    @property
    def is_unfinished(self) -> bool:
        """The code never got to its end, so playing it again would show nothing new."""
        return self.kind in (Kind.OPEN, Kind.HANG)

    def __str__(self) -> str:
        headline = f"TODO {self.todo}: {self.headline}" if self.todo else self.headline
        lines = [*self.run, *self.details, *self.printed]
        evidence = "\n".join(f"  {line}".rstrip() for line in lines).strip("\n")
        return "\n\n".join(part for part in (headline, evidence, self.advice) if part)


class CheckFailed(AssertionError):
    """Ends a check. `text` takes the place of the failure's own, to show more than that."""

    __module__ = "builtins"  # Or unittest prints the module's path before every message.

    def __init__(self, failure: Failure, text: str = "") -> None:
        super().__init__(text or str(failure))
        self.failure = failure


class CourseFault(CheckFailed):
    """The cause is in the course's own files or in a server, not in the learner's code."""

    __module__ = "builtins"

    def __init__(self, message: str) -> None:
        super().__init__(Failure(Kind.COURSE, "the course's files are valid", message))


class MissingPackage(CheckFailed):
    """The kata can't run here, so nothing was checked."""

    __module__ = "builtins"

    def __init__(self, message: str) -> None:
        super().__init__(Failure(Kind.COURSE, "the kata's package is installed", message))
