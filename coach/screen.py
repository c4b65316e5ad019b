"""The coach's output. Text from a learner or a file is never read as markup or as an escape."""

import os
from pathlib import Path

from rich.console import Console
from rich.text import Text

from coach.bundled import escape_lines
from coach.files import back_up

# Left to itself, rich keeps bold and dim under NO_COLOR.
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
        say(f"The earlier {path.name} is kept as {back_up(path, path.parent).name}")


def failure(message: str, max_lines: int = 99) -> None:
    first, *rest = message.splitlines() or [""]
    if len(rest) >= max_lines:
        rest[3 : 5 - max_lines] = ["  ... (coach check shows all of it)"]
    say(first, "bold red")
    if rest:
        say("\n".join(rest))
