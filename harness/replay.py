"""Watch a scenario play on your code, or on solution.py with PRACTICE_SOLUTION=1.

Exit status: 0 if every rule held, 1 if one was broken, 2 for a bad file.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any
from unittest import SkipTest

from harness import guard, manifest, scenarios, view
from harness.events import Event, Log
from harness.failure import CheckFailed, CourseFault, explain
from harness.fields import nearest
from harness.kata import Kata
from harness.loop import reader
from harness.loop import view as show
from harness.loop.player import Play
from harness.loop.scenario import Move, Scenario
from harness.loop.smallest import keep_smallest, smallest_failing
from harness.loop.verdict import failure_of
from harness.manifest import FIRST
from harness.playbook import Playbook
from harness.text import escape, print_any_script, quote, shorten

__all__ = ["Person", "keep_smallest", "main", "replay", "smallest_failing", "validate"]

FIRST_STORY = "harness/loop/story.toml"


class Person:
    """The approver at the terminal. Made before the guard takes over the standard streams."""

    def __init__(self) -> None:
        self.keyboard, self.screen = sys.stdin, sys.stderr

    def __call__(self, move: Move) -> bool:
        return self.approves(show.request(move, scenarios.MOST_BYTES))

    def approves(self, request: str) -> bool:
        """The end of the input is a no."""
        print(f"Approve {request}? [y/N] ", end="", file=self.screen, flush=True)
        with guard.paused():
            return self.keyboard.readline().strip().lower() in ("y", "yes")


def kata_named(name: str) -> Kata:
    """Raises CourseFault if this course has no such kata."""
    try:
        names = manifest.names()
    except ValueError as error:
        raise CourseFault(escape(str(error))) from None
    if name not in names:
        near = nearest(name, names)
        advice = f"Did you mean {quote(near)}?" if near else f"It has: {', '.join(names)}."
        raise CourseFault(f"This course has no kata {quote(name)}. {advice}")
    kata: Kata = import_module(manifest.layout(name).module).KATA
    return kata


def _playbook(kata: Kata) -> Playbook[Any]:
    if kata.playbook is None:
        raise CourseFault(f"The kata {quote(kata.layout.name)} has no scenarios to play.")
    return kata.playbook


def _opened(path: str) -> scenarios.Opened:
    name = scenarios.kata_of(path)
    if name == FIRST:
        return scenarios.read(path, name, reader.KEYS, reader.from_table)
    try:
        playbook = _playbook(kata_named(name))
    except CourseFault as fault:
        raise CourseFault(f"Bad scenario {escape(path)}: kata: {fault}") from None
    return scenarios.read(path, name, playbook.keys, playbook.read)


def replay(kata: Kata, scenario: Scenario, ask: bool, mermaid: bool) -> int:
    """Play one of kata 1's scenarios."""
    person = Person() if ask else None
    with guard.guarded():
        play = Play(kata.load(), scenario, person)
        failure = failure_of(play, kata.load, first=True)
    if mermaid:
        print("\n".join(show.mermaid(play)))
    else:
        print(f"{shorten(scenario.title, 300)}  (on {escape(kata.file)})")
        print(f"Task: {shorten(scenario.task, 300)}")
        print("\n".join(show.account(play)))
    if failure:
        failure.raised_under = None  # In one loop, the step says more than the line does.
    return verdict(kata, failure, mermaid)


def replay_events(kata: Kata, scenario: Any, title: str, mermaid: bool) -> int:
    """Play a scenario of a kata that has a playbook."""
    playbook = _playbook(kata)
    if kata.missing:
        raise CourseFault(kata.missing)
    with guard.guarded():
        log, failure = playbook.run(kata.load(), scenario)
    here = failure.event if failure and isinstance(failure.event, Event) else None
    if mermaid:
        print("\n".join(view.mermaid(log.events, here)))
    else:
        print(f"{shorten(title, 300)}  (on {escape(kata.file)})\n")
        print("\n".join(view.inputs(playbook.given(scenario)) + view.timeline(log.events, here)))
        print("\n".join(["", *ending(log)]))
    if failure:
        failure.run = []  # It stands above.
    return verdict(kata, failure, mermaid)


