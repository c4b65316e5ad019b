"""Reads the names that course sites give to the files in a download of submissions.

The pattern for Canvas follows lib/content_zipper.rb in instructure/canvas-lms. The pattern for
Moodle follows mod/assign/classes/downloader.php in moodle/moodle. Blackboard and Brightspace do not
publish their source, so their patterns follow public examples of their downloads.
"""

import re
from typing import NamedTuple

CANVAS, MOODLE, BLACKBOARD, BRIGHTSPACE = "Canvas", "Moodle", "Blackboard", "Brightspace"

# After the learner comes the upload's id and name, or else a text entry or a link.
_UPLOAD = r"(?:(?P<upload>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
_AFTER_CANVAS_NAME = re.compile(rf"(?P<late>_LATE|_late)?_(?P<id>\d+)_{_UPLOAD}")
_CANVAS_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_{_UPLOAD}")
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+_?(?P<file>.*)")
# The word before the time is "attempt", in the instructor's language.
_BLACKBOARD = re.compile(
    r"(?P<name>.+?_.+?)_[^_\d]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_BRIGHTSPACE = re.compile(
    r"(?P<ids>\d+-\d+) - (?P<name>.+?) ?- "
    r"(?P<time>(?:[^-]*\b20\d\d\b|20\d\d-\d\d-\d\d)[^-]*\d\d[^-\d]*?)(?: - (?P<file>.+))?"
)
_ENGLISH_TIME = re.compile(
    r"(?P<day_and_month>\w+\.? \w+)\.?,? (?P<year>\d{4}),? (?P<hour>\d\d?)\D?(?P<minute>\d\d)"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?"
)
_MONTHS = "january february march april may june july august september october november december"


class Owner(NamedTuple):
    """The learner who submitted a file."""

    learner: str
    site: str = ""
    id: str = ""  # The site's id, as its roster has it. Anonymous grading on Canvas hides it.
    late: bool | None = None  # None if the download does not say.


class Reading(NamedTuple):
    """One way to read the name of a file or a folder."""

    owner: Owner
    file: str  # The learner's own name for the file. Empty if the site generated the whole name.
    attempt: str = ""  # A later attempt sorts later. Empty if the name does not say.
    upload: str = ""  # Canvas's id of the file.


def plain_id(digits: str) -> str:
    """A spreadsheet may add or drop leading zeros."""
    return digits.lstrip("0") or "0"


def _moodle(name: str) -> list[Reading]:
    if not (found := _MOODLE.fullmatch(name)):
        return []
    if not found["id"]:  # The default group has no id.
        return [Reading(Owner(found["name"], MOODLE), found["file"])]
    owner = Owner(f"{found['name']}_{found['id']}", MOODLE, plain_id(found["id"]))
    return [Reading(owner, found["file"])]


def _blackboard(name: str) -> list[Reading]:
    """The assignment and the user name stay together, because both may contain underscores."""
    if not (found := _BLACKBOARD.fullmatch(name)):
        return []
    return [Reading(Owner(found["name"], BLACKBOARD), found["file"] or "", found["time"])]


def _brightspace(name: str) -> list[Reading]:
    if not (found := _BRIGHTSPACE.fullmatch(name)):
        return []
    owner = Owner(f"{found['name']}_{found['ids']}", BRIGHTSPACE)
    return [Reading(owner, found["file"] or "", _sortable(found["time"]))]


def _sortable(time: str) -> str:
    """From "Dec 1, 2026 926 PM" or "1 December 2026 2126". Empty for any other form."""
    if not (found := _ENGLISH_TIME.fullmatch(time.lower())):
        return ""
    day, word = sorted(found["day_and_month"].replace(".", "").split())
    months = [number for number, month in enumerate(_MONTHS.split()) if month.startswith(word)]
    if len(months) != 1 or not day.isdecimal():
        return ""
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    return f"{found['year']}-{months[0] + 1:02}-{int(day):02}-{hour:02}-{found['minute']}"


def _canvas(name: str) -> list[Reading]:
    """A group's name may end in a number, and a file's name may start with one."""
    if found := _CANVAS_ANONYMOUS.fullmatch(name):
        owner = Owner(found["name"], CANVAS, "", bool(found["late"]))
        return [Reading(owner, found["file"] or found["page"])]
    readings = []
    for underscore in re.finditer("_", name):
        who = name[: underscore.start()]
        if re.search(r"[A-Z\s]|_\d+_|_late$", who):  # Canvas leaves none of these in a name.
            continue
        if found := _AFTER_CANVAS_NAME.fullmatch(name, underscore.start()):
            user = found["id"]
            owner = Owner(f"{who}_{user}", CANVAS, plain_id(user), bool(found["late"]))
            file = found["file"] or found["page"]
            readings.append(Reading(owner, file, upload=found["upload"] or ""))
    return readings


# The patterns that are least likely to match by chance come first.
READERS = {MOODLE: _moodle, BLACKBOARD: _blackboard, BRIGHTSPACE: _brightspace, CANVAS: _canvas}


def read_name(name: str) -> Reading | None:
    """The first reading of this name alone, or None if the name matches no site."""
    return next((reading for read in READERS.values() for reading in read(name)), None)


def is_certainly_a_learners(name: str) -> bool:
    """Whether the name matches a site other than Canvas.

    Canvas's pattern is not certain, because it also matches a name such as class_2026_12_week1.
    """
    reading = read_name(name)
    return reading is not None and reading.owner.site != CANVAS
