"""Puts an instructor's scenarios, for any mix of katas, into a course's scenarios/ folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from coach.bundled import failure, manifest, scenarios
from coach.course import BUNDLED, FIRST, Course, Kata, Problem, stray_files
from coach.files import Files
from coach.handout.record import recorded
from coach.run import results
from coach.run.process import run_python
from coach.run.results import Result

FOLDER = Path("scenarios")


def validate_scenarios(course: Course, path: Path | None) -> list[str]:
    """Have the course's harness read these files, or else all its own. Returns its warnings."""
    env = results.inherited_env() | {"PRACTICE_SCENARIOS": str(path.absolute()) if path else ""}
    ended = run_python(["-B", "-m", "harness.replay", "--validate"], course.root, env, 600)
    if ended.code:
        raise Problem(f"{ended.output.strip()}\n{stray_files(course.root)}".strip())
    return [line for line in ended.output.splitlines() if line.lower().startswith("warning")]


class Mix(NamedTuple):
    files: Files  # All the scenarios of the scenarios/ folder.
    owners: dict[Path, str]  # The kata of each.
    earlier: set[Path]  # An earlier hand-out's that are not the course's. They stay as they are.
    chosen: Path | None  # The instructor's folder, or single file.
    places: dict[Path, Path | None]  # Where each file in that went, or None if it was left out.
    switched_off: dict[str, int]  # How many of its own a kata no longer plays, because of these.
    warnings: list[str]
    undeclared: list[Path]  # In a subfolder of a folder of scenarios, so they are not used.

    @property
    def extra(self) -> list[Path]:
        """Those that are not the course's own."""
        return sorted(self.earlier.union(filter(None, self.places.values())))

    def chosen_among(self, played: Iterable[Path]) -> set[Path]:
        return set(played).intersection(self.places.values())

    def account(self, played: dict[str, list[Path]], title: str) -> list[str]:
        """What each kata plays, and under `title` the instructor's files that none does."""
        lines = []
        for kata, paths in played.items():
            lines.append(f"Scenarios for {kata}: {self._sources(paths)}")
            if count := self.switched_off.get(kata):
                own = manifest.layout(kata).scenarios
                advice = f"To keep them, copy the files of {own}/ beside yours."
                lines.append(f"  Its own {count} are switched off. {advice}")
        used = {path for paths in played.values() for path in paths}
        if unplayed := [str(file) for file, place in self.places.items() if place not in used]:
            lines.append(f"{title}: {', '.join(unplayed)}")
        if self.undeclared:
            folders = ", ".join(dict.fromkeys(str(file.parent) for file in self.undeclared))
            lines.append(f"Left out, as scenarios in a subfolder may be private: {folders}")
            lines.append("  To use them, move them up beside the others, or give --scenarios.")
        return lines + self.warnings

    def _sources(self, paths: list[Path]) -> str:
        if not paths:
            return "none, as it plays no scenario files"
        if count := len(self.chosen_among(paths)):
            more = f", and {len(paths) - count} more" * (len(paths) > count)
            return f"{count} from {self.chosen}{more}"
        if count := len(self.earlier.intersection(paths)):
            more = f", and {len(paths) - count} of the course's" * (len(paths) > count)
            return f"{count} that the hand-out has already{more}"
        if self.chosen:
            return f"{self.chosen} has none, so it keeps its own {len(paths)}"
        return f"the course's own {len(paths)}"


def _owners(course: Course, path: Path) -> dict[Path, str]:
    """Each file's kata, or "" for one that can't be read."""
    owners = {}
    for file in scenarios.files_in(str(path)):
        try:
            owners[Path(file)] = scenarios.kata_of(file, str(course.root))
        except failure.CourseFault:
            owners[Path(file)] = ""
    return owners


def _in_subfolders(root: Path, folder: Path) -> set[Path]:
    """The scenario files below the top of this folder, except those that the coach put there."""
    written = recorded(root).sha256
    return {
        file
        for file in map(Path, scenarios.files_in(str(root / folder)))
        if file.parent != root / folder and file.relative_to(root).as_posix() not in written
    }


def from_the_course(course: Course, hand_out: Path) -> set[Path]:
    """The scenarios that the hand-out got from a course's scenarios/. If its record doesn't say,
    they are known by their names."""
    record = recorded(hand_out)
    if record.extra_scenarios is not None:
        listed = map(Path, record.sha256.keys() - record.extra_scenarios)
        return {path for path in listed if FOLDER in path.parents}
    paths = (
        Path(file).relative_to(root)
        for root in (course.root, BUNDLED)
        for file in scenarios.files_in(str(root / FOLDER))
    )
    return {path for path in paths if (hand_out / path).is_file()}


