"""Reads the file of `--overrides`, in which an instructor sets some learners' scores."""

import re
import unicodedata
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from coach.course import Problem
from coach.lms.sheets import Line, cell, key, number, read_number, read_table


class Override(NamedTuple):
    score: Fraction
    comment: str


def _is_header(row: list[str]) -> bool:
    return {"learner", "score"} <= set(map(key, row))


def _normalised(name: str) -> str:
    """Normalise a name.

    The CSV has a ' before a name such as =1+1, and a spreadsheet may remove that character.
    """
    return key(unicodedata.normalize("NFC", name)).removeprefix("'")


def read(path: Path, learners: list[str], max_score: Fraction) -> dict[str, Override]:
    """The overrides, by learner.

    An invalid row stops the grading, so that no override is silently lost.
    """
    if not (table := read_table(path, _is_header)):
        raise Problem(f"{path} needs a header row with the columns learner, score and comment.")
    headings = list(map(key, table.headings))
    if repeated := [name for name in ("learner", "score", "comment") if headings.count(name) > 1]:
        raise Problem(f"{path} has two columns named {repeated[0]}. Delete one of them.")
    if "comments" in headings and "comment" not in headings:
        raise Problem(f"{path} has a column named comments. Rename that column to comment.")
    by_name: dict[str, list[str]] = {}
    for learner in learners:
        by_name.setdefault(_normalised(cell(learner)), []).append(learner)

    overrides: dict[str, Override] = {}
    for line in table.lines:
        learner = _learner(line, by_name.get(_normalised(cell(line["learner"])), []))
        if learner in overrides:
            raise Problem(
                f"{line.place}: {learner} is also on an earlier line. Keep only one of the two "
                "lines."
            )
        overrides[learner] = Override(_score(line, max_score), line["comment"])
    return overrides


def _learner(line: Line, similar: list[str]) -> str:
    name = line["learner"]
    fitting = [learner for learner in similar if name in (learner, cell(learner))] or similar
    if not fitting:
        advice = "Copy the name from the learner column of the CSV that --csv writes"
        raise Problem(f"{line.place}: the submissions have no learner {name!r}. {advice}.")
    if len(fitting) > 1:
        raise Problem(f"{line.place}: {name!r} could be {' or '.join(map(repr, fitting))}.")
    return fitting[0]


def _score(line: Line, max_score: Fraction) -> Fraction:
    text, comment = line["score"], line["comment"]
    score = read_number(text)
    if score is None or score > max_score:
        advice = f"Write a number from 0 to {number(max_score)}, with at most two decimal places"
        raise Problem(f"{line.place}: the score is {text!r}. {advice}.")
    if text.isdecimal() and re.fullmatch(r"\d\d?", comment):  # A decimal comma, with no quotes.
        raise Problem(
            f"{line.place}: this may be the score {text},{comment} or the score {text} with the "
            f"comment {comment}. Write {text}.{comment}, or put words in the comment."
        )
    return score
