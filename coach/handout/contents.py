"""The files of a hand-out: a course that needs only Python, and no installed package."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from coach.course import BUNDLED, FIRST, Course, Kata, Problem, read_text
from coach.files import Files, has_content, put
from coach.handout import example, leaks, needs, pages
from coach.handout.record import SETTINGS, in_order
from coach.handout.scenarios import FOLDER, Mix

DOCS = Path("docs")
LEARNERS_DOCS = ("coach", "glossary", "scenarios")
INSTRUCTORS_DOCS = ("adding-a-kata", "grading", "teaching")
# These files come from the coach's own copy, because an instructor's settings may be private.
EDITOR_FILES = (".vscode/settings.json", "harness/all_checks.py")
DESK_NEEDS = {FIRST, "routing", "evaluation", "sessions", "context", "failures", "teamwork"}
DESK_NEEDS |= {"approvals", "endpoint", "agents_sdk"}

PYPROJECT = """\
[tool.coach]
# The course, in order.
# "control" is the top-level kata. Every other kata lives in katas/<name>/.
katas = {katas}

[tool.pytest.ini_options]
testpaths = ["{first_checks}"]
consider_namespace_packages = true
pythonpath = ["."]
"""


def _read(root: Path, *names: str) -> Files:
    return {Path(name): (root / name).read_bytes() for name in names if (root / name).is_file()}


def _settings(katas: list[Kata], others: Sequence[str] = ()) -> Files:
    listed = json.dumps([*(kata.name for kata in katas), *others])
    settings = PYPROJECT.format(katas=listed, first_checks=katas[0].checks.as_posix())
    return {SETTINGS: settings.encode()}


def check_files(course: Course, katas: list[Kata]) -> Files:
    """The files that the katas' checks need, except the scenarios/ folder.

    Each learner's file contains its starter.
    """
    return needs.needed(course, katas, solutions=False) | _settings(katas)


def hand_out(
    course: Course, katas: list[Kata], solutions: bool, mixed: Mix, others: Sequence[str] = ()
) -> tuple[Files, list[Path]]:
    """Returns the hand-out's files, and the course's files that no kata needs.

    `others` are katas that an earlier hand-out has, and that this course does not have. They stay
    in the list of katas, and they may use any part of the harness.
    """
    more = needs.harness_modules(course) if others else []
    if DESK_NEEDS.issubset(kata.name for kata in katas):
        more.append(needs.DESK / "__main__.py")
    files = needs.needed(course, katas, solutions, more) | _settings(katas, others)
    files |= _read(BUNDLED, *EDITOR_FILES)
    for path, content in mixed.files.items():
        is_played = mixed.owners[path] != FIRST or needs.FIRST_PLAYBOOK in files
        if is_played or path in mixed.earlier:
            files[path] = content
    for kata in katas:
        if kata.solution not in files:
            files[kata.starter_copy] = files[kata.learner]
    _add_pages(files, course, katas, solutions, mixed)
    if not solutions and (found := leaks.among(files, course)):
        raise Problem(
            f"Nothing was written, because {found[0].as_posix()} contains the answer to a TODO. "
            "Remove the answer. In a Markdown page, you can instead put the answer between the "
            "lines <!-- with solutions --> and <!-- end -->."
        )
    return files, _left_out(course, katas, files, mixed)


def _left_out(course: Course, katas: list[Kata], files: Files, mixed: Mix) -> list[Path]:
    """The files that the instructor may be surprised not to find in the hand-out.

    For example, the files of katas that were not chosen are not listed.
    """
    folders = {kata.learner.parent for kata in course.katas} - {Path()}
    chosen = {kata.learner.parent for kata in katas}
    accounted_for = {file.resolve() for file in (*mixed.places, *mixed.in_subfolders)}

    def is_expected(path: Path) -> bool:
        top = Path(*path.parts[:2])
        if top in folders:
            return top not in chosen or path == top / "solution.py"
        if FOLDER in path.parents:
            return path.suffix.lower() == ".toml"
        is_code_or_a_page = path.suffix in (".py", ".md", ".svg") or path == needs.EXAMPLE
        return is_code_or_a_page and needs.is_built_in(path)

    return [
        path
        for top in (needs.KATAS, FOLDER, needs.HARNESS, needs.DESK, DOCS)
        for path in needs.files_under(course.root, top)
        if path not in files
        and not is_expected(path)
        and (course.root / path).resolve() not in accounted_for
    ]


def _add_pages(
    files: Files, course: Course, katas: list[Kata], solutions: bool, mixed: Mix
) -> None:
    """The changelog is never added, because it says how to correct the answers to the katas."""
    names = {kata.name for kata in katas}
    needs_the_judge = solutions or not names.isdisjoint({"tool_calls", "capstone"})
    is_wanted = {
        **dict.fromkeys(LEARNERS_DOCS, True),
        **dict.fromkeys(INSTRUCTORS_DOCS, solutions),
        **dict.fromkeys(("desk", "desk-reference"), needs.DESK / "__main__.py" in files),
        "evaluation": "evaluation" in names,
        # This page shows the answers to agents_sdk.
        "frameworks": solutions and "agents_sdk" in names,
        **dict.fromkeys(("judge", "judge-reference"), needs_the_judge),
        "live": needs.LIVE / "__main__.py" in files,
    }
    files |= _read(course.root, *(f"docs/{name}.md" for name in is_wanted if is_wanted[name]))
    if FIRST in names:
        readme = example.shown_in(read_text(course.root / "README.md"), course)
        examples = [path.as_posix() for path in mixed.files if mixed.owners[path] == FIRST]
        for named in set(re.findall(r"(?<!/)scenarios/\w+\.toml", readme)) - set(examples):
            readme = readme.replace(named, f'"{examples[0]}"') if examples else readme
    else:
        readme = "# supervisor-kata\n\nStart with [the list of katas](katas/README.md).\n"
    files[Path("README.md")] = readme.encode()
    # A link to a folder stays too. In a hand-out that serves as a course, it declares the folder.
    present = {*files, *(path.parent for path in files)}
    if FIRST not in names:
        present.remove(Path("README.md"))  # Links to it are about kata 1.
    for path in files:
        if path.suffix == ".md":
            text = pages.without_marked_parts(path, files[path], solutions)
            files[path] = pages.without_dead_links(path, text, present).encode()


def write(files: Files, folder: Path) -> None:
    """Write all the files. If a file already exists or can't be written, write no file."""
    parents = {parent for path in files for parent in (folder / path).parents}
    taken = [folder / path for path in files if os.path.lexists(folder / path)]
    # An earlier run that was killed may have left identical files.
    if not (folder / SETTINGS).exists():
        taken = [path for path in taken if not has_content(path, files[path.relative_to(folder)])]
    taken += [path for path in parents if path.is_file()]
    if taken:
        more = f" and {len(taken) - 1} more" if len(taken) > 1 else ""
        advice = ". To add to a hand-out, use --update" * (folder / "harness").is_dir()
        raise Problem(
            f"Nothing was written, because this path already exists: {taken[0]}{more}{advice}"
        )
    new_folders = sorted((path for path in parents if not path.exists()), reverse=True)
    new_files = [path for path in in_order(files) if not (folder / path).exists()]
    try:
        for path in new_files:
            put(folder / path, files[path])
    except BaseException:
        for path in new_files:
            with suppress(OSError):
                (folder / path).unlink()
        for path in new_folders:
            with suppress(OSError):
                path.rmdir()
        raise
