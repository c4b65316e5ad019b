"""Adds katas and corrected checks to a course's folder. It never changes a learner's file.

update.pyz contains a copy of this module, so this module imports only the standard library and the
other modules in update.pyz.
"""

import difflib
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from coach.files import Files, first_free, has_content, put
from coach.handout.record import RECORD, SETTINGS, Record, in_order, recorded

PAYLOAD = "course/"  # The folder of the course's files in update.pyz.
CHANGELOG = Path("CHANGELOG.md")  # Older hand-outs contain this file, and it reveals answers.
STARTERS = Path(".starters")
DIFF = "starters.diff"
# A regex, because Python 3.10 has no TOML reader.
KATA_OF_A_SCENARIO = re.compile(rb"""(?m)^\W*kata\s*=\s*["'](\w+)""")


class Plan(NamedTuple):
    """What an update does to each file."""

    added: list[Path]
    replaced: list[Path]
    removed: list[Path]
    backed_up: list[Path]  # Copied to .backups/ before they are replaced or removed.
    left: list[Path]  # Edited in this folder, and unchanged in the course.


def apply(files: Files, record: Record, folder: Path) -> list[str]:
    """Bring the folder up to date, and say what was done. It is safe to run this again."""
    before = recorded(folder)
    plan = _plan(files, record, before, folder)
    backups = first_free(lambda number: folder / ".backups" / f"update-{number}")
    for path in plan.backed_up:
        put(backups / path, (folder / path).read_bytes())
    if diff := _diff_of_the_starters(plan, files, folder):
        put(backups / DIFF, diff.encode())
    for path in plan.removed:
        (folder / path).unlink()
    for path in in_order(plan.added + plan.replaced):
        put(folder / path, files[path])
    kept_hashes = {
        name: sha for name, sha in before.sha256.items() if Path(name) not in plan.removed
    }
    put(folder / RECORD, replace(record, sha256=kept_hashes | record.sha256).content())
    return [
        _headline(plan, folder),
        *_about_the_learners_files(plan, files, record, before, backups),
        *_about_the_other_files(plan, before, backups),
        *_checks_to_run_again(plan, files, record),
    ]


def _plan(files: Files, record: Record, before: Record, folder: Path) -> Plan:
    def was_edited(path: Path) -> bool:
        return not before.lists(path, (folder / path).read_bytes())

    added = [path for path in files if not os.path.lexists(folder / path)]
    removed = _stale(files, record, before, folder)
    differing = _differing(files, record, folder)
    # If the course has not changed a file since the hand-out, then the learner has edited it.
    replaced = [path for path in differing if not before.lists(path, files[path])]
    left = [path for path in differing if path not in replaced and was_edited(path)]
    backed_up = list(filter(was_edited, replaced + removed))
    if before.course is None:  # The course that made the hand-out may be gone.
        backed_up = sorted({*backed_up, *replaced})
    return Plan(added, replaced, removed, backed_up, left)


def _stale(files: Files, record: Record, before: Record, folder: Path) -> list[Path]:
    """The files that the course no longer has. They are removed, so that they can't run."""
    harness = (path.relative_to(folder) for path in (folder / "harness").rglob("*.py"))
    earlier = {*map(Path, before.sha256), *map(Path, record.retired), *harness}
    katas = {Path(name).parent for name in record.learner_files} - {Path()}
    renewed = katas.union(map(Path, ("desk", "docs", "harness", "scenarios")))
    return sorted(
        path
        for path in earlier - set(files)
        if (renewed.intersection(path.parents) or path == CHANGELOG)
        and ".." not in path.parts
        and path.name != "solution.py"
        and (folder / path).is_file()
    )


def _differing(files: Files, record: Record, folder: Path) -> list[Path]:
    """The given files whose content in the folder differs from the course's version."""
    given = (path for path in files if path.as_posix() not in record.learner_files)
    return [p for p in given if (folder / p).exists() and not has_content(folder / p, files[p])]


