"""The agents_sdk kata: its solution, its files, its package, and its README's claims."""

import re

import agents
import pytest

from harness.kata import Package
from katas.agents_sdk.bridge import Bridge, Step
from katas.agents_sdk.checks.playbook import PLAYBOOK
from katas.agents_sdk.solution import run_supervisor
from tests import pure_katas
from tests.support import ROOT, checks_file, edited, solution

FOLDER = ROOT / "katas/agents_sdk"
EXAMPLE = (FOLDER / "scenarios" / PLAYBOOK.story).read_text("utf-8")
EMAIL, DONE = Step("act", "send_email", "Please pay"), Step("answer", "", "Done")
INSTALL = 'pip install "openai-agents==0.28.*"'


class Script:
    def __init__(self, *replies):
        self.replies, self.history = iter(replies), []

    def next_step(self, history):
        self.history = history
        return next(self.replies)


def opened(tmp_path, text):
    return pure_katas.opened(tmp_path, "agents_sdk", text)


@pytest.mark.parametrize(
    "answer", [True, False, None, "no", "yes", 1, [False], {"ok": 0}], ids=repr
)
def test_the_solution_takes_only_true_as_a_yes(answer):
    sent = []
    run = run_supervisor(
        "Chase", Script(EMAIL, DONE), {}, {"send_email": sent.append}, lambda _: answer
    )
    assert sent == ["Please pay"] * (answer is True)
    assert run.trace[0] == ("ran" if answer is True else "denied", "send_email")


def test_a_turn_with_several_calls_counts_once():
    turn = [Step("call", "hr", "Who?"), EMAIL, Step("call", "legal", "May we?")]
    run = run_supervisor("Chase", Script(turn, DONE), {"hr": str}, {"send_email": str}, bool, 2)
    assert (run.status, run.turns) == ("answered", 2)
    assert run.trace == [
        ("call", "hr"),
        ("ran", "send_email"),
        ("unknown", "legal"),
        ("answer", ""),
    ]


def test_the_sdk_runs_an_action_again_when_a_state_is_resumed_twice():
    sent, bridge = [], Bridge(Script(EMAIL, DONE, DONE))
    tool = agents.function_tool(
        bridge.watch(sent.append), name_override="act_send_email", needs_approval=True
    )
    agent = agents.Agent(name="supervisor", model=bridge, tools=[tool])
    paused = agents.Runner.run_sync(agent, "Chase")
    for state in (paused.to_state(), paused.to_state()):
        state.approve(paused.interruptions[0])
        agents.Runner.run_sync(agent, state)
    assert sent == ["Please pay"] * 2


def test_the_sdk_hides_a_tools_exception():
    model = Script(Step("call", "hr", "not a number"), DONE)
    assert run_supervisor("Chase", model, {"hr": int}, {}, bool).status == "answered"
    assert model.history[-1].startswith("hr: ")
    assert "error" in model.history[-1] and "not a number" not in model.history[-1]


@pytest.mark.parametrize(
    ("old", "new", "place", "facts"),
    [
        ("steps", "stepz", "top level", ['"stepz"', '"steps"']),
        ("approve = true", "aprove = true", "step 1, tool call 1", ['"aprove"', '"approve"']),
        (", approve = false", "", "step 1, tool call 2", ["approve = true", "approve = false"]),
        ("  [\n", '  [{ answer = "Hi" },\n', "step 1, tool call 1", ["call", "act", "answer"]),
        ("  [\n", "  [], [\n", "step 1", ["list", "10"]),
        ("  [\n", "  [[],\n", "step 1, tool call 1", ["table", "[]"]),
        ('call = "legal"', 'error = "UserError"', "step 2", ["error", "key"]),
        ("answer =", "call =", "steps", ["3 of 6", "loop = true", "max_turns"]),
        ("steps = [", "max_turns = 101\nsteps = [", "max_turns", ["0", "100"]),
        ("steps = [", "loop = 1\nsteps = [", "loop", ["true", "false", "1"]),
        ('= "Email sent"', "= []", '[actions] "send_email"', ["list", "reply"]),
    ],
)
def test_a_bad_file_gets_its_place_and_cause(tmp_path, old, new, place, facts):
    pure_katas.assert_refused(tmp_path, "agents_sdk", edited(EXAMPLE, old, new), place, facts)


