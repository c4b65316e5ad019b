"""Every kata's checks in one suite, for an editor's list of tests. See .vscode/settings.json.

unittest does not search katas/ by itself, so that a bare run at the top is kata 1 alone.
The coach copies this file into hand-outs of older courses too, so it imports no other module.
"""

import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def load_tests(loader: unittest.TestLoader, *_: object) -> unittest.TestSuite:
    later_katas = sorted(folder / f"test_{folder.name}.py" for folder in ROOT.glob("katas/*"))
    files = [file for file in (ROOT / "test_supervisor.py", *later_katas) if file.is_file()]
    modules = [".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files]
    return loader.loadTestsFromNames(modules)
