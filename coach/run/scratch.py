"""Checks one file in a scratch copy of the course, apart from the instructor and the classmates."""

import os
import site
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from coach.course import Kata
from coach.files import Files, holds
from coach.run import results, startup
from coach.run.results import Report, Result

# Python needs these to start and to find its packages. No other variable is passed on.
PASSED_ON = {"PATH", "LANG", "LC_ALL", "LC_CTYPE", "SYSTEMROOT"}
PASSED_ON |= {"PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}
FILE_TIME = 1_000_000_000  # Compiled code fits a file's time, so every copy gets the same one.
CHANGED = "The files of the checks were changed while they ran, by this code or by another program."


@dataclass
class Template:
    """What each copy starts from. It is kept in memory, where no submission can change it."""

    kata: Kata
    files: Files

    def check(self, code: bytes, seconds: float, trusted: bool = False) -> Result:
        return self.run(code, seconds, trusted).result

    def run(
        self, code: bytes, seconds: float, trusted: bool = False, extra: Files | None = None
    ) -> Report:
        """What a `trusted` run compiles is kept, so that later runs start sooner. No `extra` file
        replaces one of the template's."""
        files = (extra or {}) | self.files | {self.kata.learner: code}
        for _ in range(2):  # If it was a classmate's code that changed the copy, try once more.
            with TemporaryDirectory(prefix="coach-", ignore_cleanup_errors=True) as scratch:
                root = Path(scratch, "course")
                _write(files, root)
                kata = replace(self.kata, root=root)
                try:
                    report = results.run_checks(kata, _env(Path(scratch)), seconds)
                except results.OtherFormat:
                    if trusted:
                        raise
                    break  # The course was read before, so this code has written the report.
                if trusted:
                    self.files |= self._compiled(root)
                if all(holds(root / path, content) for path, content in files.items()):
                    return report
        return Report(Result(self.kata.name, self.kata.learner.as_posix(), "error", CHANGED))

    def _compiled(self, root: Path) -> Files:
        learners = f"{self.kata.learner.stem}."
        files = (file for file in root.rglob("*.pyc") if not file.name.startswith(learners))
        return {file.relative_to(root): file.read_bytes() for file in files}


def _write(files: Files, root: Path) -> None:
    for folder in {path.parent for path in files}:
        (root / folder).mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (root / path).write_bytes(content)
        os.utime(root / path, (FILE_TIME, FILE_TIME))


def _env(scratch: Path) -> dict[str, str]:
    """Also makes the folders that the variables name."""
    home, temp, first = scratch / "home", scratch / "temp", scratch / "startup"
    for folder in home, temp, first:
        folder.mkdir()
    (first / "sitecustomize.py").write_bytes(Path(startup.__file__).read_bytes())
    env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    env |= dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temp))
    env["PWD"] = str(scratch / "course")
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(first), os.environ.get("PYTHONPATH"))))
    if site.getusersitepackages() in sys.path:  # After pip install --user, packages are in HOME.
        env["PYTHONUSERBASE"] = site.getuserbase()
    return env | {"PYTHONHASHSEED": "0", "PYTHONBREAKPOINT": "0"}
