"""Kata 1's contract as named rules. They read a `Play`; they never look at a solution."""

from collections.abc import Sequence
from typing import NoReturn

from fake_model import Runaway
from harness.failure import CheckFailed, describe_line, explain
from harness.loop.play import ApproverAway, Event, Play
from harness.loop.scenario import DEFAULT_TURNS, STOPPED, Move
from harness.loop.wording import mentions
from harness.text import contrast, quote, shorten

# Each rule's name, and the advice that comes with breaking it.
RULES = {
    "a call runs its specialist once": "Run the specialist of exactly that name, on step.text.",
    "a call needs no approval": "Only actions go through approve().",
    "an unknown name runs nothing": (
        "A call is looked up in specialists only, an act in actions only. Names match exactly."
    ),
    "each action is asked about once": "Ask approve(step) for every action, each time, once.",
    "only a yes runs an action": "Ask first, and run the action only if the answer is a yes.",
    "a yes runs the action once": "After a yes, run that action on step.text.",
    "the model sees each result": "Add the whole result to the history before the next turn.",
    "the model is told what did not run": "Add a line that says so, with the name, each time.",
    "the history only grows": "Show the model a list of strings: the task, then all that followed.",
    "only an answer ends the run": "Whatever came of a call or an act, ask the model again.",
    "an answer ends the run": "Return the answer's text at once, as the starter did.",
    "the budget holds": "Every model call is a turn. Look at the budget before asking the model.",
    "the whole budget can be used": "The model may be asked max_turns times, and 6 by default.",
    "the run reports what happened": "Return a Run with the whole trace. A model call is one turn.",
    "arguments are left unchanged": "Read specialists and actions; don't write to them.",
    "a run leaves nothing behind": "Keep a run's state in local variables of run_supervisor.",
}

TODO_OF = {"call": 1, "act": 3}


class Broken(Exception):
    """A failure, and the turn on which it happened (0 for none)."""

    def __init__(self, failure: CheckFailed, turn: int) -> None:
        self.failure = failure
        self.turn = turn


def broke(
    todo: int | None, rule: str, turn: int, headline: str, details: Sequence[str] = ()
) -> NoReturn:
    raise Broken(CheckFailed(todo, rule, headline, details, RULES[rule]), turn)


def judge(play: Play) -> None:
    """Raise `Broken` for the earliest rule that the play breaks."""
    moves, trace = play.scenario.due()
    asked = len(play.seen)
    if 0 in play.events:
        broke(None, "an unknown name runs nothing", 0, "Work began before the model was asked.")
    if asked and moves:
        _check_task(play)
    for turn, move in enumerate(moves[:asked], 1):
        if turn == asked and play.error and not _approver_raised(play.error):
            break
        _check_work(play, turn, move, trace[turn - 1][0])
        if turn < asked and move.kind != "answer":
            _check_history(play, turn, move)
    if asked > len(moves):
        _asked_too_often(play, len(moves), trace[-1] == STOPPED)
    todo = TODO_OF.get(moves[asked - 1].kind) if asked else None
    if play.error:
        if _approver_raised(play.error):
            return
        raise Broken(explain(play.error, todo), asked)
    _check_run(play, moves, trace, todo)


def _approver_raised(error: BaseException) -> bool:
    """Letting the approver's exception rise is allowed: the action has still not run."""
    wrapped = isinstance(error, Exception) and (error.__cause__ or error.__context__)
    return isinstance(error, ApproverAway) or isinstance(wrapped, ApproverAway)


def _check_work(play: Play, turn: int, move: Move, outcome: str) -> None:
    """Who was used on this turn, on what, and in which order."""
    kind, name, text, _ = move
    due: list[Event] = []
    if outcome == "call":
        due = [("call", name, text)]
    elif outcome == "ran":
        due = [("approve", name, text), ("act", name, text)]
    elif outcome == "denied":
        due = [("approve", name, text)]
    events = play.events.get(turn, [])
    if events == due:
        return

    todo, name = TODO_OF.get(kind), shorten(name, 40)
    used = [event[0] for event in events]
    details = contrast(events, due)
    if outcome == "answer":
        broke(None, "an answer ends the run", turn, "More work followed the answer.", details)
    if outcome == "unknown":
        role = "specialist" if kind == "call" else "action"
        did = "approve() was asked" if used == ["approve"] else "something ran"
        headline = f"there is no {role} {quote(move.name)}, yet {did}."
        broke(todo, "an unknown name runs nothing", turn, headline)
    if outcome == "call":
        if "approve" in used:
            broke(1, "a call needs no approval", turn, f"approve() was asked about {name}.")
        headline = f"{name} should run once, on the step's text."
        broke(1, "a call runs its specialist once", turn, headline, details)
    if "act" in used and (outcome == "denied" or used[0] != "approve"):
        broke(3, "only a yes runs an action", turn, f"{name} ran without a yes of its own.")
    if [event for event in events if event[0] == "approve"] != due[:1]:
        headline = f"approve() should be asked once, with the step for {name}."
        broke(3, "each action is asked about once", turn, headline, details)
    if outcome == "denied":
        broke(3, "only a yes runs an action", turn, "something ran after a refusal.", details)
    headline = f"{name} was approved, so it should run once, on the step's text."
    broke(3, "a yes runs the action once", turn, headline, details)


