"""Numbers and text in the CSV files that spreadsheets and course sites read."""

import math
import re
from fractions import Fraction
from pathlib import Path
from typing import TextIO

from coach import screen
from coach.bundled import escape


def cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    text = escape(text)
    harmless = re.fullmatch(r"-[\d.,]*", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not harmless else text


def number(value: Fraction, trim: bool = True) -> str:
    """To two places, with a half rounded up."""
    whole, cents = divmod(math.floor(value * 100 + Fraction(1, 2)), 100)
    text = f"{whole}.{cents:02}"
    return text.rstrip("0").rstrip(".") if trim else text


def read_number(text: str) -> Fraction | None:
    """None for 1,000 and 1.000 too, as each is a thousand in one country and 1 in another."""
    if re.fullmatch(r"\d{1,3}((,\d{3})+\.|(\.\d{3})+,|([ \xa0\u202f']\d{3})+[.,])\d{1,9}", text):
        text = re.sub(r"\D(?=.*\D)", "", text)
    elif not re.fullmatch(r"\d{1,9}([.,](?!\d{3}$)\d{1,9})?", text):
        return None
    return Fraction(text.replace(",", "."))


def new_sheet(path: Path) -> TextIO:
    """Open a CSV file for writing. An earlier one is kept under another name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    screen.keep_earlier(path)
    # With the byte-order mark, Excel reads the names as UTF-8.
    return path.open("w", encoding="utf-8-sig", newline="")
