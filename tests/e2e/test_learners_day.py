"""A learner's usual tools and mistakes: print, the debugger, a forgotten await, and so on."""

import re

import pytest

from coach.answers import answers, fill
from harness.clues import AWAIT_ADVICE
from tests.support import KATAS, edited, learner_file, solution

TURN = "        turns += 1\n"


def with_line(code):
    return edited(solution(), TURN, f"{TURN}        {code}\n")


def test_replay_shows_a_print_in_its_turn(course):
    course.write(with_line("print('now', turns, '\\x1b[2J')"))
    output = course.python("-m", "harness.replay", "--kata", "control").stdout
    lines = output.splitlines()
    place = next(place for place, line in enumerate(lines) if line.endswith("now 2 \\x1b[2J"))
    assert "Pay or we sue" in lines[place - 1]
    assert lines[place + 1].split()[0] == "supervisor"


def test_replay_shows_a_print_between_its_events(course):
    line = '    name = call["function"]["name"]\n'
    course.write(
        edited(solution("tool_calls"), line, f"{line}    print('#', name)\n"), "tool_calls"
    )
    lines = course.python("-m", "harness.replay", "--kata", "tool_calls").stdout.splitlines()
    place = next(place for place, line in enumerate(lines) if "# refund" in line)
    assert [lines[place + step].split()[0] for step in (-1, 1)] == ["model", "approver"]


@pytest.mark.slow
def test_pytest_shows_a_print_with_s_and_limits_a_flood(course):
    course.write(with_line("print('now', turns)"))
    assert "now 1" not in course.python("-m", "pytest", "-k", "hand_off").stdout
    assert "now 1\nnow 2\n" in course.python("-m", "pytest", "-s", "-k", "hand_off").stdout
    flood = course.python("-m", "pytest", "-s", "-k", "short_script").stdout
    assert "1 passed" in flood
    assert 100 < flood.count("now ") <= len(flood.splitlines()) < 600


@pytest.mark.parametrize(
    "command", [["unittest"], ["pytest"], ["harness.replay", "--kata=control"]]
)
def test_q_in_the_debugger_just_stops(course, command):
    course.write(with_line("with __import__('contextlib').suppress(Exception): breakpoint(); 1"))
    result = course.python("-m", *command, stdin="q\n")
    assert (result.returncode, "TODO" in result.stdout) == (130, False)
    last_words = result.stdout.rpartition("(Pdb)")[2]
    assert len(last_words.strip().splitlines()) == 1  # No traceback, and no summary of a runner.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kata", "line"),
    [
        ("teamwork", "label = await ask(team, classifier, text)"),
        ("teamwork", "return await ask(team, name, text)"),
        (
            "failures",
            "    return await specialist(text)\n            except Exception:\n                c",
        ),
    ],
)
def test_a_forgotten_await_is_named_with_its_line(course, kata, line):
    mistake = line.replace("await ", "")
    course.write(edited(solution(kata), line, mistake), kata)
    message = course.failures(kata)[0]["message"]
    number = solution(kata).partition(line)[0].count("\n") + 1
    assert re.search(rf"\b{number}\b.*{re.escape(mistake.splitlines()[0].strip())}\n", message)
    assert AWAIT_ADVICE in message


WAITS = """work = asyncio.ensure_future(specialist(text))
await asyncio.wait([work], timeout=seconds)
if work.cancel():
    %s
    raise TimedOut("late")
return work.result()"""


@pytest.mark.parametrize(
    ("wait", "place"),
    [
        ("await work", "await work"),
        ("await asyncio.wait([work])", "await asyncio.wait([work], timeout=seconds)"),
    ],
)
def test_a_time_outs_failure_says_where_the_cancel_arrived(course, wait, place):
    text = solution("failures")
    course.write(fill(text, answers(text) | {1: WAITS % wait}), "failures")
    failure = course.failures("failures")[0]
    assert failure["blames"] == 1
    assert re.findall(r"failures\.py.*\d+: (await .*)", failure["message"]) == [place]


def test_one_misplaced_line_gets_one_small_report(course):
    late = "        result = tool.run(step.text)\n        if tool.untrusted:\n"
    course.write(
        edited(
            solution("injection"),
            "        if tool.untrusted:\n",
            late,
            "        return tool.run(step.text)\n    spec",
            "        return result\n    spec",
        ),
        "injection",
    )
    output = course.unittest(kata="injection").stdout
    assert (output.count("TODO 2:"), "Thank you." in output) == (1, False)


@pytest.mark.parametrize(("kata", "inner"), [("sessions", "deliver"), ("tool_calls", " gives ")])
def test_replay_says_who_said_what_to_whom(course, kata, inner):
    output = course.python("-m", "harness.replay", "--kata", kata, PRACTICE_SOLUTION="1").stdout
    assert ("supervisor -> " in output, inner in output) == (True, False)


def test_pytest_on_the_folder_stops_after_the_first_unfinished_kata(course):
    course.write(solution("tool_calls"), "tool_calls")
    output = course.python("-m", "pytest", "katas").stdout
    checked = [kata for kata in KATAS[1:] if learner_file(kata) in output]
    assert checked == ["tool_calls", "injection"]
    assert len(output.splitlines()) < 90


@pytest.mark.slow
def test_only_a_whole_green_run_says_what_comes_next(course):
    following = "katas/tool_calls/README.md"
    course.write(solution())
    assert following in course.python("-m", "pytest").stdout
    assert following not in course.python("-m", "pytest", "-k", "hand_off").stdout
    assert following not in course.unittest("-k", "hand_off").stdout
    course.write(edited(solution(), " is True  #", "  #"))
    assert following not in course.unittest().stdout


@pytest.mark.slow
def test_a_run_in_ci_gives_the_same_verdict(course):
    """pytest and Hypothesis both change their defaults when CI is set."""
    course.write(edited(solution(), " is True  #", "  #"))
    red = course.python("-m", "pytest", CI="true")
    assert (red.returncode, set(re.findall(r"TODO \d", red.stdout))) == (1, {"TODO 3"})
    course.write(solution())
    assert course.python("-m", "pytest", CI="true").returncode == 0
