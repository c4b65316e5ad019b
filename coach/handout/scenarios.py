"""Puts an instructor's scenarios into the scenarios/ folder. They can be for any katas."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from coach.bundled import failure, manifest, scenarios
from coach.course import BUNDLED, FIRST, Course, Kata, Problem, hidden_module_warning
from coach.files import Files
from coach.handout.record import recorded
from coach.run import results
from coach.run.process import run_python
from coach.run.results import Result

FOLDER = Path("scenarios")


def validate_scenarios(course: Course, path: Path | None) -> list[str]:
    """Validate the scenarios at `path` with the course's harness, and return the warnings.

    Without a `path`, validate all the course's own scenarios.
    """
    env = results.inherited_env() | {"PRACTICE_SCENARIOS": str(path.absolute()) if path else ""}
    ended = run_python(["-B", "-m", "harness.replay", "--validate"], course.root, env, 600)
    if ended.code:
        raise Problem(f"{ended.output.strip()}\n{hidden_module_warning(course.root)}".strip())
    return [line for line in ended.output.splitlines() if line.lower().startswith("warning")]


class Mix(NamedTuple):
    files: Files  # All the scenarios of the scenarios/ folder.
    owners: dict[Path, str]  # The kata that each file belongs to.
    # Files in an earlier hand-out that did not come from the course. They stay unchanged.
    earlier: set[Path]
    chosen: Path | None  # The instructor's folder, or single file.
    # The new path of each file in `chosen`, or None if the file was left out.
    places: dict[Path, Path | None]
    # For each kata: how many of its own scenarios it no longer plays, because `files` replace them.
    replaced_counts: dict[str, int]
    warnings: list[str]
    # Files that are not used, because they are in a subfolder of a scenarios folder.
    in_subfolders: list[Path]

    @property
    def extra(self) -> list[Path]:
        """The scenario files that are not the course's own."""
        return sorted(self.earlier.union(filter(None, self.places.values())))

    def chosen_among(self, played: Iterable[Path]) -> set[Path]:
        return set(played).intersection(self.places.values())

    def summary(self, played: dict[str, list[Path]], title: str) -> list[str]:
        """Lines that say which scenarios each kata plays.

        The instructor's files that no kata plays are listed under `title`.
        """
        lines = []
        for kata, paths in played.items():
            lines.append(f"Scenarios for {kata}: {self._sources(paths)}")
            if count := self.replaced_counts.get(kata):
                own = manifest.layout(kata).scenarios
                advice = (
                    f"To play them too, copy the files in {own}/ to the folder of your scenarios."
                )
                lines.append(f"  The kata's own {count} scenarios are not played. {advice}")
        used = {path for paths in played.values() for path in paths}
        if unplayed := [str(file) for file, place in self.places.items() if place not in used]:
            lines.append(f"{title}: {', '.join(unplayed)}")
        if self.in_subfolders:
            folders = ", ".join(dict.fromkeys(str(file.parent) for file in self.in_subfolders))
            lines.append(
                f"These subfolders were left out, because their scenarios may be private: {folders}"
            )
            lines.append(
                "  To use those scenarios, move them to the parent folder, or name the "
                "subfolder with --scenarios."
            )
        return lines + self.warnings

    def _sources(self, paths: list[Path]) -> str:
        if not paths:
            return "none, because this kata plays no scenario files"
        if count := len(self.chosen_among(paths)):
            more = f", and {len(paths) - count} more" * (len(paths) > count)
            return f"{count} from {self.chosen}{more}"
        if count := len(self.earlier.intersection(paths)):
            more = f", and {len(paths) - count} from the course" * (len(paths) > count)
            return f"{count} from the existing hand-out{more}"
        if self.chosen:
            return f"{len(paths)} from the course, because {self.chosen} has no file for this kata"
        return f"{len(paths)} from the course"


def _owners(course: Course, path: Path) -> dict[Path, str]:
    """The kata of each scenario file. The kata is "" if the file can't be read."""
    owners = {}
    for file in scenarios.files_in(str(path)):
        try:
            owners[Path(file)] = scenarios.kata_of(file, str(course.root))
        except failure.CourseFault:
            owners[Path(file)] = ""
    return owners


def _in_subfolders(root: Path, folder: Path) -> set[Path]:
    """The scenario files in this folder's subfolders, except files that the coach wrote."""
    written = recorded(root).sha256
    return {
        file
        for file in map(Path, scenarios.files_in(str(root / folder)))
        if file.parent != root / folder and file.relative_to(root).as_posix() not in written
    }


