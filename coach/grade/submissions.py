"""Sorts a download's files by learner, and chooses the file to grade for each kata."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from coach.course import Kata, Problem
from coach.grade import own_imports
from coach.lms import downloads, owners
from coach.lms.downloads import Entry
from coach.lms.owners import WORK, Names, is_katas_file
from coach.lms.sites import BLACKBOARD, Owner

MAX_NAMES = 30  # How many files are named for each cause, in one learner's notes.
COURSE_FILE = r"test_.*|(?:__\w+__|conftest|fake_model|specialists)\.py|README\.md|pyproject\.toml"
COURSE_FILE += r"|update\.pyz"

OF_THE_COURSE, OF_ANOTHER_KATA = "part of the course", "belongs to a different kata"
# These causes are normal if a learner submits the whole course folder.
EXPECTED = OF_THE_COURSE, OF_ANOTHER_KATA
CAUSES = {
    r".*\.ipynb": "a notebook, not a .py file",
    r".*\.py\.\w+": "its name does not end in .py",
    r"(online)?text\.html": "text typed into the course site, not a file",
    r"link\.html": "a link, not a file",
    r".*\.zip": "a zip inside the learner's zip",
    r".*\.(rar|7z|tar|gz|tgz)": "an archive that is not a zip",
    r".*\.py": "not the kata's file name",
    r".*": "not a .py file",
}


class Submission(NamedTuple):
    """One learner's file for one kata."""

    candidates: list[Entry]
    imported: Mapping[Path, Entry] = {}  # The learner's other files that it needs.

    def read(self) -> bytes:
        """The content of the submitted file. Several identical files count as one file."""
        first, *others = self.candidates
        content = first.read()
        if any(other.read() != content for other in others):
            names = ", ".join(sorted(entry.path for entry in self.candidates)[:MAX_NAMES])
            raise Problem(
                f"Nothing was graded, because more than one file could be the submission: {names}"
            )
        if not content:
            raise Problem(f"{first.path} is empty.")
        return content


@dataclass
class HandIn:
    """All the files that one learner submitted."""

    owner: Owner
    submissions: dict[str, Submission] = field(default_factory=dict)  # By kata.
    choices: list[str] = field(default_factory=list)  # Which file was graded, if not obvious.
    not_graded: dict[str, list[str]] = field(default_factory=dict)  # The other files, by cause.
    # The work may be in a file that was not graded, or the graded file may not be the work.
    may_be_wrong_file: bool = False
    review_reason: str = ""  # Why the mark must be held for review.
    # For each kata: a file that was not graded, and has a name such as supervisor_final.py.
    similar_files: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """For the instructor: the choices, and each file that was not graded."""
        causes = sorted(self.not_graded, key=lambda cause: cause in EXPECTED)
        return self.choices + [self._listed(cause, MAX_NAMES) for cause in causes]

    @property
    def unexpected_files(self) -> list[str]:
        """For the learner: a few of the files that they may have wanted to be graded."""
        return [self._listed(cause, 3) for cause in self.not_graded if cause not in EXPECTED]

    def _listed(self, cause: str, limit: int) -> str:
        names = sorted(self.not_graded[cause])
        more = f" and {len(names) - limit} more" * (len(names) > limit)
        return f"Not graded ({cause}): {', '.join(names[:limit])}{more}."


def _looks_like(entry: Entry, kata: Kata) -> bool:
    name = entry.name.lower()
    return kata.learner.stem.lower() in name and bool(re.search(f"{WORK}$", name))


def _is_python(entry: Entry) -> bool:
    return bool(entry.open) and entry.name.lower().endswith(".py")


def _cause(entry: Entry, course: Sequence[Kata], has_course: bool) -> str:
    if entry.fault:
        return entry.fault
    if any(is_katas_file(entry.name, kata) for kata in course):
        return OF_ANOTHER_KATA
    if re.fullmatch(COURSE_FILE, entry.name) or (has_course and entry.name == "solution.py"):
        return OF_THE_COURSE
    return next(why for name, why in CAUSES.items() if re.fullmatch(f"(?is){name}", entry.name))


