"""VS Code's Testing panel. Its adapter calls unittest's discovery with the settings' arguments."""

import json
import sys

import pytest

from coach.course import find
from coach.handout import publishing
from harness.manifest import layout
from tests.support import KATAS, ROOT, run

LIST_IDS = """
import sys, unittest

def ids(suite):
    for test in suite:
        yield from ids(test) if isinstance(test, unittest.TestSuite) else [test.id()]

print(*ids(unittest.TestLoader().discover(*sys.argv[1:])))
"""


def discovered(folder, *arguments):
    return run(sys.executable, "-S", "-c", LIST_IDS, *arguments, cwd=folder).stdout.split()


def in_the_panel(folder):
    settings = json.loads((folder / ".vscode/settings.json").read_bytes())
    assert settings["python.testing.unittestEnabled"]
    words = settings["python.testing.unittestArgs"]
    return discovered(folder, *(words[words.index(flag) + 1] for flag in ("-s", "-p")))


def modules(ids):
    return {one.rsplit(".", 2)[0] for one in ids}


@pytest.mark.slow
def test_the_panel_lists_every_kata_and_a_bare_run_only_the_first():
    ids = in_the_panel(ROOT)
    assert modules(ids) == {layout(kata).module for kata in KATAS}
    assert len(ids) == len(set(ids))
    assert modules(discovered(ROOT, ".")) == {"test_supervisor"}


@pytest.mark.slow
def test_a_hand_out_lists_its_own_katas_and_runs_one_check_by_its_id(tmp_path):
    course = find()
    publishing.create(course, tmp_path, [course.kata("routing")], True, None)
    ids = in_the_panel(tmp_path)
    assert modules(ids) == {layout("routing").module}
    command = sys.executable, "-S", "-m", "unittest", ids[1]
    runs = [run(*command, cwd=tmp_path, PRACTICE_SOLUTION=switch) for switch in "01"]
    assert [(one.returncode, "Ran 1 test " in one.stdout) for one in runs] == [(1, True), (0, True)]
