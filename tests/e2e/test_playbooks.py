"""The shared path and an instructor's own checks, on the kata that docs/adding-a-kata.md builds."""

import re

import pytest

from coach.answers import fill
from harness.checks import LOCKED
from harness.played import STATE_KEPT
from tests.support import ROOT, coach, edited

MANUAL = (ROOT / "docs/adding-a-kata.md").read_text("utf-8")
SOLUTION, PLAYBOOK, CHECKS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[:3]
SCENARIO = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
ASSERTION = 'self.assertIn("finance", log.events[-1].data["value"])'


@pytest.fixture
def folder(course):
    folder = course.path / "katas/greeting"
    (folder / "scenarios").mkdir(parents=True)
    for name, text in {
        "__init__.py": "",
        "solution.py": SOLUTION,
        "greeting.py": SOLUTION,
        "playbook.py": PLAYBOOK,
        "test_greeting.py": CHECKS,
        "scenarios/a_visitor.toml": SCENARIO,
    }.items():
        (folder / name).write_text(text, "utf-8")
    change(course.path / "pyproject.toml", '    "control",', '"control", "greeting",')
    return folder


def change(path, *edits):
    path.write_text(edited(path.read_text("utf-8"), *edits), "utf-8")


def replay(course, *arguments, **options):
    return course.python("-m", "harness.replay", *arguments, **options)


def test_the_coach_needs_only_its_line_in_the_list(course, folder):
    coach("reset", "greeting", "--yes", cwd=course.path)
    assert "TODO 1: " in coach("check", "greeting", cwd=course.path).stdout
    assert coach("check", "greeting", cwd=course.path, PRACTICE_SOLUTION="1").returncode == 0


def test_it_goes_from_red_to_green(course, folder):
    assert "test_scenario_a_visitor ... ok" in course.unittest(kata="greeting").stdout
    assert replay(course, "--kata", "greeting").returncode == 0
    course.write(fill(SOLUTION, {}), "greeting")
    assert course.failures("greeting")[0]["message"].splitlines()[:8] == [
        "TODO 1: the greeting lacks the visitor's name.",
        "",
        "  name  'finance'",
        "",
        "  visitor -> greet  calls 'finance'",
        "  greet -> visitor  returns 'Hello, you'   <- here",
        "",
        "Don't change the name.",
    ]
    assert replay(course, "--kata", "Greeting").returncode == 1
    other = replay(course, "--kata", "greeting", "--code", folder / "solution.py", "--mermaid")
    assert other.returncode == 0
    assert "P1->>P2: calls 'Tax Desk'" in other.stdout


@pytest.mark.parametrize(
    ("code", "kind", "said"),
    [
        ("return 1 / 0", "crash", "ZeroDivisionError"),
        ("return None", "crash", "TypeError"),
        ("raise NotImplementedError('TODO 1')", "open", "NotImplementedError"),
        ("async def later(): pass\nreturn later()", "violation", "async def"),
        ("greet.seen = getattr(greet, 'seen', name)\nreturn greet.seen", "violation", STATE_KEPT),
    ],
)
def test_the_learners_accidents(course, folder, code, kind, said):
    course.write(fill(SOLUTION, {1: code}), "greeting")
    failure = course.failures("greeting")[0]
    assert (failure["blames"], failure["kind"]) == (1, kind)
    assert said in failure["message"]


def test_a_plain_assertion_shows_its_text(course, folder):
    change(folder / "test_greeting.py", ASSERTION, "self.assertEqual(1, 2)")
    (failure,) = course.failures("greeting")
    assert (failure["blames"], failure["rule"]) == (1, "the greeting has the name in it")
    assert "1 != 2" in failure["message"]


@pytest.mark.parametrize("typo", ["self.sam(1, 1)", "lgo", "[][1]", "self.code.gret('x')"])
def test_a_mistake_in_a_check_is_the_courses(course, folder, typo):
    change(folder / "test_greeting.py", ASSERTION, typo)
    (failure,) = course.failures("greeting")
    assert failure["status"] == "error"
    assert "test_2_a_name" in failure["message"]
    assert "Traceback" in failure["message"]
    assert typo in failure["message"]


