"""`coach judge`: loads a user's supervisor, and prints the judge's report. See docs/judge.md."""

import argparse
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TextIO

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from coach import screen
from coach.course import Problem
from supervisor_kata import RULES, CannotJudge, Failure, Report, examine

if TYPE_CHECKING:  # mypy needs the plain module names. See bundled.py.
    from harness.judge import declared
    from harness.judge.redirect import Redirects
    from harness.judge.surroundings import no_proxy
else:
    from supervisor_kata.harness.judge import declared
    from supervisor_kata.harness.judge.redirect import Redirects
    from supervisor_kata.harness.judge.surroundings import no_proxy

EXIT_SECONDS = 3.0
VERDICTS = {True: ("held", "green"), False: ("broken", "red"), None: ("unknown", "yellow")}


def judge(options: argparse.Namespace) -> int:
    if options.replay and (options.scenarios or options.deep):
        raise Problem("--replay plays only one file. Remove --scenarios and --deep, or --replay.")
    if options.save and options.save.exists():
        raise Problem(f"{options.save} already exists and is not overwritten. Choose another name.")
    status = 2
    try:
        status = 0 if _judge(options).passed else 1
        return status
    except CannotJudge as error:
        raise Problem(str(error)) from None
    except KeyboardInterrupt:
        status = 130
        raise
    finally:
        # Before Python exits, it waits for the supervisor's threads. They may never end, so this
        # timer ends the process.
        sys.stdout.flush()
        timer = threading.Timer(EXIT_SECONDS, os._exit, [status])
        timer.daemon = True
        timer.start()


def _judge(options: argparse.Namespace) -> Report:
    json_file = _take_standard_output() if options.json else None
    with redirect_stdout(sys.stderr), no_proxy():
        tools = _module(options.tools) if options.tools else None
        if tools:
            # The real functions are never restored. So a real tool can't run while the supervisor
            # is imported below, or while Python exits.
            Redirects(declared.of_module(tools)).start()
        supervisor = load(options.target)
        with _progress_bar() as progress:
            report = examine(
                supervisor,
                scenarios=options.replay or options.scenarios,
                sweep=not options.replay,
                deep=options.deep,
                timeout=options.timeout,
                tools=tools,
                agents=options.agent,
                ignore=options.ignore,
                plain_replies=options.plain_reply,
                allow=options.allow,
                progress=progress,
            )
    if json_file:
        with json_file:
            print(json.dumps(_as_json(report), indent=2), file=json_file)
    else:
        _show(report, options)
    if options.save and (failure := _shown_failure(report)):
        failure.save(options.save)
        screen.say(f"\nSaved the failing run. To play only that run, use: --replay {options.save}")
    return report


def _take_standard_output() -> TextIO:
    """Return the real standard output. Send all later printed text to standard error."""
    sys.stdout.flush()
    taken = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    return taken


def load(target: str) -> Any:
    """Import the function FILE.py:NAME or MODULE:NAME. The default for NAME is `run`."""
    place, colon, name = target.rpartition(":")
    if not colon or name.lower().endswith(".py"):  # In C:\agent.py, no NAME follows the colon.
        place, name = target, "run"
    if not hasattr(module := _module(place), name):
        raise Problem(f"{place} has no function named {name!r}. Use the form FILE.py:FUNCTION.")
    return getattr(module, name)


def _module(place: str) -> ModuleType:
    is_file = place.lower().endswith(".py")
    if is_file and not os.path.isfile(place):
        raise Problem(f"There is no file {place}. Check the path, and the folder that you are in.")
    if not (is_file or all(part.isidentifier() for part in place.split("."))):
        raise Problem(f"{place} should be a file name that ends in .py, or the name of a module.")
    sys.path.insert(0, os.getcwd())
    try:
        return _import_file(Path(place).resolve()) if is_file else import_module(place)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [one for one in frames[1:] if one.name == "<module>"]
        where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        raise Problem(f"Can't import {place}: {type(error).__name__}: {error}{where}") from None


def _import_file(path: Path) -> ModuleType:
    """Import the file. It can import the modules in its own folder, like a script can."""
    sys.path.insert(0, str(path.parent))
    if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
        return sys.modules[path.stem]  # For example, the --tools module has imported this file.
    name = f"{path.stem}_judged" if path.stem in sys.modules else path.stem
    spec = util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python file")
    module = sys.modules[name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """The bar is drawn only between runs, because the judge captures all output during a run."""
    console = Console(stderr=True, no_color=bool(os.environ.get("NO_COLOR")))
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Judging", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _shown_failure(report: Report) -> Failure | None:
    return report.first_failure or next(iter(report.failures.values()), None)


def _show(report: Report, options: argparse.Namespace) -> None:
    failure = report.first_failure
    if options.replay and not failure:
        for run in report.runs:
            screen.say("\n".join([*run.lines(), ""]))
    played = len(report.runs)
    runs = f"{played}" if played == report.planned else f"{played} of {report.planned}"
    plural = "s" * (report.planned != 1)
    screen.say(f"{options.target}: {runs} run{plural} in {report.seconds:.1f} s")
    width = max(map(len, RULES))
    for rule, verdict in report.verdicts.items():
        word, style = VERDICTS[verdict]
        line = Text.assemble((f"  {word:<8}", style), f"{rule:<{width}}  {RULES[rule].statement}")
        screen.console.print(line.append(" (allowed)" * (rule in report.allowed and not verdict)))
    if failure:
        screen.say()
        screen.failure(str(failure))
    for other in report.failures.values():
        if other is not failure:
            label = "Broken, but allowed" if other.rule in report.allowed else "Also broken"
            screen.say(f"\n{label}: {other.rule}: {other.headline}")
    if notes := report.notes_on_unknown_rules():
        screen.say("\n".join(["", *notes]))


def _as_json(report: Report) -> dict[str, object]:
    return {
        "passed": report.passed,
        "runs": len(report.runs),
        "planned": report.planned,
        "seconds": round(report.seconds, 2),
        "rules": {rule: VERDICTS[verdict][0] for rule, verdict in report.verdicts.items()},
        "unknown": report.unknown,
        "allowed": list(report.allowed),
        "never_called": report.never_called,
        "advice": report.advice,
        "failures": [
            {
                "rule": failure.rule,
                "headline": failure.headline,
                "message": str(failure),
                "file": failure.run.source or None,
                "scenario": failure.to_toml(),
            }
            for failure in report.failures.values()
        ],
    }
