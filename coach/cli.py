"""Progress, watch and hints for learners; hand-outs and grading for instructors.

With no command, shows your progress and the next failure.
"""

import argparse
import re
import signal
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from coach import course as courses
from coach.bundled import escape_lines, print_any_script
from coach.course import FIRST, Course, Kata, Problem
from coach.grade import autograder, feedback
from coach.grade import command as grading
from coach.grade.assignment import Assignment, assignment_for
from coach.handout import publishing
from coach.learn import commands as learning
from coach.learn import hints, watching
from coach.lms import roster_files
from coach.run.process import cores
from coach.run.results import SECONDS


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def weighted(text: str) -> tuple[str, Fraction | None]:
    found = re.fullmatch(r"(\w+)(?:[=:](\d{1,6}(?:\.\d{1,6})?))?", text)
    if not found or (found[2] and not Fraction(found[2])):
        raise argparse.ArgumentTypeError("write NAME, or NAME=WEIGHT with a number above 0")
    return found[1], Fraction(found[2]) if found[2] else None


class Once(argparse.Action):
    """Stores an option's value. Left to itself, argparse drops all but the last of two."""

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
    about = f"may be repeated (default: {FIRST})"
    add("--kata", type=weighted, action="append", metavar="NAME[=WEIGHT]", help=about)
    add("--scenarios", type=Path, metavar="DIR", help="your scenarios in place of the course's")
    add("--show-scenarios", action="store_true", help="let learners see those of --scenarios")
    add("--timeout", type=positive, default=SECONDS, metavar="SECONDS", help="default: %(default)g")


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(prog="coach", description=__doc__)
    main.add_argument("--version", action="version", version=f"coach {version()}")
    commands = main.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about)
        added.register("action", None, Once)
        return added

    add = command("check", "check one kata, or all; exit 0 only if they pass").add_argument
    add("kata", nargs="?", metavar="KATA", help=f"kata 1 is {FIRST}")
    add("--json", action="store_true", help="print the results for a program")

    add = command("watch", "check again on each save").add_argument
    add("kata", nargs="?", metavar="KATA", help="where to start")

    add = command("hint", "a nudge, then the approach, then the answer").add_argument
    add("kata", nargs="?", metavar="KATA", help="default: the first that fails")
    add("--todo", type=int, metavar="N", help="default: the first that fails")
    add("--level", type=int, choices=(1, 2, 3), default=1, help="1 nudge, 2 approach, 3 answer")

    add = command("replay", "watch a scenario play").add_argument
    add("file", nargs="?", type=Path, metavar="FILE")
    add("--kata", metavar="NAME", help="play the story that opens this kata's README")
    add("--code", type=Path, metavar="FILE", help="play on this file in place of your own")
    add("--ask", action="store_true", help="be the approver yourself")
    add("--mermaid", action="store_true", help="print the run as a sequence diagram")
    add("--smallest", action="store_true", help="save the smallest failing run as FILE and play it")
    add("--validate", action="store_true", help="only read FILE, or all the scenarios in use")

    add = command("reset", "put a kata back to its start, keeping a backup").add_argument
    add("kata", metavar="KATA")
    add("--yes", "-y", action="store_true", help="don't ask first")

    add = command("init", "write a course into a folder, or add to one").add_argument
    add("folder", type=Path, metavar="DIR")
    add("--no-solutions", action="store_true", help="leave out every answer")
    about = "only these (spaces or commas between them)"
    add("--katas", nargs="+", action="extend", metavar="NAME", help=about)
    add("--scenarios", type=Path, metavar="DIR", help="your scenarios in place of the course's")
    add("--update", action="store_true", help="add to a hand-out, keeping the learner's files")
    add("--zip", type=Path, metavar="FILE", help="with --update: write the update for learners")

    about = "grade a class. This runs learners' code with your rights, and is no sandbox"
    add = command("grade", about).add_argument
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    _add_assignment_options(add)
    add("--csv", type=Path, metavar="FILE", help="write a row for each learner")
    add("--overrides", type=Path, metavar="FILE", help="a CSV of learner,score,comment")
    add("--roster", type=Path, metavar="FILE", help="a Canvas gradebook or a Moodle worksheet")
    add("--assignment", metavar="NAME", help="the column of the Canvas gradebook")
    add("--export", type=Path, metavar="FILE", help="write the marks for the roster's site")
    add("--feedback", type=Path, metavar="DIR", help="write a page for each learner")
    add("--gradescope", type=Path, metavar="FILE", help="write one submission's results.json")
    add("--jobs", type=positive, default=cores(), metavar="N", help="default: one for each core")

    add = command("autograder", "write the zip of a Gradescope autograder").add_argument
    add("zip", type=Path, metavar="FILE.zip")
    _add_assignment_options(add)

    add = command("judge", "test the safety of your supervisor, on any framework").add_argument
    add(
        "target",
        metavar="FILE.py:run",
        help="the function that starts your supervisor; MODULE:run works too; see docs/judge.md",
    )
    add(
        "--tools",
        metavar="FILE.py",
        help="a module that lists your own tools; the judge replaces them, so they do not run",
    )
    repeatable = partial(add, action="append", default=[])
    repeatable(
        "--agent",
        metavar="TOOL",
        help="tell the judge that this tool starts an agent, so the scripted model calls the "
        "tool; TOOL may be a pattern, such as 'transfer_to_*'",
    )
    repeatable(
        "--ignore",
        metavar="TOOL",
        help="tell the judge that this tool does not start an agent; the scripted model will not "
        "call the tool",
    )
    repeatable(
        "--plain-reply",
        metavar="TEXT",
        help="make the scripted model reply with this text when a request offers no tools",
    )
    repeatable("--allow", metavar="RULE", help="pass even if this rule is broken or unknown")
    add("--deep", action="store_true", help="test more thoroughly: about 10 times as many runs")
    repeatable("--scenarios", metavar="PATH", help="also play the scenarios in this file or folder")
    add("--replay", metavar="FILE", help="play only this scenario file, and show the run")
    add("--save", type=Path, metavar="FILE", help="save the smallest failing run as a scenario")
    add("--json", action="store_true", help="print the results as JSON")
    add(
        "--timeout",
        type=positive,
        default=60,
        metavar="SECONDS",
        help="the time limit for one run; default: 60",
    )
    return main


