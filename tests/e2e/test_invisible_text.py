"""An approver sees every character of what they approve."""

import pytest

from harness.text import escape
from tests.desk_in_a_terminal import chat, lines_with
from tests.scenario_files import replay

# A zero-width space, and one of each group that Python calls printable though it shows nothing.
SPELT_OUT = r"\u200b\u034f\u115f\u1160\u17b4\u180b\u2800\u3164\ufe00\uffa0\U000e0100\U000e01ef"
INVISIBLE = SPELT_OUT.encode().decode("unicode_escape")


def test_each_invisible_character_is_spelt_out():
    assert "".join(map(escape, INVISIBLE)) == escape(INVISIBLE) == SPELT_OUT


@pytest.mark.parametrize("text", ["Zoë", "cafe\u0301", "请付款", "한국어", "हिन्दी", "📧"])
def test_visible_text_stays_as_it_is(text):
    assert escape(text) == text


def test_the_desks_question_and_its_list_of_held_emails(course):
    output = chat(course, f"Email me{INVISIBLE}", "later", "/held")
    assert lines_with(output, "send_email", SPELT_OUT)
    assert len(lines_with(output, "/approve", SPELT_OUT)) == 2
    assert not set(INVISIBLE) & set(output)


def test_replays_question(course):
    act = f'{{ act = "send_email", text = "Pay{SPELT_OUT}", approve = true }}'
    (course.path / "my.toml").write_text(f'task = "t"\nsteps = [{act}, {{ answer = "Done" }}]')
    output = replay(course, "my.toml", "--ask", stdin="n\n", PRACTICE_SOLUTION="1").stdout
    assert lines_with(output, "[y/N]", SPELT_OUT)
    assert not set(INVISIBLE) & set(output)
