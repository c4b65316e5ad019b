"""Finds the files of a course that its katas need. A hand-out gets only these files.

A kata needs its standard files, such as its checks and its README. It also needs every file that a
needed file refers to: by an import, by a path in the code, or by a link in a page.
docs/adding-a-kata.md describes the rule.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from coach.course import BUNDLED, FIRST, Course, Kata
from coach.files import Files
from coach.handout import pages, references

TOP_FILES = tuple(map(Path, ("conftest.py", "fake_model.py", "specialists.py", "katas/README.md")))
HARNESS, KATAS, DESK = Path("harness"), Path("katas"), Path("desk")
LIVE = HARNESS / "live"
FIRST_PLAYBOOK, EXAMPLE = HARNESS / "loop/playbook.py", HARNESS / "loop/story.toml"
# Only some katas use these folders.
OPTIONAL = {HARNESS / name for name in ("chat", "judge", "live", "loop")}


def files_under(root: Path, folder: Path) -> list[Path]:
    """The files in the folder and its subfolders, as paths in the course.

    Hidden files and compiled code are left out.
    """
    found = []
    for parent, folders, names in os.walk(root / folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        place = Path(parent).relative_to(root)
        found += [place / name for name in names if not name.startswith(".")]
    return sorted(path for path in found if (root / path).is_file())


def is_built_in(path: Path) -> bool:
    """Whether the coach's own copy of the course has a file or a folder of this name."""
    return (BUNDLED / path).exists()


def needed(course: Course, katas: list[Kata], solutions: bool, more: Iterable[Path] = ()) -> Files:
    """The files that the katas need, the files in `more`, and the files that `more` needs.

    Each learner's file contains its starter. The files of the course's scenarios/ folder are not
    included: see scenarios.py.
    """
    search = _Search(course, katas, solutions)
    for kata in katas:
        search.add_kata(kata)
    has_live_runs = any(kata.name == FIRST or _live(kata) in search.files for kata in katas)
    unused = OPTIONAL - {LIVE} if has_live_runs else OPTIONAL
    search.take(path for path in harness_modules(course) if path.parent not in unused)
    search.take([*TOP_FILES, *more])
    if FIRST_PLAYBOOK in search.files:
        search.take([EXAMPLE])
    return dict(sorted(search.files.items()))


def harness_modules(course: Course) -> list[Path]:
    """The built-in modules of the harness.

    A module that an instructor has added is handed out only if a needed file imports it.
    """
    paths = files_under(course.root, HARNESS)
    return [path for path in paths if path.suffix == ".py" and is_built_in(path)]


def _live(kata: Kata) -> Path:
    return kata.learner.parent / "checks/live.py"


class _Search:
    """Collects files, and the files that they refer to."""

    def __init__(self, course: Course, katas: list[Kata], solutions: bool) -> None:
        self.root, self.solutions = course.root, solutions
        self.folders = {kata.learner.parent: kata for kata in katas if kata.name != FIRST}
        self.files: Files = {}
        # References to a solution or to a learner's file are not followed, because these files may
        # contain answers.
        self.available = {
            *(path for top in (HARNESS, KATAS, DESK) for path in files_under(self.root, top)),
            *(path for path in TOP_FILES if (self.root / path).is_file()),
        } - {path for kata in course.katas for path in (kata.learner, kata.solution)}

    def add_kata(self, kata: Kata) -> None:
        self._add(kata.learner, kata.starter().encode())
        if (self.root / kata.solution).is_file():
            solution = (self.root / kata.solution).read_bytes()
            # A correct answer may use these files.
            self.take(self._used_by_code(kata.solution, solution))
            if self.solutions:
                self.files[kata.solution] = solution
        if kata.name == FIRST:
            self._add(kata.checks, (self.root / kata.checks).read_bytes())
            return
        command = kata.learner.with_name("__main__.py")
        self.take([kata.checks, kata.readme, command, _live(kata), kata.scenarios / "README.md"])
        self.take(path for path in self._in(kata.scenarios) if path.suffix.lower() == ".toml")

    def take(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path in self.available and path not in self.files:
                self._add(path, (self.root / path).read_bytes())

    def _add(self, path: Path, content: bytes) -> None:
        self.files[path] = content
        if path.suffix == ".py":
            self.take(folder / "__init__.py" for folder in path.parents)
            self.take(self._used_by_code(path, content))
        elif path.suffix == ".md" and (kata := self._kata_of(path)):
            text = pages.without_marked_parts(path, content, self.solutions)
            self.take(self._in_the_kata(kata, pages.linked_from(path, text)))

    def _used_by_code(self, path: Path, source: bytes) -> Iterator[Path]:
        found = references.of(path, source)
        yield from found.modules
        yield from filter(self._kata_of, found.module_names)
        if kata := self._kata_of(path):
            starts = {Path(), path.parent, kata.learner.parent, kata.scenarios}
            named = (os.path.normpath(start / name) for start in starts for name in found.paths)
            yield from self._in_the_kata(kata, map(Path, named))
        # The data files of a harness module are in the module's folder.
        elif HARNESS in path.parents:
            yield from (path.parent / name for name in found.paths if not name.endswith(".py"))

    def _in_the_kata(self, kata: Kata, targets: Iterable[Path]) -> Iterator[Path]:
        """The files that these links or paths mean. Targets outside the kata are ignored."""
        for target in targets:
            if kata.learner.parent in target.parents and target != kata.scenarios:
                yield from [target] if target in self.available else self._of_folder(target)

    def _of_folder(self, folder: Path) -> list[Path]:
        """The files to hand out from a folder.

        If the folder has Python files, only they count. If it has built-in files, only they count.
        """
        paths = self._in(folder)
        paths = [path for path in paths if path.suffix == ".py"] or paths
        return list(filter(is_built_in, paths)) or paths

    def _in(self, folder: Path) -> list[Path]:
        return [path for path in self.available if path.parts[:-1] == folder.parts]

    def _kata_of(self, path: Path) -> Kata | None:
        return self.folders.get(Path(*path.parts[:2]))
