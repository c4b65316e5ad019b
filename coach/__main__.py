import sys

# `python -m` puts the current folder first on the path, where a learner's json.py would hide
# Python's own. It moves to just before the installed packages.
packages = [at for at, folder in enumerate(sys.path) if folder.endswith("-packages")]
sys.path.insert(min(packages, default=len(sys.path)) - 1, sys.path.pop(0))

from coach.cli import main  # noqa: E402

sys.exit(main())
