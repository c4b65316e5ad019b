"""Tells whose each file of a download is. A name is read in the light of all the others."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from coach.course import Kata, Problem
from coach.lms import sites
from coach.lms.downloads import Entry
from coach.lms.sites import CANVAS, Owner, Reading

WORK = r"\.(?:py|py\.txt|ipynb|zip|rar|7z|tar|tar\.gz|tgz)"
COPY_NUMBER = r"(?:[-_ ]?\(?\d+\)?)?"  # A second download is named "supervisor (1).py".

Names = Mapping[str, str]  # The people on a roster, by their id.


def is_katas_file(name: str, kata: Kata) -> bool:
    return bool(re.fullmatch(rf"(?i){re.escape(kata.learner.stem)}{COPY_NUMBER}\.py", name))


def read(
    entries: list[Entry], course: Sequence[Kata], roster: Names
) -> tuple[list[tuple[Reading, Entry]], list[str]]:
    """Each entry with its owner, and the names of loose files that belong to nobody."""
    entries = [_from_the_learners_folder(entry) for entry in entries]
    loose = {entry.parts[0] for entry in entries if _is_loose(entry)}
    by_site = _read_by_site({entry.parts[0] for entry in entries}, loose, course, roster)
    owned, left_out = [], []
    for entry in entries:
        top = entry.parts[0]
        reading = by_site.get(top)
        if not reading and _is_loose(entry):
            reading = _loose_file(top, course)
        if not reading and (entry.fault or not _is_loose(entry)):
            reading = Reading(Owner(top), top)
        if not reading:
            left_out.append(top)
        elif _is_loose(entry):
            owned.append((reading, entry._replace(own_name=reading.file)))
        elif reading.owner.site == sites.BRIGHTSPACE:  # The folder's name tells the attempt.
            owned.append((reading, entry))
        else:
            owned.append((reading, entry._replace(parts=entry.parts[1:])))
    return owned, left_out


def _is_loose(entry: Entry) -> bool:
    return len(entry.parts) == 1 and not entry.is_folder


def _from_the_learners_folder(entry: Entry) -> Entry:
    """Downloads may have been unpacked into a folder for each section of the class."""
    for depth, part in enumerate(entry.parts):
        if sites.is_certainly_a_learners(part):
            return entry._replace(parts=entry.parts[depth:])
    return entry


def _loose_file(name: str, course: Sequence[Kata]) -> Reading | None:
    """For learner1_supervisor.py, learner1.py and the like. In lab_supervisor_17.py the number
    may be the learner, so only a number in brackets counts as a copy's."""
    stems = "|".join(re.escape(kata.learner.stem) for kata in course)
    if found := re.fullmatch(rf"(?i)(.+?)[-_ ]+((?:test_)?(?:{stems})(?: ?\(\d+\))?{WORK})", name):
        return Reading(Owner(found[1]), found[2])
    found = re.fullmatch(rf"(?i)(.+?){WORK}", name)
    return Reading(Owner(found[1]), name) if found else None


def _read_by_site(
    names: set[str], loose: set[str], course: Sequence[Kata], roster: Names
) -> dict[str, Reading]:
    """If a name fits two sites, it goes to the one that more of the download fits."""
    fitting = {
        site: {name: readings for name in sorted(names) if (readings := reader(name))}
        for site, reader in sites.READERS.items()
    }
    found: dict[str, Reading] = {}
    for site in sorted(fitting, key=lambda site: -len(fitting[site])):
        unread = {name: several for name, several in fitting[site].items() if name not in found}
        if site == CANVAS:
            found |= _read_as_canvas(unread, loose, course, roster)
        else:
            found |= {name: several[0] for name, several in unread.items()}
    return found


def _read_as_canvas(
    readings: dict[str, list[Reading]], loose: set[str], course: Sequence[Kata], roster: Names
) -> dict[str, Reading]:
    """Nothing, if the names only look like Canvas's, as in one_2026_12_supervisor.py."""

    def is_named_on_the_roster(reading: Reading) -> bool:
        owner = reading.owner
        return owner.id in roster and _letters(roster[owner.id] + owner.id) == _letters(
            owner.learner
        )

    _narrow(readings, is_named_on_the_roster)
    _narrow(readings, lambda reading: reading.owner.id in roster)
    _narrow(readings, lambda reading: any(is_katas_file(reading.file, kata) for kata in course))
    known = {several[0].owner for several in readings.values() if len(several) == 1}
    _narrow(readings, lambda reading: reading.owner in known)

    by_id: dict[str, list[Reading]] = defaultdict(list)
    for name in loose.intersection(readings):  # Canvas makes no folders, but unzipping does.
        first = readings[name][0]
        by_id[first.owner.id or first.owner.learner].append(first)
    sound = [
        files
        for files in by_id.values()
        if _is_one_hand_in(files) or any(map(is_named_on_the_roster, files))
    ]
    if 2 * len(sound) <= len(by_id):
        return {}
    for name, several in readings.items():
        if len(several) > 1:
            ways = " or ".join(f"{one.file} from the user {one.owner.id}" for one in several)
            raise Problem(
                f"Nothing was graded, as {name} can be read in two ways: {ways}. Give Canvas's "
                "roster with --roster, or rename the file to NAME_USER_1_FILE, with letters alone "
                "in NAME and a letter at the start of FILE."
            )
    return {name: several[0] for name, several in readings.items()}


def _narrow(readings: dict[str, list[Reading]], fits: Callable[[Reading], bool]) -> None:
    """For each name, keep the readings that fit, unless none does."""
    for name, several in readings.items():
        readings[name] = list(filter(fits, several)) or several


def _is_one_hand_in(files: list[Reading]) -> bool:
    """On Canvas an id has one name, and each of its files has an id and a name of its own."""
    learners = {one.owner.learner for one in files}
    uploads = {one.upload or one.file for one in files}
    return len(learners) == 1 and len(uploads) == len({one.file for one in files}) == len(files)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
