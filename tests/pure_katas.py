"""What the tests of the katas with pure functions share. All of it runs in this process."""

import io
import os
import sys
import unittest
from importlib import import_module
from unittest.mock import patch

from coach.answers import answers, fill
from harness import scenarios
from harness.kata import Kata
from tests.support import learner_file, solution


def opened(tmp_path, kata, text):
    playbook = import_module(f"katas.{kata}.checks.playbook").PLAYBOOK
    (path := tmp_path / "a.toml").write_text(f'kata = "{kata}"\n{text}', "utf-8")
    return scenarios.read(str(path), kata, playbook.keys, playbook.read)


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
