"""What the maintainers' tests share: a scratch copy of the course, and ways to run it."""

import atexit
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from supervisor_kata.harness import manifest

from coach.answers import fill
from tests.release.upgrade_steps import UPGRADE_STEPS

ROOT = Path(__file__).resolve().parent.parent
KATAS = manifest.names(ROOT)
# These change what pytest and unittest print. With the first two, pytest repeats each failure.
CHANGES_OUTPUT = "CI", "BUILD_NUMBER", "PYTEST_ADDOPTS", "FORCE_COLOR", "PY_COLORS", "PYTHON_COLORS"
SLOWS_EACH_START = "PYTHONDONTWRITEBYTECODE"


def need(condition, what):
    """Skip on a machine that lacks something, except in CI, which must have it."""
    if not condition:
        (pytest.fail if os.environ.get("REQUIRE_SERVICES") else pytest.skip)(f"needs {what}")


def environment(**more):
    """A learner's terminal, whatever the machine that runs the tests has set."""
    clean = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith("PRACTICE_") and key not in (*CHANGES_OUTPUT, SLOWS_EACH_START)
    }
    return clean | {"PYTHONIOENCODING": "utf-8", "COLUMNS": "100"} | more


def run(*command, cwd, stdin="", **env):
    """Run a command; `.stdout` holds both of its streams."""
    return subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=environment(**env),
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=600,
    )


def learner_file(kata):
    return manifest.layout(kata).learner


def checks_file(kata):
    return manifest.layout(kata).checks


def solution(kata="control"):
    return (ROOT / manifest.layout(kata).solution).read_text("utf-8")


def edited(text, *edits):
    """Apply old, new, old, new..., where each old text stands exactly once."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert text.count(old) == 1, f"{old!r} stands {text.count(old)} times"
        text = text.replace(old, new)
    return text


def upgraded(released):
    """A released solution, after the changelog's upgrade steps."""
    text = released.read_text("utf-8")
    for old, new in UPGRADE_STEPS.get(released.stem, ()):
        text = edited(text, old, new)
    return text


def bare(kata):
    """Python's flags for a run with nothing installed, where the kata and TOML allow it."""
    need(kata != "agents_sdk" or find_spec("agents"), "openai-agents")
    return ["-S"] if kata != "agents_sdk" and sys.version_info >= (3, 11) else []


def coach(*arguments, cwd, **options):
    return run(sys.executable, "-m", "coach", *arguments, cwd=cwd, PYTHONPATH=str(ROOT), **options)


def start(*command, cwd, **env):
    """Start a command, with both of its streams on `.stdout`."""
    return subprocess.Popen(
        [str(word) for word in command],
        cwd=cwd,
        env=environment(PYTHONUNBUFFERED="1", **env),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def eventually(condition):
    """Wait for something that another process does. The limit only keeps a failure from hanging."""
    for _ in range(6000):
        if result := condition():
            return result
        time.sleep(0.02)
    pytest.fail("it never happened")


def alive(pid):
    """Linux only. A zombie that nobody has reaped is not alive."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@cache
def _clean_course():
    """Made once a process. Its compiled files make each of the many runs start sooner."""
    scratch = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    left_out = ".*", "__pycache__", "tests", "coach", "supervisor_kata", "examples", "dist"
    path = shutil.copytree(ROOT, Path(scratch, "course"), ignore=shutil.ignore_patterns(*left_out))
    compileall.compile_dir(path, quiet=1)
    for kata in KATAS:  # Whatever a maintainer has tried in the checkout, start clean.
        (path / learner_file(kata)).write_text(fill(solution(kata), {}), "utf-8")
    return path


class Course:
    def __init__(self, path):
        self.path = shutil.copytree(_clean_course(), path)

    def write(self, code, kata="control"):
        (self.path / learner_file(kata)).write_text(code, "utf-8")

    def python(self, *arguments, **options):
        return run(sys.executable, *arguments, cwd=self.path, **options)

    def unittest(self, *arguments, kata="control", **env):
        target = [] if kata == "control" else [checks_file(kata)]
        return self.python(*bare(kata), "-m", "unittest", "-v", *target, *arguments, **env)

    def report(self, kata="control", hypothesis=False):
        module = manifest.layout(kata).module
        flags = [] if hypothesis else bare(kata)
        result = self.python(*flags, "-m", "harness.report", module, "report.json")
        assert result.returncode == 0, result.stdout
        return json.loads((self.path / "report.json").read_text("utf-8"))

    def checks(self, kata="control", **options):
        return self.report(kata, **options)["checks"]

    def verdicts(self, kata="control"):
        return {one["todo"]: one["verdict"] for one in self.report(kata)["todos"]}

    def failures(self, kata="control", **options):
        return [c for c in self.checks(kata, **options) if c["status"] in ("failed", "error")]
