"""Where a kata's files are, and the switch between the learner's file and the solution."""

import os
import sys
from functools import cached_property
from types import CodeType, ModuleType

from harness import guard
from harness.failure import CRASH, CheckFailed, CourseFault

ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
PYTHON = "python" if sys.platform == "win32" else "python3"

CHECKED: list[str] = []  # The files that this process has checked.


def use_solution() -> bool:
    switch = os.environ.get("PRACTICE_SOLUTION", "").strip().lower()
    return switch not in ("", "0", "false", "no", "off")


class Kata:
    """One kata, named by its learner's file: "supervisor.py" or "katas/routing/routing.py"."""

    def __init__(self, learner_file: str) -> None:
        folder, slash, name = learner_file.rpartition("/")
        self.readme = f"{folder}{slash}README.md"
        self.file = f"{folder}{slash}solution.py" if use_solution() else learner_file
        self.path = os.path.join(ROOT, *self.file.split("/"))
        self.command = f"{PYTHON} -m unittest -v" + (f" {folder}/test_{name}" if folder else "")
        self.readable_checks_failed = False

    @cached_property
    def _code(self) -> CodeType:
        # Compiled here, because Python's cache can miss two saves within one second.
        try:
            with open(self.path, encoding="utf-8-sig") as file:
                source = file.read()
        except OSError as error:
            raise CourseFault(f"Can't read {self.file}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise CheckFailed(None, CRASH, f"{self.file} is not UTF-8. Save it as UTF-8.") from None
        guard.watched.add(self.path)
        return compile(source, self.path, "exec", dont_inherit=True)

    def load(self) -> ModuleType:
        """A fresh copy of the code under test, with nothing left in it from another check."""
        module = ModuleType(self.file.removesuffix(".py").replace("/", "."))
        module.__file__ = self.path
        module.__package__ = module.__name__.rpartition(".")[0]
        sys.modules[module.__name__] = module  # Dataclasses look their module up here.
        exec(self._code, vars(module))
        return module

    def next_step(self) -> str:
        return f"Edit {self.file} (hints: {self.readme}), then run: {self.command}"
