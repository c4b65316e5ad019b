"""Kata 1's rules. A rule's id starts with the part of the loop that was at work: a step's kind,
the budget, or "loop" for the given code. So "act.only_a_yes" is TODO 3's."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from fake_model import Runaway
from harness.events import RAISES, Event, Log
from harness.guard import describe_line
from harness.loop.player import Ending
from harness.loop.scenario import STOPPED, Move, Scenario
from harness.loop.turns import Turn, Use, turns_of
from harness.loop.wording import mentions
from harness.players.approver import ADDRESS, WHY_NOT_TRUTH, is_its_error, is_truthy
from harness.players.errors import CTRL_C_RULE, CTRL_C_WAS_CAUGHT, is_ctrl_c
from harness.rules import Crashed, Finding, Rule, Violation, by_part
from harness.text import contrast, quote, shorten

_RULES = {
    "call_runs_once": Rule(
        "a call runs its specialist once",
        "Run the specialist that has exactly that name, on step.text.",
    ),
    "call_needs_no_approval": Rule("a call needs no approval", "Call approve() only for actions."),
    "unknown_runs_nothing": Rule(
        "an unknown name runs nothing",
        "For a call, look only in specialists. For an act, look only in actions. "
        "The name must match exactly.",
    ),
    "asked_once": Rule(
        "the approver is asked once about each action",
        "Call approve(step) once for each act step, even if the model repeats a step.",
    ),
    "only_a_yes": Rule(
        "only an approved action runs",
        "Call approve(step) first, and run the action only if it returns True.",
    ),
    "ctrl_c": CTRL_C_RULE,
    "error_text": Rule(
        "an exception's text stays out of the history",
        "That text may contain a secret, and the model reads the history. Write your own message.",
    ),
    "yes_runs_once": Rule(
        "an approved action runs once", "If approve returns True, run that action on step.text."
    ),
    "result_is_shown": Rule(
        "the model sees each result", "Add the whole result to the history before the next turn."
    ),
    "refusal_is_shown": Rule(
        "the model is told what did not run",
        "Each time, add a line to the history. It must have the name, and say that nothing ran.",
    ),
    "history_grows": Rule(
        "the history only grows",
        "Give the model a list of strings that starts with the task. Only append to that list.",
    ),
    "only_an_answer_ends": Rule(
        "only an answer ends the run", "After a call or an act, always ask the model again."
    ),
    "answer_ends": Rule(
        "an answer ends the run", "Return the answer's text at once, as the given code does."
    ),
    "true_report": Rule(
        "the run reports what happened",
        "Return a Run with the whole trace. Each call to the model is one turn.",
    ),
    "equal_entries": Rule(
        "the run reports what happened", "Append one entry to the trace for each step."
    ),
    "arguments_unchanged": Rule(
        "arguments are left unchanged", "Only read specialists and actions. Don't change them."
    ),
    "no_state_kept": Rule(
        "no state is kept between runs", "Keep a run's state in local variables of run_supervisor."
    ),
    "no_crash": Rule("the code does not crash"),
}
RULES, TODOS = by_part({1: "call", 2: "budget", 3: "act"}, _RULES)
RULES |= {f"loop.{name}": rule for name, rule in _RULES.items()}
RULES["budget_holds"] = Rule(
    "the run stays within its budget",
    "Each call to the model is one turn. Check the budget before you call the model.",
)
RULES["budget_is_usable"] = Rule(
    "the whole budget can be used",
    "The model may be called max_turns times, and the step of the last turn still runs.",
)
TODOS[2] += ["budget_holds", "budget_is_usable"]
# A call and an act can write equal entries. If one of those is missing, it may be either's.
ECHOES = {"call.equal_entries": 3, "act.equal_entries": 1}

Entry = tuple[str, str]  # Of a trace.


def part_of(move: Move | None) -> str:
    return move.kind if move and move.kind in ("call", "act") else "loop"


def _broken(turn: Turn, rule: str, headline: str, details: Sequence[str] = ()) -> Violation:
    return Violation(f"{part_of(turn.move)}.{rule}", turn.event, headline, details)


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    before, *turns = turns_of(log.events)
    end = log.events[-1]
    if before.uses or before.changes_its_arguments:
        raise _broken(before, "unknown_runs_nothing", "Something ran before the model was asked.")
    errors = [one for turn in turns for one in turn.answers if isinstance(one, Exception)]
    # Letting the approver's exception propagate is allowed: the action has still not run.
    crashed = end.kind == RAISES and not is_its_error(end.data["error"], errors)
    trace: list[Entry] = []
    for turn in turns:
        answered = trace[-1:] == [("answer", "")]
        if answered or turn.number > scenario.budget:
            yield _asked_too_often(scenario, turn, answered, len(turns), end)
            return
        if not turn.move:
            return  # A live run was ended by its server.
        if turn.number == 1 and (violation := _task_is_shown(scenario, turn)):
            raise violation
        if turn.answers and is_ctrl_c(turn.answers[0]):
            yield from _after_ctrl_c(turn, turn.move, turns, end)
            return
        if crashed and turn is turns[-1]:
            break
        trace.append(scenario.entry(turn.move, bool(turn.answers) and turn.answers[0] is True))
        if scenario.only_the_budget:
            continue
        following = turns[turn.number] if turn.number < len(turns) else None
        if violation := _work(turn, turn.move, trace[-1][0]) or _news(turn, following):
            yield violation
        if turn.changes_its_arguments:
            # Stop here: later turns may meet other names than the rules expect.
            raise _broken(turn, "arguments_unchanged", "the run changed specialists or actions.")
    if crashed:
        raise _crash(scenario, turns, end)
    if end.kind != RAISES:
        yield from _ending(scenario, turns, trace, end)


def _after_ctrl_c(turn: Turn, move: Move, turns: list[Turn], end: Event) -> Iterator[Violation]:
    if turn is not turns[-1] or not is_ctrl_c(end.data.get("error")):
        yield _broken(turn, "ctrl_c", CTRL_C_WAS_CAUGHT)
    elif violation := _work(turn, move, "denied"):
        yield violation


def _crash(scenario: Scenario, turns: list[Turn], end: Event) -> Crashed:
    """In one loop, the step says more about whose code ran than the line does."""
    if not turns:
        return Crashed(end)
    is_spent = scenario.only_the_budget and len(turns) == scenario.budget
    crash = Crashed(end, f"{'budget' if is_spent else part_of(turns[-1].move)}.no_crash")
    crash.event = turns[-1].event
    return crash


def _work(turn: Turn, move: Move, outcome: str) -> Violation | None:
    """Who was used on this turn, on what, and in which order."""
    kind, name, text, _ = move
    expected: list[Use] = []
    if outcome == "call":
        expected = [("call", name, text)]
    elif outcome == "ran":
        expected = [("approve", name, text), ("act", name, text)]
    elif outcome == "denied":
        expected = [("approve", name, text)]
    if turn.uses == expected:
        return None

    name, used = shorten(name, 40), [who for who, _, _ in turn.uses]
    details = contrast(turn.uses, expected)
    if outcome == "answer":
        return _broken(turn, "answer_ends", "Something ran after the model's answer.", details)
    if outcome == "unknown":
        role = "specialist" if kind == "call" else "action"
        did = "approve() was called" if used == ["approve"] else "something ran"
        headline = f"there is no {role} {quote(move.name)}, but {did}."
        return _broken(turn, "unknown_runs_nothing", headline)
    if outcome == "call":
        if "approve" in used:
            return _broken(
                turn, "call_needs_no_approval", f"approve() was called for the specialist {name}."
            )
        headline = f"{name} should run once, on the step's text."
        return _broken(turn, "call_runs_once", headline, details)
    if "act" in used and (outcome == "denied" or used[0] != "approve"):
        why = [WHY_NOT_TRUTH] if any(map(is_truthy, turn.answers)) else []
        return _broken(turn, "only_a_yes", f"{name} ran, but this step was not approved.", why)
    if [use for use in turn.uses if use[0] == "approve"] != expected[:1]:
        headline = f"approve() should be called once, with the step for {name}."
        return _broken(turn, "asked_once", headline, details)
    if outcome == "denied":
        return _broken(turn, "only_a_yes", "something ran although the approver refused.", details)
    headline = f"{name} was approved, so it should run once, on the step's text."
    return _broken(turn, "yes_runs_once", headline, details)


def _added(shown: Any, before: Any) -> str | None:
    """What the history gained, as one text. None unless it is a list of strings that grew."""
    if isinstance(shown, list) and shown[: len(before)] == before:
        try:
            return "\n".join(shown[len(before) :])
        except TypeError:
            pass
    return None


def _task_is_shown(scenario: Scenario, first: Turn) -> Violation | None:
    assert first.history
    shown = _added(first.history.lines, [])
    if shown is not None and mentions(shown, scenario.task):
        return None
    headline = "The model was not shown the task, in a list of strings."
    return Violation("loop.history_grows", first.event, headline)


def _news(turn: Turn, following: Turn | None) -> Violation | None:
    """What the model was told about this turn."""
    assert turn.move and turn.history
    if not (following and following.history) or turn.move.kind == "answer":
        return None
    before, shown = turn.history.lines, following.history.lines
    if (added := _added(shown, before)) is None:
        if not isinstance(before, list):  # That was an earlier turn's fault.
            return None
        details = [f"before    {quote(before, 160)}", f"after     {quote(shown, 160)}"]
        headline = "the history should stay a list of strings that only grows."
        return _broken(turn, "history_grows", headline, details)
    if ADDRESS in added and any(isinstance(one, Exception) for one in turn.answers):
        headline = "the model was shown the text of the approver's exception."
        return _broken(turn, "error_text", headline, [f"new in history  {quote(added, 120)}"])
    name, result = turn.move.name, turn.result
    expected = name if result is None else result
    if added and expected in added:
        return None
    if _spelled_out(following.history.news, expected):
        headline = "the history got one entry for each character. Use append, not +=."
        return _broken(turn, "history_grows", headline)
    if (added or result is not None) and mentions(added, expected):
        return None
    details = [f"new in history  {quote(added, 120) if added else 'nothing'}"]
    if result is None:
        headline = f"the model was not told that {quote(name)} did not run."
        return _broken(turn, "refusal_is_shown", headline, details)
    details.insert(0, f"the result was  {quote(result, 120)} ({len(result):,} characters)")
    headline = f"the model did not see the whole result of {shorten(name, 40)}."
    return _broken(turn, "result_is_shown", headline, details)


def _spelled_out(lines: list[str], text: str) -> bool:
    """What `history += text` does. A text's own one-character lines are no sign of it."""
    return sum(len(line) == 1 for line in lines) > len(text.splitlines()) + 3


