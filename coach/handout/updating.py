"""Adds katas and fixed checks to a course folder. It never changes a learner's file.

update.pyz holds a copy, so it imports only what update.pyz also holds.
"""

import difflib
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from coach.files import Files, first_free, holds, put
from coach.handout.record import RECORD, SETTINGS, Record, in_order, recorded

PAYLOAD = "course/"  # The folder of the course's files in update.pyz.
CHANGELOG = Path("CHANGELOG.md")  # Earlier hand-outs have it, and it gives answers away.
STARTERS = Path(".starters")
DIFF = "starters.diff"
KATA_OF_A_SCENARIO = re.compile(rb"""(?m)^\W*kata\s*=\s*["'](\w+)""")  # Python 3.10 reads no TOML.


class Plan(NamedTuple):
    """What an update does to each file."""

    added: list[Path]
    replaced: list[Path]
    removed: list[Path]
    backed_up: list[Path]  # Before they are replaced or removed.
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
    still = {name: sha for name, sha in before.sha256.items() if Path(name) not in plan.removed}
    put(folder / RECORD, replace(record, sha256=still | record.sha256).content())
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
    # If the course still has what it handed out, then the difference is the learner's edit.
    replaced = [path for path in differing if not before.lists(path, files[path])]
    left = [path for path in differing if path not in replaced and was_edited(path)]
    backed_up = list(filter(was_edited, replaced + removed))
    if before.course is None:  # The course that made the hand-out may be gone.
        backed_up = sorted({*backed_up, *replaced})
    return Plan(added, replaced, removed, backed_up, left)


def _stale(files: Files, record: Record, before: Record, folder: Path) -> list[Path]:
    """The course's earlier files that `files` no longer has. Left there, they could still run."""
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
    """The given files that the folder has, with another content."""
    given = (path for path in files if path.as_posix() not in record.learner_files)
    return [p for p in given if (folder / p).exists() and not holds(folder / p, files[p])]


def _diff_of_the_starters(plan: Plan, files: Files, folder: Path) -> str:
    """A starter is its kata's whole contract, so this shows what is new, and shows no answer."""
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
        return f"Updated {folder}. No learner's file was changed."
    return f"There is nothing new for {folder}." if plan.left else f"{folder} is up to date."


def _about_the_learners_files(
    plan: Plan, files: Files, record: Record, before: Record, backups: Path
) -> list[str]:
    lines = []
    paths = list(map(Path, record.learner_files))
    if new := [path for path in paths if path in plan.added]:
        lines.append(f"New to work on: {_names(new)}")
    earlier = [path for path in paths if path not in new and path.as_posix() in before.sha256]
    changed = [path for path in earlier if not before.lists(path, files[path])]
    changed += [p for p in paths if STARTERS / p.name in plan.replaced and p not in changed + new]
    if changed:
        lines.append(f"The course has changed the given text of: {_names(changed)}")
        if (backups / DIFF).exists():
            lines.append(f"Yours has the earlier text. What has changed is in {backups / DIFF}")
        else:
            clean = "the kata's solution.py" if record.solutions else f"its copy in {STARTERS}/"
            lines.append(f"Yours has the earlier text. Compare it with {clean}")
    return lines


def _checks_to_run_again(plan: Plan, files: Files, record: Record) -> list[str]:
    """For the katas that the folder had already, if their checks or scenarios may have changed."""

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
    advice = "Some checks or scenarios have changed. Run these again. A failure says what to do:"
    return [advice, *commands] if commands else []


def _about_the_other_files(plan: Plan, before: Record, backups: Path) -> list[str]:
    lines = []
    if scenarios := [path for path in plan.removed if path.suffix == ".toml"]:
        lines.append(f"Removed, as the course no longer has them: {_names(scenarios)}")
    if plan.backed_up:
        what = "the replaced files" if before.course is None else _names(plan.backed_up)
        lines.append(f"The earlier versions of {what} are kept in {backups}")
    if plan.left:
        lines.append(f"Edited here, and left as they are: {_names(plan.left)}")
        lines.append(
            "Updates and grading use the course's. For that, delete yours and update again."
        )
    return lines


def _names(paths: list[Path]) -> str:
    return ", ".join(path.as_posix() for path in paths)


def is_project(folder: Path) -> bool:
    """True for a clone of supervisor-kata, which git updates."""
    return (folder / "coach" / "cli.py").exists() or (folder / "tests" / "attempts").exists()
