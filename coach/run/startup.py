"""Runs before a submission's code, under the name sitecustomize.py.

It stops accidents and simple cheating. It is not a sandbox.
"""

import os
import sys
from typing import Any

REFUSAL = "graded code is not allowed to use this file or module"


def _is_private(path: str) -> bool:
    """Whether the path is a solution (source or compiled), or the environment of a process."""
    name = os.path.basename(path).lower()
    return name.startswith("solution.") or (name == "environ" and "/proc/" in path)


def _watch(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        file = arguments[0]
        if not isinstance(file, int) and _is_private(os.fsdecode(file)):
            raise ImportError(f"{REFUSAL}: {os.path.basename(os.fsdecode(file))}")
    elif event == "import" and arguments[0].partition(".")[0] in ("coach", "supervisor_kata"):
        raise ImportError(f"{REFUSAL}: {arguments[0]}")
    elif event == "pdb.Pdb":  # A leftover pdb.set_trace() does nothing, like breakpoint().
        sys.modules["pdb"].Pdb.set_trace = lambda *_, **__: None


if __name__ == "sitecustomize":
    sys.addaudithook(_watch)
