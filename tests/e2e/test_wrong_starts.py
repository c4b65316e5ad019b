"""A wrong way to start prints the right one, and nothing that checked nothing ends with OK."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness.manifest import hidden_modules
from tests.support import coach, run, solution

COMMAND = "python3 -m unittest -v"


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["scenarios", "docs", "harness", "desk"])
def test_pytest_in_a_folder_without_checks(course, folder):
    result = run(sys.executable, "-m", "pytest", cwd=course.path / folder)
    assert result.returncode != 0
    assert COMMAND in result.stdout


@pytest.mark.parametrize(
    ("file", "command"),
    [("supervisor.py", ""), ("katas/routing/routing.py", " katas/routing/test_routing.py")],
)
def test_pytest_on_a_learners_file(course, file, command):
    assert f"{COMMAND}{command}\n" in course.python("-m", "pytest", file).stdout


def test_a_name_that_matches_no_check(course):
    result = course.unittest("-k", "absent")
    assert result.returncode == 1
    assert "-k" in result.stdout
    both = ("test_supervisor.py", "katas/routing/test_routing.py")
    assert course.unittest("-k", "an_immediate_answer", *both).returncode == 0


@pytest.mark.parametrize("name", ["string.py", "email.py"])
def test_a_stray_file_that_hides_a_standard_module(course, name):
    course.write(solution())
    (course.path / name).write_text("name = 'my notes'\n")
    output = course.python("-m", "unittest", "-v").stdout
    assert hidden_modules([name]) in output
    assert "run_supervisor" not in output
    assert "pip install" not in output


@pytest.mark.parametrize("name", ["email.py", "json.py"])
def test_the_coach_names_such_a_file(course, name):
    (course.path / name).write_text("name = 'my notes'\n")
    assert hidden_modules([name]) in coach("check", "control", cwd=course.path).stdout


def test_a_kata_without_its_package_is_not_ok(course):
    result = course.python("-S", "-m", "unittest", "katas/agents_sdk/test_agents_sdk.py")
    assert result.returncode == 1
    assert "pip install" in result.stdout
    assert "Traceback" not in result.stdout


def old_pythons():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = sorted(pyenv.glob("versions/3.[89].*/bin/python3"))
    return found or list(filter(None, map(shutil.which, ("python3.8", "python3.9"))))


@pytest.mark.parametrize("python", old_pythons())
@pytest.mark.parametrize("start", ["unittest", "harness.replay"])
def test_an_old_python(course, python, start):
    result = run(python, "-m", start, cwd=course.path)
    assert result.returncode == 1
    assert "Python 3.10" in result.stdout
    assert "Traceback" not in result.stdout
