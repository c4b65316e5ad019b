"""Reads a Canvas gradebook export or a Moodle grading worksheet.

The formats follow lib/gradebook_exporter.rb and lib/gradebook_importer.rb in
instructure/canvas-lms, and mod/assign/gradingtable.php and mod/assign/feedback/offline/ in
moodle/moodle.
"""

import csv
import io
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from coach.course import Problem, read_text
from coach.lms.roster import Roster, Row
from coach.lms.sheets import number, read_number
from coach.lms.sites import CANVAS, MOODLE, plain_id

MOST_BYTES = 50_000_000
CANVAS_IDENTITY = ("ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section")
MOODLE_NEEDS = ("Identifier", "Grade", "Maximum Grade", "Last modified (grade)")
MOODLE_COLUMNS = ("Identifier", "Full name", "Email address", "Status", *MOODLE_NEEDS[1:])
MOODLE_COMMENTS = "Feedback comments"
NOT_SUBMITTED = r"(?i)draft|reopened|no submission|new submission"


def _key(text: str) -> str:
    return " ".join(text.split()).casefold()


@dataclass
class Line:
    place: str
    cells: dict[str, str]  # By the `_key` of the column's heading.

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(_key(heading), "").strip()


def _site(row: list[str]) -> str:
    keys = set(map(_key, row))
    if "id" in keys and keys & {"student", "lastname"}:
        return CANVAS
    return MOODLE if {"identifier", "grade"} <= keys else ""


