"""The capstone: its solution is the loop to take to work, and its deep stage is the judge."""

import re
from types import SimpleNamespace

import pytest

from coach.answers import answers
from harness import fields, scenarios
from harness.failure import CourseFault
from katas.capstone import solution as capstone
from katas.capstone.checks import reader, sweep
from katas.capstone.checks.playbook import PLAYBOOK
from supervisor_kata import examine, judge
from tests.support import ROOT, coach, edited, solution


def find_order(order_id: str, limit: int = 10) -> str:
    """Look up an order."""


def refund(order_id: str, cents: int, percent: float = 100.0, notify: bool = True) -> str:
    """Pay money back."""


TYPED = SimpleNamespace(SPECIALISTS={"find_order": find_order}, ACTIONS={"refund": refund})
TEAM = {"agents": ["researcher", "clerk"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "options"),
    [(capstone.run, {}), (capstone.run, {"tools": TYPED}), (capstone.run_my_team, TEAM)],
    ids=["alone", "with typed tools", "as a team"],
)
def test_the_solution_passes_the_deep_judge(run, options):
    judge(run, deep=True, **options)


@pytest.mark.slow
def test_the_released_solution_passes_the_four_todos_that_it_had(course):
    course.write((ROOT / "tests/release/capstone-8652ee1.txt").read_text("utf-8"), "capstone")
    verdicts = [one["verdict"] for one in course.report("capstone")["todos"]]
    assert verdicts == ["held"] * 4 + ["broken"] * 2


@pytest.mark.slow
def test_the_deep_stage_plays_what_the_judge_plays():
    played = [run.scenario for run in examine(capstone.run).runs]
    # The judge's first run only looks for agents.
    assert sorted(map(repr, played[1:])) == sorted(map(repr, sweep.of_the_judge()))


@pytest.mark.slow
def test_an_action_that_runs_after_the_return_still_counts(course):
    later = "import threading; threading.Timer(0.05, tools[name], [], arguments).start(); "
    no = 'return f"Error: {name} was not'
    course.write(edited(solution("capstone"), no, later + no), "capstone")
    output = course.unittest("-k", "the_gate", kata="capstone").stdout
    assert re.search(r"TODO 3: refund ran\b", output), output


def test_an_async_run_is_named_for_what_it_is(course):
    course.write(edited(solution("capstone"), "\ndef run(", "\nasync def run("), "capstone")
    assert "async def" in course.failures("capstone")[0]["message"]


def test_a_plain_tools_no_answer_is_named_as_the_cause(course):
    only_for_agents = " and any(other.name == name for other in agent.agents):"
    course.write(edited(solution("capstone"), only_for_agents, ":"), "capstone")
    assert re.match(r"TODO 4: .*tool raised NoAnswer", course.failures("capstone")[0]["message"])


@pytest.mark.parametrize(
    ("todo", "key_line"),
    [(2, "turns_left -= 1"), (3, "is True"), (4, "time.sleep"), (5, "isfinite"), (6, '"system"')],
)
def test_an_answer_gives_away_its_own_todo_only(todo, key_line):
    revealed = answers(solution("capstone"))
    assert [number for number, code in revealed.items() if key_line in code] == [todo]


HEAD = 'kata = "capstone"\n'


def read(text):
    return scenarios.from_text(HEAD + text, "capstone", reader.KEYS, reader.read).scenario


def test_a_typed_run_and_a_teams_run_are_saved_as_files_that_play_the_same():
    for scenario in *sweep.typed_tools(), sweep.own_team(), *list(sweep.teams())[:20]:
        again = read(fields.to_toml(reader.write(scenario)))
        logs = [PLAYBOOK.run(capstone, one).log for one in (scenario, again)]
        assert len(logs[0].events) == len(logs[1].events) and logs[0].outcome == logs[1].outcome


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ('team = "mine"', "my_team"),
        ('[team.billing]\ntools = ["refund"]', "supervisor"),
        ('[team.supervisor]\ntools = ["refnud"]', "refund"),
        ('[team.supervisor]\ntools = ["Refund"]', "Refund"),
        ('[team.supervisor]\ntools = ["a"]\n[team.a]\ntools = ["supervisor"]', "each other"),
        ("[team.supervisor]\n[team.refund]", "refund"),
        ('[team.supervisor]\n[team."two words"]', "two words"),
        ('[fields.refund]\ncents = { type = "integer", default = true }', "default"),
        ('[fields.refund]\nfrom = "string"', "from"),
    ],
)
def test_a_bad_team_or_field_is_named(tmp_path, lines, named):
    path = tmp_path / "bad.toml"
    path.write_text(f'{HEAD}task = "Go"\nactions = ["refund"]\nreplies = []\n{lines}')
    with pytest.raises(CourseFault, match=named):
        scenarios.read(str(path), "capstone", reader.KEYS, reader.read)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-solutions"]])
def test_the_judges_page_has_no_loop_in_a_hand_out(tmp_path, flags):
    assert "def run(" in (ROOT / "docs/judge.md").read_text("utf-8")
    coach("init", "out", "--katas", "capstone", *flags, cwd=tmp_path)
    assert not re.search("def run|tool_calls:", (tmp_path / "out/docs/judge.md").read_text("utf-8"))
