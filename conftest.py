"""pytest's options, and failures as plain text. The checks themselves need only unittest."""

import os
import sys
from collections.abc import Generator
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any
from unittest import SkipTest

import pytest

from harness import guard, manifest
from harness.failure import CheckFailed
from harness.kata import CHECKED, Kata
from harness.runner import closing
from harness.runner.order import position

KATAS: list[Kata] = []  # Those whose checks were collected.
DEBUGGING = ExitStack()  # While a person is in pytest's debugger, the guard waits.


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--solution", action="store_true", help="check solution.py instead")
    parser.addoption("--scenarios", metavar="PATH", help="use this scenario file or folder")


def pytest_configure(config: pytest.Config) -> None:
    guard.keep_stderr()
    if config.getoption("solution"):
        os.environ["PRACTICE_SOLUTION"] = "1"
    if config.getoption("scenarios"):
        os.environ["PRACTICE_SCENARIOS"] = config.getoption("scenarios")


def pytest_enter_pdb(pdb: Any) -> None:
    if guard.state.guarding:
        pdb.do_q = pdb.do_quit = pdb.do_exit = guard.quit_debugger
    DEBUGGING.enter_context(guard.paused())


def pytest_leave_pdb() -> None:
    DEBUGGING.close()


def _kata_of(item: pytest.Item | None) -> Kata | None:
    return getattr(getattr(item, "cls", None), "kata", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """With -s, what the learner's code prints is shown at once."""
    is_shown = _kata_of(item) and item.config.getoption("capture") == "no"
    with guard.listening(sys.stdout.write) if is_shown else nullcontext():
        return (yield)


def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    """Given a folder of katas, stop after the first one that is not finished."""
    DEBUGGING.close()
    kata, following = _kata_of(item), _kata_of(nextitem)
    if not kata or following in (None, kata):
        return
    if kata.verdicts.first_failures and any(map(os.path.isdir, item.config.args)):
        item.session.shouldfail = f"Stopped, because the kata {kata.layout.name} is not finished"


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Katas run in the course's order."""
    files = {path: place for place, path in enumerate(dict.fromkeys(item.path for item in items))}
    with suppress(ValueError, SkipTest):
        for place, name in enumerate(reversed(manifest.names()) if len(files) > 1 else (), 1):
            files[Path(manifest.in_course(manifest.layout(name).checks))] = -place
    items.sort(key=lambda item: (files[item.path], position(getattr(item, "cls", object))))
    KATAS[:] = filter(None, dict.fromkeys(map(_kata_of, items)))


def pytest_report_collectionfinish() -> list[str]:
    """Say where the scenarios came from."""
    return [note for kata in KATAS for note in kata.notes]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    call: pytest.CallInfo[None],
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.excinfo and isinstance(call.excinfo.value, CheckFailed):
        report.longrepr = str(call.excinfo.value)
    return report


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, exitstatus: int, config: pytest.Config
) -> None:
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        parts = Path(config.args[0]).absolute().parts
        kata = parts[parts.index("katas") + 1] if "katas" in parts[:-1] else manifest.FIRST
        command = manifest.layout(kata).command
        terminalreporter.write_line(f"No check ran. In the course's top folder, run: {command}")
    for name in CHECKED:
        terminalreporter.write_line(f"Checked {name}")
    for line in closing.lines(KATAS[-1]) if KATAS and exitstatus == pytest.ExitCode.OK else ():
        terminalreporter.write_line(line)
