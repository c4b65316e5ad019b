"""The desk in a terminal, with nothing installed."""

import re

from tests.desk_in_a_terminal import chat, lines_with, outcomes, speakers
from tests.servers import free_port
from tests.support import ROOT


def test_a_chat_is_routed_once_briefed_and_handed_off(course):
    output = chat(
        course, "Help with invoice INV-123", "When is it due?", "My payslip?", "/new", "Hi"
    )
    assert speakers(output) == ["finance", "finance", "hr", "support"]
    assert re.findall(r"\[.*\b(finance|hr|support)\b.*\b(score|default)\b", output) == [
        ("finance", "score"),
        ("support", "default"),
    ]
    assert len(lines_with(output, "finance> ", "INV-123", "1,250.00", "14 March")) == 2
    assert lines_with(output, "finance", 'look_up_invoice("INV-123")')
    assert re.search(r"\[finance\b.*\bhr\b.*payslip", output)
    assert lines_with(output, "finance", "state", "(name, plan)", "3 messages")
    assert "card_number" not in output
    assert re.search(r"\d+", output.splitlines()[-1])[0] == "5"


def test_the_quick_start_shows_what_the_desk_really_prints(course):
    page = (ROOT / "docs/desk.md").read_text("utf-8")
    example = re.search(r"```text\n(you> .*?)```", page, re.DOTALL)[1]
    assert example in chat(course, *re.findall(r"you> (.*)", example))


def test_fallbacks_and_the_alert(course):
    lines = "/down finance", "My invoice", "/down support", "Well?", "/up finance", "And now?"
    output = chat(course, *lines)
    assert speakers(output) == ["support", "human", "finance"]
    assert re.search(r"success\D*67%.*fallback\D*67%", output)
    assert "Alert" in output


def test_the_team_and_odd_input(course):
    output = chat(course, "/team News?", "", "/nonsense", "/held", "{{user.name}} \x1b[2J")
    assert re.findall(r"team> (\w+):", output) == ["finance", "hr", "support"]
    assert 'search_tickets("{{user.name}} \\x1b[2J")' in output
    assert "\x1b" not in output
    assert not (course.path / "held-emails.sqlite").exists()


def test_an_email_waits_for_approval_even_across_processes(course):
    output = chat(course, "Email me", "", "Email me", "y", "Email me", "later", "Email me")
    assert outcomes(output) == ["not sent", "sent", "not sent"]
    held = re.search(r"/approve (\w+)", output)[1]
    output = chat(course, "/held", f"/approve {held}", f"/approve {held}", "/deny nothing")
    listed, approved, again, unknown = lines_with(output, "  [")
    assert f"/deny {held}" in listed
    assert outcomes(output) == outcomes(approved) == ["sent"]
    assert ("waiting" in again, "nothing" in unknown) == (True, True)


def test_a_missing_package_gives_the_install_command(course):
    assert "pip install starlette" in chat(course, options=["--serve"])
    options = "--base-url", f"http://127.0.0.1:{free_port()}/v1", "--model", "tiny"
    assert "pip install openai" in chat(course, options=options)


def test_the_released_solutions_drive_it(course):
    for file in (ROOT / "tests/release/solutions").glob("*.txt"):
        course.write(file.read_text("utf-8"), file.stem)
    lines = "When is INV-123 due?", "Email a reminder", "no", "My payslip?", "/team T-101"
    output = chat(course, *lines, flag="0")
    assert "solution" not in output.lower()
    assert speakers(output) == ["finance", "finance", "hr", "team", "team", "team"]
    assert outcomes(output) == ["not sent"]
    for fact in ("14 March", "25th", "T-101 (Forgotten"):
        assert fact in output


def test_other_specialists(course):
    file = course.path / "specialists.py"
    new = 'SPECIALISTS = {"finance": finance, "travel": hr, "Sales": support}\n'
    file.write_text(file.read_text("utf-8") + new, "utf-8")
    lines = "INV-123 payslip", "Ask @travel", "/new", "My salary", "/new", "A travel question"
    output = chat(course, *lines, "/down travel", "Well?", "@sales", "/up travel", "@sales")
    assert speakers(output) == ["finance", "travel", "Sales", "travel", "Sales", "Sales", "Sales"]
    assert lines_with(output, "travel> HR", "Ask @travel")
    assert lines_with(output, "travel", "state", "(name)", "3 messages")
    file.write_text(file.read_text("utf-8") + "SPECIALISTS = {}\n", "utf-8")
    assert lines_with(chat(course), "SPECIALISTS", "specialists.py")
