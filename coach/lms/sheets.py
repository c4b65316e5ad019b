"""Reads and writes the CSV files of spreadsheets and course sites."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from coach.bundled import escape
from coach.course import Problem, read_text
from coach.files import put

MAX_BYTES = 50_000_000
# This text is added as a last row. If that row is missing after parsing, a quote was not closed.
END = "end"


def cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    text = escape(text)
    harmless = re.fullmatch(r"-[\d.,]*", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not harmless else text


def number(value: Fraction, trim: bool = True) -> str:
    """Round to two decimal places. A half is rounded up."""
    whole, cents = divmod(math.floor(value * 100 + Fraction(1, 2)), 100)
    text = f"{whole}.{cents:02}"
    return text.rstrip("0").rstrip(".") if trim else text


def read_number(text: str) -> Fraction | None:
    """The number, or None if the text is not a number.

    1,000 and 1.000 also give None, because each means 1000 in some countries and 1 in others.
    """
    if re.fullmatch(r"\d{1,3}((,\d{3})+\.|(\.\d{3})+,|([ \xa0\u202f']\d{3})+[.,])\d{1,9}", text):
        text = re.sub(r"\D(?=.*\D)", "", text)
    elif not re.fullmatch(r"\d{1,9}([.,](?!\d{3}$)\d{1,9})?", text):
        return None
    return Fraction(text.replace(",", "."))


def key(text: str) -> str:
    """The same for two headings or names that differ only in spaces and letter case."""
    return " ".join(text.split()).casefold()


@dataclass
class Line:
    place: str
    cells: dict[str, str]  # By the `key` of the column's heading.

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(key(heading), "").strip()


class Table(NamedTuple):
    headings: list[str]
    lines: list[Line]  # The rows below the headings that are not empty.


def read_table(path: Path, is_header: Callable[[list[str]], object]) -> Table | None:
    """Returns None if no header row is found with any of the separators."""
    if path.stat().st_size > MAX_BYTES:
        raise Problem(f"{path} is over the limit of 50 MB.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise Problem(f"{path} is a spreadsheet. Save it as CSV (UTF-8).")
    text = read_text(path)
    csv.field_size_limit(MAX_BYTES)  # A worksheet holds each learner's online text.
    for separator in ",;\t|":
        lines_of_text = io.StringIO(f"{text}\n{END}")
        reader = csv.reader(lines_of_text, delimiter=separator, skipinitialspace=True)
        try:
            if not (headings := next(filter(is_header, reader), None)):
                continue
            rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise Problem(f"{path}, line {reader.line_num}: {error}.") from None
        at, last = rows.pop() if rows else (reader.line_num, headings)
        if last != [END]:
            start = at - "".join(last).count("\n")
            raise Problem(f'{path}, line {start}: a cell starts with ", and no " ends it.')
        keys, lines = list(map(key, headings)), []
        for at, row in rows:
            if "".join(row[len(keys) :]).strip():
                raise Problem(
                    f"{path}, line {at}: this row has more cells than the header has. "
                    f"Put quotes around a cell that contains {separator!r}."
                )
            if list(map(key, row)) != keys:
                # Of two columns with one heading, the first counts.
                cells = dict(reversed(list(zip(keys, row, strict=False))))
                lines.append(Line(f"{path}, line {at}", cells))
        return Table([heading.strip() for heading in headings], lines)
    return None


def encoded(rows: Iterable[list[str]], is_start: bool = True) -> bytes:
    """With the byte-order mark at the file's start, Excel reads the names as UTF-8."""
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode("utf-8-sig" if is_start else "utf-8")


def is_device(path: Path) -> bool:
    """Whether the path is a pipe, or a device such as /dev/stdout."""
    return path.absolute().parent == Path("/dev") or path.is_fifo()


def save(path: Path, content: bytes) -> None:
    """Even if the disk fills up, the file is never left with only a part of the content."""
    if is_device(path):
        path.write_bytes(content)
    else:
        put(path.resolve(), content)
