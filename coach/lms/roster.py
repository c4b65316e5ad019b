"""A course site's list of learners, and the file of marks that the site imports.

The export always uses commas between cells, and decimal points in numbers, even if the roster does
not. Canvas and Moodle read this format in every language.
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

# Moodle's importer turns the grade into a float, and recent versions save the grade only if it is
# truthy (process_import_grades in mod/assign/feedback/offline/locallib.php). So these versions skip
# every spelling of 0.
MOODLE_ZEROS = (
    "These learners have a mark of 0. Moodle's import may skip a mark of 0. If that happens, "
    "enter 0 on the site yourself"
)

# The feedback is written between these two lines, so that the next grading replaces only the
# feedback, and keeps other comments.
OPENING, CLOSING = "Feedback from the checks:", "End of the feedback from the checks."


@dataclass
class Row:
    name: str
    cells: list[str]  # The cells as they will be exported.
    points: Fraction  # What full marks are worth.
    earlier: str  # The mark that the site has already.
    locked: str = ""  # Why the mark must stay as it is.
    late: bool | None = None
    review_reason: str = ""  # Why the files in the download may not be what was handed in.
    comment: str | None = None  # As HTML. None if the roster has no column for it.
    mark: str = ""
    handed_in: bool = False

    def give(self, share: Fraction, feedback: str) -> None:
        """`share` is the score divided by the maximum score."""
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
    not_on_roster: list[str] = field(default_factory=list)

    def row_of(self, owner: Owner) -> Row | None:
        return self.rows.get(owner.id) if owner.site == self.site else None

    def names(self) -> dict[str, str]:
        return {key: row.name for key, row in self.rows.items()}

    def handed_in(self, owner: Owner) -> Row | None:
        """Record that this learner has submitted work, and return the learner's row."""
        if row := self.row_of(owner):
            row.handed_in = True
        else:
            self.not_on_roster.append(owner.learner)
        return row

    def write(self, path: Path) -> None:
        """Write only the rows that have a mark. On Canvas, an empty row could erase a mark."""
        marked = [row for row in self.rows.values() if row.mark]
        rows = list(self.head)
        for row in marked:
            cells = list(map(cell, row.cells))
            cells[self.column] = row.mark
            rows.append([*cells, row.comment] if row.comment else cells)
        screen.keep_earlier(path)
        save(path, encoded(rows))
        count = f"{len(marked)} of {len(self.rows)}"
        screen.say(f"Wrote {path} for {self.site}, with marks for {count} learners.")

    def summary(self) -> str:
        groups: dict[str, list[str]] = {}
        for key, row in self.rows.items():
            name = f"{row.name} (id {key})" + f", whose mark on the site is {row.earlier}" * bool(
                row.earlier
            )
            if not row.handed_in:
                groups.setdefault("Submitted nothing, so no mark is exported", []).append(name)
            elif row.locked:
                groups.setdefault(f"{row.locked}, so no mark is exported", []).append(name)
            elif not row.mark:
                groups.setdefault(
                    'Held for review (see "To look at"), so no mark is exported', []
                ).append(name)
            elif row.earlier and read_number(row.earlier) != Fraction(row.mark):
                groups.setdefault("The import will change an earlier mark", []).append(
                    f"{name}, gets {row.mark}"
                )
            if self.site == MOODLE and row.mark and not Fraction(row.mark):
                groups.setdefault(MOODLE_ZEROS, []).append(name)
        groups["Not on the roster, so no mark is exported"] = sorted(self.not_on_roster)
        groups["These rows of the roster have no id, so they are not exported"] = self.without_id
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
