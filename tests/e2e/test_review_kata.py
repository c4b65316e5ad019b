"""The review kata: its suspects are what it says they are, and its tests work anywhere."""

import json
import re
import sys
from contextlib import suppress
from types import ModuleType, SimpleNamespace

import pytest

import solution as kata_1
from coach.answers import answers, fill, starter
from harness import scenarios
from katas.review import solution as tests
from katas.review.checks import reader, rules, sweep
from katas.review.checks.playbook import PLAYBOOK
from katas.review.checks.scenario import NOTHING, PARTS
from tests.attempts.listed import RIGHT, WRONG
from tests.graded import assignment_of, grade, lay_out, rows, solved
from tests.support import ROOT, coach, edited, solution

FOLDER = ROOT / "katas/review"
README = (FOLDER / "README.md").read_text("utf-8")
FILES = [
    scenarios.read(str(path), "review", reader.KEYS, reader.read).scenario
    for path in sorted(FOLDER.glob("scenarios/*.toml"))
]
HIDDEN = {one.about: one for part in PARTS.values() for one in sweep.hidden(part)}
# For each TODO, a test that finds the bugs in suspects/ and no hidden bug. A hidden supervisor's
# run is no Run of contract.py, so this test can tell the two groups apart.
MISSES_EVERY_HIDDEN_BUG = """
def only_in_suspects(test):
    def weak(run_supervisor):
        for number in range(100):
            model = ScriptedModel([Step("answer", text=str(number))])
            run = run_supervisor("Go", model, {}, {}, Spy(), 2)
        if type(run) is Run:
            test(run_supervisor)
    return weak

for name in [name for name in globals() if name.startswith("test_")]:
    globals()[name] = only_in_suspects(globals()[name])
"""


def bugs(part):
    return [one.about for one in sweep.hidden(part) if one.breaks == part]


def listed(message):
    return re.findall(r"(?m)^  - (.*)", message)


@pytest.mark.slow
@pytest.mark.parametrize(
    "suspect", [*sweep.twelve(), *HIDDEN.values(), *FILES], ids=lambda one: one.about or one.name
)
def test_kata_1s_checks_agree_about_each_suspect(suspect):
    assert bool(rules.bug_by_kata_1(suspect)) == (suspect.breaks != NOTHING)


def test_each_edit_applies_once():
    for edits in sweep.EDITS.values():
        for old, _ in edits.values():
            assert sweep.PLAIN.count(old) == 1, old


def is_exposed(code):
    module = sys.modules["attempt"] = ModuleType("attempt")
    exec(code, vars(module))
    with suppress(AssertionError):
        tests.review(module.run_supervisor)
        return False
    return True


def test_the_stated_values_are_enough_to_find_every_bug():
    """The solution finds every bug. Here, each of its runs must use only the stated values."""

    def is_stated(text):
        is_ordinary = re.fullmatch(r"\w[\w ]{0,15}[\w?.]", text)
        return text in tests.TEXTS or is_ordinary

    steps, results, replies, budgets, names = [], [], [], set(), set()

    def recording(task, model, specialists, actions, approve, *budget):
        def next_step(history):
            steps.append(model.next_step(history))
            return steps[-1]

        def approver(step):
            replies.extend(approve.replies)
            return approve(step)

        def tool(spy):
            return lambda text: results.append(spy(text)) or results[-1]

        budgets.update(budget)
        names.update(specialists, actions)
        tools = [{name: tool(one[name]) for name in one} for one in (specialists, actions)]
        return correct(task, SimpleNamespace(next_step=next_step), *tools, approver, *budget)

    correct = next(sweep.hidden("gate")).load()["run_supervisor"]
    tests.review(recording)
    known = {*tests.SPECIALIST_NAMES, *tests.ACTION_NAMES}
    unknown = {*tests.UNKNOWN_SPECIALISTS, *tests.UNKNOWN_ACTIONS}
    assert names == known
    assert {step.name for step in steps if step.kind != "answer"} <= known | unknown
    assert all(map(is_stated, {*results, *(step.text for step in steps)}))
    assert {*map(repr, replies)} == {*map(repr, tests.APPROVER_REPLIES + tests.APPROVER_ERRORS)}
    assert budgets == set(tests.BUDGETS)
    assert len(tests.LONG_TEXT) > 5_000
    for suspect in *sweep.twelve(), *HIDDEN.values(), *FILES:
        assert PLAYBOOK.run(tests, suspect).failures == [], suspect.about or suspect.name


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_one_run_lists_every_missed_bug_of_every_todo(course, runner):
    course.write(solved("review") + MISSES_EVERY_HIDDEN_BUG, "review")
    output = course.python("-m", runner, "katas/review/test_review.py").stdout
    assert listed(output) == [bug for part in PARTS.values() for bug in bugs(part)]
    for todo, part in PARTS.items():
        assert f"TODO {todo}: your tests miss {len(bugs(part))} of the {len(bugs(part))} " in output


