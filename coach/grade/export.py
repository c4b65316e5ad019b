"""Joins hand-ins and their marks to the rows of a course site's roster."""

from coach.course import Problem
from coach.grade import feedback
from coach.grade.marks import Mark
from coach.grade.submissions import HandIn
from coach.lms.roster import Roster


def join(roster: Roster, everyone: list[HandIn]) -> None:
    """Tell each hand-in what its row says. Refuse a download that the roster doesn't fit."""
    joined: dict[str, str] = {}
    for one in everyone:
        if not (row := roster.row_of(one.owner)):
            continue
        if other := joined.get(one.owner.id):
            raise Problem(
                f"Nothing was graded, as {other} and {one.owner.learner} have the same id. "
                f"Use one download from {roster.site}, with its file names unchanged."
            )
        joined[one.owner.id] = one.owner.learner
        one.review_reason = one.review_reason or row.review_reason
        if row.late is not None:
            one.owner = one.owner._replace(late=row.late)
    if not joined:
        raise Problem(
            f"No submission has an id that is on this {roster.site} roster, so nothing was "
            f"graded. Use {roster.site}'s own download for the same assignment, with its file "
            "names unchanged. An anonymous download from Canvas has no ids."
        )


def add(roster: Roster, mark: Mark) -> None:
    """A mark that is held for review stays out of the export."""
    row = roster.handed_in(mark.hand_in.owner)
    if row and not mark.review_reason:
        row.give(mark.score / mark.max_score, feedback.page(mark))
