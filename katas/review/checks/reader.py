"""Reads and writes a suspect's file. scenarios/README.md describes the format."""

import re
import textwrap
from typing import Any

from harness.fields import Table
from katas.review.checks.scenario import NOTHING, PARTS, Suspect, compiled

KEYS = ("breaks", "code")


def read(file: Table) -> Suspect:
    word = re.sub("[- ]", "_", file.get("breaks", str).strip().lower())
    breaks = Table({"breaks": word}, KEYS).choice("breaks", [*PARTS.values(), NOTHING])
    code = textwrap.dedent(file.get("code", str))
    try:
        names = compiled(code).co_names
    except (SyntaxError, ValueError) as error:
        raise file.fault("code", f"this is not valid Python: {error}") from None
    if "run_supervisor" not in names:
        raise file.fault("code", "the code must define run_supervisor")
    return Suspect("the suspect", breaks, code, file.get("title", str, ""), is_from_a_file=True)


def write(suspect: Suspect) -> dict[str, Any]:
    return {"title": suspect.about, "breaks": suspect.breaks, "code": suspect.code}
