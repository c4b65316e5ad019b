"""One kata under check: its code, and the switch between the learner's file and the solution."""

import os
import sys
from functools import cached_property
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from . import guard
from .blame import Table, Verdicts
from .crashes import in_the_whole_file
from .failure import CheckFailed, CourseFault
from .manifest import ROOT, in_course, layout_of

if TYPE_CHECKING:
    from .playbook import Playbook

CHECKED: list[str] = []  # The files that this process has checked.


def use_solution() -> bool:
    switch = os.environ.get("PRACTICE_SOLUTION", "").strip().lower()
    return switch not in ("", "0", "false", "no", "off")


class Package(NamedTuple):
    """A package that a kata can't run without."""

    module: str
    install: str  # The command that installs it.
    distribution: str = ""  # Its name for pip, if only some versions work.
    series: str = ""  # What those versions start with, such as "0.28."

    def missing(self) -> str:
        """What to do if it is not installed in a version that works."""
        found = find_spec(self.module) is not None
        if found and self.distribution:
            from importlib import metadata  # Slow to import, and most katas need none.

            versions = [one.version for one in metadata.distributions(name=self.distribution)]
            if versions and not versions[0].startswith(self.series):
                needed = f"{self.distribution} {self.series}*, not {versions[0]}"
                return f"This kata needs {needed}. To install that version: {self.install}"
            found = bool(versions)
        return "" if found else f"This kata needs a package. To install it: {self.install}"


class Kata:
    """One kata, named by its learner's file: "supervisor.py" or "katas/routing/routing.py"."""

    def __init__(
        self,
        learner_file: str,
        playbook: "Playbook[Any] | None" = None,
        needs: Package | None = None,
        half_points: bool = False,
    ) -> None:
        self.layout = layout_of(learner_file)
        self.playbook = playbook
        self.needs = needs
        self.half_points = half_points  # In grading, a TODO's first checks earn half a point.
        self.readme = self.layout.readme
        self.command = self.layout.command
        self.file = self.layout.solution if use_solution() else learner_file
        self.path = in_course(self.file)
        self.scenarios: list[str] = []  # The scenario files that its checks play.
        self.scenario_of: dict[str, str] = {}  # The same files, by the name of their check.
        self.notes: list[str] = []  # Where those came from, if they are not simply its own.
        self.verdicts = Verdicts(playbook.table if playbook else Table())

    def with_code(self, path: str) -> "Kata":
        """The same kata, on the code in another file."""
        other = Kata(self.layout.learner, self.playbook, self.needs)
        other.file, other.path = path, os.path.abspath(path)
        return other

    @cached_property
    def missing(self) -> str:
        """What to install before this kata can run, if anything."""
        return self.needs.missing() if self.needs else ""

    @cached_property
    def _code(self) -> CodeType:
        # Compiled here, because Python's cache can miss two saves within one second.
        try:
            with open(self.path, encoding="utf-8-sig") as file:
                source = file.read()
        except OSError as error:
            raise CourseFault(f"Can't read {self.file}: {error.strerror}.") from None
        except UnicodeDecodeError:
            failure = in_the_whole_file(f"{self.file} is not UTF-8. Save it as UTF-8.")
            raise CheckFailed(failure) from None
        guard.watched.add(self.path)
        return compile(source, self.path, "exec", dont_inherit=True)

    def load(self) -> ModuleType:
        """A fresh copy of the code under test, with nothing left in it from another check."""
        file = self.layout.solution if use_solution() else self.layout.learner
        module = ModuleType(file.removesuffix(".py").replace("/", "."))
        module.__file__ = self.path
        module.__package__ = module.__name__.rpartition(".")[0]
        sys.modules[module.__name__] = module  # Dataclasses look their module up here.
        exec(self._code, vars(module))
        return module

    def next_step(self) -> str:
        where = "" if os.path.samefile(os.curdir, ROOT) else " in the course's top folder"
        return f"Edit {self.file} (hints: {self.readme}), then run{where}: {self.command}"
