"""Finds a course and its katas' files. pyproject.toml lists the katas."""

import sys
from dataclasses import dataclass
from pathlib import Path

from coach import answers

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FIRST = "control"  # The one kata that lives at the top of the course.
STARTERS = ".starters"  # Where a course without solutions keeps its clean files.


class Problem(Exception):
    """Something for the user to put right. Shown without a traceback."""


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@dataclass(frozen=True)
class Kata:
    """Its paths are relative to the course's `root`."""

    root: Path
    name: str

    @property
    def learner(self) -> Path:
        if self.name == FIRST:
            return Path("supervisor.py")
        return Path("katas", self.name, f"{self.name}.py")

    @property
    def checks(self) -> Path:
        return self.learner.with_name(f"test_{self.learner.name}")

    @property
    def solution(self) -> Path:
        return self.learner.with_name("solution.py")

    @property
    def readme(self) -> Path:
        return self.learner.with_name("README.md")

    @property
    def clean_copy(self) -> Path:
        return Path(STARTERS, self.learner.name)

    def starter(self) -> str:
        """Never the learner's file, which may hold their work."""
        if (self.root / self.clean_copy).exists():
            return read_text(self.root / self.clean_copy)
        solution = read_text(self.root / self.solution)
        if not answers.answers(solution):
            raise Problem(f"{self.solution} has no BEGIN SOLUTION marks to make a starter from.")
        return answers.starter(solution)


@dataclass(frozen=True)
class Course:
    root: Path
    katas: list[Kata]

    def kata(self, name: str) -> Kata:
        for kata in self.katas:
            if kata.name == name.lower():
                return kata
        names = ", ".join(kata.name for kata in self.katas)
        raise Problem(f"There is no kata {name!r}. This course has: {names}.")


def _course_at(folder: Path) -> Course | None:
    file = folder / "pyproject.toml"
    if not (file.is_file() and (folder / "harness" / "report.py").is_file()):
        return None
    try:
        names = tomllib.loads(read_text(file))["tool"]["coach"]["katas"]
    except tomllib.TOMLDecodeError as error:
        raise Problem(f"{file}: {error}") from None
    except (KeyError, TypeError):
        names = None
    if not names or not isinstance(names, list) or not all(str(n).isidentifier() for n in names):
        raise Problem(f'{file} needs the katas\' names under [tool.coach]: katas = ["control"]')
    return Course(folder, [Kata(folder, name) for name in names])


def find(or_bundled: bool = False) -> Course:
    """The course around the current folder, or else, if allowed, the coach's own copy."""
    folders = [Path.cwd(), *Path.cwd().parents]
    if or_bundled:
        package = Path(__file__).resolve().parent
        folders += [package / "data", package.parent]  # In a wheel, and in a checkout.
    for folder in folders:
        if course := _course_at(folder):
            return course
    raise Problem("This folder is not inside a course. To make one: coach init DIR")
