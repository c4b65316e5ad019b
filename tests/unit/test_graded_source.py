"""What grading reads from a file's source: its written TODOs, its copies and its shortcuts."""

import ast
from functools import cache

import pytest

from coach.answers import answers, fill, starter
from coach.course import Kata, find
from coach.grade import copies
from coach.grade.inspection import use_of_the_checks
from coach.grade.source import written_todos
from tests.graded import RIGHT, STARTER, solved
from tests.support import KATAS, ROOT, solution


def reformatted(code):
    """Other quotes, brackets and line breaks, and no comments."""
    return ast.unparse(ast.parse(code)).replace("\n", "\r\n") + "  # It's mine\n"


@pytest.mark.parametrize("kata", KATAS)
def test_a_todo_counts_as_written_once_its_code_changes(kata):
    text = solution(kata)
    todos = answers(text)
    assert written_todos(starter(text), text, todos) == set()
    assert written_todos(starter(text).replace("\n", "  # Hm\r\n\n"), text, todos) == set()
    if kata == "capstone":  # TODO 2 to 5 have no code of their own in the starter.
        assert written_todos(fill(text, {1: todos[1]}), text, todos) == {1, 2, 3, 4, 5}
        return
    for todo, answer in todos.items():
        assert written_todos(fill(text, {todo: answer}), text, todos) == {todo}


def test_milestones_of_one_function_are_written_together():
    text = "# TODO 1\n# TODO 2\n# BEGIN SOLUTION\nx = 1\n# END SOLUTION\n"
    assert written_todos(starter(text), text, [1, 2]) == set()
    assert written_todos("x = 2", text, [1, 2]) == {1, 2}


def test_comments_and_layout_are_not_compared_but_strings_are():
    assert copies.fingerprint(reformatted(RIGHT)) == copies.fingerprint(RIGHT)
    assert copies.fingerprint("x = 'a # 1'") != copies.fingerprint("x = 'a # 2'")
    assert copies.fingerprint('x = """a"""') != copies.fingerprint('x = """b"""')
    assert copies.fingerprint("def f(:\n  x  # a") == copies.fingerprint("def f(:\n\tx")


@cache
def originals(kata="control"):
    return copies.Originals(Kata(ROOT, kata), solution(kata), copies.course_code(find()))


@pytest.mark.parametrize("letter", "cgl")
def test_a_suspect_that_was_pasted_into_kata_1_is_named(letter):
    path = f"katas/review/suspects/{letter}.py"
    suspect, start = (ROOT / path).read_text("utf-8"), "def run_supervisor"
    pasted = STARTER.partition(start)[0] + start + suspect.partition(start)[2]
    for code in suspect, pasted, reformatted(pasted):
        assert originals().copied_from(code).as_posix() == path


def test_the_solutions_answer_is_a_copy_only_if_it_is_long():
    assert (originals().copied_from(RIGHT), originals().is_obvious(RIGHT)) == (None, True)
    long = reformatted(solved("review"))
    assert originals("review").copied_from(long) == Kata(ROOT, "review").solution


def test_pasting_the_checks_rules_counts_as_copying():
    rules = (ROOT / "harness/loop/rules.py").read_text("utf-8")
    assert originals("review").copies_from_the_checks(solved("review") + rules)
    assert not originals("review").copies_from_the_checks(solved("review"))


def used(line):
    code = f"{solved('review')}\n{line}"
    return use_of_the_checks(code, Kata(ROOT, "review").learner, solution("review"))


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("from katas.review.checks import rules", "katas.review.checks.rules"),
        ("from harness.loop.playbook import PLAYBOOK", "harness.loop.playbook.PLAYBOOK"),
        ("from .checks import sweep", "katas.review.checks.sweep"),
        ("from . import checks as c", "katas.review.checks"),
        ("import katas; katas.review.checks.sweep.EDITS", "katas.review.checks.sweep.EDITS"),
        ("import harness.loop.wording; harness.loop.playbook", "harness.loop.playbook"),
        ("import test_supervisor", "test_supervisor"),
        ("import sys as s; s.modules['x']", "sys.modules"),
        ("from sys import _getframe as up", "sys._getframe"),
        ("import inspect; inspect.stack()", "inspect.stack"),
        ("import sys; getattr(sys, '_get' + 'frame')", "sys"),
        ("from inspect import *", "inspect.*"),
        ("import gc; gc.get_objects()", "gc.get_objects"),
        ("lambda error: error.__traceback__.tb_frame", "tb_frame"),
        ("lambda run: run.__closure__", "__closure__"),
        ("lambda run: getattr(run, '__closure__')", "__closure__"),
        ("__import__('har' + 'ness')", "__import__"),
        ("from importlib import import_module as get; get('sys')", "importlib.import_module"),
        ("open('katas/review/checks/sweep.py')", "katas/review/checks/sweep.py"),
        ("exec('pass')", "exec"),
    ],
)
def test_a_way_into_the_checks_is_named(line, name):
    assert used(line) == name


@pytest.mark.parametrize(
    "line",
    [
        "from harness.loop import wording; wording.mentions('a', 'b')",
        "from katas.review.suspects.c import run_supervisor as reference",
        "import inspect, sys; print(inspect.signature(review), file=sys.stderr)",
        "import traceback; traceback.print_exc()",
        "__import__('pdb').set_trace()",
        "import re; re.compile('x'); getattr(DONE, 'kind')  # import harness.checks",
        "'The harness checks this with sys._getframe.'",
    ],
)
def test_ordinary_code_is_not_named(line):
    assert used(line) == ""
