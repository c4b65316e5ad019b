import shutil
import subprocess
import threading
from contextlib import contextmanager

import pytest

from tests.support import ROOT, Course
from tests.windows import wine

SECONDS = 600  # Only keeps a failure from hanging.


class WindowsCourse(Course):
    """A course whose commands run on Windows CPython."""

    def __init__(self, path):
        self.path = path

    @contextmanager
    def started(self, *arguments, **env):
        """The process's `.stdout` has both of its streams."""
        with subprocess.Popen(
            wine.command(*arguments),
            cwd=self.path,
            env=wine.learners_environment(**env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            (limit := threading.Timer(SECONDS, process.kill)).start()
            try:
                yield process
            finally:
                limit.cancel()
                process.kill()

    def python(self, *arguments, stdin="", **env):
        with self.started(*arguments, **env) as process:
            output, _ = process.communicate(stdin)
        return subprocess.CompletedProcess(arguments, process.returncode, output)

    def redirected(self, *arguments):
        """The bytes that a shell's `>` gets."""
        options = {"cwd": self.path, "env": wine.learners_environment(), "timeout": SECONDS}
        command = wine.command(*arguments)
        return subprocess.run(command, input=b"", capture_output=True, **options).stdout

    def coach(self, *arguments, **options):
        return self.python("-m", "coach", *arguments, PYTHONPATH=wine.windows_path(ROOT), **options)


@pytest.fixture(scope="session")
def compiled_course(tmp_path_factory):
    """Compiled once by Windows CPython, so that each copy starts sooner."""
    course = WindowsCourse(Course(tmp_path_factory.mktemp("compiled") / "course").path)
    result = course.python("-m", "compileall", "-q", "harness", "katas")
    assert result.returncode == 0, result.stdout
    return course.path


@pytest.fixture
def course(compiled_course, tmp_path):
    """In a folder whose name has a space and an accent, as many home folders do."""
    return WindowsCourse(shutil.copytree(compiled_course, tmp_path / "Zoë's course"))
