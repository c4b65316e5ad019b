"""pytest's options, and failures as plain text. The checks themselves need only unittest."""

import os
from collections.abc import Generator

import pytest

from harness.failure import CheckFailed
from harness.kata import CHECKED


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--solution", action="store_true", help="check solution.py instead")
    parser.addoption("--scenarios", metavar="PATH", help="use this scenario file or folder")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("solution"):
        os.environ["PRACTICE_SOLUTION"] = "1"
    if config.getoption("scenarios"):
        os.environ["PRACTICE_SCENARIOS"] = config.getoption("scenarios")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    call: pytest.CallInfo[None],
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.excinfo and isinstance(call.excinfo.value, CheckFailed):
        report.longrepr = str(call.excinfo.value)
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    for name in CHECKED:
        terminalreporter.write_line(f"Checked {name}")
