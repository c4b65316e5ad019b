"""What the tests of the later katas share. All of it runs in this process."""

import io
import os
import re
import sys
import unittest
from importlib import import_module
from unittest.mock import patch

import pytest

from coach.answers import answers, fill
from harness import scenarios
from harness.failure import CourseFault
from harness.kata import Kata
from tests.support import learner_file, solution


def opened(tmp_path, kata, text):
    playbook = import_module(f"katas.{kata}.checks.playbook").PLAYBOOK
    head = "" if f'kata = "{kata}"' in text else f'kata = "{kata}"\n'
    (path := tmp_path / "a.toml").write_text(head + text, "utf-8")
    return scenarios.read(str(path), kata, playbook.keys, playbook.read)


def assert_refused(tmp_path, kata, text, place, facts):
    """The message names the file, then the place in it, and has these facts in its cause."""
    with pytest.raises(CourseFault) as refusal:
        opened(tmp_path, kata, text)
    _, found, cause = str(refusal.value).partition(f"a.toml: {place}: ")
    assert found, refusal.value
    assert [fact for fact in facts if fact not in cause] == [], cause


def suggested(warning):
    """The name that a warning suggests. It is the last one in quotes."""
    return re.findall(r'"([^"]+)"', warning)[-1]


def failure_on_the_solution(kata, scenario):
    playbook = import_module(f"katas.{kata}.checks.playbook").PLAYBOOK
    failures = playbook.run(import_module(f"katas.{kata}.solution"), scenario).failures
    return next(iter(failures), None)


def todos_with_points(tmp_path, kata, own):
    """The TODOs whose readable checks all pass. In `own`, None stands for the right answer."""
    right = answers(solution(kata))
    code = fill(solution(kata), {todo: text or right[todo] for todo, text in own.items()})
    (path := tmp_path / "attempt.py").write_text(code, "utf-8")
    checks = import_module(f"katas.{kata}.test_{kata}")
    attempt = Kata(learner_file(kata), checks.PLAYBOOK).with_code(os.fspath(path))
    with (
        patch.object(checks.Checks, "kata", attempt),
        patch.dict(sys.modules),
        patch("harness.checks.CHECKED", []),
    ):
        suite = unittest.defaultTestLoader.loadTestsFromTestCase(checks.Checks)
        result = unittest.TextTestRunner(io.StringIO()).run(suite)
    assert result.testsRun == 6
    return set(right) - {check.todo for check, _ in result.failures + result.errors}


def assert_each_todo_earns_its_own_point(tmp_path, kata):
    """Whether the other TODOs are open, trivial or crashing."""
    todos = list(answers(solution(kata)))
    for todo in todos:
        for other in (None, "return None", "return 0", "return {}", "return 1 / 0"):
            own = dict.fromkeys(todos, other) if other else {}
            assert todos_with_points(tmp_path, kata, own | {todo: None}) == {todo}, (todo, other)
