"""The program in update.pyz, which learners run with nothing installed.

publishing.py packs it with the few modules that it imports, and the course's files.
"""

import argparse
import re
import sys
import zipfile
from pathlib import Path

from coach.handout.record import RECORD, SETTINGS, Record, recorded
from coach.handout.updating import PAYLOAD, apply, is_project
from harness.text import print_any_script


def _katas(settings: bytes) -> set[str]:
    """The names of the katas. This uses a regex, because Python 3.10 has no TOML reader."""
    listed = re.search(rb"(?ms)^katas\s*=\s*\[(.*?)\]", settings)
    return set(re.findall(r"\w+", listed[1].decode())) if listed else set()


def _is_course(folder: Path) -> bool:
    return (folder / SETTINGS).is_file() and (folder / "harness" / "report.py").is_file()


def main() -> None:
    print_any_script()
    parser = argparse.ArgumentParser(
        description="Add your instructor's new katas and corrections to your course. "
        "Your work is kept."
    )
    about = "the folder of the course to update (default: the course that contains this program)"
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help=about)
    folder, program = parser.parse_args().folder, Path(sys.argv[0]).resolve()
    folder = folder or next(filter(_is_course, (*program.parents, Path.cwd())), None)
    if folder is None:
        sys.exit(f"Move {program.name} into your course's folder, and run it there.")
    with zipfile.ZipFile(program) as archive:
        names = (name for name in archive.namelist() if name.startswith(PAYLOAD))
        files = {Path(name.removeprefix(PAYLOAD)): archive.read(name) for name in names}
    record = Record.read(files.pop(RECORD))
    try:
        if is_project(folder):
            sys.exit(f"{folder} is a clone of the project, not a hand-out. Nothing was changed.")
        if not _is_course(folder):
            sys.exit(f"{folder} is not a course's folder. Nothing was changed.")
        if later := _katas((folder / SETTINGS).read_bytes()) - _katas(files[SETTINGS]):
            sys.exit(
                "Nothing was changed, because this update is older than your course. Your "
                f"course has the kata {min(later)}, and this update does not."
            )
        if record.made < recorded(folder).made:
            sys.exit("This update is older than your course. Nothing was changed.")
        print("\n".join(apply(files, record, folder)))
    except OSError as error:
        sys.exit(f"The update stopped: {error}. Fix that problem, and then run the update again.")


if __name__ == "__main__":
    main()
