"""The course that a hand-out comes from. An update from another would undo its changes."""

import os
from pathlib import Path

from coach.course import BUNDLED, Course, Problem, course_at, defined_names, read_text
from coach.handout import needs
from coach.handout.record import RECORD, recorded
from coach.run import results

SPECIALISTS_FILE = Path("specialists.py")


def of(course: Course, hand_out: Path) -> dict[str, str]:
    """For the record. Learners get that too, so it holds no whole path."""
    if not course.is_around:
        return {}
    try:
        path = Path(os.path.relpath(course.root, hand_out.resolve())).as_posix()
    except ValueError:  # On Windows, they are on two drives.
        path = ""
    return {"name": course.root.name, "path": path}


def is_another_version(course: Course) -> bool:
    """Whether its harness differs from the coach's own, other than in its line ends."""
    return course.root != BUNDLED and any(
        (course.root / path).read_bytes().splitlines() != (BUNDLED / path).read_bytes().splitlines()
        for path in needs.harness_modules(course)
    )


def require_gradable(course: Course) -> None:
    """An older course may be handed out, unless this coach could not grade the learners' work."""
    if is_another_version(course):
        results.check(course.katas[0])  # It raises OtherFormat, which says how to upgrade.


def has_own_specialists(course: Course) -> bool:
    own, built_in = (
        defined_names(read_text(root / SPECIALISTS_FILE)) for root in (course.root, BUNDLED)
    )
    return not own >= built_in


def require_same(course: Course, hand_out: Path) -> None:
    """A hand-out from the coach's own copy may be taken over by any course."""
    record = recorded(hand_out)
    if record.course:
        name, place = record.course["name"], (hand_out / record.course["path"]).resolve()
        if record.course["path"] and course_at(place):
            if place != course.root.resolve():
                raise Problem(
                    f"Nothing was changed, as {hand_out} was made by the course in {place}. "
                    "Run this command in that folder."
                )
        elif name != course.root.name or not course.is_around:  # One of the two folders has moved.
            raise Problem(
                f'Nothing was changed, as {hand_out} was made by the course "{name}". Run this '
                f'command in that folder. If you renamed it, correct its "name" in '
                f"{hand_out / RECORD}."
            )
    elif (
        record.course is None and not course.is_around and _has_other_specialists(hand_out, course)
    ):
        raise Problem(
            f"Nothing was changed, as {hand_out} has a cast of its own in {SPECIALISTS_FILE}. "
            "Run this command in the course that has this cast. If there is none, make one "
            "with coach init DIR, and copy that file into it."
        )


def _has_other_specialists(hand_out: Path, course: Course) -> bool:
    """Whether it was handed out with other specialists. A learner may have added some since."""
    record = recorded(hand_out)
    if not (hand_out / SPECIALISTS_FILE).is_file() or record.lists(
        SPECIALISTS_FILE, (course.root / SPECIALISTS_FILE).read_bytes()
    ):
        return False
    own, stock = (
        defined_names(read_text(root / SPECIALISTS_FILE)) for root in (hand_out, course.root)
    )
    is_as_handed_out = record.lists(SPECIALISTS_FILE, (hand_out / SPECIALISTS_FILE).read_bytes())
    return own != stock if is_as_handed_out else not own >= stock