def _table(path: Path) -> tuple[str, list[str], list[Line]]:
    """The site, the headings, and the rows below them that are not empty."""
    if path.stat().st_size > MOST_BYTES:
        raise Problem(f"{path} is over the limit of 50 MB.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise Problem(f"{path} is a spreadsheet. Save it as CSV (UTF-8).")
    text = read_text(path)
    csv.field_size_limit(MOST_BYTES)  # A worksheet holds each learner's online text.
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            if not (headings := next(filter(_site, reader), None)):
                continue
            rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise Problem(f"{path}, line {reader.line_num}: {error}.") from None
        keys, lines = list(map(_key, headings)), []
        for at, row in rows:
            if "".join(row[len(keys) :]).strip():
                raise Problem(f"{path}, line {at}: this row has more cells than the header has.")
            if list(map(_key, row)) != keys:
                # Of two columns with one heading, the first counts.
                cells = dict(reversed(list(zip(keys, row, strict=False))))
                lines.append(Line(f"{path}, line {at}", cells))
        return _site(headings), [heading.strip() for heading in headings], lines
    raise Problem(
        f"{path} is neither a Canvas gradebook export (with the columns Student and ID) nor a "
        "Moodle grading worksheet (with Identifier and Grade). On Moodle, set your language to "
        "English for both the download and the upload."
    )


def _points(text: str, line: Line) -> Fraction:
    if not (points := read_number(text)):
        why = f"the assignment's points are {text!r}. Write a number above 0, such as 10 or 12.5"
        raise Problem(f"{line.place}: {why}.")
    return points


def _enrol(roster: Roster, line: Line, heading: str, pattern: str, row: Row) -> None:
    if not (found := re.fullmatch(pattern, line[heading])):
        why = f"{line[heading]!r} is not an id of {roster.site}'s. Download the file again."
        raise Problem(f"{line.place}: {why}")
    if (key := plain_id(found[1])) in roster.rows:
        raise Problem(f"{line.place}: the id {key} is on an earlier line too.")
    roster.rows[key] = row


def _assignment(headings: list[str], points: Line, wanted: str | None) -> str:
    """Canvas heads an assignment's column with its title and id, as in "Week 1 (4711)"."""
    titled = (re.fullmatch(r"(?s)(.*?)\s*\((\d+)\)", heading) for heading in headings)
    columns = [found for found in titled if found and not points[found[0]].startswith("(")]
    chosen = [
        c[0] for c in columns if wanted is None or _key(wanted) in map(_key, c.group(0, 1, 2))
    ]
    if len(chosen) != 1:
        names = ", ".join(f'"{name}"' for name in chosen or [c[0] for c in columns]) or "none"
        ask = f"There is no assignment {wanted!r}." if wanted and not chosen else ""
        raise Problem(f"{ask} Choose one with --assignment. The roster has: {names}.".lstrip())
    return chosen[0]


def _canvas(path: Path, headings: list[str], lines: list[Line], wanted: str | None) -> Roster:
    """Only one assignment's column is exported, so the import can change no other."""

    def name(line: Line) -> str:
        return line["Student"] or ", ".join(filter(None, (line["LastName"], line["FirstName"])))

    points_row = next((one for one in lines if _key(name(one)) == "points possible"), None)
    if not points_row:
        raise Problem(f'{path} has no "Points Possible" row. Export it from Canvas again.')
    assignment = _assignment(headings, points_row, wanted)
    points = _points(points_row[assignment], points_row)
    # Canvas expects these in this order, with Section last.
    identity = [h for h in CANVAS_IDENTITY if h == "Section" or _key(h) in map(_key, headings)]
    head = [["Student", *identity, assignment]]
    head += [["    Points Possible", *("" for _ in identity), number(points, trim=False)]]
    roster = Roster(CANVAS, head, len(identity) + 1)
    for line in lines:
        if line["ID"]:
            earlier = line[assignment]
            row = Row(name(line), [name(line), *(line[h] for h in identity), ""], points, earlier)
            row.locked = {"EX": "Excused", "N/A": "Not assigned"}.get(earlier.upper(), "")
            _enrol(roster, line, "ID", r"([0-9]+)", row)
        elif name(line) and line is not points_row:
            roster.without_id.append(name(line))
    return roster


def _moodle(path: Path, headings: list[str], lines: list[Line]) -> Roster:
    keys = set(map(_key, headings))
    if "group" in keys:  # The download's names would hold the group's id, not the learner's.
        raise Problem(f"{path} is for a group assignment, which the coach can't export.")
    if "scale" in keys:
        raise Problem(f"{path} is for an assignment with a scale. Set its grade type to Point.")
    if lacking := [heading for heading in MOODLE_NEEDS if _key(heading) not in keys]:
        raise Problem(f'{path} has no column "{lacking[0]}". Download the worksheet again.')
    kept = [heading for heading in MOODLE_COLUMNS if _key(heading) in keys]
    has_comments = _key(MOODLE_COMMENTS) in keys
    roster = Roster(
        MOODLE, [[*kept, MOODLE_COMMENTS] if has_comments else kept], kept.index("Grade")
    )
    for line in lines:
        name = line["Full name"] or line["Identifier"]
        if not line["Identifier"]:
            roster.without_id += [name] if name else []
            continue
        points = _points(line["Maximum Grade"], line)
        changed = {"Maximum Grade": number(points, trim=False)}
        changed["Identifier"] = " ".join(line["Identifier"].split())
        row = Row(name, [changed.get(h, line[h]) for h in kept], points, line["Grade"])
        row.locked = "Locked on Moodle" if _key(line["Grade can be changed"]) == "no" else ""
        row.late = bool(re.search(r"(?i)\blate\b", line["Status"])) if line["Status"] else None
        if re.match(NOT_SUBMITTED, line["Status"]):
            row.doubt = f'Its status on Moodle is "{line["Status"]}".'
        row.comment = line[MOODLE_COMMENTS] if has_comments else None
        _enrol(roster, line, "Identifier", r"(?i)participant\s+([0-9]+)", row)
    return roster


def read(path: Path, assignment: str | None) -> Roster:
    site, headings, lines = _table(path)
    if site == CANVAS:
        return _canvas(path, headings, lines, assignment)
    if assignment:
        raise Problem("A Moodle worksheet is for one assignment. Leave out --assignment.")
    return _moodle(path, headings, lines)
