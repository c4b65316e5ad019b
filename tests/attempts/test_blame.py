"""One bug in a solution costs one TODO, and the failure shows its cause."""

import re

import pytest

from tests.support import edited, solution

TRACE_LINES = list(re.finditer(r'(?m)^ {16}trace\.append\(\("(\w+)", step\.name\)\)\n', solution()))
FALLBACK = "    reply = await specialist(text)\n        except Exception:\n            at"


def broken(report):
    assert all(one["verdict"] != "unchecked" for one in report["todos"])
    return [one["todo"] for one in report["todos"] if one["verdict"] == "broken"]


def first_failure(report):
    return next(check for check in report["checks"] if check["status"] == "failed")


@pytest.mark.parametrize("times", [0, 2])
@pytest.mark.parametrize("line", TRACE_LINES, ids=lambda line: line[1])
def test_a_trace_line_that_is_missing_or_doubled_costs_its_own_todo(warm_course, line, times):
    above, below = solution()[: line.start()], solution()[line.end() :]
    warm_course.write(above + line[0] * times + below)
    assert broken(warm_course.report()) == [int(re.findall(r"# TODO (\d)", above)[-1])]


def test_an_action_with_edited_arguments_is_not_taken_for_a_rejected_call(course):
    (course.path / "katas/tool_calls/scenarios/edits.toml").write_text("""
        kata = "tool_calls"
        task = "Pay"
        actions = ["refund"]
        replies = [{ calls = [
            { tool = "refund", arguments = { text = 5 }, approve = true },
            { tool = "refund", arguments = { text = "A-7" }, approve = "edits" },
        ] }]""")
    course.write(edited(solution("tool_calls"), "dict(arguments))", "arguments)"), "tool_calls")
    assert broken(course.report("tool_calls")) == [3]
    replayed = course.python("-m", "harness.replay", "katas/tool_calls/scenarios/edits.toml")
    assert re.findall(r"TODO \d", replayed.stdout) == ["TODO 3"]


@pytest.mark.parametrize(
    ("kata", "old", "new", "todo", "error"),
    [
        ("control", "approve(step) is True", "aprove(step) is True", 3, "NameError"),
        ("capstone", "state.approve(name, ", "state.approve(", 3, "TypeError"),
        ("tool_calls", "dict(arguments)) is", "dict(argumnts)) is", 3, "NameError"),
        ("tool_calls", "dict(arguments)) is", "arguments.cpy()) is", 3, "AttributeError"),
        ("tool_calls", "        nonlocal calls\n", "", 4, "UnboundLocalError"),
        ("injection", "return approve(question)", "return approve(questin)", 3, "NameError"),
        ("failures", FALLBACK, FALLBACK.replace("text", "txt"), 4, "NameError"),
    ],
)
def test_a_bug_that_the_learners_except_hides_is_shown(warm_course, kata, old, new, todo, error):
    warm_course.write(edited(solution(kata), old, new), kata)
    report = warm_course.report(kata)
    failure = first_failure(report)
    assert failure["blames"] == todo
    assert [one["todo"] for one in report["todos"] if one["verdict"] == "broken"] == [todo]
    assert re.search(rf"{error}.*\n +\w+\.py, line \d+: ", failure["message"]), failure["message"]


def test_a_closing_answer_that_was_cut_off_gets_advice_about_finish_reason(warm_course):
    loop = "    while True:\n        use_one_turn"
    closing = """\
    while True:
        if not state.turns_left and state.key == "unused":
            response = post_with_retries({"model": "any", "messages": messages}, state)
            if (text := response["choices"][0]["message"]["content"]) and text.strip():
                return text
        use_one_turn"""
    warm_course.write(edited(solution("capstone"), loop, closing), "capstone")
    report = warm_course.report("capstone")
    failure = first_failure(report)
    assert (broken(report), failure["rule_id"]) == ([2], "budget.closing_answer")
    assert "finish_reason" in failure["message"]
