"""Whose code the desk runs, at each point of a learner's way through the course."""

import pytest

from coach.answers import answers, fill
from tests import servers
from tests.desk_in_a_terminal import chat, speakers
from tests.desk_over_http import said, start
from tests.support import KATAS, coach, edited, learner_file, solution

OTHERS = "sessions, context, failures, evaluation, teamwork, approvals"
NEEDS = "The desk runs on your code, and still needs:"
STAND_INS = "Solutions, until your checks pass:"
# Only a desk that runs this file sends an otter to hr.
OWN_ROUTING = edited(solution("routing"), '"vacation"', '"vacation", "otter"')
ROUTING_BUT_3 = fill(OWN_ROUTING, {n: code for n, code in answers(OWN_ROUTING).items() if n != 3})


def finish(course, *katas):
    for kata in katas:
        course.write(OWN_ROUTING if kata == "routing" else solution(kata), kata)


def learners_chat(course, *lines):
    return chat(course, *lines, flag="0")


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--serve"]])
def test_on_the_starters_it_says_to_finish_kata_1(course, options):
    result = course.python("-S", "-m", "desk", *options)
    heading, needed, advice = result.stdout.splitlines()
    assert (result.returncode, heading, needed) == (1, NEEDS, "  supervisor.py: TODO 1, 2, 3")
    assert advice.startswith("Finish kata 1 first. Edit supervisor.py")


def test_a_wrong_kata_1_is_not_replaced(course):
    finish(course, *KATAS)
    course.write(edited(solution(), "approved = approve(step) is True", "approved = True"))
    output = learners_chat(course, "Hi")
    assert output.splitlines()[:2] == [NEEDS, "  supervisor.py: TODO 3"]
    assert speakers(output) == []


def test_kata_1_alone_opens_all_of_it(course):
    finish(course, "control")
    lines = "INV-123", "Email a reminder", "later", "My payslip?", "/down hr", "Well?", "/team Hi"
    output = learners_chat(course, *lines)
    assert output.splitlines()[:2] == ["Your code: control.", f"{STAND_INS} routing, {OTHERS}."]
    assert speakers(output)[:5] == ["finance", "finance", "hr", "support", "team"]
    assert "is held" in output
    assert "success rate" in output


def test_each_finished_kata_takes_the_place_of_its_solution(course):
    finish(course, "control", "routing", "approvals")
    output = learners_chat(course, "An otter")
    assert output.splitlines()[:2] == [
        "Your code: control, routing, approvals.",
        f"{STAND_INS} sessions, context, failures, evaluation, teamwork.",
    ]
    assert speakers(output) == ["hr"]
    finish(course, *KATAS)
    notice, greeting, *_ = learners_chat(course).splitlines()
    assert notice == f"Your code: control, routing, {OTHERS}."
    assert greeting.startswith("Hello")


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
    assert output.splitlines()[:2] == [f"Your code: control, {OTHERS}.", f"{STAND_INS} routing."]
    assert speakers(output) == ["support"]


def test_a_damaged_solution_does_not_stand_in(course):
    finish(course, "control")
    (course.path / "katas/routing/solution.py").write_text(ROUTING_BUT_3, "utf-8")
    assert learners_chat(course).splitlines() == [NEEDS, "  katas/routing/solution.py: TODO 3"]


def test_the_switch_replaces_every_kata(course):
    finish(course, "routing")
    output = chat(course, "An otter", flag="1")
    assert output.startswith("The desk runs on the solutions, because PRACTICE_SOLUTION is set.\n")
    assert speakers(output) == ["support"]


def test_the_server_says_whose_code_it_runs(course):
    finish(course, "control", "routing")
    with servers.desk(cwd=course.path, PRACTICE_SOLUTION="0") as server:
        assert said(start(server, "An otter")).startswith("hr-agent: ")
        assert server.log().splitlines()[:2] == [
            "Your code: control, routing.",
            f"{STAND_INS} sessions, context, failures, endpoint.",
        ]


@pytest.mark.slow
def test_a_hand_out_without_solutions_says_what_is_still_needed(course, tmp_path):
    course.path = tmp_path / "hand-out"
    assert coach("init", course.path, "--no-solutions", cwd=tmp_path).returncode == 0
    others = [
        f"  {learner_file(kata)}: TODO 1, 2, 3, 4" for kata in f"routing, {OTHERS}".split(", ")
    ]
    *needed, advice = learners_chat(course).splitlines()
    assert needed == [NEEDS, "  supervisor.py: TODO 1, 2, 3", *others]
    assert advice.startswith("Finish kata 1 first.")
    finish(course, "control")
    assert learners_chat(course).splitlines() == [NEEDS, *others]
    finish(course, *KATAS)
    course.write(ROUTING_BUT_3, "routing")
    assert learners_chat(course).splitlines() == [NEEDS, "  katas/routing/routing.py: TODO 3"]
    finish(course, "routing")
    assert speakers(learners_chat(course, "An otter")) == ["hr"]
    assert "solution.py" not in (course.path / "docs/desk.md").read_text("utf-8")
