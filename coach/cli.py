"""Progress, watch and hints for learners; hand-outs and grading for instructors.

With no command, shows your progress and the next failure.
"""

import argparse
import io
import signal
import sys
from importlib import metadata
from pathlib import Path

from coach import course as courses
from coach import grading, handout, learning, screen, watching
from coach.course import FIRST, Problem
from coach.process import cores
from coach.results import SECONDS


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def version() -> str:
    try:
        return metadata.version("supervisor-kata")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(prog="coach", description=__doc__)
    main.add_argument("--version", action="version", version=f"coach {version()}")
    commands = main.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=about, description=about)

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
    add("file", type=Path, metavar="FILE")
    add("--ask", action="store_true", help="be the approver yourself")
    add("--mermaid", action="store_true", help="print the run as a sequence diagram")

    add = command("reset", "put a kata back to its start, keeping a backup").add_argument
    add("kata", metavar="KATA")
    add("--yes", "-y", action="store_true", help="don't ask first")

    add = command("init", "write a course into a folder, overwriting nothing").add_argument
    add("folder", type=Path, metavar="DIR")
    add("--no-solutions", action="store_true", help="leave out every answer")
    add("--katas", nargs="+", metavar="NAME", help="only these (spaces or commas between them)")
    add("--scenarios", type=Path, metavar="DIR", help="your scenarios in place of the course's")

    about = "grade a class. This runs learners' code with your rights, and is no sandbox"
    add = command("grade", about).add_argument
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    add("--kata", default=FIRST, metavar="NAME", help="default: %(default)s")
    add("--csv", type=Path, metavar="FILE", help="write a row for each learner")
    add("--gradescope", type=Path, metavar="FILE", help="write one submission's results.json")
    add("--scenarios", type=Path, metavar="DIR", help="your scenarios in place of the course's")
    add("--timeout", type=positive, default=SECONDS, metavar="SECONDS", help="default: %(default)g")
    add("--jobs", type=positive, default=cores(), metavar="N", help="default: one for each core")
    return main


def run(options: argparse.Namespace) -> int:
    course = courses.find(or_bundled=options.command in ("init", "grade"))
    match options.command:
        case "check":
            return learning.check(course, options.kata, options.json)
        case "watch":
            watching.watch(course, options.kata)
        case "hint":
            learning.hint(course, options.kata, options.todo, options.level)
        case "replay":
            flags = [f"--{flag}" for flag in ("ask", "mermaid") if getattr(options, flag)]
            return learning.replay(course, options.file, flags)
        case "reset":
            return learning.reset(course.kata(options.kata), options.yes)
        case "init":
            picked = {
                course.kata(n) for n in " ".join(options.katas or []).replace(",", " ").split()
            }
            katas = [kata for kata in course.katas if kata in picked] or course.katas
            files = handout.course_files(course, katas, not options.no_solutions, options.scenarios)
            handout.write(files, options.folder)
            screen.say(f"Wrote {', '.join(kata.name for kata in katas)} to {options.folder}")
            screen.say(f"Start with {options.folder / 'README.md'}")
        case "grade":
            kata, path = course.kata(options.kata), options.submissions
            with grading.grader_for(course, kata, options.scenarios, options.timeout) as grader:
                if options.gradescope:
                    grading.grade_one(grader, path, options.csv, options.gradescope)
                else:
                    grading.grade_class(grader, path, options.csv, options.jobs)
        case _:
            learning.overview(learning.check_all(course.katas))
    return 0


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Being terminated, or losing the terminal, must end the children just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        return run(parser().parse_args())
    except (Problem, OSError) as problem:
        print(screen.escape(f"coach: {problem}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
