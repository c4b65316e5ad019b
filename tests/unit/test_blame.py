"""Blame, on plain data: no check runs here."""

import pytest

from harness.blame import BROKEN, PASSED, UNCHECKED, Table, Tally, Verdicts
from harness.failure import Failure, Kind

TABLE = Table({1: ["call"], 2: ["budget"], 3: ["gate", "echo"]}, echoes={"echo": 1})


def broke(rule_id, hides_others=False):
    return Failure(Kind.VIOLATION, rule_id, "", rule_id=rule_id, hides_others=hides_others)


def crash(**facts):
    return Failure(Kind.CRASH, "no crash", "", **facts)


def check(verdicts, todo=None, is_deep=False, found=(), ended_with=None):
    tally = Tally(verdicts, "check", todo, is_deep)
    for failure in found:
        tally.add(failure)
    if ended_with:
        tally.end_with(ended_with)
    verdicts.add(tally)
    return tally


def after_the_readable_checks(**options):
    verdicts = Verdicts(TABLE, **options)
    for todo in TABLE.todos:
        check(verdicts, todo)
    return verdicts


def of_each(verdicts):
    return [verdicts.of(todo) for todo in verdicts.todos]


@pytest.mark.parametrize(
    ("failure", "todo"),
    [
        (broke("call"), 1),
        (crash(rule_id="call", line_todo=2), 1),
        (crash(rule_id="of no TODO", line_todo=2), 3),
        (crash(line_todo=2), 2),
        (crash(), 3),
        (crash(is_in_no_todo=True), None),
        (Failure(Kind.OPEN, "", "", rule_id="call", line_todo=2), 2),
        (Failure(Kind.COURSE, "", ""), None),
    ],
)
def test_the_rule_decides_or_else_the_line_or_else_the_check(failure, todo):
    assert TABLE.blamed(failure, check_todo=3).todo == todo


def test_a_todo_holds_only_after_the_deep_stage():
    verdicts = after_the_readable_checks()
    assert of_each(verdicts) == [UNCHECKED] * 3
    check(verdicts, is_deep=True, found=[broke("gate")])
    assert of_each(verdicts) == [PASSED, PASSED, BROKEN]


@pytest.mark.parametrize(("hides_others", "verdict"), [(False, PASSED), (True, UNCHECKED)])
def test_a_check_that_meets_another_todos_bug_counts_if_it_judged_its_own(hides_others, verdict):
    verdicts = after_the_readable_checks()
    check(verdicts, todo=2, ended_with=broke("call", hides_others))
    check(verdicts, is_deep=True)
    assert of_each(verdicts) == [BROKEN, verdict, PASSED]


def test_the_deep_stage_opens_after_a_failure_only_for_marks():
    for for_marks in False, True:
        verdicts = after_the_readable_checks(for_marks=for_marks)
        check(verdicts, todo=1, ended_with=broke("call"))
        assert verdicts.opens_the_deep_stage() is for_marks


def test_a_deep_check_reports_each_todo_once_and_no_echo():
    verdicts = after_the_readable_checks()
    tally = check(verdicts, is_deep=True, found=map(broke, ["call", "call", "echo"]))
    assert [failure.rule_id for failure in tally.failures] == ["call"]
    assert of_each(verdicts) == [BROKEN, PASSED, PASSED]


def test_an_echo_counts_if_the_other_todo_is_not_broken():
    verdicts = after_the_readable_checks()
    check(verdicts, is_deep=True, found=[broke("echo")])
    assert of_each(verdicts) == [PASSED, PASSED, BROKEN]


def test_a_search_stops_when_it_can_find_nothing_more():
    verdicts = after_the_readable_checks()
    own, mixed = (Tally(verdicts, "check", todo, is_deep=True) for todo in (2, None))
    assert [own.should_stop_after(broke(rule)) for rule in ("call", "budget")] == [False, True]
    stops = []
    for rule in "call", "budget", "gate":
        mixed.add(broke(rule))
        stops.append(mixed.should_stop_after(broke(rule)))
    assert stops == [False, False, True]
    verdicts.add(mixed)
    assert not Tally(verdicts, "later", None, is_deep=True).should_start()


@pytest.mark.parametrize(("spoilt", "verdict"), [(5, PASSED), (6, UNCHECKED)])
def test_a_sweep_in_which_most_runs_were_spoilt_has_not_judged(spoilt, verdict):
    verdicts = after_the_readable_checks()
    tally = Tally(verdicts, "check", 2, is_deep=True)
    for number in range(10):
        tally.count_a_run([broke("call", hides_others=True)] if number < spoilt else [])
    verdicts.add(tally)
    assert verdicts.of(2) == verdict


@pytest.mark.parametrize(
    ("again", "todo"), [([], 2), ([broke("gate")], 2), ([broke("call")], 1), ([crash()], 1)]
)
def test_a_failure_that_is_gone_in_a_retest_belongs_to_the_cause(again, todo):
    first, again = [TABLE.blamed(broke("call"))], list(map(TABLE.blamed, again))
    assert [one.todo for one in TABLE.after_a_retest(first, again, broke("budget"))] == [todo]
