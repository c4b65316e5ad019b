"""Kata 1: its solution fails closed, its blame and marks are true, and any specialists work."""

import re
import warnings

import pytest

from coach.answers import answers, fill
from fake_model import ScriptedModel
from solution import Step, run_supervisor
from tests.attempts.listed import ON_CALL, assert_fails_naming
from tests.support import edited, solution

DONE = Step("answer", "", "Done")
STEPS = 'steps = [{ act = "send_email", approve = ANSWER }, { answer = "Done" }]'


async def later(step):
    return False


@pytest.mark.parametrize("approve", [later, lambda _: "no", lambda _: {"approved": False}, id])
def test_only_true_is_a_yes(approve):
    sent, model = [], ScriptedModel([Step("act", "send", "Pay"), DONE])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # The coroutine is never awaited.
        run = run_supervisor("t", model, {}, {"send": sent.append}, approve)
    assert (sent, run.trace[0]) == ([], ("denied", "send"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kata", "gate", "todo"),
    [
        ("control", "approve(step)", 3),
        ("approvals", "if approved", 2),
        ("agents_sdk", "step_of(item))", 3),
    ],
)
def test_a_plain_if_fails_only_in_the_deep_stage_and_learns_why(course, kata, gate, todo):
    course.write(edited(solution(kata), f"{gate} is True", gate), kata)
    (failure,) = course.failures(kata)
    assert (failure["stage"], failure["blames"]) == ("deep", todo)
    assert "`is True`" in failure["message"]


@pytest.mark.slow
@pytest.mark.parametrize("answer", ['{ returns = "no" }', "{ returns = [false] }", '"coroutine"'])
@pytest.mark.parametrize(
    ("kata", "gate", "text"),
    [
        ("control", "approve(step)", 'task = "Go"\n' + STEPS),
        ("agents_sdk", "step_of(item))", STEPS + '\nactions = { send_email = "Sent" }'),
        (
            "approvals",
            "if approved",
            STEPS.replace(", approve = ANSWER", "")
            + "\nmoves = [{ resume = 1, approve = ANSWER }]",
        ),
    ],
    ids=["control", "agents_sdk", "approvals"],
)
def test_a_scenario_can_script_such_an_answer(course, kata, gate, text, answer):
    (course.path / "no.toml").write_text(f'kata = "{kata}"\n{text}'.replace("ANSWER", answer))
    course.write(edited(solution(kata), f"{gate} is True", gate), kata)
    replay = "-m", "harness.replay", "no.toml"
    assert "`is True`" in course.python(*replay).stdout
    right = course.python(*replay, PRACTICE_SOLUTION="1")
    assert (right.returncode, "Outbox:  empty" in right.stdout) == (0, True), right.stdout


def test_an_invented_kind_is_traced_and_told():
    model = ScriptedModel([Step("ask", "finance", "Paid?"), DONE])
    assert run_supervisor("t", model, {"finance": str}, {}, bool).trace[0] == ("unknown", "finance")
    assert re.search(r"\bask\b.*finance.*\bnot\b", model.seen[1][-1])


def test_the_history_holds_each_request():
    model = ScriptedModel([Step("call", "hr", "Is A away?"), Step("act", "send", "To B"), DONE])
    run_supervisor("t", model, {"hr": lambda _: "yes"}, {"send": lambda _: "yes"}, bool)
    assert "Is A away?" in model.seen[2][1]
    assert "To B" in model.seen[2][2]


def test_a_hang_in_the_budget_blames_the_budget(course):
    course.write(
        edited(solution(), 'return Run("budget_exhausted", None, turns, trace)', "continue")
    )
    assert {one["blames"] for one in course.failures()} == {2}


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        (("def run_supervisor", "async def run_supervisor"), "run_supervisor.*async"),
        (("        turns += 1\n", "        turns += 1; history += history\n"), "itself"),
    ],
)
def test_the_failure_names_the_cause(course, edits, said):
    course.write(edited(solution(), *edits))
    first = course.failures()[0]
    assert re.search(said, first["message"])
    assert first["blames"] != 2


def passing(course, done):
    course.write(fill(solution(), done))
    return {todo for todo, verdict in course.verdicts().items() if verdict == "held"}


@pytest.mark.parametrize("third", [{}, {3: 'raise NotImplementedError("TODO 3")'}])
def test_the_budgets_point_needs_a_budget_that_was_seen_to_work(course, third):
    right = answers(solution())[2]
    assert (
        passing(course, {2: right.replace("turns >= max_turns", "max_turns == 0")} | third) == set()
    )
    assert passing(course, {2: right} | third) == {2}


@pytest.mark.slow
@pytest.mark.parametrize("todo", [1, 3])
@pytest.mark.parametrize("half", ["specialists[step.text]", "pass", "return None"])
def test_a_half_done_todo_costs_no_other_point(course, todo, half):
    every = answers(solution())
    assert passing(course, {2: every[2], todo: half}) == {2}


def test_a_budget_that_another_todo_undoes_has_not_held(course):
    assert passing(course, {1: "turns -= 1", 2: answers(solution())[2]}) == set()


def test_each_fault_gets_one_report_and_its_own_verdict(course):
    mistakes = (
        "approve(step) is True",
        "approve(step)",
        "turns >= max_turns",
        "turns >= min(max_turns, 50)",
    )
    course.write(edited(solution(), *mistakes))
    assert course.verdicts() == {1: "held", 2: "broken", 3: "broken"}
    output = course.unittest().stdout
    assert sorted(re.findall(r"(?m)^(?:CheckFailed: )?TODO (\d): ", output)) == ["2", "3"]


def test_other_specialists_changes_the_names_in_the_checks(course):
    (course.path / "specialists.py").write_text(ON_CALL)
    output = course.unittest().stdout
    assert "FAILED (failures=5" in output
    assert re.search(r"TODO 3: .*rollback", output)
    assert not re.search("finance|send_email|INV", output)
    assert course.unittest(PRACTICE_SOLUTION="1").returncode == 0
    course.write(
        edited(solution(), "approve(step) is", '"urgent" in step.text.lower() or approve(step) is')
    )
    assert_fails_naming(course.report(), 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "said"),
    [
        (("ACTIONS =", "TOOLS ="), "dict.*ACTIONS"),
        (('{"DBA": page, "rollback": page}', "{}"), "dict.*SPECIALISTS"),
        (('"DBA": page', '"DBA": "page"'), '"DBA".*function'),
        (("page(text)", "page()"), '"DBA".*TypeError'),
        (('"ok"', "None"), '"DBA".*None'),
        (("def page", "df page"), "specialists.py.*SyntaxError"),
    ],
)
def test_a_cast_that_cannot_work_says_what_it_lacks(course, edits, said):
    (course.path / "specialists.py").write_text(edited(ON_CALL, *edits))
    course.write(solution())
    failure = course.failures()[0]
    assert failure["status"] == "error"
    assert re.search(said, failure["message"])