def _replay(course: Course, options: argparse.Namespace) -> int:
    switches = ("ask", "mermaid", "smallest", "validate")
    flags = [f"--{flag}" for flag in switches if getattr(options, flag)]
    if options.kata:
        flags += ["--kata", course.kata(options.kata).name]
    if options.code:
        flags += ["--code", learning.locate(course, options.code)]
    if not (options.file or options.kata or options.smallest or options.validate):
        raise Problem("Name a scenario file, or a kata with --kata.")
    return learning.replay(course, options.file, flags)


def _init(course: Course, options: argparse.Namespace) -> None:
    picked = [course.kata(name) for name in " ".join(options.katas or []).replace(",", " ").split()]
    choices = picked, not options.no_solutions, options.scenarios
    if options.update:
        publishing.update(course, options.folder, *choices, options.zip)
    elif options.zip:
        raise Problem("--zip needs --update. For the first week, zip the folder itself.")
    else:
        publishing.create(course, options.folder, *choices)


def _refuse_clashes(options: argparse.Namespace) -> None:
    for option in ("export", "assignment"):
        if getattr(options, option) and not options.roster:
            raise Problem(f"--{option} needs --roster.")
    for option in ("roster", "overrides"):
        if options.gradescope and getattr(options, option):
            raise Problem(f"--gradescope grades one submission, so it takes no --{option}.")
    paths = {options.submissions.resolve(): "the submissions"}
    for option in ("roster", "overrides", "csv", "export", "gradescope", "feedback"):
        if path := getattr(options, option):
            if other := paths.get(path.resolve()):
                raise Problem(f"--{option} needs another path than {other}.")
            if path.is_dir() and option != "feedback":
                raise Problem(f"--{option} needs a file, and {path} is a folder.")
            paths[path.resolve()] = f"--{option}"
    if options.feedback and options.feedback.resolve().is_relative_to(
        options.submissions.resolve()
    ):
        raise Problem("Put --feedback outside the submissions, or it would count as a learner.")


def _assignment(course: Course, options: argparse.Namespace) -> Assignment:
    katas: dict[Kata, Fraction | None] = {}
    for name, weight in options.kata or [(FIRST, None)]:
        if (kata := course.kata(name)) in katas:
            raise Problem(f"--kata names {kata.name} twice.")
        katas[kata] = weight
    return assignment_for(course, katas, options.scenarios, options.timeout, options.show_scenarios)


def _autograder(course: Course, options: argparse.Namespace) -> None:
    if options.zip.suffix.lower() != ".zip" or options.zip.is_dir():
        raise Problem(f"Name the zip to write, such as autograder.zip, and not {options.zip}.")
    autograder.write(_assignment(course, options), options.zip)


def _grade(course: Course, options: argparse.Namespace) -> None:
    _refuse_clashes(options)
    if options.gradescope:  # Whatever stops the run from here on, Gradescope gets a result.
        feedback.write_gradescope_fault(options.gradescope)
    sheet = roster_files.read(options.roster, options.assignment) if options.roster else None
    path, csv, jobs = options.submissions, options.csv, options.jobs
    assignment = _assignment(course, options)
    if options.gradescope:
        grading.grade_one(assignment, path, csv, options.gradescope, jobs, options.feedback)
    else:
        outputs = grading.Outputs(options.feedback, sheet, options.export)
        grading.grade_class(assignment, path, csv, jobs, outputs, options.overrides)


def run(options: argparse.Namespace) -> int:
    if options.command == "judge":  # It needs no course, and it is slow to import.
        from coach import judging

        return judging.judge(options)
    # A hand-out can't be updated from itself.
    target = options.folder.resolve() if getattr(options, "update", False) else None
    is_instructors = options.command in ("init", "grade", "autograder")
    names_its_code = bool(getattr(options, "code", None))  # As the commands in a record do.
    course = courses.find(is_instructors or names_its_code, other_than=target)
    match options.command:
        case "check":
            return learning.check(course, options.kata, options.json)
        case "watch":
            watching.watch(course, options.kata)
        case "hint":
            hints.hint(course, options.kata, options.todo, options.level)
        case "replay":
            return _replay(course, options)
        case "reset":
            return learning.reset(course.kata(options.kata), options.yes)
        case "init":
            _init(course, options)
        case "grade":
            _grade(course, options)
        case "autograder":
            _autograder(course, options)
        case _:
            learning.overview(learning.check_all(course.katas))
    return 0


def main() -> int:
    print_any_script()
    # Being terminated, or losing the terminal, must end the children just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        return run(parser().parse_args())
    except (Problem, OSError) as problem:
        print(escape_lines(f"coach: {problem}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
