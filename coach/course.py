"""Finds a course and its katas' files, which harness/manifest.py lays out."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from coach import answers
from coach.bundled import manifest

FIRST = manifest.FIRST
BUNDLED = Path(manifest.ROOT).resolve()  # The coach's own copy of the course.
STARTERS = ".starters"  # Where a course without solutions keeps its clean files.


class Problem(Exception):
    """Something for the user to put right. Shown without a traceback."""


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def stray_files(root: Path) -> str:
    """What to do about a file such as json.py in a course's top folder, or "" if there is none."""
    modules = [*root.glob("*.py"), *(file.parent for file in root.glob("*/__init__.py"))]
    return manifest.hidden_modules(path.name for path in modules)


def defined_names(source: str) -> set[str]:
    """The functions and classes at the top of a file, which need not be valid Python."""
    return set(re.findall(r"(?m)^(?:async def|def|class) +(\w+)", source)) - {"load_tests"}


@dataclass(frozen=True)
class Kata:
    """Its paths are relative to the course's `root`."""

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
    is_around: bool = True  # False if it is used only because the current folder is in no course.

    @property
    def described(self) -> str:
        return f"{self.root} (the coach's own copy)" if self.root == BUNDLED else str(self.root)

    def starters(self) -> dict[str, str]:
        """By the kata's name. A kata that is still being written may have none."""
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
        raise Problem(f"There is no kata {name!r}. This course has: {names}.")


def course_at(folder: Path) -> Course | None:
    if not all((folder / name).is_file() for name in ("pyproject.toml", "harness/report.py")):
        return None
    try:
        return Course(folder, [Kata(folder, name) for name in manifest.names(folder)])
    except ValueError as error:
        raise Problem(str(error)) from None


def find(or_bundled: bool = False, other_than: Path | None = None) -> Course:
    """The course around the current folder, or else, if allowed, the coach's own copy."""
    for folder in [Path.cwd(), *Path.cwd().parents]:
        if folder != other_than and (course := course_at(folder)):
            return course
    if or_bundled and (course := course_at(BUNDLED)):
        return replace(course, is_around=False)
    raise Problem("This folder is not inside a course. To make one: coach init DIR")
