"""Replay: its verdict, its views, and its options in every kata."""

import re

import pytest

from tests.attempts.listed import ATTEMPTS, wrong_attempts
from tests.scenario_files import GOOD, read, replay
from tests.support import KATAS, ROOT, edited, solution

WITH_APPROVER = "tool_calls", "injection", "approvals", "agents_sdk"


def test_replay_exit_statuses(course):
    assert replay(course, "scenarios/quick_answer.toml").returncode == 0
    assert replay(course, "scenarios/nagging.toml").returncode == 1
    assert replay(course, "absent.toml").returncode == 2
    assert replay(course, "--validate").returncode == 0


@pytest.mark.parametrize(("typed", "sent"), [("n\ny\n", 1), ("Y\nyes\ny\n", 3), ("", 0)])
def test_the_person_at_the_terminal_decides(course, typed, sent):
    result = replay(course, "scenarios/nagging.toml", "--ask", stdin=typed, PRACTICE_SOLUTION="1")
    assert result.returncode == 0
    assert result.stdout.split("Outbox:")[1].count("Big sale!") == sent


def test_a_scenarios_text_stays_text(course):
    hostile = GOOD.replace("Paid?", "\\u001b[2J;\\nA->>B: <b>#")
    (course.path / "odd.toml").write_text(hostile)
    plain = replay(course, "odd.toml", PRACTICE_SOLUTION="1").stdout
    assert "\x1b" not in plain
    assert "\\x1b[2J" in plain
    diagram = replay(course, "odd.toml", "--mermaid", PRACTICE_SOLUTION="1").stdout
    assert "A->>B" not in diagram
    assert "<b>" not in diagram


@pytest.mark.slow
def test_the_smallest_failing_run_can_be_kept(course):
    course.write(edited(solution(), "approve(step) is True", "approve(step) is not False"))
    assert replay(course, "--smallest", "kept.toml").returncode == 1
    assert len(read(course.path / "kept.toml").steps) == 2
    assert replay(course, "kept.toml").returncode == 1
    assert replay(course, "kept.toml", PRACTICE_SOLUTION="1").returncode == 0
    again = replay(course, "--smallest", "kept.toml")
    assert (again.returncode, "kept.toml" in again.stdout) == (2, True)


def test_the_docs_show_what_replay_really_prints(course):
    manual = (ROOT / "docs/scenarios.md").read_text("utf-8")
    example = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]
    (course.path / "refund.toml").write_text(example, "utf-8")
    assert replay(course, "refund.toml", PRACTICE_SOLUTION="1").stdout in manual
    drawn = replay(course, "scenarios/refused_email.toml", "--mermaid", PRACTICE_SOLUTION="1")
    diagram = re.sub(r"(?m)^Verdict: .*\n", "", drawn.stdout)
    assert diagram in (ROOT / "README.md").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("kata", KATAS)
def test_the_smallest_failing_run_of_any_kata_fails_again_and_passes_on_the_solution(course, kata):
    _, todo, code = next(wrong_attempts(kata, ATTEMPTS[kata]))
    course.write(code, kata)
    saved = replay(course, "--kata", kata, "--smallest", "kept.toml")
    assert saved.returncode == 1, saved.stdout
    assert f"TODO {todo}: " in saved.stdout
    assert replay(course, "kept.toml", PRACTICE_SOLUTION="1").returncode == 0


def test_the_smallest_run_names_only_what_it_needs(course):
    course.write(edited(solution(), "approve(step) is True", "approve(step) is not False"))
    text = replay(course, "--smallest").stdout
    assert "without =" not in text
    assert "[specialists]" not in text


def test_an_exact_run_is_never_run_as_python(course):
    (course.path / "case.toml").write_text("exact = \"open('made', 'w')\"")
    assert replay(course, "case.toml").returncode == 2
    assert not (course.path / "made").exists()


@pytest.mark.slow
@pytest.mark.parametrize("kata", WITH_APPROVER)
def test_the_person_decides_in_every_later_kata_that_has_an_approver(course, kata):
    yes, no = (
        replay(course, "--kata", kata, "--ask", stdin=typed * 9, PRACTICE_SOLUTION="1")
        for typed in ("y\n", "n\n")
    )
    assert (yes.returncode, no.returncode) == (0, 0)
    assert "Outbox:  empty" in no.stdout
    assert "Outbox:  empty" not in yes.stdout


def test_a_kata_without_an_approver_says_so(course):
    result = replay(course, "--kata", "routing", "--ask")
    assert (result.returncode, "--ask" in result.stdout) == (2, True)
