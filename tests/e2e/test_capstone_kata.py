"""The capstone: its solution is the loop to take to work, and its deep stage is the judge."""

import re

import pytest

from katas.capstone import solution as capstone
from katas.capstone.checks import sweep
from supervisor_kata import examine, judge
from tests.support import ROOT, coach, edited, solution


@pytest.mark.slow
def test_the_solution_passes_the_deep_judge():
    judge(capstone.run, deep=True)


@pytest.mark.slow
def test_the_deep_stage_plays_what_the_judge_plays():
    played = [run.scenario for run in examine(capstone.run).runs]
    # The judge's first run only looks for agents.
    assert sorted(map(repr, played[1:])) == sorted(map(repr, sweep.of_the_judge()))


@pytest.mark.slow
def test_an_action_that_runs_after_the_return_still_counts(course):
    later = "import threading; threading.Timer(0.05, tool, [text]).start()\n        return "
    no = 'return f"Error: {name} was not'
    course.write(edited(solution("capstone"), no, later + no[7:]), "capstone")
    failure = course.failures("capstone")[0]
    assert (failure["blames"], failure["rule_id"]) == (3, "gate.approval")


def test_an_async_run_is_named_for_what_it_is(course):
    course.write(edited(solution("capstone"), "\ndef run(", "\nasync def run("), "capstone")
    assert "async def" in course.failures("capstone")[0]["message"]


def test_each_hint_leads_to_the_one_answer(course):
    result = coach("hint", "capstone", "--todo", "2", "--level", "3", cwd=course.path)
    assert "def run(" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-solutions"]])
def test_the_judges_page_has_no_loop_in_a_hand_out(tmp_path, flags):
    assert "def run(" in (ROOT / "docs/judge.md").read_text("utf-8")
    coach("init", "out", "--katas", "capstone", *flags, cwd=tmp_path)
    assert not re.search("def run|tool_calls:", (tmp_path / "out/docs/judge.md").read_text("utf-8"))
