"""Writes files so that nothing is lost.

update.pyz contains a copy of this module, so this module imports only the standard library.
"""

from collections.abc import Callable
from itertools import count
from pathlib import Path

Files = dict[Path, bytes]  # The content of each file, by its path in the course.


def has_content(path: Path, content: bytes) -> bool:
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def put(path: Path, content: bytes) -> None:
    """Write atomically: after an interruption, the file has its old or its new content."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
        draft.replace(path)
    # Name the real file. The original error names the temporary file, or no file at all.
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def first_free(numbered: Callable[[int], Path]) -> Path:
    """The first of numbered(1), numbered(2) and so on that does not exist."""
    return next(path for path in map(numbered, count(1)) if not path.exists())


def back_up(file: Path, folder: Path) -> Path:
    """Copy the file into the folder, under a numbered name."""
    backup = first_free(lambda number: folder / f"{file.stem}.{number}{file.suffix}")
    put(backup, file.read_bytes())
    return backup
