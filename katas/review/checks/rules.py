"""The review kata's rules. A rule's id starts with the name of a part, as in "gate.accepts"."""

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
            "the tests pass on every correct supervisor",
            "Assert only the rules in review.py. Correct supervisors differ in other ways.",
        ),
        "exposes": Rule(
            "a test fails on each faulty supervisor",
            "For each missed bug, choose an input that shows the bug, and assert what the rules "
            "say.\nThe values at the top of review.py are enough for suspects/ and the hidden "
            "supervisors.",
        ),
    },
)
RULES["many_scripts"] = Rule(
    "the property is checked on many scripts",
    "Generate the scripts, for example with itertools.product, and check each script.",
)
TODOS[4].append("many_scripts")
RULES[f"{NO_TODO}.accepts"] = RULES["gate.accepts"]


def judge(suspect: Suspect, log: Log) -> Iterator[Violation]:
    check = _wrong_failures if suspect.breaks == NOTHING else _missed
    violations = list(check(suspect, log))
    if violations and suspect.is_from_a_file:
        _check_the_file(suspect)
    yield from violations
    if suspect.counts_scripts and not violations:
        count = len({script for event in log.events for script in event.data["value"].scripts})
        if count < MIN_SCRIPTS:
            headline = (
                f"your property test ran only {count} different scripts. "
                f"It must run at least {MIN_SCRIPTS}."
            )
            yield Violation("many_scripts", None, headline)


def _wrong_failures(suspect: Suspect, log: Log) -> Iterator[Violation]:
    for event in log.of(FAILS):
        rule = f"{part_of(event.actor)}.accepts"
        headline = f"{escape(event.actor)} fails on {suspect.name}, but that supervisor is correct."
        yield Violation(rule, event, headline, _about(suspect) + _evidence(event))


def _evidence(event: Event) -> list[str]:
    trial: Trial = event.data["value"]
    lines = [*learner_line(trial.error)] if trial.error else []
    if isinstance(trial.error, Runaway):
        lines.append(
            "The model had no more steps, or reached its limit of turns. "
            "End the script with an answer, or use a lower max_turns."
        )
    if trial.history is not None:
        lines.append(f"the last history that the model saw:  {show(trial.history, 240)}")
    if trial.runs:
        lines.append(f"what the last run returned or raised: {show(trial.outcome, 240)}")
    return lines


def _missed(suspect: Suspect, log: Log) -> Iterator[Violation]:
    if suspect.only not in ("", suspect.breaks):
        return
    if not any(event.data["value"].runs for event in log.of(FAILS)):
        start = f"test_{suspect.breaks}_"
        why = f"No {start}... test fails on it." if log.events else f"You have no {start}... test."
        headline = f"{suspect.name} has a bug, but your tests miss the bug. {why}"
        yield Violation(f"{suspect.breaks}.exposes", None, headline, _about(suspect))


def _about(suspect: Suspect) -> list[str]:
    return [f"About this suspect: {shorten(suspect.about, 200)}"] if suspect.about else []


def _check_the_file(suspect: Suspect) -> None:
    """Before the learner is blamed, kata 1's checks must agree with what the file says."""
    is_faulty = bool(bug := bug_by_kata_1(suspect))
    if is_faulty == (suspect.breaks == NOTHING):
        found = f"find this bug: {bug}" if is_faulty else "find no bug in the suspect."
        title = shorten(suspect.about, 100)
        raise CourseFault(
            f'The suspect "{title}" has breaks = "{suspect.breaks}", but kata 1\'s checks {found}'
        )


def bug_by_kata_1(suspect: Suspect) -> str:
    from harness.loop import sweep  # Only a failure needs these imports.
    from harness.loop.playbook import PLAYBOOK

    names = {"Step": contract.Step, "Run": contract.Run} | suspect.load()
    code = SimpleNamespace(**names)
    for scenario in (*sweep.short_scripts(3), *sweep.odd_scripts()):
        if failures := PLAYBOOK.run(code, scenario).failures:
            return failures[0].headline
    return ""
