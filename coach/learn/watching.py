"""`coach watch`: runs the checks again each time that a file is saved."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from coach import screen
from coach.course import Course, Kata
from coach.learn import display
from coach.learn.commands import is_failing, show
from coach.run import results


def watch(course: Course, name: str | None) -> None:
    current = course.kata(name) if name else course.katas[0]
    finished: set[str] = set()
    before = _saves(course)
    for _ in _changes(course):
        now = _saves(course)
        saved = [kata for kata in now if now[kata] != before.get(kata)]
        before = now
        if saved and current not in saved:
            current = saved[0]
        # The course's folder is being replaced. When the new folder appears, the loop runs again.
        with suppress(FileNotFoundError):
            current = _check_from(current, course, finished)


def _saves(course: Course) -> dict[Kata, int]:
    """When each learner's file was last saved."""
    times = {}
    for kata in course.katas:
        with suppress(OSError):
            times[kata] = (course.root / kata.learner).stat().st_mtime_ns
    return times


def _folders(course: Course) -> dict[Path, int]:
    """The folders to watch, with their inodes.

    Files are not watched directly, because an editor may save a file by replacing it.
    """
    inodes = {}
    for kata in course.katas:
        for folder in (*kata.learner.parents, kata.scenarios, Path("scenarios")):
            with suppress(OSError):
                inodes[course.root / folder] = (course.root / folder).stat().st_ino
    return inodes


def _changes(course: Course) -> Iterator[None]:
    """Yields once at the start, and then after each save.

    The system stops watching a folder when the folder is removed. So the watching starts again each
    time that a folder is removed, added or replaced.
    """
    while True:
        if not (folders := _folders(course)):
            time.sleep(0.1)
            continue
        started = False
        # The first check starts after the first time-out. The watching has begun by then, so a save
        # during that check is not missed.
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
                # A new folder may get the same inode as the folder that it replaces.
                gone = {Path(path) for change, path in changes if change.name == "deleted"}
                if gone.intersection(folders) or _folders(course) != folders:
                    break
                if not started or any(p.lower().endswith((".py", ".toml")) for _, p in changes):
                    started = True
                    yield
        batches.close()


def _check_from(first: Kata, course: Course, finished: set[str]) -> Kata:
    """Check `first` and the following katas, until a kata fails. Returns the kata to watch."""
    finished.discard(first.name)
    at = course.katas.index(first)
    cleared = False
    for kata in course.katas[at:] + course.katas[:at]:
        if kata.name in finished:
            continue
        result = results.check(kata)
        if not cleared:
            screen.console.clear()
            cleared = True
        if is_failing(result):
            show(result)
            screen.say(
                f"\nWatching {kata.learner.as_posix()} for changes. Press Ctrl-C to stop.", "dim"
            )
            return kata
        display.kata_line(result)
        finished.add(kata.name)
    screen.say(
        "\nNo check fails. The coach is still watching for changes. Press Ctrl-C to stop.", "green"
    )
    return first
