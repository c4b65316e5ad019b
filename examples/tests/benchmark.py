"""The default sweep on each example, against a plain loop:  make benchmark-examples"""

import re
import time
from importlib import import_module
from pathlib import Path
from statistics import median

from supervisor_kata import judge

ROOT = Path(__file__).parents[2]
ROUNDS = 3


def plain_loop():
    """The one in docs/judge.md, on the `openai` package."""
    names = {}
    page = (ROOT / "docs/judge.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    return names["run"]


def main():
    examples = sorted(path.stem for path in ROOT.glob("examples/[ot]*.py"))
    runs = {"plain": plain_loop()} | {n: import_module(f"examples.{n}").run for n in examples}
    times = {name: [] for name in runs}
    for _ in range(ROUNDS):  # They take turns, so that a busy moment slows them alike.
        for name, run in runs.items():
            started = time.perf_counter()
            judge(run)
            times[name].append(time.perf_counter() - started)
    base = median(times.pop("plain"))
    for name, taken in times.items():
        seconds = median(taken)
        print(f"{seconds / base:6.2f}x  {name} / a plain loop  ({seconds:.1f} / {base:.1f} s)")


if __name__ == "__main__":
    main()
