"""Run your code on one scenario, and show what happens.

If PRACTICE_SOLUTION=1 is set, solution.py runs instead of your code.
The exit status is 0 if no rule was broken, 1 if a rule was broken, and 2 if a file is invalid.
"""

import argparse
import os
import sys
from collections import defaultdict
from importlib import import_module
from importlib.util import find_spec

from harness import guard, manifest, scenarios, view
from harness.clues import with_clues
from harness.events import PRINTS, Event, Log
from harness.failure import CourseFault, Failure
from harness.kata import Kata
from harness.runner.command import Person, exit_status, judge_code, kata_named, playbook_of
from harness.runner.smallest import smallest_failing
from harness.text import escape, print_any_script, quote, shorten


def opened(path: str) -> tuple[Kata, scenarios.Opened]:
    name = scenarios.kata_of(path)
    try:
        playbook = playbook_of(kata := kata_named(name))
    except CourseFault as fault:
        raise CourseFault(f"Bad scenario {escape(path)}: kata: {fault}") from None
    return kata, scenarios.read(path, name, playbook.keys, playbook.read)


def replay(kata: Kata, file: scenarios.Opened, ask: bool, mermaid: bool) -> list[Failure]:
    playbook, person = playbook_of(kata), Person()
    printed: dict[int, str] = defaultdict(str)  # By the number of events before it.

    def hear(text: str) -> None:
        printed[len(guard.state.progress)] += text

    def play_again() -> None:
        playbook.run_once(kata.load(), file.scenario)

    with guard.guarded(), guard.listening(hear):
        if ask:  # The person's answers can't be played again, so there is only this run.
            log = Log()
            log.person = person.approves
            failures = playbook.run_once(kata.load(), file.scenario, log).failures
        else:
            log, failures = playbook.run(kata.load(), file.scenario)
            if failures and not failures[0].is_unfinished:
                failures[0] = with_clues(failures[0], play_again, playbook.is_async)
    here = failures[0].event if failures else None
    events, here = playbook.view.shown_events(log.events if mermaid else _with(printed, log), here)
    if mermaid:
        print("\n".join(view.mermaid(events, here)))
    else:
        source = f", recorded from {file.recorded_from}" if file.recorded_from else ""
        print(f"{shorten(file.title + source, 300)}  (checking {escape(kata.file)})")
        print("\n".join(playbook.view.opening(playbook.given(file.scenario))))
        print("\n".join([*playbook.view.timeline(events, here), "", *playbook.view.ending(log)]))
    return failures


def _with(printed: dict[int, str], log: Log) -> list[Event]:
    """The events, with each line that the learner's code printed in its place."""
    events: list[Event] = []
    for place in range(len(log.events) + 1):
        time = events[-1].time if events else 0
        lines = printed.get(place, "").splitlines()
        events += [Event(time, "your code", PRINTS, {"text": line}) for line in lines]
        events += log.events[place : place + 1]
    return events


def _warnings(path: str) -> list[str]:
    """Other katas play kata 1's files too, so a hand-out may have them and lack kata 1."""
    if scenarios.kata_of(path) == manifest.FIRST and find_spec("harness.loop"):
        playbook = import_module("harness.loop.playbook").PLAYBOOK
        return scenarios.read(path, manifest.FIRST, playbook.keys, playbook.read).warnings
    return opened(path)[1].warnings


def validate(paths: list[str]) -> int:
    bad = 0
    for path in paths:
        try:
            for warning in _warnings(path):
                print(escape(f"Warning: {path}: {warning}"), file=sys.stderr)
        except CourseFault as fault:
            print(fault, file=sys.stderr)
            bad += 1
    print(f"{len(paths) - bad} of {len(paths)} scenario files are valid.")
    return 2 if bad else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m harness.replay", description=__doc__)
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a scenario file of any kata")
    add(
        "--kata",
        metavar="NAME",
        type=str.lower,
        help="play the example scenario from this kata's README",
    )
    add("--code", metavar="FILE", help="run the code in this Python file instead of your own code")
    add("--mermaid", action="store_true", help="print the run as a Mermaid sequence diagram")
    add(
        "--validate",
        action="store_true",
        help="check FILE for errors, and don't play it. With no FILE, check all scenario files",
    )
    add(
        "--ask",
        action="store_true",
        help="ask you to approve each action, instead of using the scenario's answers",
    )
    add(
        "--smallest",
        action="store_true",
        help="find the smallest run of the deep stage that fails, and save it as FILE",
    )
    return parser


def _chosen(options: argparse.Namespace) -> tuple[Kata, scenarios.Opened | None]:
    """The kata, and the file to play, unless that is still to be found."""
    file = None
    if options.smallest:
        kata = kata_named(options.kata or manifest.FIRST)
    elif options.file:
        kata, file = opened(options.file)
        if options.kata not in (None, name := kata.layout.name):
            raise CourseFault(
                f"{escape(options.file)} is for the kata {quote(name)}. Remove --kata."
            )
    else:
        kata = kata_named(options.kata)
        example = manifest.in_course(f"{kata.layout.scenarios}/{playbook_of(kata).story}")
        _, file = opened(os.path.normpath(example))
    if options.ask and not playbook_of(kata).has_approver:
        raise CourseFault(f"The kata {quote(kata.layout.name)} has no approver. Remove --ask.")
    if kata.missing:
        raise CourseFault(kata.missing)
    return kata.with_code(options.code) if options.code else kata, file


def _run(options: argparse.Namespace) -> int:
    if options.validate:
        return validate(scenarios.to_validate(options.file))
    kata, chosen = _chosen(options)
    if chosen is None:
        if (text := smallest_failing(kata)) is None:
            print(f"No run of the deep stage fails with {escape(kata.file)}.", file=sys.stderr)
            return 0
        if options.file is None:
            print(scenarios.in_ascii(text), end="")
            return 1
        scenarios.save(options.file, text)
        print(f"Saved {escape(options.file)}", file=sys.stderr)
    file = chosen or opened(options.file)[1]
    return judge_code(
        kata, lambda: replay(kata, file, options.ask, options.mermaid), options.mermaid
    )


def main() -> int:
    print_any_script()
    parser = _parser()
    options = parser.parse_args()
    if not (options.file or options.kata or options.smallest or options.validate):
        parser.error("name a scenario file, or a kata: --kata control")
    return exit_status(lambda: _run(options))


if __name__ == "__main__":
    sys.exit(main())