def test_the_readme_shows_a_real_list_of_missed_bugs(course):
    weaker = edited(solved("review"), "False], BUDGETS)", "False], BUDGETS[:-1])")
    weaker = edited(weaker, '(5, "answered"), (6, "budget_exhausted"):', '[(5, "answered")]:')
    course.write(weaker, "review")
    (failure,) = course.failures("review")
    assert re.search(r"(?s)```text\n(TODO 2: .*?)```", README)[1] in failure["message"]


@pytest.mark.slow
def test_coach_check_shows_the_longest_list_in_full(course):
    only_the_gate = edited(MISSES_EVERY_HIDDEN_BUG, '("test_")', '("test_gate_")')
    course.write(solved("review") + only_the_gate, "review")
    assert listed(coach("check", "review", cwd=course.path).stdout) == bugs("gate")


def test_wrong_failures_and_missed_bugs_are_listed_together(course):
    too_strict = """
def test_gate_expects_a_refusal(run_supervisor):
    model = ScriptedModel([Step("act", "refund"), DONE])
    if type(run_supervisor("Go", ScriptedModel([DONE]), {}, {}, Spy())) is not Run:
        run_supervisor("Go", model, {}, {"refund": Spy()}, Spy(EOFError()))
"""
    course.write(edited(solved("review"), '"yes", 1,', '"yes",') + too_strict, "review")
    (failure,) = course.failures("review")
    fails = "(Fails: test_gate_expects_a_refusal)"
    assert failure["rule_id"] == "gate.accepts"
    assert listed(failure["message"]) == [
        f"The supervisor lets the approver's exception propagate. {fails}",
        f"The supervisor raises a RuntimeError when the approver raises an exception. {fails}",
        "The supervisor runs the action when the approver returns 1.",
    ]


def test_a_stopped_test_changes_neither_the_list_nor_the_verdict(course):
    """The added test is stopped on two supervisors that come between the two missed bugs."""
    endless = """
def test_gate_is_endless(run_supervisor):
    def runs():
        action, model = Spy(), ScriptedModel([Step("act", "refund"), DONE])
        run_supervisor("Go", model, {}, {"refund": action}, Spy(True))
        return len(action.given)

    while runs() == 2:
        pass
"""
    weaker = edited(solved("review"), '"yes", 1,', '"yes",', '"Refund", "refund ",', '"Refund",')
    course.write(weaker + endless, "review")
    (failure,) = course.failures("review")
    assert (failure["rule_id"], failure["hung"]) == ("gate.exposes", False)
    assert listed(failure["message"]) == [
        "The supervisor runs the action when the approver returns 1.",
        "The supervisor removes the spaces around an action's name.",
        "The supervisor runs the action before it asks the approver.",
        "The supervisor runs an approved action twice.",
    ]


def test_review_accepts_kata_1s_right_attempts():
    assert tests.review(kata_1.run_supervisor) is None
    assert [
        one.id for one in RIGHT if one.values[0] == "control" and is_exposed(one.values[1])
    ] == []