def ending(log: Log) -> Sequence[str]:
    outcome = [f"Outcome: {shorten(log.outcome, 300)}"] if log.outcome else []
    return [*outcome, f"Outbox:  {view.outbox(log.events)}"]


def verdict(kata: Kata, failure: CheckFailed | None, mermaid: bool = False) -> int:
    """Print the last lines, and give the exit status."""
    if failure:
        failure.todo = failure.raised_under or failure.todo
    text = f"a rule was broken.\n\n{failure}\n{kata.next_step()}" if failure else "passed."
    print(f"Verdict: {text}", file=sys.stderr if mermaid else sys.stdout)
    return 1 if failure else 0


def validate(paths: list[str]) -> int:
    bad = 0
    for path in paths:
        try:
            for warning in _opened(path).warnings:
                print(escape(f"Warning: {path}: {warning}"), file=sys.stderr)
        except CourseFault as fault:
            print(fault, file=sys.stderr)
            bad += 1
    print(f"{len(paths) - bad} of {len(paths)} scenario files are sound.")
    return 2 if bad else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m harness.replay", description=__doc__)
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a scenario file of any kata")
    add("--kata", metavar="NAME", type=str.lower, help="play the story of this kata's README")
    add("--code", metavar="FILE", help="play on this file in place of your own")
    add("--mermaid", action="store_true", help="print the run as a sequence diagram")
    add("--validate", action="store_true", help="only read FILE, or all the scenarios in use")
    add("--ask", action="store_true", help="kata 1: be the approver yourself")
    add("--smallest", action="store_true", help="kata 1: save the smallest failing run as FILE")
    return parser


def _kata_to_play(options: argparse.Namespace) -> Kata:
    name = options.kata or FIRST
    if options.file and not options.smallest:
        _opened(options.file)  # So that an unknown kata is reported with the file's name.
        name = scenarios.kata_of(options.file)
        if options.kata not in (None, name):
            raise CourseFault(f"{escape(options.file)} is for the kata {quote(name)}. Drop --kata.")
    if name != FIRST and (options.ask or options.smallest):
        raise CourseFault("--ask and --smallest work only with kata 1.")
    kata = Kata(manifest.layout(FIRST).learner) if name == FIRST else kata_named(name)
    return kata.with_code(options.code) if options.code else kata


def _play(kata: Kata, options: argparse.Namespace) -> int:
    if options.smallest:
        scenario = keep_smallest(kata, options.file)
        if scenario is None or options.file is None:
            return 1 if scenario else 0
        return replay(kata, scenario, options.ask, options.mermaid)
    first = kata.layout.name == FIRST
    story = FIRST_STORY if first else f"{kata.layout.scenarios}/{_playbook(kata).story}"
    scenario, title, model, _ = _opened(options.file or manifest.in_course(story))
    title += f", recorded from {model}" if model else ""
    if first:
        return replay(kata, scenario._replace(title=title), options.ask, options.mermaid)
    return replay_events(kata, scenario, title, options.mermaid)


def main() -> int:
    print_any_script()
    parser = _parser()
    options = parser.parse_args()
    if not (options.file or options.kata or options.smallest or options.validate):
        parser.error("name a scenario file, or a kata: --kata control")
    kata = Kata(manifest.layout(FIRST).learner)
    try:
        if options.validate:
            return validate(scenarios.to_validate(options.file))
        kata = _kata_to_play(options)
        return _play(kata, options)
    except (CourseFault, SkipTest) as fault:
        print(fault, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BaseException as error:
        print(f"{explain(error)}\n\n{kata.next_step()}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
