"""Reads labelled messages (CSV or JSON Lines) and keywords (JSON)."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

from harness.text import shorten

MESSAGES = Path(__file__).parent.with_name("messages.csv")
HEADER_WITHIN = 20  # lines

Columns = tuple[str, str]  # The names of the text column and of the route column.
Row = tuple[int, object, object]  # The line number, the text and the route.


class BadFile(Exception):
    """The message names the file, the place and the cause."""


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadFile(f"{path}: this is not UTF-8 text. Save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise BadFile(f"{path}: not valid JSON: {error}") from None
    except (ValueError, RecursionError, csv.Error) as error:
        raise BadFile(f"{path}: {error}") from None


def _composed(text: str) -> str:
    """Normalize accents, full-width letters and non-breaking spaces, so that equal texts match."""
    return normalize("NFKC", text)


def _tidy(name: str) -> str:
    return _composed(name).strip().lower()


def read_messages(
    path: Path, text_column: str = "text", route_column: str = "route"
) -> Iterator[tuple[str, str]]:
    """Yield the text and the route of each message. The route is converted to lower case."""
    columns = _tidy(text_column), _tidy(route_column)
    with _opened(path) as file:
        if columns[0] == columns[1]:
            raise ValueError(f'the text and the route can\'t both be the column "{columns[0]}"')
        is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
        line = 0
        for line, text, route in (_json_rows if is_json else _csv_rows)(file, columns):
            if not isinstance(text, str) or not text.strip():
                raise ValueError(f'line {line}: "{columns[0]}" is empty, missing or not text')
            if not isinstance(route, str) or not route.strip():
                raise ValueError(f'line {line}: "{columns[1]}" is empty, missing or not text')
            yield _composed(text), _tidy(route)
        if not line:
            raise ValueError("the file has no messages")


def _json_rows(file: TextIO, columns: Columns) -> Iterator[Row]:
    for line, content in enumerate(file, 1):
        if not content.strip():
            continue
        try:
            record = json.loads(content)
        except json.JSONDecodeError as error:
            cause = f"{error.msg}. Write one JSON object on each line"
            raise ValueError(f"line {line}: {cause}") from None
        if not isinstance(record, dict):
            raise ValueError(f"line {line}: write one JSON object on each line")
        fields = {_tidy(key): value for key, value in record.items()}
        if missing := [column for column in columns if column not in fields]:
            raise ValueError(f'line {line}: "{missing[0]}" is missing. {_advice(list(fields))}')
        yield line, fields[columns[0]], fields[columns[1]]


def _advice(names: list[str]) -> str:
    found = f"These names were found: {shorten(', '.join(names), 80)}. " if names else ""
    return f"{found}To read other columns, use --text-column and --route-column"


def _find_header(file: TextIO, columns: Columns) -> tuple[int, str, list[str]]:
    """Return the header's line number, separator and column names. A title may come before it."""
    likeliest: list[str] = []
    for line, content in enumerate(islice(file, HEADER_WITHIN), 1):
        for separator in ",;\t|":
            cells = next(csv.reader([content], delimiter=separator, skipinitialspace=True))
            names = [_tidy(cell) for cell in cells]
            if all(column in names for column in columns):
                return line, separator, names
            if not likeliest and any(column in names for column in columns):
                likeliest = names
    wanted = f'"{columns[0]}" and "{columns[1]}" in the first {HEADER_WITHIN} lines'
    raise ValueError(f"there is no header with {wanted}. {_advice(likeliest)}")


def _csv_rows(file: TextIO, columns: Columns) -> Iterator[Row]:
    above, separator, names = _find_header(file, columns)
    text, route = columns
    if names.count(text) > 1 or names.count(route) > 1:
        cause = f'the header must have only one column "{text}" and only one column "{route}"'
        raise ValueError(f"line {above}: {cause}")
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(names) :]):
                raise csv.Error(
                    f"too many cells. If a text contains {separator!r}, put that text in quotes"
                )
            row = dict(zip(names, cells, strict=False))
            repeats_header = [_tidy(cell) for cell in cells] == names
            if any(cell.strip() for cell in cells) and not repeats_header:
                yield line, row.get(text), row.get(route)
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: not valid CSV: {error}") from None


def read_keywords(path: Path) -> dict[str, list[str]]:
    shape = 'write the file in the form {"route": ["keyword", ...], ...}'
    with _opened(path) as file:
        # Read pairs and not a dict, so that we notice a route that is listed twice.
        pairs = json.load(file, object_pairs_hook=tuple)
        if not isinstance(pairs, tuple) or not pairs:
            raise ValueError(shape)
        keywords = {}
        for name, words in pairs:
            if not isinstance(words, list) or not all(isinstance(w, str) and w for w in words):
                raise ValueError(f"route {name!r} needs a list of keywords: {shape}")
            if _tidy(name) in keywords:
                raise ValueError(f"route {name!r} is listed twice")
            keywords[_tidy(name)] = [_composed(word).lower() for word in words]
        return keywords
