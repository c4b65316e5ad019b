"""Watch a scenario play on supervisor.py, or on solution.py with PRACTICE_SOLUTION=1.

Exit status: 0 if every rule held, 1 if one was broken, 2 for a bad file.
"""

import argparse
import sys
from contextlib import suppress
from itertools import chain
from unittest import SkipTest

from harness import guard
from harness.failure import CheckFailed, CourseFault, explain
from harness.kata import Kata
from harness.loop import files, show, sweep
from harness.loop.folder import scenario_files
from harness.loop.play import Play
from harness.loop.scenario import Move, Scenario
from harness.loop.verdict import failure_of
from harness.text import escape, print_any_script, shorten


class Person:
    """The approver at the terminal. Made before the guard takes over the standard streams."""

    def __init__(self) -> None:
        self.keyboard, self.screen = sys.stdin, sys.stderr

    def __call__(self, move: Move) -> bool:
        question = f"Approve {show.request(move, files.MOST_BYTES)}? [y/N] "
        print(question, end="", file=self.screen, flush=True)
        with guard.paused():
            return self.keyboard.readline().strip().lower() in ("y", "yes")


def replay(kata: Kata, scenario: Scenario, ask: bool, mermaid: bool) -> int:
    person = Person() if ask else None
    with guard.guarded():
        play = Play(kata.load(), scenario, person)
        failure = failure_of(play, kata.load)
    if mermaid:
        print("\n".join(show.mermaid(play)))
    else:
        print(f"{shorten(scenario.title, 300)}  (on {kata.file})")
        print(f"Task: {shorten(scenario.task, 300)}")
        print("\n".join(show.account(play)))
    verdict = f"a rule was broken.\n\n{failure}\n{kata.next_step()}" if failure else "passed."
    print(f"Verdict: {verdict}", file=sys.stderr if mermaid else sys.stdout)
    return 1 if failure else 0


def smallest_failing(kata: Kata) -> Scenario | None:
    """The deep stage's search, in its order."""
    failing: list[Scenario] = []

    def check(scenario: Scenario) -> None:
        if failure := failure_of(Play(code, scenario)):
            failing.append(scenario._replace(title=str(failure).splitlines()[0]))
            raise failure

    with guard.guarded():
        code = kata.load()
        with suppress(CheckFailed, ImportError):
            for scenario in chain(sweep.short_scripts(), sweep.odd_scripts()):
                check(scenario)
            from harness.properties import for_all

            for_all(sweep.random_scripts, check)
    return failing[-1] if failing else None


def keep_smallest(kata: Kata, path: str | None) -> Scenario | None:
    scenario = smallest_failing(kata)
    if scenario is None:
        print(f"No single script fails on {kata.file}, so there is none to keep.", file=sys.stderr)
    elif path is None:
        print(files.to_toml(scenario), end="")
    else:
        try:
            with open(path, "x", encoding="utf-8") as file:
                file.write(files.to_toml(scenario))
        except OSError as error:
            raise CourseFault(f"Can't create {escape(path)}: {error.strerror}.") from None
        print(f"Saved {escape(path)}", file=sys.stderr)
    return scenario


def validate(paths: list[str]) -> int:
    bad = 0
    for path in paths:
        try:
            files.read(path)
        except CourseFault as fault:
            print(fault, file=sys.stderr)
            bad += 1
    print(f"{len(paths) - bad} of {len(paths)} scenario files are sound.")
    return 2 if bad else 0


def main() -> int:
    print_any_script()
    parser = argparse.ArgumentParser(prog="python3 -m harness.replay", description=__doc__)
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a scenario file")
    add("--ask", action="store_true", help="be the approver yourself")
    add("--mermaid", action="store_true", help="print the run as a sequence diagram")
    add("--smallest", action="store_true", help="save the smallest failing run as FILE and play it")
    add("--validate", action="store_true", help="only read FILE, or all the scenarios in use")
    options = parser.parse_args()
    if not (options.file or options.smallest or options.validate):
        parser.error("name a scenario file, such as scenarios/refused_email.toml")
    kata = Kata("supervisor.py")
    try:
        if options.validate:
            return validate([options.file] if options.file else scenario_files())
        if options.smallest:
            scenario = keep_smallest(kata, options.file)
            if scenario is None or options.file is None:
                return 1 if scenario else 0
        else:
            scenario = files.read(options.file)
        return replay(kata, scenario, options.ask, options.mermaid)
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