def test_ctrl_c_in_a_scenario_file_ends_only_that_run(tmp_path):
    scenario = opened(tmp_path, edited(EXAMPLE, "approve = false", 'approve = "ctrl-c"')).scenario
    assert not pure_katas.failure_on_the_solution("agents_sdk", scenario)


def test_a_file_with_too_many_tool_calls_is_refused(tmp_path):
    turn = '{ call = "hr" }, ' * 10
    text = f"loop = true\nmax_turns = 11\nsteps = [[{turn}]]"
    pure_katas.assert_refused(tmp_path, "agents_sdk", text, "steps", ["110", "100"])


def test_an_act_that_never_reaches_the_gate_gets_a_warning(tmp_path):
    assert opened(tmp_path, EXAMPLE).warnings == []
    mistake = opened(tmp_path, edited(EXAMPLE, "send_email = ", "send_emails = "))
    assert pure_katas.suggested(mistake.warnings[0]) == "send_emails"
    no_actions = opened(tmp_path, EXAMPLE.partition("[actions]")[0])
    assert re.search(r'"send_email".*\[actions\]', no_actions.warnings[0])


def test_an_error_one_typo_from_a_known_kind_gets_a_warning(tmp_path):
    mistake = edited(EXAMPLE, 'answer = "I sent one reminder."', 'error = "UsrError"')
    assert pure_katas.suggested(opened(tmp_path, mistake).warnings[0]) == "UserError"


@pytest.mark.slow
def test_the_checks_work_with_other_specialists_and_actions(course):
    (course.path / "specialists.py").write_text(
        'SPECIALISTS = {"On Call": str.upper, "db.logs": str.lower, "legal": str.title}\n'
        'ACTIONS = {"roll-back": str.strip, "legal": str.strip}\n'
    )
    (course.path / "scenarios/on_call.toml").write_text(
        'task = "Fix it"\nsteps = [{ call = "On Call" }, { call = "db.logs", text = "A" },'
        '{ act = "roll-back", approve = true }, { answer = "Fixed" }]'
    )
    only = {"PRACTICE_SOLUTION": "1", "PRACTICE_SCENARIOS": "scenarios/on_call.toml"}
    result = course.unittest(kata="agents_sdk", **only)
    assert "test_scenario_on_call ... ok" in result.stdout
    assert result.returncode == 0, result.stdout


@pytest.mark.slow
def test_the_budget_earns_its_mark_alone(course):
    """In a released starter, the other two TODOs give the agent no tool at all."""
    text = solution("agents_sdk")
    text = re.sub(r"(?s)    for name, specialist in .*?(?=    # END)", "", text)
    text = re.sub(
        r"(?s)\n    for name, action in .*?(?=    # END)", "\n    result = run(task)\n", text
    )
    course.write(text, "agents_sdk")
    assert {failure["todo"] for failure in course.failures("agents_sdk")} == {1, 3}


def test_another_version_of_the_sdk_is_not_ok(course):
    (folder := course.path / "openai_agents-0.27.1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: openai-agents\nVersion: 0.27.1\n")
    result = course.python("-m", "unittest", checks_file("agents_sdk"), PRACTICE_SOLUTION="1")
    assert result.returncode == 1
    assert re.search(rf"0\.28\.\*.*0\.27\.1.*{re.escape(INSTALL)}", result.stdout)


def test_another_module_of_the_same_name_is_not_the_package():
    assert "pip" in Package("json", "pip", "a-json-of-our-own", "1.").missing()


def test_without_the_sdk_replay_gives_the_install_command(course):
    (course.path / "sitecustomize.py").write_text("import sys; sys.modules['agents'] = None")
    replay, env = ("-m", "harness.replay"), {"PYTHONPATH": str(course.path)}
    result = course.python(*replay, "--kata", "agents_sdk", **env)
    assert (result.returncode, INSTALL in result.stdout) == (2, True)
    assert course.python(*replay, "--validate", "katas/agents_sdk/scenarios", **env).returncode == 0


def test_without_the_sdk_the_learners_file_says_what_to_run(course):
    result = course.python("-S", "-m", "unittest", "katas/agents_sdk/agents_sdk.py")
    assert INSTALL in result.stdout  # Python shows the import line, whose comment has the command.


def test_the_readme_cites_only_the_katas_own_files():
    readme = (FOLDER / "README.md").read_text("utf-8")
    assert set(re.findall(r"\]\(([^)]+)\)", readme)) == {"agents_sdk.py", "bridge.py", "scenarios"}
    assert "docs/" not in readme
