"""Folders with a file, or a folder of files, for each learner."""

import re
from pathlib import Path

from coach.files import back_up, has_content
from coach.lms.sheets import save
from coach.lms.sites import Owner

WINDOWS_DEVICES = r"(?i)con|prn|aux|nul|com\d|lpt\d"


def file_names(owners: list[Owner]) -> dict[Owner, str]:
    """A unique file name for each learner that is valid on every operating system."""
    names: dict[Owner, str] = {}
    taken: set[str] = set()
    for owner in owners:
        name = re.sub(r"[^\w -]", "_", owner.learner)[-60:].strip() or "_"
        # macOS and Windows ignore letter case.
        while name.casefold() in taken or re.fullmatch(WINDOWS_DEVICES, name):
            name += "_"
        taken.add(name.casefold())
        names[owner] = name
    return names


def replace(file: Path, content: bytes, folder: Path) -> None:
    """Write the file.

    A previous version may contain an instructor's comments, so it is first copied to the folder's
    .backups/.
    """
    if not has_content(file, content):
        if file.is_file():
            back_up(file, folder / ".backups")
        save(file, content)
