"""Compares the judge's time on each example with an earlier release:  make benchmark-examples"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from zipfile import ZipFile

ROOT = Path(__file__).parents[2]
RELEASE = "8652ee1"
ROUNDS = 3


def unpack_release(folder):
    archive = folder / "release.zip"
    subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=ROOT, check=True)
    with ZipFile(archive) as files:
        files.extractall(folder)


def judged(tree, example, *options):
    """Run the judge of the source folder `tree` on that folder's example. Return the report."""
    command = [sys.executable, "-m", "coach", "judge", f"examples/{example}", "--json", *options]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    done = subprocess.run(command, cwd=tree, env=environment, capture_output=True, check=True)
    return json.loads(done.stdout)


def main():
    with tempfile.TemporaryDirectory() as folder:
        unpack_release(release := Path(folder))
        for example in sorted(path.name for path in ROOT.glob("examples/[ot]*.py")):
            now, before = [], []
            for _ in range(ROUNDS):  # Alternate, so that a busy machine slows both judges equally.
                now.append(judged(ROOT, example, "--agent", "transfer_to_*")["seconds"])
                before.append(judged(release, example)["seconds"])
            times = f"{median(now):.1f} / {median(before):.1f} s"
            print(f"{median(now) / median(before):5.2f}x  {example} / {RELEASE}  ({times})")


if __name__ == "__main__":
    main()