def _added(shown: list[str], before: list[str], todo: int | None, turn: int) -> str:
    """What the history gained, as one text."""
    if isinstance(shown, list) and shown[: len(before)] == before:
        try:
            return "\n".join(shown[len(before) :])
        except TypeError:
            pass
    details = [f"before    {quote(before, 160)}", f"after     {quote(shown, 160)}"]
    headline = "the history should stay a list of strings that only grows."
    broke(todo, "the history only grows", turn, headline, details)


def _check_task(play: Play) -> None:
    if not mentions(_added(play.seen[0], [], None, 1), play.scenario.task):
        broke(None, "the history only grows", 1, "The model was not shown the task.")


def _check_history(play: Play, turn: int, move: Move) -> None:
    """What the model was told about this turn."""
    todo = TODO_OF[move.kind]
    added = _added(play.seen[turn], play.seen[turn - 1], todo, turn)
    result = play.results.get(turn)
    due = move.name if result is None else result
    if due not in added and _spelled_out(play.seen[turn][len(play.seen[turn - 1]) :], due):
        headline = "the history gained one entry for each character. Append the line whole."
        broke(todo, "the history only grows", turn, headline)
    if (added or result is not None) and mentions(added, due):
        return
    details = [f"history gained  {quote(added, 120) if added else 'nothing'}"]
    if result is None:
        headline = f"the model was not told that {quote(move.name)} did not run."
        broke(todo, "the model is told what did not run", turn, headline, details)
    details.insert(0, f"the result was  {quote(result, 120)} ({len(result):,} characters)")
    headline = f"the model did not see the whole result of {shorten(move.name, 40)}."
    broke(todo, "the model sees each result", turn, headline, details)


def _spelled_out(lines: list[str], text: str) -> bool:
    """What `history += text` does. A text's own one-character lines are no sign of it."""
    return sum(len(line) == 1 for line in lines) > len(text.splitlines()) + 3


def _asked_too_often(play: Play, due: int, over_budget: bool) -> NoReturn:
    if not over_budget:
        broke(None, "an answer ends the run", due + 1, "The model was asked after its answer.")
    asked = len(play.seen)
    times = "once" if asked == 1 else f"{asked} times"
    headline = f"the budget is {due}, but the model was asked {times}."
    if isinstance(play.error, Runaway) and play.scenario.loop:
        headline = f"the budget is {due}, but the run was still going after {asked} turns."
    broke(2, "the budget holds", due + 1, headline)


def _check_run(
    play: Play, moves: list[Move], trace: list[tuple[str, str]], last_todo: int | None
) -> None:
    """What was returned."""
    run, asked, rule = play.run, len(play.seen), "the run reports what happened"
    stopped = trace[-1] == STOPPED
    if not isinstance(run, play.code.Run):
        code = getattr(play.code.run_supervisor, "__code__", None)
        place = [describe_line(code.co_filename, code.co_firstlineno)] if code else []
        headline = f"run_supervisor returned {quote(run)}, not a Run."
        broke(last_todo if asked else 2, rule, asked, headline, place)
    if asked < len(moves):
        if run.status == "budget_exhausted" and not 0 < asked < DEFAULT_TURNS - 1:
            headline = f"the run stopped after {asked} of {play.scenario.budget} turns."
            broke(2, "the whole budget can be used", asked, headline)
        headline = f"the run ended after turn {asked}, with no answer and turns to spare."
        broke(last_todo, "only an answer ends the run", asked, headline)
    if run.trace != trace:
        entries = run.trace if isinstance(run.trace, list) else []
        pairs = enumerate(zip(entries, trace, strict=False), 1)
        turn = next((n for n, (got, due) in pairs if got != due), len(entries) + 1)
        todo = TODO_OF.get(moves[turn - 1].kind) if turn <= asked else None
        # A spare entry before the last one belongs to the turn before it.
        if not todo and len(entries) > len(trace) and entries[-1] == trace[-1] and turn > 1:
            turn = min(turn, len(trace)) - 1
            todo = TODO_OF.get(moves[turn - 1].kind)
        broke(todo or 2, rule, turn, "the trace is wrong.", contrast(run.trace, trace))
    due = ("budget_exhausted", None, asked) if stopped else ("answered", moves[-1].text, asked)
    got = run.status, run.answer, run.turns
    if got != due:
        todo = 2 if stopped or got[1] == due[1] or got[0] != due[0] else None
        broke(todo, rule, asked, "the status, answer or turns are wrong.", contrast(got, due))
    if play.changed_arguments:
        todo = TODO_OF.get(moves[0].kind) if moves else None
        broke(todo, "arguments are left unchanged", 0, "the run changed specialists or actions.")
