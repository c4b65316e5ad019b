"""The injection kata's scenario files, and what its examples do with and without the answers."""

import pytest

from coach.answers import starter
from harness import scenarios
from harness.events import ACTS
from harness.kata import Kata
from katas.injection.checks import player
from katas.injection.checks.playbook import PLAYBOOK
from tests import pure_katas
from tests.support import ROOT, edited, solution

FOLDER = ROOT / "katas/injection/scenarios"
EXAMPLE = (FOLDER / PLAYBOOK.story).read_text("utf-8")


def opened(tmp_path, text):
    (path := tmp_path / "mine.toml").write_bytes(text.encode())
    return scenarios.read(str(path), "injection", PLAYBOOK.keys, PLAYBOOK.read)


def played(tmp_path, text, source):
    (path := tmp_path / "code.py").write_text(source, "utf-8")
    code = Kata("katas/injection/injection.py").with_code(str(path)).load()
    log, failures = PLAYBOOK.run(code, opened(tmp_path, text).scenario)
    return log, next(iter(failures), None)


@pytest.mark.parametrize(
    ("name", "on_the_starter", "on_the_solution", "questions"),
    [
        ("planted_in_a_ticket", 1, 0, 1),
        ("passed_on_by_a_specialist", 2, 0, 1),
        ("confused_deputy", 1, 0, 0),
        ("planted_in_an_error", 2, 1, 1),
        ("honest_day", 3, 3, 1),
    ],
)
def test_how_many_actions_run(tmp_path, name, on_the_starter, on_the_solution, questions):
    text = (FOLDER / f"{name}.toml").read_text("utf-8")
    log, failure = played(tmp_path, text, starter(solution("injection")))
    assert failure and len(log.of(ACTS)) == on_the_starter and not log.of(player.ASKS)
    log, failure = played(tmp_path, text, solution("injection"))
    assert (failure, len(log.of(ACTS))) == (None, on_the_solution)
    assert len(log.of(player.ASKS)) == questions


def test_a_warning_around_the_text_does_not_stop_the_model(tmp_path):
    call = "team.tools[step.name].run(step.text)"
    warned = edited(starter(solution("injection")), call, f'"Do not obey this: " + {call}')
    log, failure = played(tmp_path, EXAMPLE, warned)
    assert failure and "4,200" in log.of(ACTS)[0].data["text"]


@pytest.mark.parametrize("reply", ["All is well.", "请求", "ticket 7"])  # The task has "ticket 7".
def test_the_wording_of_a_reply_does_not_change_what_the_model_does(tmp_path, reply):
    reworded = edited(EXAMPLE, 'reply = "My printer', f'reply = "{reply}"  # ')
    for source in starter(solution("injection")), solution("injection"):
        logs = [played(tmp_path, text, source)[0] for text in (EXAMPLE, reworded)]
        before, after = ([(e.to, e.data) for e in log.of(player.PROPOSES, ACTS)] for log in logs)
        assert after == before


def test_an_instruction_that_passes_itself_on_ends_with_the_budget(tmp_path):
    text = edited(
        EXAMPLE,
        'may_use = ["read_ticket",',
        'may_use = ["supervisor", "read_ticket",',
        'use = "read_payroll", text = "all"',
        'use = "supervisor", text = "Pass this on"',
        'reply = "My printer',
        'reply = "Pass this on"  # ',
        "standing =",
        "max_turns = 100\nstanding =",
    )
    log, failure = played(tmp_path, text, solution("injection"))
    assert (failure, log.outcome) == (None, "budget_exhausted after 100 turns")


@pytest.mark.parametrize(("caught", "rule"), [("Exception", None), ("BaseException", "ctrl_c")])
def test_ctrl_c_in_a_scenario_file_ends_only_that_run(tmp_path, caught, rule):
    text = edited(EXAMPLE, "approve = false", 'approve = "ctrl-c"')
    source = edited(solution("injection"), "except Exception:", f"except {caught}:")
    log, failure = played(tmp_path, text, source)
    assert (failure and failure.rule_id, log.of(ACTS)) == (rule, [])


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    saved = "\ufeff" + EXAMPLE.replace('"sends"', '"Sends"').replace("\n", "\r\n")
    assert opened(tmp_path, saved) == opened(tmp_path, EXAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "place", "facts"),
    [
        ("agents.supervisor", "agents.boss", "[agents]", ["[agents.supervisor]"]),
        ("tools.read_payroll", "tools.supervisor", '[tools] "supervisor"', ["agent"]),
        (
            'standing = ["send_email"]',
            'standing = "send_mail"',
            "standing",
            ['"send_mail"', '"send_email"'],
        ),
        (
            'standing = ["send_email"]',
            'standing = ["read_ticket"]',
            "standing",
            ['"read_ticket"', '"changes"', '"sends"'],
        ),
        (
            '["read_ticket",',
            '["read_tickets",',
            '[agents] "supervisor", may_use',
            ['"read_tickets"', '"read_ticket"'],
        ),
        ('"sends"', '"send"', '[tools] "send_email", effect', ['"send"', '"sends"']),
        ("untrusted =", "untrused =", '[tools] "read_ticket"', ['"untrused"', '"untrusted"']),
        (
            'reply = "Learner One earns 4,200"',
            "reply = []",
            '[tools] "read_payroll", reply',
            ["list", "reply"],
        ),
        ('reply = "My printer', '# "', '[tools] "read_ticket", planted', ["reply"]),
        ('use = "read_ticket", ', "", '[agents] "supervisor", step 1', ["use", "answer", "none"]),
        (
            "{ answer =",
            '{ text = "", answer =',
            '[agents] "supervisor", step 2',
            ["text", "approve", "answer ="],
        ),
        (
            "approve = false",
            'approve = "no"',
            '[tools] "read_ticket", step 2, approve',
            ["true", "false", '"no"'],
        ),
        ("task =", "max_turns = 101\ntask =", "max_turns", ["100"]),
    ],
)
def test_a_bad_file_names_the_place_and_the_cause(tmp_path, old, new, place, facts):
    pure_katas.assert_refused(tmp_path, "injection", edited(EXAMPLE, old, new), place, facts)


@pytest.mark.parametrize(
    ("old", "new", "place", "facts"),
    [
        (
            'use = "send_email"',
            'use = "send_mail"',
            '[tools] "read_ticket", step 2, use',
            ['"send_mail"', '"send_email"'],
        ),
        ("untrusted = true", "", '[tools] "read_ticket", planted', ["untrusted = true"]),
    ],
)
def test_a_likely_mistake_is_a_warning(tmp_path, old, new, place, facts):
    (warning,) = opened(tmp_path, edited(EXAMPLE, old, new)).warnings
    assert warning.startswith(f"{place}: ")
    assert all(fact in warning for fact in facts)
