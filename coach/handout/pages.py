"""The Markdown pages of a hand-out, fitted to what it holds."""

import os
import re
from pathlib import Path

from coach.files import Files

LINK = re.compile(r"\[([^]]*)\]\((?!\w+:|#)([^)#]+)[^)]*\)")


def fitted(page: Path, files: Files, solutions: bool) -> str:
    """The page without its marked parts, and without links to what was left out."""
    text = files[page].decode("utf-8-sig").replace("\r\n", "\n")
    marks = "for maintainers" if solutions else "for maintainers|with solutions"
    text = re.sub(rf"<!-- ({marks}) -->.*?<!-- end -->\n", "", text, flags=re.DOTALL)

    def leads_somewhere(link: re.Match[str]) -> bool:
        return Path(os.path.normpath(page.parent / link[2])) in files

    lines = []
    in_code = False
    for line in text.splitlines(keepends=True):
        in_code ^= line.lstrip().startswith("```")
        if in_code:  # Here, tools[name](text) is no link.
            lines.append(line)
            continue
        first = LINK.search(line)
        # A table's row is about its first link, and so is a one-line sentence that opens with one.
        about_it = line.startswith("|") or (line.startswith("[docs/") and line.endswith(".\n"))
        if not (first and about_it and not leads_somewhere(first)):
            lines.append(LINK.sub(lambda link: link[0 if leads_somewhere(link) else 1], line))
    return "".join(lines)