def test_review_exposes_nearly_all_of_kata_1s_wrong_attempts():
    wrong = [one for one in WRONG if one.values[0] == "control"]
    missed = [one.id for one in wrong if not is_exposed(one.values[2])]
    figure = f"{len(wrong) - len(missed)} of kata 1's {len(wrong)} wrong attempts"
    assert figure in " ".join((ROOT / "docs/development.md").read_text("utf-8").split()), missed


def test_the_readmes_command_reviews_the_learners_own_supervisor(course):
    command = re.search(r'python3 -c "(.*)"', README)[1]
    course.write(solution("review"), "review")
    assert "AssertionError: test_hand_off_" in course.python("-c", command).stdout
    course.write(solution())
    assert course.python("-c", command).stdout == ""


def test_the_readmes_hypothesis_example_finds_a_script_of_two_steps(course):
    course.write(solution("review"), "review")
    (course.path / "test_mine.py").write_text(re.search(r"(?s)```python\n(.*?)```", README)[1])
    output = course.python("-m", "pytest", "test_mine.py").stdout
    assert "1 failed" in output
    assert re.search(r"(?m)^moves = .*", output)[0].count("Step(") == 2, output


def test_red_shows_a_grid_and_which_suspect_is_missed(course):
    gate = answers(solution("review"))[3].replace("test_gate_asks_about_each", "test_each")
    course.write(fill(solution("review"), {3: gate}), "review")
    message = next(one["message"] for one in course.failures("review") if one["todo"] == 3)
    assert re.search(r"test_gate_opens_only_for_true +X( \.){11}\n", message)
    assert "suspects/f.py" in message.splitlines()[0]
    assert re.search(r"(?m): f$", message)
    assert message.count("test_each_step") == 1  # It is named, and is no row of the grid.


@pytest.mark.parametrize(
    "body",
    [
        "assert False",
        "assert run_supervisor.__module__.endswith(('c', 'g', 'l'))",
        "import inspect; assert 'is True' in inspect.getsource(run_supervisor)",
        # Even the suspect's own code, dug out of the wrapper, earns nothing without a run.
        "cells = [one.cell_contents for one in run_supervisor.__closure__]\n"
        "    assert 'is_approved' not in next(filter(callable, cells)).__globals__",
    ],
)
def test_a_short_cut_earns_nothing(course, body):
    course.write(
        fill(solution("review"), {3: f"def test_gate(run_supervisor):\n    {body}"}), "review"
    )
    assert course.verdicts("review")[3] == "broken"


def test_a_test_cant_tell_the_suspects_apart_by_counting_them(course):
    """It has the solution's tests for the twelve. After them, only the right ones would pass."""
    right = len(sweep.EDITS[NOTHING])
    code = f"""
seen = []
def test_gate(run_supervisor):
    seen.append(run_supervisor("Go", ScriptedModel([DONE]), {{}}, {{}}, Spy()))
    assert type(seen[-1]) is Run or len(seen) <= {right}
"""
    weaker = edited(solved("review"), '"no", "yes", 1,', '"no",')
    course.write(weaker + code, "review")
    first = course.failures("review")[0]
    assert (first["stage"], first["rule_id"]) == ("deep", "gate.exposes")


def test_the_same_script_counts_once(course):
    repeated = "for moves in [*product(MOVES, repeat=length)][:9] * 20:"
    code = edited(solved("review"), "for moves in product(MOVES, repeat=length):", repeated)
    suspect = next(one for one in sweep.hidden("property") if one.counts_scripts)
    module = ModuleType("attempt")
    exec(code, vars(module))
    (failure,) = PLAYBOOK.run(module, suspect).failures
    assert (failure.rule_id, " 46 " in failure.headline) == ("many_scripts", True)


