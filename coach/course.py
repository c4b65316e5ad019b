"""Finds a course and the files of its katas. harness/manifest.py defines the paths."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from coach import answers
from coach.bundled import manifest

FIRST = manifest.FIRST
BUNDLED = Path(manifest.ROOT).resolve()  # The coach's own copy of the course.
STARTERS = ".starters"  # A course without solutions keeps its starters in this folder.


class Problem(Exception):
    """A problem that the user must correct. The coach shows it without a traceback."""


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def hidden_module_warning(root: Path) -> str:
    """A warning if a file such as json.py in the course's top folder hides a Python module.

    Returns "" if there is no such file.
    """
    modules = [*root.glob("*.py"), *(file.parent for file in root.glob("*/__init__.py"))]
    return manifest.hidden_modules(path.name for path in modules)


def defined_names(source: str) -> set[str]:
    """The names of a file's top-level functions and classes. The file may be invalid Python."""
    return set(re.findall(r"(?m)^(?:async def|def|class) +(\w+)", source)) - {"load_tests"}


@dataclass(frozen=True)
class Kata:
    """One kata of a course. All its paths are relative to the course's `root`."""

    root: Path
    name: str

    @property
    def learner(self) -> Path:
        return Path(manifest.layout(self.name).learner)

    @property
    def checks(self) -> Path:
        return Path(manifest.layout(self.name).checks)

    @property
    def solution(self) -> Path:
        return Path(manifest.layout(self.name).solution)

    @property
    def readme(self) -> Path:
        return Path(manifest.layout(self.name).readme)

    @property
    def scenarios(self) -> Path:
        return Path(manifest.layout(self.name).scenarios)

    @property
    def starter_copy(self) -> Path:
        return Path(STARTERS, self.learner.name)

    def starter(self) -> str:
        """The text of the starter.

        It is never read from the learner's file, which may contain the learner's work.
        """
        if (self.root / self.starter_copy).exists():
            return read_text(self.root / self.starter_copy)
        solution = read_text(self.root / self.solution)
        if not answers.answers(solution):
            raise Problem(
                f"The coach can't make a starter, because {self.solution} has no BEGIN SOLUTION "
                "markers."
            )
        return answers.starter(solution)


@dataclass(frozen=True)
class Course:
    root: Path
    katas: list[Kata]
    # False if the current folder is in no course, so that the coach uses its own copy.
    contains_cwd: bool = True

    @property
    def described(self) -> str:
        return f"{self.root} (the coach's own copy)" if self.root == BUNDLED else str(self.root)

    def starters(self) -> dict[str, str]:
        """The starters, by kata name. A kata that is still being written may have no starter."""
        found = {}
        for kata in self.katas:
            with suppress(Problem, OSError):
                found[kata.name] = kata.starter()
        return found

    def kata(self, name: str) -> Kata:
        for kata in self.katas:
            if kata.name == name.lower():
                return kata
        names = ", ".join(kata.name for kata in self.katas)
        raise Problem(f"There is no kata {name!r}. The katas of this course are: {names}.")


def course_at(folder: Path) -> Course | None:
    if not all((folder / name).is_file() for name in ("pyproject.toml", "harness/report.py")):
        return None
    try:
        return Course(folder, [Kata(folder, name) for name in manifest.names(folder)])
    except ValueError as error:
        raise Problem(str(error)) from None


def find(or_bundled: bool = False, other_than: Path | None = None) -> Course:
    """The course that contains the current folder.

    If there is no such course and `or_bundled` is true, returns the coach's own copy.
    """
    for folder in [Path.cwd(), *Path.cwd().parents]:
        if folder != other_than and (course := course_at(folder)):
            return course
    if or_bundled and (course := course_at(BUNDLED)):
        return replace(course, contains_cwd=False)
    raise Problem(
        "This folder is not inside a course. Go to your course's folder, or create a course "
        "with: coach init DIR"
    )
