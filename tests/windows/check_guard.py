"""The guard on Windows stops each runaway, and leaves a debugger alone."""

import re
import time

import pytest

from tests.servers import free_port
from tests.support import edited, solution
from tests.windows.debugger import attached
from tests.windows.wine import windows_path

ASK = "step = model.next_step(history)"
ONE_CHECK = "-k", "immediate"
LINE = solution().partition(ASK)[0].count("\n") + 1


def run_first(course, code):
    """The solution, with more code before the model is asked."""
    imports = "\nimport itertools, threading, time\nkept = [1]\n"
    course.write(edited(solution(), ASK, f"{code}\n        {ASK}") + imports)


RUNAWAYS = {
    "loop": ("while True: pass", []),
    "printing": ("while True: print('x' * 999)", []),
    "sleep": ("time.sleep(999)", ["waiting"]),
    "keyboard": ("input()", ["keyboard"]),
    "growing_list": ("while True: kept.append('a' * 9999 + str(len(kept)))", ["memory"]),
    "doubling_list": ("while True: kept.extend(kept)", ["memory"]),
}


@pytest.mark.parametrize(("code", "causes"), RUNAWAYS.values(), ids=RUNAWAYS)
def test_a_runaway_is_stopped_and_named(course, code, causes):
    run_first(course, code)
    result = course.unittest(*ONE_CHECK)
    assert result.returncode == 1, result.stdout
    assert f"line {LINE}: {code}" in result.stdout
    headline = re.search("CheckFailed: .*", result.stdout)[0]
    assert [word for word in ("waiting", "keyboard", "memory") if word in headline] == causes


@pytest.mark.parametrize(
    "code", ["threading.Event().wait()", "sum(itertools.repeat(0))"], ids=["wait", "call_into_c"]
)
def test_code_that_cannot_be_interrupted_fails_with_its_line(course, code):
    run_first(course, code)
    result = course.unittest(*ONE_CHECK)
    assert result.returncode != 0
    assert re.search(rf'supervisor\.py"?, line {LINE}\b', result.stdout), result.stdout


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_a_breakpoint_and_then_c_leave_right_code_green(course, runner):
    """The sleep gives the guard time to look at the code, after the debugger has let it go."""
    run_first(course, "breakpoint()\n        time.sleep(0.5)")
    result = course.python("-m", runner, *ONE_CHECK, stdin="p task\nc\n")
    assert "'Look into case 123'" in result.stdout
    assert result.stdout.count("(Pdb)") == 2, result.stdout
    assert result.returncode == 0, result.stdout


def test_a_long_pause_in_debugpy_leaves_right_code_green(course):
    """VS Code's debugger. The pause is longer than any of the guard's limits."""
    course.write(solution())
    port = free_port()
    debugpy = "-m", "debugpy", "--listen", f"127.0.0.1:{port}", "--wait-for-client"
    with course.started(*debugpy, "-m", "unittest", *ONE_CHECK) as process:
        with attached(port) as debugger:
            thread = debugger.run_to(windows_path(course.path / "supervisor.py"), LINE)
            time.sleep(10)
            assert process.poll() is None, "The process was killed during the pause."
            debugger.send("continue", threadId=thread)
            debugger.wait_for("terminated")
        output, _ = process.communicate()
    assert process.returncode == 0, output