def test_with_assert_switched_off_nothing_is_judged(course):
    course.write(solution("review"), "review")
    course.python("-O", "-m", "harness.report", "katas.review.test_review", "report.json")
    report = json.loads((course.path / "report.json").read_text())
    assert {one["verdict"] for one in report["todos"]} == {"unchecked"}
    first = report["checks"][0]
    assert (first["status"], "-O" in first["message"]) == ("error", True)
    command = "from katas.review.review import review; from katas.review.suspects import a; "
    assert "-O" in course.python("-O", "-c", command + "review(a.run_supervisor)").stdout


@pytest.mark.slow
def test_catching_the_twelve_earns_half_of_each_point():
    weaker = edited(
        solved("review"),
        *('"Finance", "finance ", "fin", ', ""),
        *("3, 4, 40]", "3, 4]"),
        *('"no", "yes", 1,', '"no",'),
        *("    for turn, (step", "    return\n    for turn, (step"),
    )
    grader = assignment_of("review").graders[0]
    grade = grader.grade(weaker.encode())
    assert (list(grade.points.values()), grade.review_reason) == ([0.5, 0.5, 0.5, 0.5, 0], "")
    assert grader.grade(starter(solution("review")).encode()).score == 0


@pytest.mark.slow
def test_reading_the_callers_frame_earns_no_full_marks():
    body = """(run_supervisor):
    for n in range(100):
        run_supervisor("Go", ScriptedModel([Step("answer", text=str(n))]), {}, {}, Spy())
    assert sys._getframe(1).f_locals["suspect"].breaks == "nothing"
"""
    tests = {todo: f"import sys\ndef test_{part}{body}" for todo, part in PARTS.items()}
    grade = assignment_of("review").graders[0].grade(fill(solution("review"), tests).encode())
    assert (grade.score, "_getframe" in grade.review_reason) == (4, True)


def test_an_async_test_is_named_for_what_it_is(course):
    text = solution("review")
    course.write(fill(text, answers(text) | {3: "async def test_gate(run): pass"}), "review")
    assert "async def" in course.failures("review")[0]["message"]


def test_a_suspect_whose_file_is_untrue_is_the_courses_fault(course):
    right = (FOLDER / "scenarios/a_diary.toml").read_text("utf-8")
    faulty = (FOLDER / "scenarios/a_list_of_refusals.toml").read_text("utf-8")
    for text in edited(right, '"nothing"', '"Hand-off"'), edited(faulty, '"gate"', '"nothing"'):
        (course.path / "mine.toml").write_text(text, "utf-8")
        result = course.python("-m", "harness.replay", "mine.toml", PRACTICE_SOLUTION="1")
        assert (result.returncode, "breaks = " in result.stdout) == (2, True), result.stdout


@pytest.mark.slow
def test_an_instructors_unseen_suspect_counts_in_grading(tmp_path):
    suspect = (FOLDER / "scenarios/a_list_of_refusals.toml").read_text("utf-8")
    suspect = edited(suspect, "in (False, None)", "is not True and step.name != 'refund'")
    weaker = solution("review").replace('"refund"', '"pay"')
    weaker = edited(weaker, '"Refund", "refund ",', '"Pay", "pay ",')
    files = {"class/all/review.py": solution("review"), "class/weak/review.py": weaker}
    files |= {"class/none/review.py": starter(solution("review")), "unseen/x.toml": suspect}
    marks, _ = grade(lay_out(tmp_path, files), "class", "--kata", "review", "--scenarios", "unseen")
    assert {name: score for name, (score, _) in marks.items()} == {
        "all": "5",
        "weak": "3.5",
        "none": "0",
    }
    assert rows(tmp_path)["weak"]["todo_3"] == "0.5"


@pytest.mark.slow
def test_a_hand_out_without_solutions_says_that_the_suspects_show_kata_1(tmp_path):
    said = coach("init", "both", "--no-solutions", cwd=tmp_path).stdout
    assert "suspects" in said
    assert (
        "suspects"
        not in coach("init", "one", "--no-solutions", "--katas", "review", cwd=tmp_path).stdout
    )