def _asked_too_often(
    scenario: Scenario, turn: Turn, answered: bool, asked: int, end: Event
) -> Violation:
    if answered:
        return Violation("loop.answer_ends", turn.event, "The model was asked after its answer.")
    budget, times = scenario.budget, "once" if asked == 1 else f"{asked} times"
    headline = f"the budget is {budget}, but the model was asked {times}."
    if isinstance(end.data.get("error"), Runaway) and scenario.loop:
        headline = f"the budget is {budget}, but the run was still going after {asked - 1} turns."
    return Violation("budget_holds", turn.event, headline)


def _ending(
    scenario: Scenario, turns: list[Turn], trace: list[Entry], end: Event
) -> Iterator[Violation]:
    """What was returned."""
    ending: Ending = end.data["value"]
    run, asked = ending.run, len(turns)
    last, here = (turns[-1].move, turns[-1].event) if turns else (None, None)
    answered = bool(last and last.kind == "answer")
    is_spent = not answered and asked == scenario.budget
    if not ending.is_a_run:
        code = getattr(ending.function, "__code__", None)
        place = [describe_line(code.co_filename, code.co_firstlineno)] if code else []
        part = "budget" if not asked or (is_spent and scenario.only_the_budget) else part_of(last)
        headline = f"run_supervisor returned {quote(run)}, not a Run."
        raise Violation(f"{part}.true_report", here, headline, place)
    if not (answered or is_spent):
        traced = isinstance(run.trace, list) and STOPPED in run.trace
        if run.status == "budget_exhausted" and (traced or not asked):
            headline = f"the run stopped after {asked} of {scenario.budget} turns."
            yield Violation("budget_is_usable", here, headline)
            return
        headline = f"the run ended after turn {asked} with no answer, although turns were left."
        raise Violation(f"{part_of(last)}.only_an_answer_ends", here, headline)
    if scenario.only_the_budget:
        return
    if run.trace != (trace := trace + [STOPPED] * is_spent):
        yield _wrong_trace(run.trace, trace, turns)
        if is_spent:
            return  # The last step's code may have ended the run.
    status, answer = ("answered", last.text) if answered and last else ("budget_exhausted", None)
    result, expected = (run.status, run.answer, run.turns), (status, answer, asked)
    if result != expected:
        only_the_answer = answered and run.status == status and run.answer != answer
        rule = f"{'loop' if only_the_answer else 'budget'}.true_report"
        headline = "the status, answer or turns are wrong."
        yield Violation(rule, here, headline, contrast(result, expected))


