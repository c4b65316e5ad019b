"""`coach watch`: checks again on each save."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from coach import screen
from coach.course import Course, Kata
from coach.learn import display
from coach.learn.commands import is_open, show
from coach.run import results


def watch(course: Course, name: str | None) -> None:
    current = course.kata(name) if name else course.katas[0]
    green: set[str] = set()
    before = _saves(course)
    for _ in _changes(course):
        now = _saves(course)
        saved = [kata for kata in now if now[kata] != before.get(kata)]
        before = now
        if saved and current not in saved:
            current = saved[0]
        with suppress(FileNotFoundError):  # The course is being replaced. Its return is a change.
            current = _check_from(current, course, green)


def _saves(course: Course) -> dict[Kata, int]:
    """When each learner's file was last saved."""
    times = {}
    for kata in course.katas:
        with suppress(OSError):
            times[kata] = (course.root / kata.learner).stat().st_mtime_ns
    return times


def _folders(course: Course) -> dict[Path, int]:
    """Those to watch, each with its inode. Not files: an editor may save by replacing the file."""
    inodes = {}
    for kata in course.katas:
        for folder in (*kata.learner.parents, kata.scenarios, Path("scenarios")):
            with suppress(OSError):
                inodes[course.root / folder] = (course.root / folder).stat().st_ino
    return inodes


def _changes(course: Course) -> Iterator[None]:
    """Yields at the start, and after each save. A watch ends with its folder, so when one is
    removed, added or replaced, the watches are set again."""
    while True:
        if not (folders := _folders(course)):
            time.sleep(0.1)
            continue
        started = False
        # The first time-out starts the first check, so a save during it is not missed.
        batches = watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=False,
            step=10,
            rust_timeout=100,
            yield_on_timeout=True,
        )
        with suppress(FileNotFoundError):
            for changes in batches:
                # A new folder may get the inode of the one that it replaces.
                gone = {Path(path) for change, path in changes if change.name == "deleted"}
                if gone.intersection(folders) or _folders(course) != folders:
                    break
                if not started or any(p.lower().endswith((".py", ".toml")) for _, p in changes):
                    started = True
                    yield
        batches.close()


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
        display.kata_line(result)
        green.add(kata.name)
    screen.say("\nNo check fails. Still watching; Ctrl-C stops.", "green")
    return first
