"""The learner's commands."""

import json
import re
import shutil
import signal
import sys
import threading

import pytest

from coach.answers import answers, fill, starter
from coach.learn.hints import HINT
from harness.manifest import hidden_modules, parse_toml
from tests.support import KATAS, ROOT, alive, coach, edited, eventually, solution, start

STOP_KEY = "Ctrl-C"
TODO_1_DONE = fill(solution(), {1: answers(solution())[1]})


def test_progress_from_any_folder(course):
    course.write(TODO_1_DONE)
    course.write(solution("routing"), "routing")
    output = coach(cwd=course.path / "katas/context").stdout
    todos = sum(max(answers(solution(kata))) for kata in KATAS)
    bar, *lines = output.splitlines()
    assert list(map(int, re.findall(r"\d+", bar))) == [5, todos, 1, len(KATAS)]
    control = next(line for line in lines if line.startswith("control"))
    assert re.findall(r"\[(.)\] (\d)", control) == [("x", "1"), (" ", "2"), (" ", "3")]
    assert re.search(r"supervisor\.py.*\nTODO 2\b", output)
    assert len(output.splitlines()) <= len(KATAS) + 15
    assert "\x1b" not in output


def test_check_has_an_exit_status_and_json(course):
    assert coach("check", "control", cwd=course.path).returncode == 1
    course.write(edited(solution(), "approve(step) is True", "approve(step) is not False"))
    (kata,) = json.loads(coach("check", "control", "--json", cwd=course.path).stdout)["katas"]
    assert (kata["status"], kata["todos"]) == ("failed", {"1": True, "2": True, "3": False})
    course.write(solution())
    result = coach("check", "control", cwd=course.path)
    assert result.returncode == 0
    folder, scenarios = result.stdout.splitlines()[-2:]
    assert folder.endswith(str(course.path))
    assert re.findall(r"\d+", scenarios) == [str(len(list(ROOT.glob("scenarios/*.toml"))))]


def test_mistakes_get_a_message(course, tmp_path):
    for cwd, arguments, fact in [
        (tmp_path, (), "coach init"),
        (course.path, ("check", "rooting"), ", ".join(KATAS)),
        (course.path, ("hint", "control", "--todo", "9"), "TODO 9"),
    ]:
        result = coach(*arguments, cwd=cwd)
        assert result.returncode == 2
        assert fact in result.stdout


@pytest.mark.parametrize("name", ["json.py", "email.py", "math.py"])
def test_a_file_that_hides_one_of_pythons_modules_is_named(course, name):
    (course.path / name).write_text("mine = 1")
    output = coach("check", "control", cwd=course.path).stdout
    assert hidden_modules([name]) in output
    assert ("Traceback" in output, "AttributeError" in output) == (False, False)


def test_a_learners_text_is_not_markup(course):
    course.write("raise ValueError('[/bold] [red]:smile: \\x1b[2J')")
    assert "[/bold] [red]:smile: \\x1b[2J" in coach("check", "control", cwd=course.path).stdout


def test_hints_come_one_at_a_time(course):
    course.write(TODO_1_DONE)
    nudge = coach("hint", cwd=course.path).stdout
    hints = HINT.findall((course.path / "README.md").read_text("utf-8"))
    first, approach = (text.strip()[:30] for number, text in hints if number == "2")
    assert first in nudge
    assert approach not in nudge
    assert approach in coach("hint", "--level", "2", cwd=course.path).stdout
    answer = coach("hint", "--level", "3", cwd=course.path).stdout
    assert "if turns >= max_turns:" in answer
    assert "approve" not in answer
    assert "starter" not in answer


def test_a_hint_fits_the_terminal_and_its_code_keeps_its_lines(course):
    narrow = coach("hint", "--level", "2", cwd=course.path, COLUMNS="60").stdout
    assert max(map(len, narrow.splitlines())) <= 60
    code = "```\nfirst\nsecond\n```"
    (course.path / "README.md").write_text(f"<summary>TODO 1</summary>\n{code}</details>" * 2)
    assert code in coach("hint", cwd=course.path).stdout


def test_reset_asks_first_and_keeps_every_version(course):
    file = course.path / "supervisor.py"
    for number, work in enumerate(("first try", "second try"), 1):
        course.write(work)
        assert coach("reset", "control", cwd=course.path).returncode == 1
        assert file.read_text() == work
        coach("reset", "control", cwd=course.path, stdin="y\n")
        assert file.read_text() == starter(solution())
        assert (course.path / f".backups/supervisor.{number}.py").read_text() == work
    assert (course.path / ".backups/supervisor.1.py").read_text() == "first try"


def test_replay_takes_a_path_from_the_current_folder(course):
    result = coach("replay", "quick_answer.toml", cwd=course.path / "scenarios")
    title = parse_toml((ROOT / "scenarios/quick_answer.toml").read_text("utf-8"))["title"]
    assert (result.returncode, title in result.stdout) == (0, True)


def test_replay_plays_a_katas_example_scenario_on_another_file(course):
    assert coach("replay", "--kata", "control", cwd=course.path).returncode == 1
    options = "--kata", "control", "--code", "../solution.py"
    assert coach("replay", *options, cwd=course.path / "docs").returncode == 0


def test_reset_creates_a_missing_file_without_asking(course):
    (course.path / "supervisor.py").unlink()
    result = coach("reset", "control", cwd=course.path)
    assert (result.returncode, "[y/N]" in result.stdout) == (0, False)
    assert (course.path / "supervisor.py").read_text("utf-8") == starter(solution())


def read_line(watcher):
    """Gives "" for the last line of a screen, which says how to stop."""
    line = watcher.stdout.readline()
    return "" if STOP_KEY in line else line


@pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")
def test_watch_follows_saves_and_leaves_no_child(course):
    def next_screen():
        return "".join(iter(lambda: read_line(watcher), ""))

    def save(code):
        (course.path / "swap").write_text(code)
        (course.path / "swap").replace(course.path / "supervisor.py")

    command = sys.executable, "-m", "coach", "watch"
    with start(*command, cwd=course.path, PYTHONPATH=str(ROOT)) as watcher:
        try:
            assert "NotImplementedError" in next_screen()
            for code, fact in [
                ("def (", "def ("),
                ("while True: print('flood')", "while True: print('flood')"),
                (solution(), "katas/tool_calls/tool_calls.py"),
            ]:
                save(code)
                assert fact in next_screen()
            pid = course.path / "pid"
            save("import os, time\nopen('pid', 'w').write(str(os.getpid()))\ntime.sleep(99)")
            child = eventually(lambda: pid.exists() and pid.read_text())
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait(60) == 130
            assert not alive(child)
        finally:
            watcher.kill()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="a watched folder can't be removed")
@pytest.mark.parametrize("folder", ["katas/routing", "."])
def test_watch_follows_saves_in_a_folder_that_was_made_again(course, tmp_path, folder):
    def wait_for(text):
        assert any(text in line for line in watcher.stdout)

    shutil.copytree(course.path / folder, tmp_path / "copy")
    command = sys.executable, "-m", "coach", "watch", "routing"
    with start(*command, cwd=course.path, PYTHONPATH=str(ROOT)) as watcher:
        (give_up := threading.Timer(120, watcher.kill)).start()
        try:
            wait_for(STOP_KEY)
            shutil.rmtree(course.path / folder)
            shutil.copytree(tmp_path / "copy", course.path / folder)
            for word in ("first", "second"):
                course.write(f"raise ValueError('{word} save')", "routing")
                wait_for(f"{word} save")
        finally:
            give_up.cancel()
            watcher.kill()