def _diff_of_the_starters(plan: Plan, files: Files, folder: Path) -> str:
    """A diff of the old and new starters.

    A starter says everything that its kata demands, so the diff shows each new demand, and shows no
    answer.
    """
    lines: list[str] = []
    for path in plan.replaced:
        if path.parent == STARTERS:
            old, new = (
                content.decode("utf-8-sig", "replace").splitlines()
                for content in ((folder / path).read_bytes(), files[path])
            )
            names = f"{path.name} (before)", f"{path.name} (now)"
            lines += difflib.unified_diff(old, new, *names, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _headline(plan: Plan, folder: Path) -> str:
    if plan.added or plan.replaced or plan.removed:
        return f"Updated {folder}. The files in which you write your answers were not changed."
    return f"There is nothing new for {folder}." if plan.left else f"{folder} is up to date."


def _about_the_learners_files(
    plan: Plan, files: Files, record: Record, before: Record, backups: Path
) -> list[str]:
    lines = []
    paths = list(map(Path, record.learner_files))
    if new := [path for path in paths if path in plan.added]:
        lines.append(f"New files to work on: {_names(new)}")
    earlier = [path for path in paths if path not in new and path.as_posix() in before.sha256]
    changed = [path for path in earlier if not before.lists(path, files[path])]
    changed += [p for p in paths if STARTERS / p.name in plan.replaced and p not in changed + new]
    if changed:
        lines.append(
            "The course has changed the starter (the given code and comments) of: "
            f"{_names(changed)}"
        )
        if (backups / DIFF).exists():
            lines.append(
                f"Your copy still has the old text. To see the changes, read {backups / DIFF}"
            )
        else:
            new_starter = (
                "the kata's solution.py"
                if record.solutions
                else (f"the new starter in {STARTERS}/")
            )
            lines.append(f"Your copy still has the old text. Compare your copy with {new_starter}")
    return lines


def _checks_to_run_again(plan: Plan, files: Files, record: Record) -> list[str]:
    """The commands to check the folder's earlier katas again, if their checks or scenarios may have
    changed.
    """

    def is_a_scenario_of_an_earlier_kata(path: Path) -> bool:
        named = KATA_OF_A_SCENARIO.search(files[path])
        kata = named[1].decode() if named else ""
        return "scenarios" in path.parts and Path("katas", kata, f"{kata}.py") not in plan.added

    changed = {*plan.replaced, *plan.removed, *filter(is_a_scenario_of_an_earlier_kata, plan.added)}
    changed = {path for path in changed if path.suffix in (".py", ".toml")} - {SETTINGS}
    shared = [path for path in changed if len(path.parts) < 3 or path.parts[0] != "katas"]
    python = "python" if sys.platform == "win32" else "python3"
    commands = [
        f"  {python} -m unittest -v {learner.with_name(f'test_{learner.name}').as_posix()}"
        for learner in map(Path, record.learner_files)
        if learner not in plan.added
        and (shared or any(path.parts[:2] == learner.parts[:2] for path in changed))
    ]
    advice = (
        "Some checks or scenarios have changed, so run the commands below again. If a check "
        "fails, its message says what to do."
    )
    return [advice, *commands] if commands else []


def _about_the_other_files(plan: Plan, before: Record, backups: Path) -> list[str]:
    lines = []
    if scenarios := [path for path in plan.removed if path.suffix == ".toml"]:
        lines.append(
            "These scenarios were removed, because the course no longer has them: "
            f"{_names(scenarios)}"
        )
    if plan.backed_up:
        what = "the replaced files" if before.course is None else _names(plan.backed_up)
        lines.append(f"The previous versions of {what} were saved in {backups}")
    if plan.left:
        lines.append(
            f"These files were not replaced, because you have edited them: {_names(plan.left)}"
        )
        lines.append(
            "Updates for learners and grading use the course's version of these files. To get "
            "the course's version, delete your version and run the update again."
        )
    return lines


def _names(paths: list[Path]) -> str:
    return ", ".join(path.as_posix() for path in paths)


def is_project(folder: Path) -> bool:
    """True for a clone of supervisor-kata, which git updates."""
    return (folder / "coach" / "cli.py").exists() or (folder / "tests" / "attempts").exists()
