"""Checks one file in a temporary copy of the course.

The copy contains no private files of the instructor, and no work of other learners.
"""

import os
import site
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from coach.course import Kata
from coach.files import Files, has_content
from coach.run import results, startup
from coach.run.results import Report, Result

# Python needs these environment variables to start and to find its packages. The child process
# inherits no other variable.
INHERITED_VARIABLES = {"PATH", "LANG", "LC_ALL", "LC_CTYPE", "SYSTEMROOT"}
INHERITED_VARIABLES |= {"PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}
# A .pyc file is valid only for one modification time of its source, so all copies get this time.
FILE_TIME = 1_000_000_000
CHANGED = (
    "The files of the checks were changed while the checks ran. Either the graded code or "
    "another program changed the files."
)


@dataclass
class Template:
    """The files of each temporary copy.

    They are kept in memory, where no submission can change them.
    """

    kata: Kata
    files: Files

    def check(self, code: bytes, seconds: float, trusted: bool = False) -> Result:
        return self.run(code, seconds, trusted).result

    def run(
        self, code: bytes, seconds: float, trusted: bool = False, extra: Files | None = None
    ) -> Report:
        """Run the checks on `code`.

        The .pyc files of a `trusted` run are kept, so that later runs start faster. A file in
        `extra` never replaces a file of the template.
        """
        files = (extra or {}) | self.files | {self.kata.learner: code}
        for _ in range(2):  # Try twice, because another learner's code may have changed the copy.
            with TemporaryDirectory(prefix="coach-", ignore_cleanup_errors=True) as scratch:
                root = Path(scratch, "course")
                _write(files, root)
                kata = replace(self.kata, root=root)
                try:
                    report = results.run_checks(kata, _env(Path(scratch)), seconds)
                except results.OtherFormat:
                    if trusted:
                        raise
                    # The course's format was accepted earlier, so the graded code wrote this
                    # report.
                    break
                if trusted:
                    self.files |= self._compiled(root)
                if all(has_content(root / path, content) for path, content in files.items()):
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
    """The child's environment. This also creates the folders that the variables name."""
    home, temp, first = scratch / "home", scratch / "temp", scratch / "startup"
    for folder in home, temp, first:
        folder.mkdir()
    (first / "sitecustomize.py").write_bytes(Path(startup.__file__).read_bytes())
    env = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    env |= dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temp))
    env["PWD"] = str(scratch / "course")
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (str(first), os.environ.get("PYTHONPATH"))))
    if site.getusersitepackages() in sys.path:  # After pip install --user, packages are in HOME.
        env["PYTHONUSERBASE"] = site.getuserbase()
    return env | {"PYTHONHASHSEED": "0", "PYTHONBREAKPOINT": "0"}
