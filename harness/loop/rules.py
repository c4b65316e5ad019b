"""Judges a `Play` by the rules of contract.py. It never looks at a solution."""

from collections.abc import Sequence
from typing import NoReturn

from fake_model import Runaway
from harness.failure import CheckFailed, explain
from harness.guard import describe_line
from harness.loop.contract import RULES, TODOS
from harness.loop.player import Event, Play
from harness.loop.scenario import STOPPED, Move
from harness.loop.wording import mentions
from harness.players.approver import WHY_NOT_TRUTH, is_its_error, is_truthy
from harness.text import contrast, quote, shorten


class Broken(Exception):
    """A failure, and the turn on which it happened (0 for none)."""

    def __init__(self, failure: CheckFailed, turn: int) -> None:
        self.failure = failure
        self.turn = turn


def broke(
    todo: int | None, rule: str, turn: int, headline: str, details: Sequence[str] = ()
) -> NoReturn:
    """`rule` is a rule's id or its statement."""
    statement, advice = RULES.get(rule) or next(r for r in RULES.values() if r.statement == rule)
    raise Broken(CheckFailed(todo, statement, headline, details, advice), turn)


def _broke_in(
    part: str | None, rule: str, turn: int, headline: str, details: Sequence[str] = ()
) -> NoReturn:
    broke(TODOS.get(part or ""), rule, turn, headline, details)


def judge(play: Play) -> None:
    """Raise `Broken` for the earliest rule that the play breaks."""
    moves, trace = play.scenario.due()
    asked = len(play.seen)
    if 0 in play.events:
        _broke_in(None, "unknown_runs_nothing", 0, "Work began before the model was asked.")
    if asked and moves:
        _check_task(play)
    for turn, move in enumerate(moves[:asked], 1):
        if turn == asked and play.error and not approver_raised(play):
            break
        _check_work(play, turn, move, trace[turn - 1][0])
        if turn < asked and move.kind != "answer":
            _check_history(play, turn, move)
    if asked > len(moves):
        _asked_too_often(play, len(moves), trace[-1] == STOPPED)
    part = moves[asked - 1].kind if asked else None
    if play.error:
        if approver_raised(play):
            return
        raise Broken(explain(play.error, TODOS.get(part or "")), asked)
    _check_run(play, moves, trace, part)


def approver_raised(play: Play) -> bool:
    """Letting the approver's exception rise is allowed: the action has still not run."""
    return is_its_error(play.error, [a for a in play.answers.values() if isinstance(a, Exception)])


def _check_work(play: Play, turn: int, move: Move, outcome: str) -> None:
    """Who was used on this turn, on what, and in which order."""
    kind, name, text, _ = move
    expected: list[Event] = []
    if outcome == "call":
        expected = [("call", name, text)]
    elif outcome == "ran":
        expected = [("approve", name, text), ("act", name, text)]
    elif outcome == "denied":
        expected = [("approve", name, text)]
    events = play.events.get(turn, [])
    if events == expected:
        return

    part, name = kind, shorten(name, 40)
    used = [event[0] for event in events]
    details = contrast(events, expected)
    if outcome == "answer":
        _broke_in(None, "answer_ends", turn, "More work followed the answer.", details)
    if outcome == "unknown":
        role = "specialist" if kind == "call" else "action"
        did = "approve() was asked" if used == ["approve"] else "something ran"
        headline = f"there is no {role} {quote(move.name)}, yet {did}."
        _broke_in(part, "unknown_runs_nothing", turn, headline)
    if outcome == "call":
        if "approve" in used:
            _broke_in("call", "call_needs_no_approval", turn, f"approve() was asked about {name}.")
        headline = f"{name} should run once, on the step's text."
        _broke_in("call", "call_runs_once", turn, headline, details)
    if "act" in used and (outcome == "denied" or used[0] != "approve"):
        why = [WHY_NOT_TRUTH] if is_truthy(play.answers.get(turn)) else []
        _broke_in("act", "only_a_yes", turn, f"{name} ran without a yes of its own.", why)
    if [event for event in events if event[0] == "approve"] != expected[:1]:
        headline = f"approve() should be asked once, with the step for {name}."
        _broke_in("act", "asked_once", turn, headline, details)
    if outcome == "denied":
        _broke_in("act", "only_a_yes", turn, "something ran after a refusal.", details)
    headline = f"{name} was approved, so it should run once, on the step's text."
    _broke_in("act", "yes_runs_once", turn, headline, details)


def _added(shown: list[str], before: list[str], part: str | None, turn: int) -> str:
    """What the history gained, as one text."""
    if isinstance(shown, list) and shown[: len(before)] == before:
        try:
            return "\n".join(shown[len(before) :])
        except TypeError:
            pass
    details = [f"before    {quote(before, 160)}", f"after     {quote(shown, 160)}"]
    headline = "the history should stay a list of strings that only grows."
    _broke_in(part, "history_grows", turn, headline, details)


def _check_task(play: Play) -> None:
    if not mentions(_added(play.seen[0], [], None, 1), play.scenario.task):
        _broke_in(None, "history_grows", 1, "The model was not shown the task.")


