"""The review kata's rules. A rule's id starts with the part whose tests it is about."""

from collections.abc import Iterator
from types import SimpleNamespace

from fake_model import Runaway
from harness.crashes import learner_line
from harness.events import Event, Log
from harness.failure import CourseFault
from harness.rules import Rule, Violation, by_part
from harness.text import escape, shorten
from harness.view import show
from katas.review import contract
from katas.review.checks.player import FAILS, Trial
from katas.review.checks.scenario import NO_TODO, NOTHING, PARTS, Suspect, part_of

MIN_SCRIPTS = 100

RULES, TODOS = by_part(
    PARTS,
    {
        "accepts": Rule(
            "the tests pass on every right supervisor",
            "Rely only on the rules in review.py. Right supervisors differ in all else.",
        ),
        "exposes": Rule(
            "a test fails on each faulty supervisor",
            "What would it get wrong? Give it that input, and assert what the rules demand.",
        ),
    },
)
RULES["many_scripts"] = Rule(
    "the property is checked on many scripts",
    "Generate the scripts, for example with itertools.product, and check each in the same way.",
)
TODOS[4].append("many_scripts")
RULES[f"{NO_TODO}.accepts"] = RULES["gate.accepts"]


def judge(suspect: Suspect, log: Log) -> Iterator[Violation]:
    check = _false_alarms if suspect.breaks == NOTHING else _missed
    violations = list(check(suspect, log))
    if violations and suspect.is_from_a_file:
        _check_the_file(suspect)
    yield from violations
    if suspect.counts_scripts and not violations:
        count = len({script for event in log.events for script in event.data["value"].scripts})
        if count < MIN_SCRIPTS:
            headline = f"your property ran {count} different scripts, and it needs {MIN_SCRIPTS}."
            yield Violation("many_scripts", None, headline)


def _false_alarms(suspect: Suspect, log: Log) -> Iterator[Violation]:
    for event in log.of(FAILS):
        rule = f"{part_of(event.actor)}.accepts"
        headline = f"{escape(event.actor)} fails on {suspect.name}, which is right."
        yield Violation(rule, event, headline, _about(suspect) + _evidence(event))


def _evidence(event: Event) -> list[str]:
    trial: Trial = event.data["value"]
    lines = [*learner_line(trial.error)] if trial.error else []
    if isinstance(trial.error, Runaway):
        lines.append("The script ran out. End it with an answer, or lower max_turns.")
    if trial.history is not None:
        lines.append(f"its last history  {show(trial.history, 240)}")
    return lines + [f"its last outcome  {show(trial.outcome, 240)}"] * bool(trial.runs)


def _missed(suspect: Suspect, log: Log) -> Iterator[Violation]:
    if suspect.only not in ("", suspect.breaks):
        return
    if not any(event.data["value"].runs for event in log.of(FAILS)):
        names = f"test_{suspect.breaks}_..."
        why = f"it passes each {names}" if log.events else f"no test is named {names}"
        headline = f"{suspect.name} is faulty, but your tests miss it: {why}"
        yield Violation(f"{suspect.breaks}.exposes", None, headline, _about(suspect))


def _about(suspect: Suspect) -> list[str]:
    return [f"About this suspect: {shorten(suspect.about, 200)}"] if suspect.about else []


def _check_the_file(suspect: Suspect) -> None:
    """Before the learner is blamed, kata 1's checks must agree with what the file says."""
    is_faulty = bool(bug := bug_by_kata_1(suspect))
    if is_faulty == (suspect.breaks == NOTHING):
        found = f"it is faulty: {bug}" if is_faulty else "kata 1's checks find no fault in it."
        title = shorten(suspect.about, 100)
        raise CourseFault(f'The suspect "{title}" has breaks = "{suspect.breaks}", but {found}')


def bug_by_kata_1(suspect: Suspect) -> str:
    from harness.loop import sweep  # Only a failure needs these.
    from harness.loop.playbook import PLAYBOOK

    names = {"Step": contract.Step, "Run": contract.Run} | suspect.load()
    code = SimpleNamespace(**names)
    for scenario in (*sweep.short_scripts(3), *sweep.odd_scripts()):
        if failures := PLAYBOOK.run(code, scenario).failures:
            return failures[0].headline
    return ""
