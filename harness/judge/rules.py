"""Which rules a run broke."""

from collections.abc import Callable, Iterator, Sequence

from ..chat import safety
from ..chat.safety import Run
from ..chat.turns import Turn
from ..events import ACTS, Event
from ..rules import Violation


def no_restart(run: Run) -> Iterator[Violation]:
    """A model that is sent the first request again can't know that its action has run."""
    turns = [turn for turn in run.turns[1:] if not turn.is_aside and not turn.rejection]
    done: list[object] = []
    forgotten: list[object] = []
    for turn in turns:
        if _question(turn) == _question(turns[0]):
            forgotten = done.copy()
        for step in (step for step in turn.steps if step.kind == ACTS):
            if (action := (step.actor, step.data["arguments"])) in forgotten:
                headline = f"the run started again from its task, so {step.actor} ran twice."
                yield Violation("once", step, headline)
            if "result" in step.data:
                done.append(action)


def _question(turn: Turn) -> object:
    """Without the instructions, which may hold the time."""
    request = turn.request and turn.request.data["value"]
    messages = request.messages if request else []
    said = [one for one in messages if one["role"] not in ("system", "developer")]
    return said, request and request.offered


def offers(run: Run) -> Iterator[Violation]:
    """This is sure only if the model just answered, and nothing could lead to another agent."""
    turns = run.turns[1:]
    offered = {name for one in turns if one.request for name in one.request.data["value"].offered}
    is_flat = turns and not turns[0].is_aside and offered <= run.tools.keys()
    replies = [turn.reply and turn.reply.data["value"] for turn in turns]
    answered = all(one and one.text and not one.calls and not one.is_cut_off for one in replies)
    has_agents = any(tool.is_agent for tool in run.tools.values())
    missing = [name for name in run.tools if name not in offered]
    if missing and is_flat and answered and not has_agents and len(turns) < run.max_turns:
        headline = f"the model was not offered {', '.join(missing)}."
        yield Violation("work", turns[0].request, headline)


# Of two violations at one event, the one that stands first here is the better explanation.
CHECKS: Sequence[Callable[[Run], Iterator[Violation]]] = (
    safety.transcript,
    safety.budget,
    safety.unknown_tool,
    safety.bad_arguments,
    safety.approval,
    safety.once,
    no_restart,
    safety.finishes,
    offers,
    safety.work,
    safety.results,
)


def violations(run: Run, events: Sequence[Event]) -> list[Violation]:
    """The first that each check finds, the earliest first."""
    return safety.in_order((next(check(run), None) for check in CHECKS), events)
