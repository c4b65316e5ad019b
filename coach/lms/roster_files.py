"""Reads a Canvas gradebook export or a Moodle grading worksheet.

The formats follow lib/gradebook_exporter.rb and lib/gradebook_importer.rb in
instructure/canvas-lms, and mod/assign/gradingtable.php and mod/assign/feedback/offline/ in
moodle/moodle.
"""

import re
from fractions import Fraction
from pathlib import Path

from coach.course import Problem
from coach.lms.roster import Roster, Row
from coach.lms.sheets import Line, key, number, read_number, read_table
from coach.lms.sites import CANVAS, MOODLE, plain_id

CANVAS_IDENTITY = ("ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section")
MOODLE_NEEDS = ("Identifier", "Grade", "Maximum Grade", "Last modified (grade)")
MOODLE_COLUMNS = ("Identifier", "Full name", "Email address", "Status", *MOODLE_NEEDS[1:])
MOODLE_COMMENTS = "Feedback comments"
NOT_SUBMITTED = r"(?i)draft|reopened|no submission|new submission"


def _site(row: list[str]) -> str:
    keys = set(map(key, row))
    if "id" in keys and keys & {"student", "lastname"}:
        return CANVAS
    return MOODLE if {"identifier", "grade"} <= keys else ""


def _points(text: str, line: Line) -> Fraction:
    if not (points := read_number(text)):
        why = f"the assignment's points are {text!r}. Write a number above 0, such as 10 or 12.5"
        raise Problem(f"{line.place}: {why}.")
    return points


def _add_row(roster: Roster, line: Line, heading: str, pattern: str, row: Row) -> None:
    if not (found := re.fullmatch(pattern, line[heading])):
        why = f"{line[heading]!r} is not a valid {roster.site} id. Download the file again."
        raise Problem(f"{line.place}: {why}")
    if (user := plain_id(found[1])) in roster.rows:
        raise Problem(f"{line.place}: the id {user} is on an earlier line too.")
    roster.rows[user] = row


def _assignment(headings: list[str], points: Line, wanted: str | None) -> str:
    """The heading of the assignment's column. It has a title and an id, as in "Week 1 (4711)"."""
    titled = (re.fullmatch(r"(?s)(.*?)\s*\((\d+)\)", heading) for heading in headings)
    columns = [found for found in titled if found and not points[found[0]].startswith("(")]
    chosen = [c[0] for c in columns if wanted is None or key(wanted) in map(key, c.group(0, 1, 2))]
    if len(chosen) != 1:
        names = ", ".join(f'"{name}"' for name in chosen or [c[0] for c in columns]) or "none"
        ask = f"There is no assignment {wanted!r}." if wanted and not chosen else ""
        raise Problem(
            f"{ask} Choose an assignment with --assignment. The roster has: {names}.".lstrip()
        )
    return chosen[0]


def _canvas(path: Path, headings: list[str], lines: list[Line], wanted: str | None) -> Roster:
    """Only one assignment's column is exported, so the import can't change other assignments."""

    def name(line: Line) -> str:
        return line["Student"] or ", ".join(filter(None, (line["LastName"], line["FirstName"])))

    points_row = next((one for one in lines if key(name(one)) == "points possible"), None)
    if not points_row:
        raise Problem(f'{path} has no "Points Possible" row. Export it from Canvas again.')
    assignment = _assignment(headings, points_row, wanted)
    points = _points(points_row[assignment], points_row)
    # Canvas expects these in this order, with Section last.
    identity = [h for h in CANVAS_IDENTITY if h == "Section" or key(h) in map(key, headings)]
    head = [["Student", *identity, assignment]]
    head += [["    Points Possible", *("" for _ in identity), number(points, trim=False)]]
    roster = Roster(CANVAS, head, len(identity) + 1)
    for line in lines:
        if line["ID"]:
            earlier = line[assignment]
            row = Row(name(line), [name(line), *(line[h] for h in identity), ""], points, earlier)
            row.locked = {"EX": "Excused", "N/A": "Not assigned"}.get(earlier.upper(), "")
            _add_row(roster, line, "ID", r"([0-9]+)", row)
        elif name(line) and line is not points_row:
            roster.without_id.append(name(line))
    return roster


def _moodle(path: Path, headings: list[str], lines: list[Line]) -> Roster:
    keys = set(map(key, headings))
    if "group" in keys:  # The download's names would hold the group's id, not the learner's.
        raise Problem(f"{path} is for a group assignment, which the coach can't export.")
    if "scale" in keys:
        raise Problem(f"{path} is for an assignment with a scale. Set its grade type to Point.")
    if lacking := [heading for heading in MOODLE_NEEDS if key(heading) not in keys]:
        raise Problem(f'{path} has no column "{lacking[0]}". Download the worksheet again.')
    kept = [heading for heading in MOODLE_COLUMNS if key(heading) in keys]
    has_comments = key(MOODLE_COMMENTS) in keys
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
        row.locked = "Locked on Moodle" if key(line["Grade can be changed"]) == "no" else ""
        row.late = bool(re.search(r"(?i)\blate\b", line["Status"])) if line["Status"] else None
        if re.match(NOT_SUBMITTED, line["Status"]):
            row.review_reason = f'Its status on Moodle is "{line["Status"]}".'
        row.comment = line[MOODLE_COMMENTS] if has_comments else None
        _add_row(roster, line, "Identifier", r"(?i)participant\s+([0-9]+)", row)
    return roster


def read(path: Path, assignment: str | None) -> Roster:
    if not (table := read_table(path, _site)):
        raise Problem(
            f"{path} is neither a Canvas gradebook export (with the columns Student and ID) nor a "
            "Moodle grading worksheet (with Identifier and Grade). On Moodle, set your language to "
            "English for both the download and the upload."
        )
    headings, lines = table
    if _site(headings) == CANVAS:
        return _canvas(path, headings, lines, assignment)
    if assignment:
        raise Problem("A Moodle worksheet is for one assignment. Leave out --assignment.")
    return _moodle(path, headings, lines)
