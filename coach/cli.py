"""Runs the command that the user gave to the coach. options.py defines the command line."""

import argparse
import signal
import sys
from fractions import Fraction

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
from coach.options import parser


def _replay(course: Course, options: argparse.Namespace) -> int:
    switches = ("ask", "mermaid", "smallest", "validate")
    flags = [f"--{flag}" for flag in switches if getattr(options, flag)]
    if options.kata:
        flags += ["--kata", course.kata(options.kata).name]
    if options.code:
        flags += ["--code", learning.locate(course, options.code)]
    if not (options.file or options.kata or options.smallest or options.validate):
        raise Problem(
            "Give a scenario file to play, or use --kata NAME to play a kata's example scenario."
        )
    return learning.replay(course, options.file, flags)


def _init(course: Course, options: argparse.Namespace) -> None:
    picked = [course.kata(name) for name in " ".join(options.katas or []).replace(",", " ").split()]
    choices = picked, not options.no_solutions, options.scenarios
    if options.update:
        publishing.update(course, options.folder, *choices, options.zip)
    elif options.zip:
        raise Problem(
            "--zip needs --update. To give learners a new hand-out, make a zip of the "
            "hand-out's folder yourself."
        )
    else:
        publishing.create(course, options.folder, *choices)


def _refuse_conflicting_options(options: argparse.Namespace) -> None:
    for option in ("export", "assignment"):
        if getattr(options, option) and not options.roster:
            raise Problem(f"--{option} needs --roster.")
    for option in ("roster", "overrides"):
        if options.gradescope and getattr(options, option):
            raise Problem(
                f"--gradescope grades only one submission, so you can't use it with --{option}."
            )
    paths = {options.submissions.resolve(): "the submissions"}
    for option in ("roster", "overrides", "csv", "export", "gradescope", "feedback"):
        if path := getattr(options, option):
            if other := paths.get(path.resolve()):
                raise Problem(f"--{option} has the same path as {other}. Choose a different path.")
            if path.is_dir() and option != "feedback":
                raise Problem(f"--{option} needs a file, and {path} is a folder.")
            paths[path.resolve()] = f"--{option}"
    if options.feedback and options.feedback.resolve().is_relative_to(
        options.submissions.resolve()
    ):
        raise Problem(
            "Put the --feedback folder outside the folder of submissions. Otherwise, the coach "
            "would read the feedback folder as a learner's submission."
        )


def _assignment(course: Course, options: argparse.Namespace) -> Assignment:
    katas: dict[Kata, Fraction | None] = {}
    for name, weight in options.kata or [(FIRST, None)]:
        if (kata := course.kata(name)) in katas:
            raise Problem(f"--kata names {kata.name} twice.")
        katas[kata] = weight
    return assignment_for(course, katas, options.scenarios, options.timeout, options.show_scenarios)


def _autograder(course: Course, options: argparse.Namespace) -> None:
    if options.zip.suffix.lower() != ".zip" or options.zip.is_dir():
        raise Problem(
            f"{options.zip} is not the name of a zip file. Give a name such as autograder.zip."
        )
    autograder.write(_assignment(course, options), options.zip)


def _grade(course: Course, options: argparse.Namespace) -> None:
    _refuse_conflicting_options(options)
    # Write a result now, so that Gradescope gets a result even if the grading stops early.
    if options.gradescope:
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
    if options.command == "judge":  # The judge needs no course, and is slow to import.
        from coach import judging

        return judging.judge(options)
    # A hand-out can't be updated from itself.
    target = options.folder.resolve() if getattr(options, "update", False) else None
    is_for_instructors = options.command in ("init", "grade", "autograder")
    # The commands in a grading record use --code.
    has_code_option = bool(getattr(options, "code", None))
    course = courses.find(is_for_instructors or has_code_option, other_than=target)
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
    # SIGTERM and a closed terminal must stop the child processes, just as Ctrl-C does.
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
