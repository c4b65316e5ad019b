import sys

# `python -m` puts the current folder first in sys.path. There, a learner's json.py would hide
# Python's own json module. So move the current folder to just before the installed packages.
packages = [at for at, folder in enumerate(sys.path) if folder.endswith("-packages")]
sys.path.insert(min(packages, default=len(sys.path)) - 1, sys.path.pop(0))

from coach.cli import main  # noqa: E402

sys.exit(main())
