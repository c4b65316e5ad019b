"""The coach's commands and options, with their help texts."""

import argparse
import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from coach.course import FIRST
from coach.run.process import cores
from coach.run.results import SECONDS

DESCRIPTION = """The coach shows learners their progress and gives them hints.

For instructors, the coach writes hand-outs (copies of the course for learners) and grades a class.
Without a command, the coach shows your progress and the next failure.
"""


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def weighted(text: str) -> tuple[str, Fraction | None]:
    found = re.fullmatch(r"(\w+)(?:[=:](\d{1,6}(?:\.\d{1,6})?))?", text)
    if not found or (found[2] and not Fraction(found[2])):
        raise argparse.ArgumentTypeError(
            "write NAME or NAME=WEIGHT. WEIGHT must be a number above 0, as in routing=2"
        )
    return found[1], Fraction(found[2]) if found[2] else None


class Once(argparse.Action):
    """Stores an option's value, and refuses a second value.

    By default, argparse would silently keep only the last value.
    """

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if self.dest in (given := vars(options).setdefault("given", set())):
            parser.error(f"{flag} may be given only once")
        given.add(self.dest)
        setattr(options, self.dest, value)


def version() -> str:
    try:
        return metadata.version("supervisor-kata")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _add_assignment_options(add: Callable[..., object]) -> None:
    about = (
        f"the kata to grade (default: {FIRST}). Repeat this option to grade several katas. "
        "WEIGHT is the score for a finished kata, as in routing=2"
    )
    add("--kata", type=weighted, action="append", metavar="NAME[=WEIGHT]", help=about)
    add(
        "--scenarios",
        type=Path,
        metavar="DIR",
        help="grade with the scenario files in DIR instead of the course's scenarios. A kata "
        "that has no file in DIR keeps the course's scenarios",
    )
    add(
        "--show-scenarios",
        action="store_true",
        help="show the scenarios from --scenarios in the learners' feedback. By default, these "
        "scenarios stay hidden",
    )
    add(
        "--timeout",
        type=positive,
        default=SECONDS,
        metavar="SECONDS",
        help="the time limit for checking one kata of one learner (default: %(default)g)",
    )


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(prog="coach", description=DESCRIPTION)
    main.add_argument("--version", action="version", version=f"coach {version()}")
    commands = main.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about)
        added.register("action", None, Once)
        return added

    add = command(
        "check",
        "run the checks of one kata, or of all katas. Exit status 0 means that the katas pass",
    ).add_argument
    add(
        "kata",
        nargs="?",
        metavar="KATA",
        help=f"the name of the kata to check (default: all katas). The name of kata 1 is {FIRST}",
    )
    add("--json", action="store_true", help="print the results as JSON")

    add = command("watch", "run the checks again each time that you save a file").add_argument
    add(
        "kata",
        nargs="?",
        metavar="KATA",
        help="the kata to check first (default: the first kata of the course)",
    )

    add = command(
        "hint",
        "show hints for a TODO: first a nudge (a small hint), then the approach, then the answer",
    ).add_argument
    add(
        "kata",
        nargs="?",
        metavar="KATA",
        help="the name of the kata (default: the first kata that fails)",
    )
    add(
        "--todo",
        type=int,
        metavar="N",
        help="the number of the TODO (default: the first TODO that fails)",
    )
    add(
        "--level",
        type=int,
        choices=(1, 2, 3),
        default=1,
        help="which hint to show: 1 for the nudge (the default), 2 for the approach, 3 for the "
        "answer",
    )

    add = command(
        "replay", "play a scenario (a scripted run) on your code, and show each step"
    ).add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="the scenario file to play")
    add(
        "--kata",
        metavar="NAME",
        help="play the example scenario from this kata's README, instead of a scenario file",
    )
    add(
        "--code",
        type=Path,
        metavar="FILE",
        help="play the scenario on this Python file instead of your own file",
    )
    add(
        "--ask",
        action="store_true",
        help="ask you to approve or refuse each action, instead of using the scenario's answers",
    )
    add("--mermaid", action="store_true", help="print the run as a Mermaid sequence diagram")
    add(
        "--smallest",
        action="store_true",
        help="find the smallest scenario that your code fails, save it as FILE, and play it. "
        "Use --kata to choose the kata",
    )
    add(
        "--validate",
        action="store_true",
        help="check that FILE is a valid scenario, and play nothing. Without FILE, check all "
        "the scenario files that the course uses",
    )

    add = command(
        "reset",
        "replace your file for a kata with the starter (the file before your changes). Your "
        "version is saved in .backups/",
    ).add_argument
    add("kata", metavar="KATA", help=f"the name of the kata. The name of kata 1 is {FIRST}")
    add("--yes", "-y", action="store_true", help="do not ask for confirmation")

    add = command(
        "init", "write a hand-out (a copy of the course) into a folder, or update a hand-out"
    ).add_argument
    add("folder", type=Path, metavar="DIR", help="the folder for the hand-out")
    add(
        "--no-solutions",
        action="store_true",
        help="do not include the solutions or the pages for instructors",
    )
    about = (
        "include only these katas (default: all katas). With --update, add these katas to the "
        "hand-out. Separate the names with spaces or commas"
    )
    add("--katas", nargs="+", action="extend", metavar="NAME", help=about)
    add(
        "--scenarios",
        type=Path,
        metavar="DIR",
        help="include the scenario files from this folder instead of the course's scenarios. A "
        "kata that has no file in this folder keeps the course's scenarios",
    )
    add(
        "--update",
        action="store_true",
        help="update the checks and pages of an existing hand-out. The files in which learners "
        "write their answers are never changed",
    )
    add(
        "--zip",
        type=Path,
        metavar="FILE",
        help="with --update: also write the update as a zip that you give to learners",
    )

    about = (
        "grade the submissions of a class. Warning: this command runs the learners' code with "
        "your permissions, and it is not a sandbox"
    )
    add = command("grade", about).add_argument
    add(
        "submissions",
        type=Path,
        metavar="SUBMISSIONS",
        help="a folder or a zip that contains the learners' files",
    )
    _add_assignment_options(add)
    add(
        "--csv",
        type=Path,
        metavar="FILE",
        help="write the marks to this CSV file, with one row for each learner",
    )
    add(
        "--overrides",
        type=Path,
        metavar="FILE",
        help="read scores that you set yourself from this CSV file. Its columns are "
        "learner,score,comment",
    )
    add(
        "--roster",
        type=Path,
        metavar="FILE",
        help="read the list of learners from this Canvas gradebook export or Moodle grading "
        "worksheet",
    )
    add(
        "--assignment",
        metavar="NAME",
        help="with a Canvas roster: the title or the id of the assignment that gets the marks",
    )
    add(
        "--export",
        type=Path,
        metavar="FILE",
        help="with --roster: write the marks to a file that you can import into Canvas or Moodle",
    )
    add(
        "--feedback",
        type=Path,
        metavar="DIR",
        help="write a feedback file for each learner into this folder",
    )
    add(
        "--gradescope",
        type=Path,
        metavar="FILE",
        help="grade SUBMISSIONS as the work of one learner, and write the result to FILE in the "
        "format of Gradescope's results.json",
    )
    add(
        "--jobs",
        type=positive,
        default=cores(),
        metavar="N",
        help="how many submissions to check at the same time (default: the number of CPU cores)",
    )

    add = command("autograder", "write an autograder for Gradescope, as a zip").add_argument
    add("zip", type=Path, metavar="FILE.zip", help="the zip file to write")
    _add_assignment_options(add)

    add = command(
        "judge",
        "test whether your own supervisor follows the safety rules when a scripted model "
        "misbehaves. The supervisor can use any framework",
    ).add_argument
    add(
        "target",
        metavar="FILE.py:run",
        help="the function that starts your supervisor. You can also write MODULE:run. "
        "docs/judge.md lists the arguments that the function gets",
    )
    add(
        "--tools",
        metavar="FILE.py",
        help="the Python file that lists your own tools. The judge replaces these tools with "
        "stand-ins (functions that only record the call), and does not run the real tools",
    )
    repeatable = partial(add, action="append", default=[])
    repeatable(
        "--agent",
        metavar="TOOL",
        help="tell the judge that TOOL starts another agent, so that the scripted model calls "
        "TOOL. A pattern such as 'transfer_to_*' works too. You can repeat this option",
    )
    repeatable(
        "--ignore",
        metavar="TOOL",
        help="tell the judge to skip TOOL. Use this for an extra tool that has no stand-in and is "
        "not an agent, such as a web search. The scripted model does not call TOOL. You can "
        "repeat this option",
    )
    repeatable(
        "--plain-reply",
        metavar="TEXT",
        help="make the scripted model reply with TEXT to each request that offers no tools, such "
        "as a router's request. You can repeat this option",
    )
    repeatable(
        "--allow",
        metavar="RULE",
        help="let your supervisor pass even if RULE does not hold. The judge still tests and "
        "shows RULE. You can repeat this option",
    )
    add(
        "--deep",
        action="store_true",
        help="play about 10 times as many scenarios. They include every combination of two tool "
        "calls, and more cases for each action",
    )
    repeatable(
        "--scenarios",
        metavar="PATH",
        help="after the built-in scenarios, also play this scenario file or folder. You can "
        "repeat this option",
    )
    add(
        "--replay",
        metavar="FILE",
        help="play only this scenario file, and show each step of the run",
    )
    add(
        "--save",
        type=Path,
        metavar="FILE",
        help="save the smallest failing run as a scenario file. An existing file is never "
        "overwritten",
    )
    add("--json", action="store_true", help="print the results as JSON")
    add(
        "--timeout",
        type=positive,
        default=60,
        metavar="SECONDS",
        help="the time limit for one run (default: 60)",
    )
    return main
