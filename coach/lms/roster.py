"""A course site's list of learners, and the file of marks that the site imports.

Whatever the roster has, the export has commas and decimal points, which Canvas and Moodle read
in every language.
"""

import html
import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from coach import screen
from coach.bundled import escape
from coach.lms.sheets import cell, encoded, number, read_number, save
from coach.lms.sites import MOODLE, Owner

# Moodle's importer turns the grade into a float, and recent versions save it only if it is truthy
# (process_import_grades in mod/assign/feedback/offline/locallib.php). No way to write 0 passes.
MOODLE_ZEROS = "A mark of 0, which Moodle's import may skip. If it does, enter 0 on the site"

# The feedback stands between these, so that the next grading replaces it and no other comment.
OPENING, CLOSING = "Feedback from the checks:", "End of the feedback from the checks."


@dataclass
class Row:
    name: str
    cells: list[str]  # As they will be exported.
    points: Fraction  # What full marks are worth.
    earlier: str  # The mark that the site has already.
    locked: str = ""  # Why the mark must stay as it is.
    late: bool | None = None
    review_reason: str = ""  # Why the files in the download may not be what was handed in.
    comment: str | None = None  # As HTML. None if the roster has no column for it.
    mark: str = ""
    handed_in: bool = False

    def give(self, share: Fraction, feedback: str) -> None:
        """`share` is the part of full marks that was earned."""
        if not self.locked:
            self.mark = number(self.points * share, trim=False)
            if self.comment is not None:
                self.comment = _with_feedback(self.comment, feedback)


@dataclass
class Roster:
    site: str
    head: list[list[str]]  # The export's rows above the learners.
    column: int  # Where the mark goes.
    rows: dict[str, Row] = field(default_factory=dict)  # By the site's id.
    without_id: list[str] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)

    def row_of(self, owner: Owner) -> Row | None:
        return self.rows.get(owner.id) if owner.site == self.site else None

    def names(self) -> dict[str, str]:
        return {key: row.name for key, row in self.rows.items()}

    def handed_in(self, owner: Owner) -> Row | None:
        """Note that this learner has handed in, and give their row."""
        if row := self.row_of(owner):
            row.handed_in = True
        else:
            self.strangers.append(owner.learner)
        return row

    def write(self, path: Path) -> None:
        """Only the rows that have a mark. On Canvas, any other row could erase one."""
        marked = [row for row in self.rows.values() if row.mark]
        rows = list(self.head)
        for row in marked:
            cells = list(map(cell, row.cells))
            cells[self.column] = row.mark
            rows.append([*cells, row.comment] if row.comment else cells)
        screen.keep_earlier(path)
        save(path, encoded(rows))
        count = f"{len(marked)} of {len(self.rows)}"
        screen.say(f"Wrote {path} for {self.site}, with marks for {count}.")

    def summary(self) -> str:
        groups: dict[str, list[str]] = {}
        for key, row in self.rows.items():
            name = f"{row.name} (id {key})" + f", who has {row.earlier}" * bool(row.earlier)
            if not row.handed_in:
                groups.setdefault("Handed in nothing, so no mark", []).append(name)
            elif row.locked:
                groups.setdefault(f"{row.locked}, so no mark", []).append(name)
            elif not row.mark:
                groups.setdefault('No mark until you have looked ("To look at")', []).append(name)
            elif row.earlier and read_number(row.earlier) != Fraction(row.mark):
                groups.setdefault("An earlier mark changes", []).append(f"{name}, gets {row.mark}")
            if self.site == MOODLE and row.mark and not Fraction(row.mark):
                groups.setdefault(MOODLE_ZEROS, []).append(name)
        groups["Not on the roster, so not exported"] = sorted(self.strangers)
        groups["Rows of the roster with no id, so not exported"] = self.without_id
        lines = []
        for title, names in groups.items():
            if names:
                lines += ["", f"{title}:", *(f"  {escape(name)}" for name in names)]
        return "\n".join(lines)


def _with_feedback(comment: str, page: str) -> str:
    """Moodle shows a comment as HTML, so the page is escaped. An instructor's own words stay."""
    earlier = rf"(?s)(<pre>)?{re.escape(OPENING)}.*{re.escape(CLOSING)}(</pre>)?"
    text = html.escape(f"{OPENING}\n{page}\n{CLOSING}").replace("\n", "<br>")
    return f"<pre>{text}</pre>{re.sub(earlier, '', comment)}"
