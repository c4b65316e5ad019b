"""`coach watch`: checks again on each save."""

from pathlib import Path

import watchfiles

from coach import results, screen
from coach.course import Course, Kata
from coach.learning import is_open, show


def watch(course: Course, name: str | None) -> None:
    current = course.kata(name) if name else course.katas[0]
    by_file = {course.root / kata.learner: kata for kata in course.katas}
    # Folders, not files: an editor that saves by renaming replaces the file.
    folders = {file.parent for file in by_file} | {course.root / "scenarios"}
    green: set[str] = set()
    started = False
    # The first time-out starts the first check, so a save during it is not missed.
    for changes in watchfiles.watch(
        *filter(Path.is_dir, folders),
        watch_filter=lambda _, path: Path(path).suffix.lower() in (".py", ".toml"),
        recursive=False,
        step=10,
        rust_timeout=100,
        yield_on_timeout=True,
    ):
        if changes or not started:
            started = True
            saved = [by_file[Path(path)] for _, path in changes if Path(path) in by_file]
            if saved and current not in saved:
                current = saved[0]
            current = _check_from(current, course, green)


def _check_from(first: Kata, course: Course, green: set[str]) -> Kata:
    """Check `first`, and move on until a kata is not green. Returns the one to watch."""
    green.discard(first.name)
    at = course.katas.index(first)
    cleared = False
    for kata in course.katas[at:] + course.katas[:at]:
        if kata.name in green:
            continue
        result = results.check(kata)
        if not cleared:
            screen.console.clear()
            cleared = True
        if is_open(result):
            show(result)
            screen.say(f"\nWatching {kata.learner.as_posix()}. Ctrl-C stops.", "dim")
            return kata
        screen.kata_line(result)
        green.add(kata.name)
    screen.say("\nNo check fails. Still watching; Ctrl-C stops.", "green")
    return first