def _hand_in(
    owner: Owner, entries: list[Entry], katas: Sequence[Kata], course: Sequence[Kata]
) -> HandIn:
    """Choose the file to grade for each kata. The first rule that matches decides:

    1. The file has the kata's file name.
    2. The file has a similar name.
    3. Only one kata is graded, and the file is the learner's only other .py file.
    """
    files = []
    for entry in entries:
        opens = entry.open and downloads.is_zip(entry)
        files += downloads.inside(entry, katas[0].root) if opens else [entry]
    has_course = any(file.name == "fake_model.py" for file in files)
    causes = {file: _cause(file, course, has_course) for file in files}
    unused = [file for file in files if causes[file] not in EXPECTED]
    python = list(filter(_is_python, unused))

    importable = [
        file
        for file in filter(_is_python, files)
        if causes[file] != OF_THE_COURSE and file.name.lower() != "solution.py"
    ]

    hand_in = HandIn(owner)
    for kata in katas:
        chosen = [file for file in files if file.open and is_katas_file(file.name, kata)]
        if not chosen:
            chosen = [file for file in python if _looks_like(file, kata)]
            if not chosen and len(katas) == 1:
                chosen = [f for f in python if not any(_looks_like(f, other) for other in course)]
            if len(chosen) == 1 and chosen[0].name[:-3] != owner.learner:
                hand_in.choices.append(f"Graded {chosen[0].path} as {kata.learner.name}.")
                hand_in.may_be_wrong_file = True
        others = [file for file in importable if file not in chosen]
        imported = own_imports.among(others, chosen[0], kata, course) if chosen else {}
        hand_in.submissions[kata.name] = Submission(chosen, imported)
        for file in [*chosen, *imported.values()]:
            causes.pop(file, None)

    unused = [file for file in unused if file in causes]
    hand_in.may_be_wrong_file |= bool(unused)
    for kata in katas:
        if alike := [file.path for file in unused if _looks_like(file, kata)]:
            hand_in.similar_files[kata.name] = alike[0]
    for file, cause in causes.items():
        hand_in.not_graded.setdefault(cause, []).append(file.path)
    return hand_in


def hand_ins(
    entries: list[Entry], katas: Sequence[Kata], course: Sequence[Kata], roster: Names
) -> tuple[list[HandIn], list[str]]:
    """One HandIn for each learner, and the names of top-level files that belong to no learner."""
    owned, left_out = owners.read(entries, course, roster)
    people: dict[tuple[str, str], Owner] = {}
    attempts: dict[tuple[str, str], dict[str, list[Entry]]] = {}
    for reading, entry in owned:
        key = reading.owner.site, reading.owner.learner
        if key not in people or reading.owner.late:
            people[key] = reading.owner
        files = attempts.setdefault(key, {}).setdefault(reading.attempt, [])
        is_sites_record = reading.owner.site == BLACKBOARD and not reading.file
        if not (entry.is_folder or is_sites_record):
            files.append(entry)
    everyone = [_latest(owner, attempts.pop(key), katas, course) for key, owner in people.items()]
    return sorted(everyone, key=lambda one: one.owner.learner), left_out


def _latest(
    owner: Owner, attempts: dict[str, list[Entry]], katas: Sequence[Kata], course: Sequence[Kata]
) -> HandIn:
    """The latest attempt. If the order is unknown, the files of all attempts are used together."""
    if "" in attempts:
        return _hand_in(owner, [file for one in attempts.values() for file in one], katas, course)
    latest, *earlier = (
        _hand_in(owner, attempts[time], katas, course) for time in sorted(attempts, reverse=True)
    )
    if earlier:
        latest.choices.append(
            f"The work was submitted {len(attempts)} times. The latest attempt counts."
        )
    for attempt in earlier:
        for kata, submission in attempt.submissions.items():
            if submission.candidates and not latest.submissions[kata].candidates:
                latest.submissions[kata] = submission
                file = submission.candidates[0].path
                latest.review_reason = (
                    f"The latest attempt has no file for {kata}, so {file} was graded."
                )
    return latest


def single_hand_in(
    path: Path, entries: list[Entry], katas: Sequence[Kata], course: Sequence[Kata]
) -> HandIn:
    """Treat all the entries as one learner's files.

    If one kata is graded and there is only one file, that file may have any name.
    """
    owner = Owner(path.resolve().name)
    if downloads.is_single_file(path) and len(katas) == 1:
        return HandIn(owner, {katas[0].name: Submission(entries)})
    return _hand_in(owner, [entry for entry in entries if not entry.is_folder], katas, course)
