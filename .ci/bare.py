"""On this Python with nothing installed, every starter fails and every solution passes."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def expect(verdict: str, solution: str, *checks: str) -> None:
    command = [sys.executable, "-S", "-m", "unittest", *checks]
    env = {**os.environ, "PRACTICE_SOLUTION": solution, "NO_COLOR": "1"}
    output = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True).stderr
    if not output.splitlines()[-1].startswith(verdict):
        sys.exit(f"{output}\nExpected {verdict!r} from {' '.join(command)}")


expect("FAILED (failures=5, skipped=1)", "0")
expect("OK", "1")
for path in sorted(ROOT.glob("katas/*/test_*.py")):
    if path.parent.name != "agents_sdk":  # The one kata that needs a package.
        expect("FAILED (failures=", "0", str(path))
        expect("OK", "1", str(path))
print(f"Python {sys.version.split()[0]}, bare: the starters fail and the solutions pass.")
