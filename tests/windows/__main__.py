"""Sets up Wine, and runs every check_*.py in this folder. Options go to pytest.

    python -m tests.windows                  all of them
    python -m tests.windows -k breakpoint    only some

pytest itself runs on Linux. Each command that it tests runs on Windows CPython.
"""

import subprocess
import sys
from pathlib import Path

from tests.windows import wine


def main(options):
    if reason := wine.why_not_here():
        print(f"SKIPPED: make windows. Nothing was run under Wine. {reason}")
        return 0
    wine.prepare()
    files = sorted(Path(__file__).parent.glob("check_*.py"))
    with wine.running():
        pytest = sys.executable, "-m", "pytest", "-q", "-rfEs"
        return subprocess.run([*pytest, *files, *options]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
