"""Plays a failing case again, to find a bug whose effect shows far from its line.

There are two such bugs: an error that the learner's own `except` hid, and a forgotten `await`.
"""

import gc
import linecache
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from . import guard
from .crashes import summary
from .failure import Failure

BUGS = NameError, TypeError, AttributeError
MAX_SHOWN = 2
AWAIT_ADVICE = (
    "That line calls an async function, and nothing awaits the call. Write `await` before it."
)


def with_clues(failure: Failure, play_again: Callable[[], object], is_async: bool) -> Failure:
    with (
        _unawaited_lines(is_async) as unawaited,  # It ends last, when nothing holds the run.
        guard.printed_kept(),
        _no_breakpoints(),
        _hidden_errors() as hidden,
    ):
        play_again()
    details = [*failure.details, *hidden, *(f"not awaited: {line}" for line in unawaited[:1])]
    return failure._replace(details=details, advice=AWAIT_ADVICE if unawaited else failure.advice)


@contextmanager
def _no_breakpoints() -> Iterator[None]:
    """The learner has already stopped there in this case."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    try:
        yield
    finally:
        sys.breakpointhook = hook


@contextmanager
def _hidden_errors() -> Iterator[list[str]]:
    """Afterwards, the list describes the bugs that were raised and caught in the last case."""
    lines: list[str] = []
    errors: dict[int, tuple[int, BaseException]] = {}  # With the number of the case, by their id.

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename not in guard.watched:
            return None
        frame.f_trace_lines = False
        if event == "exception" and isinstance(argument[1], BUGS):
            errors[id(argument[1])] = guard.state.case, argument[1]
        return trace

    if sys.gettrace():  # A debugger is at work, and Python has room for only one trace function.
        yield lines
        return
    sys.settrace(trace)
    threading.settrace(trace)
    try:
        yield lines
    finally:
        sys.settrace(None)
        threading.settrace(None)
    last_case = [error for case, error in errors.values() if case == guard.state.case]
    last_case.sort(key=lambda error: not isinstance(error, NameError))  # It is never on purpose.
    by_line = {line: error for error in last_case if (line := _own_line(error))}
    for line, error in list(by_line.items())[:MAX_SHOWN]:
        lines += [f"your code raised and then caught {summary(error)}", f"  {line}"]


def _own_line(error: BaseException) -> str:
    """Where the error arose, if that and the `except` that caught it are both the learner's."""
    # A traceback grows as the error travels, so it starts at the frame that caught it.
    steps = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in steps]
    if not (places and {places[0][0], places[-1][0]} <= guard.watched):
        return ""
    is_on_purpose = linecache.getline(*places[-1]).lstrip().startswith("raise ")
    return "" if is_on_purpose else guard.describe_line(*places[-1])


@contextmanager
def _unawaited_lines(is_async: bool) -> Iterator[list[str]]:
    """Afterwards, the list has the learner's lines that made a coroutine which never started."""
    lines: list[str] = []
    if not is_async:
        yield lines
        return
    depth, was_collecting = sys.get_coroutine_origin_tracking_depth(), gc.isenabled()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sys.set_coroutine_origin_tracking_depth(3)
        gc.disable()  # So all that the run makes stays in the youngest generation.
        try:
            yield lines
        finally:
            sys.set_coroutine_origin_tracking_depth(depth)
            gc.collect(0)  # Python warns when it frees such a coroutine.
            if was_collecting:
                gc.enable()
    for warning in caught:
        origin = getattr(warning.source, "cr_origin", None) or ()
        lines += [guard.describe_line(file, at) for file, at, _ in origin if file in guard.watched]
