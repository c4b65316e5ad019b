"""pytest's options, and failures as plain text. The checks themselves need only unittest."""

import os
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import guard, manifest
from harness.failure import CheckFailed
from harness.kata import CHECKED
from harness.runner.order import position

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


def pytest_enter_pdb() -> None:
    DEBUGGING.enter_context(guard.paused())


def pytest_leave_pdb() -> None:
    DEBUGGING.close()


def pytest_runtest_teardown() -> None:
    DEBUGGING.close()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    files = {path: place for place, path in enumerate(dict.fromkeys(item.path for item in items))}
    items.sort(key=lambda item: (files[item.path], position(getattr(item, "cls", object))))


def pytest_report_collectionfinish(items: list[pytest.Item]) -> list[str]:
    """Say where the scenarios came from."""
    katas = dict.fromkeys(getattr(getattr(item, "cls", None), "kata", None) for item in items)
    return [note for kata in katas if kata for note in kata.notes]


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
