"""Makes other supervisors from the one in judged.py."""

import sys
from types import ModuleType

from tests.support import ROOT, edited

SOURCE = (ROOT / "tests/judged.py").read_text("utf-8")


def supervisor(*edits, source=SOURCE):
    return module_of(edited(source, *edits)).run


def module_of(source):
    module = sys.modules["judged_code"] = ModuleType("judged_code")  # For its annotations.
    exec(source, vars(module))
    return module
