"""Puts an instructor's scenarios, for any mix of katas, into a course's scenarios/ folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from coach import results, updating
from coach.bundled import failure, manifest, scenarios
from coach.course import BUNDLED, FIRST, Course, Kata, Problem, read_text, stray_files
from coach.process import run_python
from coach.results import Result
from coach.updating import Files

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

    @property
    def extra(self) -> list[Path]:
        """Those that are not the course's own."""
        return sorted(self.earlier.union(filter(None, self.places.values())))

    def played_by(self, kata: Kata, starter: Result) -> list[Path]:
        """Paths in the course. `starter` is a run of the kata's checks."""
        if starter.scenarios is not None:
            return list(map(Path, starter.scenarios))
        # A course whose report doesn't say has one set of scenarios, for all that play any.
        return list(self.files) if "with_scenarios" in read_text(kata.root / kata.checks) else []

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


def from_the_course(course: Course, hand_out: Path) -> set[Path]:
    """The scenarios that the hand-out got from a course's scenarios/. If its record doesn't say,
    they are known by their names."""
    record = updating.recorded(hand_out)
    if record.extra_scenarios is not None:
        listed = map(Path, record.sha256.keys() - record.extra_scenarios)
        return {path for path in listed if FOLDER in path.parents}
    paths = (
        Path(file).relative_to(root)
        for root in (course.root, BUNDLED)
        for file in scenarios.files_in(str(root / FOLDER))
    )
    return {path for path in paths if (hand_out / path).is_file()}


def mix(course: Course, katas: list[Kata], chosen: Path | None, earlier: Path | None = None) -> Mix:
    """The instructor's files, and the course's own for each kata that has none among them. Kata
    1's are always kept, because other katas play them too.

    An `earlier` hand-out keeps the files that are not the course's. A kata that had the course's
    own there gets them as they are now.
    """
    stock = course.root / FOLDER
    has_files = chosen or scenarios.files_in(str(stock))
    warnings = validate_scenarios(course, chosen or stock) if has_files else []
    wanted = {FIRST, *(kata.name for kata in katas)}
    files: Files = {}
    owners: dict[Path, str] = {}
    renewed: set[str] = set()  # The katas that had the course's own.
    recorded = updating.recorded(earlier).sha256 if earlier else {}
    if earlier:
        had = from_the_course(course, earlier)
        for file, kata in _owners(course, earlier / FOLDER).items():
            if (path := file.relative_to(earlier)) in had and kata in (*wanted, ""):
                renewed.add(kata)
            else:
                files[path], owners[path] = file.read_bytes(), kata
    untouched = set(files)

    def add(file: Path, top: Path, kata: str) -> Path | None:
        if kata not in wanted:
            return None
        place = FOLDER / (f"{file.stem}.toml" if file == top else file.relative_to(top))
        while owners.setdefault(place, kata) != kata:  # Another kata has a file of this name.
            place = place.parent / kata / place.name
        files[place] = file.read_bytes()
        untouched.discard(place)
        return place

    given = _owners(course, chosen) if chosen else {}
    places = {file: add(file, chosen or stock, kata) for file, kata in given.items()}
    covered = set(owners.values()) - renewed
    # The instructor's version of a file stays, also in later weeks. A learner's file gives way.
    instructors = {*places.values(), *map(Path, recorded)}
    own = _owners(course, stock)
    for file, kata in own.items():
        place = file.relative_to(course.root)
        if kata not in covered and not (place in instructors and owners.get(place) == kata):
            add(file, stock, kata or FIRST)

    # Kata 1's own are in scenarios/. Any other kata's give way to a file that is there.
    switched_off = {FIRST: list(own.values()).count(FIRST)} if FIRST in covered else {}
    for one in katas:
        if one.name != FIRST and one.name in owners.values():
            switched_off[one.name] = len(scenarios.files_in(str(one.root / one.scenarios)))
    return Mix(files, owners, untouched, chosen, places, switched_off, warnings)
