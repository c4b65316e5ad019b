"""Finds a forgotten `await`. The run that it spoils may fail in any way, far from that line."""

import gc
import sys
import warnings
from collections.abc import Callable

from .. import guard

ADVICE = "That line calls an async function, and nothing awaits the call. Write `await` before it."


def forgotten(play: Callable[[], object]) -> str:
    """Plays a run again. Gives the learner's line that made a coroutine which never started."""
    depth = sys.get_coroutine_origin_tracking_depth()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sys.set_coroutine_origin_tracking_depth(3)
        try:
            with guard.printed_kept():
                play()
        finally:
            sys.set_coroutine_origin_tracking_depth(depth)
        gc.collect()  # Python warns when it frees such a coroutine.
    for warning in caught:
        for file, line, _ in getattr(warning.source, "cr_origin", None) or ():
            if file in guard.watched:
                return guard.describe_line(file, line)
    return ""
