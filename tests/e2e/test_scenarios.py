"""Scenario files: the format, and swapping them in."""

import re

import pytest

from harness import fields
from harness.failure import CourseFault
from harness.loop import reader, sweep
from tests.scenario_files import GOOD, read, replay
from tests.support import solution

BAD = {
    "task = \n": "TOML.*line 1",
    GOOD + "Max_Turns = 3": '"Max_Turns".*"max_turns"',
    GOOD.replace("text", "txt"): 'step 1: .*"txt".*"text"',
    GOOD + "max_turns = true": "max_turns: .*number",
    GOOD + "max_turns = 1001": "max_turns: .*1,000",
    GOOD + "max_turns = -1": r"max_turns: .*\b0\b",
    GOOD + "[expect]\nloop = true": r"loop.*\btop\b",
    GOOD + "[expect]\nturns = 3": r"expect.*turns.*\b2\b",
    GOOD + '[expect]\ntrace = [["answer", ""]]': "expect.*trace",
    GOOD + "[specialists]\nhr = []": "hr.*reply",
    GOOD + "[actions]\nrefund = 3": 'actions.*"refund": .*text',
    GOOD.replace("text =", "act ="): "step 1: .*answer.*call.*act",
    GOOD.replace('call = "finance", ', ""): "step 1: .*answer.*none",
    GOOD.replace("call", "act"): "step 1: .*approve",
    GOOD.replace("call =", 'approve = "yes", act ='): "step 1, approve: .*true.*false",
    GOOD.replace(', { answer = "Yes" }', ""): r"\b1\D+6 turns",
    'task = "t"\nloop = true\nsteps = []': "steps: .*loop",
    'task = "t"': '"steps".*missing',
    GOOD + "#" * 1_000_000: "1 MB",
    "task = " + "[" * 5000: "nested",
    GOOD + '"\\u001b[2J" = 1': r'"\\x1b\[2J"',
}


def to_toml(scenario):
    return fields.to_toml(reader.write(scenario))


@pytest.mark.parametrize(("text", "said"), BAD.items(), ids=list(BAD.values()))
def test_a_bad_file_names_the_file_the_place_and_the_cause(tmp_path, text, said):
    path = tmp_path / "case.toml"
    path.write_text(text, "utf-8")
    with pytest.raises(CourseFault) as raised:
        read(path)
    assert "case.toml" in str(raised.value)
    assert re.search(said, str(raised.value)), str(raised.value)


def test_files_as_people_save_them(tmp_path):
    path = tmp_path / "case.TOML"
    path.write_text(GOOD)
    clean = read(path)
    tables = 'task = "t"\n[[steps]]\ncall = "finance"\ntext = "Paid?"\n[[steps]]\nanswer = "Yes"'
    path.write_text(tables, "utf-8-sig", newline="\r\n")
    assert read(path) == clean
    path.write_text(GOOD + "# für", "latin-1")
    with pytest.raises(CourseFault, match=r"line 3: .*UTF-8"):
        read(path)


def test_every_odd_script_survives_being_saved(tmp_path):
    path = tmp_path / "kept.toml"
    for scenario in sweep.odd_scripts():
        path.write_text(to_toml(scenario), "utf-8")
        assert to_toml(read(path)) == to_toml(scenario)


def test_a_dropped_file_is_a_check_and_a_bad_one_hides_no_other(course):
    course.write(solution())
    (course.path / "scenarios/my case.TOML").write_text(GOOD)
    (course.path / "scenarios/broken.toml").write_text("task =")
    output = course.unittest().stdout
    assert "test_scenario_my_case ... ok" in output
    assert "test_scenario_broken ... FAIL" in output
    assert "TODO" not in output
    assert "Traceback" not in output
    assert "Ran 1 test " in course.unittest("-k", "my_case").stdout
    assert "1 passed" in course.python("-m", "pytest", "-k", "my_case").stdout


@pytest.mark.slow
def test_another_path_replaces_the_scenarios(course, tmp_path):
    (tmp_path / "mine").mkdir()
    for path in tmp_path / "mine", tmp_path / "absent":
        result = course.unittest(PRACTICE_SOLUTION="1", PRACTICE_SCENARIOS=str(path))
        assert result.returncode == 1
        assert str(path) in result.stdout
    (tmp_path / "mine/only.toml").write_text(GOOD)
    result = course.python("-m", "pytest", "-v", "--solution", f"--scenarios={tmp_path / 'mine'}")
    assert re.findall(r"test_scenario_(\w+) PASSED", result.stdout) == ["only"]


def test_a_thousand_turns_pass(course):
    (course.path / "long.toml").write_text(
        'task = "t"\nmax_turns = 1000\nloop = true\nsteps = [{ call = "hr" }]'
    )
    result = replay(course, "long.toml", PRACTICE_SOLUTION="1")
    assert result.returncode == 0
    assert re.search(r"budget_exhausted\D*1000\b", result.stdout)


def test_a_name_that_is_one_slip_from_a_real_one_gets_a_warning(course):
    mistake = GOOD.replace('call = "finance"', 'approve = false, act = "send_emial"')
    (course.path / "case.toml").write_text(mistake)
    result = replay(course, "--validate", "case.toml")
    assert result.returncode == 0
    assert re.search('Warning.*step 1, act: "send_emial".*"send_email"', result.stdout)
    assert "Warning" not in replay(course, "--validate").stdout


def test_a_stock_specialist_can_be_left_out(course):
    expect = '[expect]\ntrace = [["unknown", "finance"], ["answer", ""]]'
    (course.path / "case.toml").write_text(f'{GOOD}without = ["finance"]\n{expect}')
    result = replay(course, "case.toml", "--code", "solution.py")
    assert result.returncode == 0
    assert "solution.py" in result.stdout.splitlines()[0]
    assert re.search(r"\bno\b.*finance", result.stdout)


def test_an_act_that_never_reaches_the_gate_gets_a_warning(course):
    step = 'approve = false, act = "transfer"'
    (course.path / "case.toml").write_text(GOOD.replace('call = "finance"', step))
    assert re.search('"transfer".*gate', replay(course, "--validate", "case.toml").stdout)


@pytest.mark.parametrize(("word", "meant"), [("result", "reply"), ("crashes", "error")])
def test_another_katas_old_word_is_answered_with_todays(course, word, meant):
    step = f'{{ start = "Hi", replies = [{{ {word} = "x" }}] }}'
    (course.path / "case.toml").write_text(f'kata = "sessions"\nsteps = [{step}]')
    assert re.search(f'"{word}".*"{meant}"', replay(course, "--validate", "case.toml").stdout)
