"""What a learner reads after grading: a page of text, or Gradescope's results.json."""

import json
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from coach.bundled import escape, escape_lines
from coach.files import back_up
from coach.grade.marks import Mark
from coach.lms.sheets import number
from coach.lms.sites import Owner

NOT_FINAL = "This score is not final. Your instructor needs to look at what you handed in."


def _title(part: str) -> str:
    return part.replace("todo_", "TODO ").replace("deep_stage", "Deep stage")


def page(mark: Mark) -> str:
    lines = [escape(mark.learner)]
    lines += [f"Score: {number(mark.score)} of {number(mark.max_score)}"]
    if mark.doubt:
        lines += [NOT_FINAL]
    lines += [escape(note) for note in mark.hand_in.notes]
    for kata, grade in mark.grades.items():
        heading = f"{kata}: {grade.score} of {len(grade.points)} points"
        if mark.weights:
            heading += f", with a weight of {number(mark.weights[kata])}"
        lines += ["", heading, "=" * len(heading)]
        for part, won in grade.points.items():
            lines += [f"[{'x' if won else '?' if part in grade.unchecked else ' '}] {_title(part)}"]
        lost = (grade.messages[part] for part, won in grade.points.items() if not won)
        for message in dict.fromkeys(lost):
            lines += ["", textwrap.indent(escape_lines(message), "    ")]
    return "\n".join(lines) + "\n"


class Pages:
    """A folder with one page for each learner."""

    def __init__(self, folder: Path, owners: list[Owner]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.files: dict[Owner, Path] = {}
        taken: set[str] = set()
        for owner in owners:
            name = re.sub(r"[^\w -]", "_", owner.learner)[-60:].strip() or "_"
            while name.casefold() in taken:  # macOS and Windows ignore letter case.
                name += "_"
            taken.add(name.casefold())
            self.files[owner] = folder / f"{name}.txt"

    def write(self, mark: Mark) -> None:
        file, content = self.files[mark.hand_in.owner], page(mark).encode()
        if file.is_file() and file.read_bytes() != content:  # It may hold a person's comments.
            back_up(file, file.parent / ".backups")
        file.write_bytes(content)


def write_gradescope(mark: Mark, path: Path) -> None:
    tests = [
        {
            "name": mark.label(kata, _title(part)),
            "score": _plain(float(mark.worth(kata) * earned)),
            "max_score": _plain(float(mark.worth(kata))),
            "status": "passed" if earned else "failed",
            "output": "" if earned else escape_lines(one.messages[part]),
            "output_format": "text",
        }
        for kata, one in mark.grades.items()
        for part, earned in one.points.items()
    ]
    notes = [NOT_FINAL, *mark.hand_in.notes] if mark.doubt else mark.hand_in.notes
    _write_results(path, _plain(float(mark.score)), "\n".join(notes), tests)


def write_gradescope_fault(path: Path) -> None:
    """The cause goes to the standard streams, which Gradescope shows to instructors alone."""
    text = "Your work was not graded, because the autograder could not run. Tell your instructor."
    _write_results(path, 0, text, [])


def _plain(score: float) -> float:
    return int(score) if score.is_integer() else round(score, 4)


def _write_results(path: Path, score: float, output: str, tests: Sequence[object]) -> None:
    results = {"score": score, "output": escape_lines(output), "output_format": "text"}
    results |= {"stdout_visibility": "hidden", "tests": tests}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=2), "utf-8")
