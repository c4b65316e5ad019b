"""Matches submissions and their marks with the rows of a course site's roster."""

from coach.course import Problem
from coach.grade import feedback
from coach.grade.marks import Mark
from coach.grade.submissions import HandIn
from coach.lms.roster import Roster


def join(roster: Roster, everyone: list[HandIn]) -> None:
    """Copy each learner's status from the roster. Refuse a download that does not match it."""
    joined: dict[str, str] = {}
    for one in everyone:
        if not (row := roster.row_of(one.owner)):
            continue
        if other := joined.get(one.owner.id):
            raise Problem(
                f"Nothing was graded, because {other} and {one.owner.learner} have the same id. "
                f"Use a single download from {roster.site}, and do not rename its files."
            )
        joined[one.owner.id] = one.owner.learner
        one.review_reason = one.review_reason or row.review_reason
        if row.late is not None:
            one.owner = one.owner._replace(late=row.late)
    if not joined:
        raise Problem(
            f"Nothing was graded, because no submission has an id that is on this {roster.site} "
            f"roster. Download the submissions of the same assignment from {roster.site}, and do "
            "not rename the files. An anonymous download from Canvas has no ids, so it can't be "
            "used with a roster."
        )


def add(roster: Roster, mark: Mark) -> None:
    """A mark that is held for review stays out of the export."""
    row = roster.handed_in(mark.hand_in.owner)
    if row and not mark.review_reason:
        row.give(mark.score / mark.max_score, feedback.page(mark))
