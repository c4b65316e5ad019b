"""Identifies the course that a hand-out was made from.

An update from a different course would undo the instructor's changes.
"""

import os
from pathlib import Path

from coach.course import BUNDLED, Course, Problem, course_at, defined_names, read_text
from coach.handout import needs
from coach.handout.record import RECORD, recorded
from coach.run import results

SPECIALISTS_FILE = Path("specialists.py")


def of(course: Course, hand_out: Path) -> dict[str, str]:
    """The course's entry in .handout.json.

    Learners get that file, so the entry has no absolute path.
    """
    if not course.contains_cwd:
        return {}
    try:
        path = Path(os.path.relpath(course.root, hand_out.resolve())).as_posix()
    except ValueError:  # On Windows, the two folders may be on different drives.
        path = ""
    return {"name": course.root.name, "path": path}


def is_another_version(course: Course) -> bool:
    """Whether the course's harness differs from the coach's own copy. Line endings are ignored."""
    return course.root != BUNDLED and any(
        (course.root / path).read_bytes().splitlines() != (BUNDLED / path).read_bytes().splitlines()
        for path in needs.harness_modules(course)
    )


def require_gradable(course: Course) -> None:
    """Refuse a course that is so old that this coach could not grade the learners' work."""
    if is_another_version(course):
        # For such a course, this raises OtherFormat, which says how to upgrade.
        results.check(course.katas[0])


def has_own_specialists(course: Course) -> bool:
    own, built_in = (
        defined_names(read_text(root / SPECIALISTS_FILE)) for root in (course.root, BUNDLED)
    )
    return not own >= built_in


def require_same(course: Course, hand_out: Path) -> None:
    """Refuse to update a hand-out that a different course has made.

    If the hand-out was made from the coach's own copy, every course is allowed to update it.
    """
    record = recorded(hand_out)
    if record.course:
        name, place = record.course["name"], (hand_out / record.course["path"]).resolve()
        if record.course["path"] and course_at(place):
            if place != course.root.resolve():
                raise Problem(
                    f"Nothing was changed, because {hand_out} was made from a different course. "
                    f"Run this command in that course's folder: {place}"
                )
        elif (
            name != course.root.name or not course.contains_cwd
        ):  # One of the two folders has moved.
            raise Problem(
                f'Nothing was changed, because {hand_out} was made from the course "{name}". Run '
                "this command in that course's folder. If you renamed that folder, write its "
                f'new name under "name" in {hand_out / RECORD}.'
            )
    elif (
        record.course is None
        and not course.contains_cwd
        and _has_other_specialists(hand_out, course)
    ):
        raise Problem(
            f"Nothing was changed, because {hand_out} has its own specialists and actions in "
            f"{SPECIALISTS_FILE}. Run this command in the course that has the same specialists "
            "and actions. If there is no such course, create a course with `coach init DIR`, "
            f"and copy {SPECIALISTS_FILE} into DIR."
        )


def _has_other_specialists(hand_out: Path, course: Course) -> bool:
    """Whether the hand-out was made with other specialists than the course has.

    Specialists that a learner added later do not count.
    """
    record = recorded(hand_out)
    if not (hand_out / SPECIALISTS_FILE).is_file() or record.lists(
        SPECIALISTS_FILE, (course.root / SPECIALISTS_FILE).read_bytes()
    ):
        return False
    own, in_course = (
        defined_names(read_text(root / SPECIALISTS_FILE)) for root in (hand_out, course.root)
    )
    is_as_handed_out = record.lists(SPECIALISTS_FILE, (hand_out / SPECIALISTS_FILE).read_bytes())
    return own != in_course if is_as_handed_out else not own >= in_course