def from_the_course(course: Course, hand_out: Path) -> set[Path]:
    """The scenarios that the hand-out got from a course's scenarios/ folder.

    If .handout.json does not list them, they are recognised by their file names.
    """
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
        # Files from an earlier hand-out that no new file has replaced.
        self.untouched: set[Path] = set()

    def keep(self, path: Path, content: bytes, kata: str) -> None:
        self.files[path], self.owners[path] = content, kata
        self.untouched.add(path)

    def add(self, file: Path, top: Path, kata: str) -> Path | None:
        """Returns the file's new path, or None if no wanted kata plays the file."""
        if kata not in self.wanted:
            return None
        place = FOLDER / (f"{file.stem}.toml" if file == top else file.relative_to(top))
        while self.owners.setdefault(place, kata) != kata:  # Another kata has a file of this name.
            place = place.parent / kata / place.name
        self.files[place] = file.read_bytes()
        self.untouched.discard(place)
        return place


def mix(course: Course, katas: list[Kata], chosen: Path | None, earlier: Path | None = None) -> Mix:
    """Choose the files of the scenarios/ folder, in three steps:

    1. An `earlier` hand-out keeps each file that did not come from the course.
    2. The instructor's `chosen` files are added.
    3. The course's own files are added for each kata that has no file yet.

    Step 3 also applies to each kata that had the course's own files in the earlier hand-out.

    Only the subfolders of `chosen` are used. Other subfolders may contain unseen scenarios.
    """
    course_folder = course.root / FOLDER
    has_files = chosen or scenarios.files_in(str(course_folder))
    warnings = validate_scenarios(course, chosen or course_folder) if has_files else []
    folder = _Folder(katas)
    in_subfolders = _in_subfolders(earlier, FOLDER) if earlier else set()
    for place in {FOLDER, *(kata.scenarios for kata in katas)}:
        in_subfolders |= _in_subfolders(course.root, place)

    katas_with_course_files = (
        _keep_earlier_files(folder, course, earlier, in_subfolders) if earlier else set()
    )

    given = _owners(course, chosen) if chosen else {}
    places = {file: folder.add(file, chosen or course_folder, kata) for file, kata in given.items()}

    has_other_files = set(folder.owners.values()) - katas_with_course_files
    handed_out = map(Path, recorded(earlier).sha256) if earlier else ()
    instructors = {*places.values(), *handed_out}
    own = {
        file: kata
        for file, kata in _owners(course, course_folder).items()
        if file not in in_subfolders
    }
    for file, kata in own.items():
        place = file.relative_to(course.root)
        # The instructor's version of a file stays, also in later weeks. A learner's version is
        # replaced.
        is_taken = place in instructors and folder.owners.get(place) == kata
        if kata not in has_other_files and not is_taken:
            folder.add(file, course_folder, kata or FIRST)

    replaced_counts = _replaced_counts(katas, folder)
    if FIRST in has_other_files:
        replaced_counts[FIRST] = list(own.values()).count(FIRST)
    used = {file.resolve() for file in given}
    left_out = sorted(file for file in in_subfolders if file.resolve() not in used)
    return Mix(
        folder.files,
        folder.owners,
        folder.untouched,
        chosen,
        places,
        replaced_counts,
        warnings,
        left_out,
    )


def _keep_earlier_files(
    folder: _Folder, course: Course, earlier: Path, in_subfolders: set[Path]
) -> set[str]:
    """Returns the katas that had the course's own files in the earlier hand-out."""
    course_files, katas = from_the_course(course, earlier), set()
    for file, kata in _owners(course, earlier / FOLDER).items():
        path = file.relative_to(earlier)
        if path in course_files and kata in (*folder.wanted, ""):
            katas.add(kata)
        elif file not in in_subfolders:
            folder.keep(path, file.read_bytes(), kata)
    return katas


def _replaced_counts(katas: list[Kata], folder: _Folder) -> dict[str, int]:
    """A kata other than kata 1 stops playing its own scenarios if it has a file in scenarios/."""
    return {
        kata.name: len(list((kata.root / kata.scenarios).glob("*.toml")))
        for kata in katas
        if kata.name != FIRST and kata.name in folder.owners.values()
    }


def played_in(result: Result) -> list[Path]:
    """The scenario files of a run of the checks, as paths in the course."""
    return list(map(Path, result.scenarios or ()))