def test_a_stubs_failure_is_shown_even_if_the_learner_catches_it(course, folder):
    course.write("def greet(name):\n try: name()\n except Exception: return 'Hello'", "greeting")
    stub = 'self.same(self.code.greet(lambda: self.same("given", "wanted")), "Hello")'
    change(folder / "test_greeting.py", 'self.returns("Hello", self.code.greet, "")', stub)
    assert "expected  'wanted'" in course.failures("greeting")[0]["message"]


def test_a_class_name_keeps_its_capital(course, folder):
    renamed = "1: the greeting has", "1: DuplicateChat has"
    change(folder / "test_greeting.py", *renamed, ASSERTION, "self.broke()")
    assert " DuplicateChat has" in course.failures("greeting")[0]["message"]


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_the_deep_stage_comes_last_whatever_its_name_or_place(course, folder, runner):
    course.write(fill(SOLUTION, {}), "greeting")
    readable = CHECKS[CHECKS.index("class Checks") : CHECKS.index("@with")]
    moved = readable.replace("Checks", "Intro") + "if __name__"
    change(folder / "test_greeting.py", readable, "", "if __name__", moved)
    output = course.python("-m", runner, "-v", "katas/greeting/test_greeting.py").stdout
    assert LOCKED in output or "2 skipped" in output
    assert len(re.findall(r"(?m)^(CheckFailed: )?TODO 1", output)) == 1


def test_a_failure_that_comes_from_another_todo_blames_that_one(course, folder):
    outer = "def welcome(name):\n    # TODO 2\n    return greet(name) + '!'\n"
    course.write(fill(SOLUTION, {1: "return name.lower()"}) + outer, "greeting")
    change(folder / "playbook.py", "    story=", "    builds_on={2: [odd_names]},\n    story=")
    check = '''    def test_3(self):
        """TODO 2: it welcomes."""
        self.assertIn("HR", self.code.welcome("HR"))

@with'''
    change(folder / "test_greeting.py", "\n@with", check)
    assert [(one["todo"], one["blames"]) for one in course.failures("greeting")] == [(2, 1)]


def test_one_folder_holds_scenarios_of_any_katas(course, folder, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "first.toml").write_text('task = "t"\nsteps = [{ answer = "kata" }]')
    env = {"PRACTICE_SOLUTION": "1", "PRACTICE_SCENARIOS": str(mine)}

    def played(kata):
        output = course.unittest("-k", "scenario", kata=kata, **env).stdout
        return re.findall(r"(?m)^test_scenario_(\w+) \.\.\. (\w+)", output), output

    names, output = played("greeting")
    assert names == [("a_visitor", "ok")]
    assert re.search(r"mine.*\bgreeting\b", output)
    (mine / "second.toml").write_text('kata = "Greeting"\nname = "x"', "utf-8-sig")
    assert played("greeting")[0] == [("second", "ok")]
    assert played("control")[0] == [("first", "ok")]
    (mine / "third.toml").write_text('kata = "greting"\nname = "x"')
    for kata in ("control", "greeting"):
        names, output = played(kata)
        assert ("third", "FAIL") in names
        assert re.search('"greting".*"greeting"', output)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('kata = "greeting"\nnme = "x"', '"nme".*"name"'),
        ('kata = "greeting"\nname = 3', "name: .*text"),
        ('kata = "greeting"', '"name".*missing'),
        ('Kata = "greeting"\nname = "x"', '"Kata".*"kata"'),
        ("kata = 3", "kata: .*text"),
        ('kata = "chess"', 'kata.*"chess"'),
    ],
)
def test_a_bad_file_is_named_with_its_cause(course, folder, text, said):
    (course.path / "case.toml").write_text(text)
    result = replay(course, "--validate", "case.toml")
    assert result.returncode == 2
    assert "case.toml" in result.stdout
    assert re.search(said, result.stdout), result.stdout