class _Folder:
    """The scenarios/ folder, while it is being put together."""

    def __init__(self, katas: list[Kata]) -> None:
        self.wanted = {FIRST, *(kata.name for kata in katas)}  # Other katas play kata 1's files.
        self.files: Files = {}
        self.owners: dict[Path, str] = {}
        self.untouched: set[Path] = set()  # An earlier hand-out's, which no new file has replaced.

    def keep(self, path: Path, content: bytes, kata: str) -> None:
        self.files[path], self.owners[path] = content, kata
        self.untouched.add(path)

    def add(self, file: Path, top: Path, kata: str) -> Path | None:
        """Gives the file's place, or None if no wanted kata plays it."""
        if kata not in self.wanted:
            return None
        place = FOLDER / (f"{file.stem}.toml" if file == top else file.relative_to(top))
        while self.owners.setdefault(place, kata) != kata:  # Another kata has a file of this name.
            place = place.parent / kata / place.name
        self.files[place] = file.read_bytes()
        self.untouched.discard(place)
        return place


def mix(course: Course, katas: list[Kata], chosen: Path | None, earlier: Path | None = None) -> Mix:
    """The folder gets its files in three steps:

    1. An `earlier` hand-out keeps each file that did not come from the course.
    2. The instructor's `chosen` files are added.
    3. The course's own are added for each kata that has no file so far. They are also added for
       each kata that had them in the earlier hand-out.

    Only `chosen` is used at any depth. Elsewhere, a subfolder may hold unseen scenarios.
    """
    stock = course.root / FOLDER
    has_files = chosen or scenarios.files_in(str(stock))
    warnings = validate_scenarios(course, chosen or stock) if has_files else []
    folder = _Folder(katas)
    undeclared = _in_subfolders(earlier, FOLDER) if earlier else set()
    for place in {FOLDER, *(kata.scenarios for kata in katas)}:
        undeclared |= _in_subfolders(course.root, place)

    had_the_courses = _keep_earlier_files(folder, course, earlier, undeclared) if earlier else set()

    given = _owners(course, chosen) if chosen else {}
    places = {file: folder.add(file, chosen or stock, kata) for file, kata in given.items()}

    has_other_files = set(folder.owners.values()) - had_the_courses
    handed_out = map(Path, recorded(earlier).sha256) if earlier else ()
    instructors = {*places.values(), *handed_out}
    own = {file: kata for file, kata in _owners(course, stock).items() if file not in undeclared}
    for file, kata in own.items():
        place = file.relative_to(course.root)
        # The instructor's version of a file stays, also in later weeks. A learner's gives way.
        is_taken = place in instructors and folder.owners.get(place) == kata
        if kata not in has_other_files and not is_taken:
            folder.add(file, stock, kata or FIRST)

    switched_off = _switched_off(katas, folder)
    if FIRST in has_other_files:
        switched_off[FIRST] = list(own.values()).count(FIRST)
    used = {file.resolve() for file in given}
    left_out = sorted(file for file in undeclared if file.resolve() not in used)
    return Mix(
        folder.files,
        folder.owners,
        folder.untouched,
        chosen,
        places,
        switched_off,
        warnings,
        left_out,
    )


def _keep_earlier_files(
    folder: _Folder, course: Course, earlier: Path, undeclared: set[Path]
) -> set[str]:
    """Gives the katas that had the course's own files."""
    courses, katas = from_the_course(course, earlier), set()
    for file, kata in _owners(course, earlier / FOLDER).items():
        path = file.relative_to(earlier)
        if path in courses and kata in (*folder.wanted, ""):
            katas.add(kata)
        elif file not in undeclared:
            folder.keep(path, file.read_bytes(), kata)
    return katas


def _switched_off(katas: list[Kata], folder: _Folder) -> dict[str, int]:
    """A later kata that has a file in scenarios/ no longer plays those in its own folder."""
    return {
        kata.name: len(list((kata.root / kata.scenarios).glob("*.toml")))
        for kata in katas
        if kata.name != FIRST and kata.name in folder.owners.values()
    }


def played_in(result: Result) -> list[Path]:
    """The scenario files of a run of the checks, as paths in the course."""
    return list(map(Path, result.scenarios or ()))
