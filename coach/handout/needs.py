"""Which of a course's files its katas need. No other file of these folders is handed out.

A kata needs the files that every kata has, and then whatever a needed file refers to: by an
import, by a path in its code, or by a link in a page. docs/adding-a-kata.md states the rule.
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
OPTIONAL = {
    HARNESS / name for name in ("chat", "judge", "live", "loop")
}  # Only some katas use one.


def files_under(root: Path, folder: Path) -> list[Path]:
    """At any depth, as paths in the course, without hidden files and compiled code."""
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
    """What the katas need, and `more` with what that needs. Each learner's file is at its start.

    The scenarios of the course's scenarios/ folder are not among these: see scenarios.py.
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
    """The harness's own modules. One that an instructor has added must be imported."""
    paths = files_under(course.root, HARNESS)
    return [path for path in paths if path.suffix == ".py" and is_built_in(path)]


def _live(kata: Kata) -> Path:
    return kata.learner.parent / "checks/live.py"


class _Search:
    """Takes files, and follows their references."""

    def __init__(self, course: Course, katas: list[Kata], solutions: bool) -> None:
        self.root, self.solutions = course.root, solutions
        self.folders = {kata.learner.parent: kata for kata in katas if kata.name != FIRST}
        self.files: Files = {}
        # No reference leads to a solution, or to a learner's file, which may hold answers too.
        self.available = {
            *(path for top in (HARNESS, KATAS, DESK) for path in files_under(self.root, top)),
            *(path for path in TOP_FILES if (self.root / path).is_file()),
        } - {path for kata in course.katas for path in (kata.learner, kata.solution)}

    def add_kata(self, kata: Kata) -> None:
        self._add(kata.learner, kata.starter().encode())
        if (self.root / kata.solution).is_file():
            solution = (self.root / kata.solution).read_bytes()
            self.take(self._used_by_code(kata.solution, solution))  # A right answer may use these.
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
        elif HARNESS in path.parents:  # Its data lies beside it.
            yield from (path.parent / name for name in found.paths if not name.endswith(".py"))

    def _in_the_kata(self, kata: Kata, targets: Iterable[Path]) -> Iterator[Path]:
        """The files that these targets stand for. A page or a path leads into no other kata."""
        for target in targets:
            if kata.learner.parent in target.parents and target != kata.scenarios:
                yield from [target] if target in self.available else self._of_folder(target)

    def _of_folder(self, folder: Path) -> list[Path]:
        """A folder of code gives only its code, and a built-in one only its built-in files."""
        paths = self._in(folder)
        paths = [path for path in paths if path.suffix == ".py"] or paths
        return list(filter(is_built_in, paths)) or paths

    def _in(self, folder: Path) -> list[Path]:
        return [path for path in self.available if path.parts[:-1] == folder.parts]

    def _kata_of(self, path: Path) -> Kata | None:
        return self.folders.get(Path(*path.parts[:2]))
