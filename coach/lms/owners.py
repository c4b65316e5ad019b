"""Finds the owner of each file in a download. Each name is compared with all the other names."""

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
    """Each entry with its owner, and the names of top-level files that belong to nobody."""
    entries = [_from_the_learners_folder(entry) for entry in entries]
    top_level_files = {entry.parts[0] for entry in entries if _is_top_level_file(entry)}
    by_site = _read_by_site({entry.parts[0] for entry in entries}, top_level_files, course, roster)
    owned, left_out = [], []
    for entry in entries:
        top = entry.parts[0]
        reading = by_site.get(top)
        if not reading and _is_top_level_file(entry):
            reading = _read_top_level_file(top, course)
        if not reading and (entry.fault or not _is_top_level_file(entry)):
            reading = Reading(Owner(top), top)
        if not reading:
            left_out.append(top)
        elif _is_top_level_file(entry):
            owned.append((reading, entry._replace(own_name=reading.file)))
        # The folder's name says which attempt this is.
        elif reading.owner.site == sites.BRIGHTSPACE:
            owned.append((reading, entry))
        else:
            owned.append((reading, entry._replace(parts=entry.parts[1:])))
    return owned, left_out


def _is_top_level_file(entry: Entry) -> bool:
    return len(entry.parts) == 1 and not entry.is_folder


def _from_the_learners_folder(entry: Entry) -> Entry:
    """Downloads may have been unpacked into a folder for each section of the class."""
    for depth, part in enumerate(entry.parts):
        if sites.is_certainly_a_learners(part):
            return entry._replace(parts=entry.parts[depth:])
    return entry


def _read_top_level_file(name: str, course: Sequence[Kata]) -> Reading | None:
    """Reads a name such as learner1_supervisor.py or learner1.py.

    In lab_supervisor_17.py, the number may identify the learner. So only a number in brackets
    counts as the number of a copy.
    """
    stems = "|".join(re.escape(kata.learner.stem) for kata in course)
    if found := re.fullmatch(rf"(?i)(.+?)[-_ ]+((?:test_)?(?:{stems})(?: ?\(\d+\))?{WORK})", name):
        return Reading(Owner(found[1]), found[2])
    found = re.fullmatch(rf"(?i)(.+?){WORK}", name)
    return Reading(Owner(found[1]), name) if found else None


def _read_by_site(
    names: set[str], top_level_files: set[str], course: Sequence[Kata], roster: Names
) -> dict[str, Reading]:
    """If a name matches two sites, choose the site that matches more names in the download."""
    fitting = {
        site: {name: readings for name in sorted(names) if (readings := reader(name))}
        for site, reader in sites.READERS.items()
    }
    found: dict[str, Reading] = {}
    for site in sorted(fitting, key=lambda site: -len(fitting[site])):
        unread = {name: several for name, several in fitting[site].items() if name not in found}
        if site == CANVAS:
            found |= _read_as_canvas(unread, top_level_files, course, roster)
        else:
            found |= {name: several[0] for name, several in unread.items()}
    return found


def _read_as_canvas(
    readings: dict[str, list[Reading]],
    top_level_files: set[str],
    course: Sequence[Kata],
    roster: Names,
) -> dict[str, Reading]:
    """Returns {} if the names match Canvas's pattern only by chance.

    An example is one_2026_12_supervisor.py.
    """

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
    for name in top_level_files.intersection(
        readings
    ):  # Canvas makes no folders, but unzipping does.
        first = readings[name][0]
        by_id[first.owner.id or first.owner.learner].append(first)
    plausible = [
        files
        for files in by_id.values()
        if _is_one_hand_in(files) or any(map(is_named_on_the_roster, files))
    ]
    if 2 * len(plausible) <= len(by_id):
        return {}
    for name, several in readings.items():
        if len(several) > 1:
            ways = " or ".join(f"{one.file} from the user {one.owner.id}" for one in several)
            raise Problem(
                f"Nothing was graded, because the coach can't tell who submitted {name}. The "
                f"name can mean {ways}. Give the Canvas roster with --roster. Or rename the file "
                "to NAME_USER_1_FILE, where NAME contains only letters, USER is the user's id, "
                "and FILE starts with a letter."
            )
    return {name: several[0] for name, several in readings.items()}


def _narrow(readings: dict[str, list[Reading]], fits: Callable[[Reading], bool]) -> None:
    """For each name, keep only the readings that fit. If no reading fits, keep all of them."""
    for name, several in readings.items():
        readings[name] = list(filter(fits, several)) or several


def _is_one_hand_in(files: list[Reading]) -> bool:
    """Whether these files can be one Canvas submission.

    On Canvas, a user id has only one learner's name. Each file has a unique id and a unique name.
    """
    learners = {one.owner.learner for one in files}
    uploads = {one.upload or one.file for one in files}
    return len(learners) == 1 and len(uploads) == len({one.file for one in files}) == len(files)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
