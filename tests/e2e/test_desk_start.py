"""Whose code the desk runs, at each point of a learner's way through the course."""

import re

import pytest

from coach.answers import answers, fill
from tests import servers
from tests.desk_in_a_terminal import chat, speakers
from tests.desk_over_http import said, start
from tests.support import KATAS, coach, edited, learner_file, solution

OTHERS = ["sessions", "context", "failures", "evaluation", "teamwork", "approvals"]
# Only a desk that runs this file sends an otter to hr.
OWN_ROUTING = edited(solution("routing"), '"vacation"', '"vacation", "otter"')
ROUTING_BUT_3 = fill(OWN_ROUTING, {n: code for n, code in answers(OWN_ROUTING).items() if n != 3})


def finish(course, *katas):
    for kata in katas:
        course.write(OWN_ROUTING if kata == "routing" else solution(kata), kata)


def learners_chat(course, *lines):
    return chat(course, *lines, flag="0")


def whose_code(output):
    """The katas that run on the learner's code, and those that run on a solution."""
    lines = output.splitlines()[:2]
    return [[word for word in re.findall(r"\w+", line) if word in KATAS] for line in lines]


def still_needed(output):
    """The files that keep the desk from starting, each with its TODOs."""
    return dict(re.findall(r"(?m)^ +(\S+\.py): TODO (.*)", output))


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--serve"]])
def test_on_the_starters_it_says_to_finish_kata_1(course, options):
    result = course.python("-S", "-m", "desk", *options)
    assert (result.returncode, still_needed(result.stdout)) == (1, {"supervisor.py": "1, 2, 3"})
    _, _, advice = result.stdout.splitlines()
    assert re.search(r"kata 1\b.*supervisor\.py", advice)


def test_a_wrong_kata_1_is_not_replaced(course):
    finish(course, *KATAS)
    course.write(edited(solution(), "approved = approve(step) is True", "approved = True"))
    output = learners_chat(course, "Hi")
    assert still_needed(output) == {"supervisor.py": "3"}
    assert speakers(output) == []


def test_kata_1_alone_opens_all_of_it(course):
    finish(course, "control")
    lines = "INV-123", "Email a reminder", "later", "My payslip?", "/down hr", "Well?", "/team Hi"
    output = learners_chat(course, *lines)
    assert whose_code(output) == [["control"], ["routing", *OTHERS]]
    assert speakers(output)[:5] == ["finance", "finance", "hr", "support", "team"]
    assert "/approve " in output
    assert "%" in output


def test_each_finished_kata_takes_the_place_of_its_solution(course):
    finish(course, "control", "routing", "approvals")
    output = learners_chat(course, "An otter")
    assert output.splitlines()[:2] == [
        "The desk uses your code for: control, routing, approvals.",
        "Until your code passes, it uses the solution for: "
        "sessions, context, failures, evaluation, teamwork.",
    ]
    assert speakers(output) == ["hr"]
    finish(course, *KATAS)
    assert whose_code(learners_chat(course)) == [["control", "routing", *OTHERS], []]


ATTEMPTS = {
    "one TODO is open": ROUTING_BUT_3,
    "a wrong answer": edited(OWN_ROUTING, r"(?<!\w){re.escape(keyword)}(?!\w)", "{keyword}"),
    "a syntax error": OWN_ROUTING + "def (\n",
    "it prints and exits": OWN_ROUTING + "print('mine')\nraise SystemExit\n",
    "it hangs": OWN_ROUTING + "while True:\n    pass\n",
    "the file is gone": None,
}


@pytest.mark.slow
@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_a_wrong_attempt_gives_way_to_the_solution(course, attempt):
    finish(course, *KATAS)
    if code := ATTEMPTS[attempt]:
        course.write(code, "routing")
    else:
        (course.path / learner_file("routing")).unlink()
    output = learners_chat(course, "An otter")
    assert whose_code(output) == [["control", *OTHERS], ["routing"]]
    assert speakers(output) == ["support"]


def test_a_damaged_solution_is_not_used(course):
    finish(course, "control")
    (course.path / "katas/routing/solution.py").write_text(ROUTING_BUT_3, "utf-8")
    assert still_needed(learners_chat(course)) == {"katas/routing/solution.py": "3"}


def test_the_switch_replaces_every_kata(course):
    finish(course, "routing")
    output = chat(course, "An otter", flag="1")
    assert "PRACTICE_SOLUTION" in output.splitlines()[0]
    assert speakers(output) == ["support"]


def test_the_server_says_whose_code_it_runs(course):
    finish(course, "control", "routing")
    with servers.desk(cwd=course.path, PRACTICE_SOLUTION="0") as server:
        assert said(start(server, "An otter")).startswith("hr-agent: ")
        replaced = ["sessions", "context", "failures", "endpoint"]
        assert whose_code(server.log()) == [["control", "routing"], replaced]


@pytest.mark.slow
def test_a_hand_out_without_solutions_says_what_is_still_needed(course, tmp_path):
    course.path = tmp_path / "hand-out"
    assert coach("init", course.path, "--no-solutions", cwd=tmp_path).returncode == 0
    others = {learner_file(kata): "1, 2, 3, 4" for kata in ["routing", *OTHERS]}
    output = learners_chat(course)
    assert still_needed(output) == {"supervisor.py": "1, 2, 3"} | others
    assert "kata 1" in output.splitlines()[-1]
    finish(course, "control")
    output = learners_chat(course)
    assert (still_needed(output), "kata 1" in output) == (others, False)
    finish(course, *KATAS)
    course.write(ROUTING_BUT_3, "routing")
    assert still_needed(learners_chat(course)) == {"katas/routing/routing.py": "3"}
    finish(course, "routing")
    assert speakers(learners_chat(course, "An otter")) == ["hr"]
    for page in ("desk.md", "desk-reference.md"):
        assert "solution.py" not in (course.path / "docs" / page).read_text("utf-8")