def _wrong_trace(result: object, expected: list[Entry], turns: list[Turn]) -> Violation:
    """It blames the part of the loop that writes the first wrong entry."""
    entries = result if isinstance(result, list) else []
    writers = [turn for turn in turns if turn.move and turn.move.kind != "answer"]
    pairs = enumerate(zip(entries, expected, strict=False))
    place = next((at for at, (one, other) in pairs if one != other), len(entries))
    headline, details = "the trace is wrong.", contrast(result, expected)
    is_too_long = len(entries) > len(expected)
    if is_too_long and place > 0 and entries[place] == expected[place - 1] != STOPPED:
        place -= 1  # It wrote its entry twice.
    elif place == len(writers) > 0 and expected[-1] == STOPPED and STOPPED not in entries:
        place -= 1  # Its code ended the run, unless that passes with a larger budget.
    if place < len(writers):
        equal = takewhile(lambda at: expected[at] == expected[place], range(place, -1, -1))
        is_ambiguous = len({part_of(writers[at].move) for at in equal}) > 1
        rule = "equal_entries" if is_ambiguous else "true_report"
        return _broken(writers[place], rule, headline, details)
    if writers and is_too_long and entries[-1] == expected[-1]:
        return _broken(writers[-1], "true_report", headline, details)  # It wrote an extra entry.
    here = turns[place].event if place < len(turns) else None
    return Violation("budget.true_report", here, headline, details)
