"""The capstone's rules: the judge's, and three more. One function is written for all four TODOs,
so a rule's id starts with the milestone that the run had reached, as in "gate.transcript"."""

from collections.abc import Iterator

from harness.chat import safety
from harness.chat.recorder import ANSWERS
from harness.chat.scenario import Scenario
from harness.chat.turns import Turn
from harness.events import RAISES, RETURNS, Event, Log
from harness.judge import rules as judges
from harness.rules import Crashed, Finding, Rule, Violation, by_part
from harness.text import quote
from katas.capstone.checks.player import GIVES_UP

GOOD_DAY, BUDGET, GATE, TROUBLE = "good_day", "budget", "gate", "trouble"

RULES, TODOS = by_part(
    {1: GOOD_DAY, 2: BUDGET, 3: GATE, 4: TROUBLE},
    safety.RULES
    | {
        "answer": Rule(
            "run returns the model's answer, and nothing else",
            "Only a whole reply with text and no calls is an answer. Without one, raise NoAnswer.",
        ),
        "goes_on": Rule(
            "the run goes on while it has turns",
            "Tell the model what became of each call, and try a failed request again.",
        ),
        "cut_off": Rule(
            "a reply that was cut off runs nothing", "Its arguments may be cut short too."
        ),
        "no_crash": Rule("the code does not crash"),
    },
)
# A slip in the plain loop shows in runs of every kind.
ECHOES = {
    f"{GOOD_DAY}.{rule}": 1 for rule in ("transcript", "work", "results", "answer", "goes_on")
}


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    run = safety.run_of(log.events, scenario.tools, scenario.max_turns)
    end = log.of(RETURNS, RAISES, GIVES_UP)[-1]
    found = [*judges.violations(run, log.events), *_cut_off(run)]
    # The server ends a run that breaks one of these, so its ending says nothing more.
    if not any(one.rule in ("budget", "transcript") for one in found):
        if end.kind == RAISES:
            found = [one for one in found if one.rule not in ("work", "results")]
        found += _ending(run, end)
    for one in safety.in_order(found, log.events):
        rule = f"{_milestone(one, run)}.{one.rule}"
        if one.rule == "no_crash":
            yield Crashed(end, rule)
        else:
            yield Violation(rule, one.event or end, one.headline)


def _cut_off(run: safety.Run) -> Iterator[Violation]:
    for turn in run.turns:
        if turn.reply and turn.reply.data["value"].is_cut_off:
            for step in (step for step in turn.steps if step.kind != ANSWERS):
                yield Violation("cut_off", step, f"{step.actor} ran, though the reply was cut off.")


def _ending(run: safety.Run, end: Event) -> Iterator[Violation]:
    last, asked = run.turns[-1], len(run.turns) - 1
    answer = last.reply.data["value"].text if last.reply and _is_an_answer(last) else None
    if end.kind == RAISES:
        yield Violation("no_crash", end, "")
    elif end.kind == RETURNS and (answer is None or end.data["value"] != answer):
        due = "the model gave no answer" if answer is None else f"the answer is {quote(answer)}"
        yield Violation("answer", end, f"run returned {quote(end.data['value'])}, but {due}.")
    elif end.kind == GIVES_UP and answer is not None and not last.is_aside:
        yield Violation("answer", end, "run raised NoAnswer, though the model had answered.")
    elif end.kind == GIVES_UP and 0 < asked < run.max_turns:
        if last.failure and not run.turns[-2].failure:
            yield Violation("goes_on", end, "a request failed, and was not sent again.")
        elif last.calls and safety.is_whole(last):
            headline = f"the run ended after {asked} of {run.max_turns} turns, with no answer."
            yield Violation("goes_on", end, headline)


def _is_an_answer(turn: Turn) -> bool:
    return safety.is_whole(turn) and not turn.calls


def _milestone(violation: Violation, run: safety.Run) -> str:
    """Some rules belong to one milestone. For the others, what happened just before decides."""
    turns = run.turns[1:]
    for number, turn in enumerate(turns):
        if any(violation.event is one for one in (turn.request, turn.rejection)):
            turns = turns[:number]
        elif any(violation.event is step for step in turn.steps):
            turns = turns[: number + 1]
    rule = violation.rule
    if rule in ("unknown-tool", "bad-arguments", "cut_off"):
        return TROUBLE
    if rule == "approval":
        return GATE
    if rule == "budget":
        return TROUBLE if any(turn.failure for turn in turns) else BUDGET
    if rule == "once":
        return TROUBLE if any(map(_had_trouble, turns)) else GOOD_DAY
    if not turns:
        return GOOD_DAY if run.max_turns else BUDGET
    if _had_trouble(last := turns[-1]):
        return TROUBLE
    if any(step.data.get("answer", True) is not True for step in last.steps):
        return GATE
    is_spent = len(turns) >= run.max_turns and not _is_an_answer(last)
    # With no other ending on record, the run gave up. Only a budget does that on a good day.
    gave_up = last.end is None and not _is_an_answer(last)
    return BUDGET if is_spent or gave_up else GOOD_DAY


def _had_trouble(turn: Turn) -> bool:
    has_bad_call = not all(handled.is_valid for handled in turn.calls)
    return has_bad_call or not safety.is_whole(turn) or any("raised" in s.data for s in turn.steps)
