"""The last lines of a green run: the closing question, and the line that says it is finished."""

import re
import sys
import unittest
from contextlib import suppress
from typing import TYPE_CHECKING

from .. import manifest
from ..text import escape

if TYPE_CHECKING:
    from ..kata import Kata

QUESTION = re.compile(r"^#+ Think about it\s+(.+?)\n\s*\n", re.MULTILINE | re.DOTALL)


def lines(kata: "Kata") -> list[str]:
    """Nothing, unless all of the kata's checks ran and none failed."""
    if kata.verdicts.first_failures:
        return []
    module = sys.modules.get(kata.layout.module)
    stages = [one for one in vars(module).values() if _is_a_stage(one)] if module else []
    due = sum(len(unittest.TestLoader().getTestCaseNames(stage)) for stage in stages)
    if not 0 < due <= len(kata.verdicts.tallies):
        return []
    question = ""
    with (
        suppress(OSError, UnicodeError),
        open(manifest.in_course(kata.readme), encoding="utf-8") as page,
    ):
        question = " ".join(found[1].split()) if (found := QUESTION.search(page.read())) else ""
    name = kata.layout.name
    finished = f"You have finished the kata {name}."
    if kata.file != kata.layout.learner:
        finished = f"{kata.file} passes the kata {name}. Your own file was not checked."
    return [f"Think about it: {escape(question)}"] * bool(question) + [f"{finished} {_next(name)}"]


def _is_a_stage(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, unittest.TestCase)


def _next(name: str) -> str:
    try:
        names = manifest.names()
        later = names[names.index(name) + 1 :]
    except (ValueError, unittest.SkipTest):  # Python 3.10 may have no reader for the list.
        return "Next: see katas/README.md"
    if not later:
        return "It is the last kata in this course."
    following = manifest.layout(later[0]).readme
    if name == manifest.END_OF_THE_CORE_PATH:
        return f"That completes the core path. An optional next kata: {following}"
    return f"Next: {following}"
