"""Writes a folder for each learner, with what an instructor needs to review the mark.

Learners do not see these folders.
"""

import shlex
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from coach.bundled import escape, escape_lines
from coach.files import Files
from coach.grade.feedback import title
from coach.grade.marks import Loss, Mark
from coach.lms.downloads import RECORDS_SUFFIX
from coach.lms.sheets import is_device, number

RECORD = Path("record.txt")
HANDED_IN = Path("handed-in")


class Setup(NamedTuple):
    """How the marks were made."""

    course: Path
    versions: dict[str, str]  # The version of each kata's checks and scenarios.
    scenarios: Path | None


def folder_for(sheets: list[Path | None], feedback: Path | None) -> Path | None:
    """The folder for the records: next to the first output, such as week1.records for week1.csv.

    It is never inside the feedback folder, because learners get the files in that folder.
    """
    places = [path.resolve() for path in sheets if path and not is_device(path)]
    if feedback:
        pages = feedback.resolve()
        places = [path for path in places if not path.is_relative_to(pages)] + [pages]
    return places[0].with_suffix(RECORDS_SUFFIX) if places else None


def files(mark: Mark, setup: Setup, folder: Path) -> Files:
    """The record, the graded files and the failing runs, by their path in `folder`."""
    saved: Files = {RECORD: text(mark, setup, folder).encode()}
    for kata, grade in mark.grades.items():
        saved |= {HANDED_IN / path: code for path, code in grade.files.items()}
        for part, loss in grade.losses.items():
            if loss.run:
                saved[_run_file(kata, part)] = loss.run.encode(errors="backslashreplace")
    return saved


def text(mark: Mark, setup: Setup, folder: Path | None = None) -> str:
    """The text of record.txt.

    Without a `folder`, no run is saved, so the text has no replay commands.
    """
    lines = [f"Learner: {mark.learner}", f"Score: {number(mark.score)} of {number(mark.max_score)}"]
    lines += mark.instructors_notes
    lines += [f"Course: {setup.course}"]
    lines += ["Run the commands below in the course's folder."] * bool(folder)
    lines = list(map(escape, lines))
    for kata, grade in mark.grades.items():
        lines += ["", kata, "=" * len(kata), f"Version: {setup.versions[kata]}"]
        lines += [
            escape(f"Graded: {name}, SHA-256 {sha}") for name, sha in mark.hashes[kata].items()
        ]
        shown = set()
        for part, loss in grade.losses.items():
            lines += ["", f"{title(part)}: {number(grade.points[part])} of 1"]
            facts = [f"Rule: {loss.rule}"] * bool(loss.rule)
            facts += [f"Scenario: {loss.scenario}"] * bool(loss.scenario)
            if folder and grade.files:
                facts += [f"Replay: {_command(mark, kata, part, loss, setup, folder)}"]
            lines += [f"  {escape(fact)}" for fact in facts]
            if (headline := loss.message.partition("\n")[0]) not in shown:
                lines += ["", textwrap.indent(escape_lines(loss.message), "    ")]
                shown.add(headline)
    return "\n".join(lines) + "\n"


def _run_file(kata: str, part: str) -> Path:
    return Path(f"{kata}_{part}.toml")


def _command(mark: Mark, kata: str, part: str, loss: Loss, setup: Setup, folder: Path) -> str:
    """The command that shows the failure again.

    `coach replay` needs a saved run and a submission of one file. In all other cases, the command
    is `coach grade`, which runs all the checks again.
    """
    graded = list(mark.grades[kata].files)
    words: list[str | Path]
    if loss.run and len(graded) == 1:
        words = ["replay", folder / _run_file(kata, part), "--code", folder / HANDED_IN / graded[0]]
    else:
        words = ["grade", folder, "--kata", kata]
        if setup.scenarios and mark.grades[kata].plays_chosen:
            words += ["--scenarios", setup.scenarios.resolve()]
    quoted = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return quoted(["coach", *map(str, words)])
