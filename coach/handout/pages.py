"""The Markdown pages of a hand-out, fitted to what it holds."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from coach.course import Problem

LINK = re.compile(r"!?\[(?P<words>[^]]*)\]\((?!\w+:|#)(?P<target>[^)#]+)[^)]*\)")
LINK_TITLE = re.compile(r"""\s+["'].*""")
MARKER = re.compile(r"(?i)(?<!`)(<!--\s*(for maintainers|with solutions|end)\s*-->(?:[ \t]*\n)?)")
LIST_OF_KATAS = Path("katas/README.md")
# In that list: a heading, its text, and a table that has lost all of its rows.
SECTION_WITH_AN_EMPTY_TABLE = re.compile(r"(?m)^## .*\n(?:(?![#|]).*\n)*\|.*\n[-|]+\n(?!\|)\n?")


def without_marked_parts(page: Path, content: bytes, solutions: bool) -> str:
    """Drops the parts for maintainers, and those that need the solutions if there are none."""
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise Problem(f"{page} is not UTF-8 text. Save it as UTF-8.") from None
    dropped = {"for maintainers"} if solutions else {"for maintainers", "with solutions"}
    kept, *rest = MARKER.split(text)
    open_parts: list[str] = []
    for marker, written, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        name = written.lower()
        if name != "end":
            open_parts.append(name)
        elif open_parts:
            name = open_parts.pop()
        if name not in dropped and dropped.isdisjoint(open_parts):
            kept += marker  # A hand-out with solutions may serve as a course.
        if dropped.isdisjoint(open_parts):
            kept += following
    if open_parts:
        raise Problem(f"In {page}, <!-- {open_parts[-1]} --> has no <!-- end --> after it.")
    return kept


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is in a code block, where tools[name](text) is no link."""
    in_code = False
    for line in text.splitlines(keepends=True):
        in_code ^= line.lstrip().startswith("```")
        yield line, in_code


def _target(page: Path, link: re.Match[str]) -> Path:
    written = LINK_TITLE.sub("", link["target"]).strip().strip("<>").replace("\\", "/")
    return Path(os.path.normpath(page.parent / unquote(written)))


def linked_from(page: Path, text: str) -> set[Path]:
    """The files and folders that the page links to, as paths in the course."""
    prose = (line for line, in_code in _lines(text) if not in_code)
    return {_target(page, link) for line in prose for link in LINK.finditer(line)}


def without_dead_links(page: Path, text: str, present: Collection[Path]) -> str:
    def leads_somewhere(link: re.Match[str]) -> bool:
        return _target(page, link) in present

    def link_or_words(link: re.Match[str]) -> str:
        return link[0] if leads_somewhere(link) else link["words"]

    lines = []
    for line, in_code in _lines(text):
        first = LINK.search(line)
        # A table's row is about its first link, and so is a one-line sentence that opens with one.
        about_it = line.startswith("|") or (line.startswith("[docs/") and line.endswith(".\n"))
        if in_code:
            lines.append(line)
        elif not (first and about_it and not leads_somewhere(first)):
            lines.append(LINK.sub(link_or_words, line))
    text = "".join(lines)
    return SECTION_WITH_AN_EMPTY_TABLE.sub("", text) if page == LIST_OF_KATAS else text