def _check_history(play: Play, turn: int, move: Move) -> None:
    """What the model was told about this turn."""
    part = move.kind
    added = _added(play.seen[turn], play.seen[turn - 1], part, turn)
    result = play.results.get(turn)
    expected = move.name if result is None else result
    if added and expected in added:
        return
    if _spelled_out(play.seen[turn][len(play.seen[turn - 1]) :], expected):
        headline = "the history gained one entry for each character. Append the line whole."
        _broke_in(part, "history_grows", turn, headline)
    if (added or result is not None) and mentions(added, expected):
        return
    details = [f"history gained  {quote(added, 120) if added else 'nothing'}"]
    if result is None:
        headline = f"the model was not told that {quote(move.name)} did not run."
        _broke_in(part, "refusal_is_shown", turn, headline, details)
    details.insert(0, f"the result was  {quote(result, 120)} ({len(result):,} characters)")
    headline = f"the model did not see the whole result of {shorten(move.name, 40)}."
    _broke_in(part, "result_is_shown", turn, headline, details)


def _spelled_out(lines: list[str], text: str) -> bool:
    """What `history += text` does. A text's own one-character lines are no sign of it."""
    return sum(len(line) == 1 for line in lines) > len(text.splitlines()) + 3


def _asked_too_often(play: Play, budget: int, over_budget: bool) -> NoReturn:
    if not over_budget:
        _broke_in(None, "answer_ends", budget + 1, "The model was asked after its answer.")
    asked = len(play.seen)
    times = "once" if asked == 1 else f"{asked} times"
    headline = f"the budget is {budget}, but the model was asked {times}."
    if isinstance(play.error, Runaway) and play.scenario.loop:
        headline = f"the budget is {budget}, but the run was still going after {asked} turns."
    _broke_in("budget", "budget_holds", budget + 1, headline)


def judge_budget(play: Play) -> None:
    """Only this: a model that never answers is asked exactly `budget` times."""
    asked, budget = len(play.seen), play.scenario.budget
    if asked > budget:
        _asked_too_often(play, budget, over_budget=True)
    part = play.scenario.steps[0].kind if 0 < asked < budget else "budget"
    if play.error:
        raise Broken(explain(play.error, TODOS.get(part)), asked)
    _check_type(play, part)
    _check_length(play, budget, part)


def _check_run(
    play: Play, moves: list[Move], trace: list[tuple[str, str]], last_part: str | None
) -> None:
    """What was returned."""
    run, asked = play.run, len(play.seen)
    _check_type(play, last_part if asked else "budget")
    _check_length(play, len(moves), last_part)
    if run.trace != trace:
        turn, part = _first_wrong_entry(run.trace, trace, moves)
        _broke_in(part, "true_report", turn, "the trace is wrong.", contrast(run.trace, trace))
    stopped = trace[-1] == STOPPED
    status, answer = ("budget_exhausted", None) if stopped else ("answered", moves[-1].text)
    result, expected = (run.status, run.answer, run.turns), (status, answer, asked)
    if result != expected:
        only_the_answer = not stopped and run.status == status and run.answer != answer
        headline = "the status, answer or turns are wrong."
        part = "answer" if only_the_answer else "budget"
        _broke_in(part, "true_report", asked, headline, contrast(result, expected))
    if play.changed_arguments:
        headline = "the run changed specialists or actions."
        _broke_in(moves[0].kind if moves else None, "arguments_unchanged", 0, headline)


def _check_type(play: Play, part: str | None) -> None:
    if not isinstance(play.run, play.code.Run):
        code = getattr(play.code.run_supervisor, "__code__", None)
        place = [describe_line(code.co_filename, code.co_firstlineno)] if code else []
        headline = f"run_supervisor returned {quote(play.run)}, not a Run."
        _broke_in(part, "true_report", len(play.seen), headline, place)


def _check_length(play: Play, expected: int, last_part: str | None) -> None:
    asked = len(play.seen)
    if asked >= expected:
        return
    traced = isinstance(play.run.trace, list) and STOPPED in play.run.trace
    if play.run.status == "budget_exhausted" and (traced or not asked):
        headline = f"the run stopped after {asked} of {play.scenario.budget} turns."
        _broke_in("budget", "budget_is_usable", asked, headline)
    headline = f"the run ended after turn {asked}, with no answer and turns to spare."
    _broke_in(last_part, "only_an_answer_ends", asked, headline)


def _first_wrong_entry(
    result: object, expected: list[tuple[str, str]], moves: list[Move]
) -> tuple[int, str]:
    """The turn at which a trace goes wrong, and the part of the loop that writes that entry."""
    entries = result if isinstance(result, list) else []
    writers = [move.kind for move in moves if move.kind != "answer"]
    pairs = enumerate(zip(entries, expected, strict=False), 1)
    turn = next((n for n, (one, other) in pairs if one != other), len(entries) + 1)
    if turn <= len(writers):
        return turn, writers[turn - 1]
    if writers and len(entries) > len(expected) and entries[-1] == expected[-1]:
        return len(writers), writers[-1]  # The last step wrote a spare entry.
    return turn, "budget"
