"""Prints the coach's output.

Text from a learner or from a file is never treated as markup or as a terminal escape sequence.
"""

import os
from pathlib import Path

from rich.console import Console
from rich.text import Text

from coach.bundled import escape_lines
from coach.files import back_up

# By default, rich still prints bold and dim text when NO_COLOR is set.
console = Console(color_system=None if os.environ.get("NO_COLOR") else "auto", soft_wrap=True)


def say(text: str = "", style: str = "") -> None:
    console.print(Text(escape_lines(text), style))


def confirm(question: str) -> bool:
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        say()
        return False


def keep_earlier(path: Path) -> None:
    """Back up a file that is about to be overwritten, and say so."""
    if path.is_file() and path.stat().st_size:
        say(f"The previous {path.name} was saved as {back_up(path, path.parent).name}")


def failure(message: str, max_lines: int = 99) -> None:
    first, *rest = message.splitlines() or [""]
    if len(rest) >= max_lines:
        rest[3 : 5 - max_lines] = ["  ... (run coach check KATA to see the whole message)"]
    say(first, "bold red")
    if rest:
        say("\n".join(rest))
