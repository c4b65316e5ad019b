"""Finds the scenario files, without opening them."""

import os

from harness.failure import CourseFault
from harness.kata import ROOT
from harness.text import escape


def scenario_files() -> list[str]:
    """Those in PRACTICE_SCENARIOS, a file or a folder, or else those in scenarios/."""
    path = os.environ.get("PRACTICE_SCENARIOS") or os.path.join(ROOT, "scenarios")
    if os.path.isfile(path):
        return [path]
    if not os.path.isdir(path):
        raise CourseFault(f"{escape(path)}: there is no such scenario file or folder.")
    files = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not name.startswith(".")]
        for name in names:
            if name.lower().endswith(".toml") and not name.startswith("."):
                files.append(os.path.join(folder, name))
    if not files:
        raise CourseFault(f"{escape(path)}: this folder holds no scenario (no .toml file).")
    return sorted(files)
