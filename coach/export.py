"""Joins marks to the rows of a roster, and writes the file that the course site imports.

Whatever the roster has, the export has commas and decimal points, which Canvas and Moodle read
in every language.
"""

import csv
import html
import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from coach import feedback, screen
from coach.course import Problem
from coach.gradebook import cell, new_sheet
from coach.marks import Mark, number
from coach.sites import Owner
from coach.submissions import HandIn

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
    doubt: str = ""  # Why the files in the download may not be what was handed in.
    comment: str | None = None  # As HTML. None if the roster has no column for it.
    mark: str = ""
    handed_in: bool = False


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

    def join(self, everyone: list[HandIn]) -> None:
        """Tell each hand-in what its row says. Refuse a download that the roster doesn't fit."""
        joined: dict[str, str] = {}
        for one in everyone:
            if not (row := self.row_of(one.owner)):
                continue
            if other := joined.get(one.owner.id):
                raise Problem(
                    f"Nothing was graded, as {other} and {one.owner.learner} have the same id. "
                    f"Use one download from {self.site}, with its file names unchanged."
                )
            joined[one.owner.id] = one.owner.learner
            one.doubt = one.doubt or row.doubt
            if row.late is not None:
                one.owner = one.owner._replace(late=row.late)
        if not joined:
            raise Problem(
                f"No submission has an id that is on this {self.site} roster, so nothing was "
                f"graded. Use {self.site}'s own download for the same assignment, with its file "
                "names unchanged. An anonymous download from Canvas has no ids."
            )

    def add(self, mark: Mark) -> None:
        if not (row := self.row_of(mark.hand_in.owner)):
            self.strangers.append(mark.learner)
            return
        row.handed_in = True
        if not (mark.doubt or row.locked):
            row.mark = number(row.points * mark.score / mark.max_score, trim=False)
            if row.comment is not None:
                row.comment = _with_feedback(row.comment, feedback.page(mark))

    def write(self, path: Path) -> None:
        """Only the rows that have a mark. On Canvas, any other row could erase one."""
        marked = [row for row in self.rows.values() if row.mark]
        with new_sheet(path) as file:
            sheet = csv.writer(file)
            sheet.writerows(self.head)
            for row in marked:
                cells = list(map(cell, row.cells))
                cells[self.column] = row.mark
                sheet.writerow([*cells, row.comment] if row.comment else cells)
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
        groups["Not on the roster, so not exported"] = sorted(self.strangers)
        groups["Rows of the roster with no id, so not exported"] = self.without_id
        lines = []
        for title, names in groups.items():
            if names:
                lines += ["", f"{title}:", *(f"  {screen.escape(name, '')}" for name in names)]
        return "\n".join(lines)


def _with_feedback(comment: str, page: str) -> str:
    """Moodle shows a comment as HTML, so the page is escaped. An instructor's own words stay."""
    earlier = rf"(?s)(<pre>)?{re.escape(OPENING)}.*{re.escape(CLOSING)}(</pre>)?"
    text = html.escape(f"{OPENING}\n{page}\n{CLOSING}").replace("\n", "<br>")
    return f"<pre>{text}</pre>{re.sub(earlier, '', comment)}"


def read_number(text: str) -> Fraction | None:
    """None for 1,000 and 1.000 too, as each is a thousand in one country and 1 in another."""
    if re.fullmatch(r"\d{1,3}((,\d{3})+\.|(\.\d{3})+,|([ \xa0\u202f']\d{3})+[.,])\d{1,9}", text):
        text = re.sub(r"\D(?=.*\D)", "", text)
    elif not re.fullmatch(r"\d{1,9}([.,](?!\d{3}$)\d{1,9})?", text):
        return None
    return Fraction(text.replace(",", "."))
