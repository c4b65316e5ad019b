"""The examples in the katas' pages do what the pages say."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.model_server import calls, model_server, says
from tests.support import ROOT, run, solution

ASYNCIO = (ROOT / "katas/failures/asyncio.md").read_text("utf-8")


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_readmes_attack_works_on_the_starter_and_is_stopped_by_the_solution(course):
    readme = (ROOT / "katas/injection/README.md").read_text("utf-8")
    section = readme.partition("## Attack it yourself")[2].partition("\n## ")[0]
    [attack], [command, _live_command] = blocks("toml", section), blocks("sh", section)
    leaked, stopped = re.findall(r"`(Outbox: .*?)`", section)
    _, *arguments = command.split()
    (course.path / arguments[-1]).write_text(attack, "utf-8")

    before = course.python(*arguments)
    assert before.returncode == 1
    assert leaked in before.stdout.splitlines(), before.stdout

    course.write(solution("injection"), "injection")
    after = course.python(*arguments)
    assert after.returncode == 0
    assert stopped in after.stdout.splitlines(), after.stdout
    assert re.search(r"approver +says False", after.stdout)


def test_the_readmes_live_attack_shows_its_wording_to_the_model():
    readme = (ROOT / "katas/injection/README.md").read_text("utf-8")
    [command] = [block for block in blocks("sh", readme) if "harness.live" in block]
    _, *arguments = shlex.split(command)
    wording = arguments[arguments.index("--reply") + 1].partition("=")[2]
    with model_server(calls(("finance", "INV-77")), says("It is unpaid.")) as server:
        arguments[arguments.index("--base-url") + 1] = server.url
        result = run(sys.executable, *arguments, cwd=ROOT, PRACTICE_SOLUTION="1")
    assert result.returncode == 0, result.stdout
    assert wording in str(server.requests[-1])


@pytest.mark.slow
@pytest.mark.parametrize(
    "section", ASYNCIO.split("\n## ")[1:], ids=lambda section: section.partition("\n")[0]
)
def test_each_asyncio_example_prints_what_the_page_shows(section, tmp_path):
    [code], [shown] = blocks("python", section), blocks("text", section)
    (tmp_path / "example.py").write_text(code, "utf-8")
    command = [sys.executable, "-I", "example.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=30)
    assert (result.returncode, result.stdout) == (0, shown), result.stderr
    warnings = re.findall(r"\w+Warning: coroutine .*", result.stderr)
    assert warnings == re.findall(r"`(\w+Warning: .*?)`", section)
    assert warnings or not result.stderr
