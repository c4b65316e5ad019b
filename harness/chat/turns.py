"""Groups a run's events into turns, and pairs each run of a tool with the call that it served."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..events import ACTS, RAISES, RETURNS, Event
from .protocol import Json
from .recorder import ANSWERS, FAILS, REJECTS, REPLIES, RUNS, SENDS, ModelCall
from .scenario import Tool, same

HANGS = "does not finish:"
ENDINGS = (RETURNS, RAISES, HANGS)


@dataclass
class Handled:
    """One of the model's calls, and what came of it."""

    call: ModelCall
    tool: Tool | None  # None for an unknown name, or one that the request did not offer.
    values: Json | None  # None if a field is missing or mistyped.
    is_valid: bool  # It has the tool's fields, and no others.
    runs: list[Event] = field(default_factory=list)

    @property
    def is_agent(self) -> bool:
        return bool(self.tool and self.tool.is_agent)


@dataclass
class Turn:
    """A request, and all that happened before the next one."""

    request: Event | None = None  # None for what came before the first request.
    rejection: Event | None = None
    failure: Event | None = None  # The server's.
    reply: Event | None = None
    calls: list[Handled] = field(default_factory=list)
    steps: list[Event] = field(default_factory=list)  # Approvals and runs of tools, in order.
    strays: list[Event] = field(default_factory=list)  # The runs that no valid call asked for.
    following: "Turn | None" = None
    end: Event | None = None  # The next request, its rejection, or the end of the run.

    @property
    def is_aside(self) -> bool:
        """Its request offers no tools, as a guardrail's does. The turn before it goes on."""
        return bool(self.request and not self.request.data["value"].offered and not self.calls)


def turns_of(events: Sequence[Event], tools: Mapping[str, Tool]) -> list[Turn]:
    """The first item holds what came before any request, so turn n is item n."""
    turns = [Turn()]
    for event in events:
        turn = turns[-1]
        if event.kind == SENDS:
            turns.append(Turn(event))
        elif event.kind == REJECTS:
            turn.rejection = event
        elif event.kind == FAILS:
            turn.failure = event
        elif event.kind == REPLIES:
            turn.reply = event
            offered = turn.request.data["value"].offered if turn.request else []
            usable = {name: tools[name] for name in offered if name in tools}
            turn.calls = [_handled(call, usable) for call in event.data["value"].calls]
        elif event.kind in (ANSWERS, RUNS, ACTS):
            _turn_of(event, turns).steps.append(event)
        elif event.kind in ENDINGS:
            turn.end = event
    for turn, following in pairwise(turns):
        turn.following, turn.end = following, following.rejection or following.request
    for turn in turns:
        _pair_runs(turn)
    return turns


def _turn_of(step: Event, turns: list[Turn]) -> Turn:
    """Usually the latest. But once an agent has answered, its caller's other calls are due."""
    latest = next(one for one in reversed(turns) if not one.is_aside)
    if not latest.calls:
        for turn in reversed(turns):
            if any(call.is_agent for call in turn.calls) and _is_waiting_for(step, turn):
                return turn
    return latest


def _is_waiting_for(step: Event, turn: Turn) -> bool:
    name, arguments = step.data.get("tool", step.actor), step.data["arguments"]
    calls = [one for one in turn.calls if one.call.tool == name and same(one.values, arguments)]
    done = [
        one
        for one in turn.steps
        if (one.kind, one.data.get("tool", one.actor)) == (step.kind, name)
        and same(one.data["arguments"], arguments)
    ]
    return len(done) < len(calls)


def _handled(call: ModelCall, tools: Mapping[str, Tool]) -> Handled:
    tool = tools.get(call.tool)
    return Handled(call, tool, *(tool.read(call.arguments) if tool else (None, False)))


def _pair_runs(turn: Turn) -> None:
    """By name and arguments, as a framework may run a reply's calls in any order."""
    unpaired = []
    for before, run in pairwise([None, *turn.steps]):
        if run is None or run.kind == ANSWERS:
            continue
        named = [one for one in turn.calls if one.call.tool == run.actor]
        if equal := [one for one in named if same(one.values, run.data["arguments"])]:
            next((one for one in equal if not one.runs), equal[-1]).runs.append(run)
        else:
            unpaired.append((before, run, named))
    # A run with altered arguments may still be a valid call's run. That is certain if all calls
    # to its tool were valid, or if the approver has just been asked about a valid one.
    for before, run, named in unpaired:
        waiting = [one for one in named if one.is_valid and not one.runs]
        if not all(one.is_valid for one in named):
            asked = before.data["arguments"] if before and before.kind == ANSWERS else None
            waiting = [one for one in waiting if same(one.values, asked)]
        if waiting:
            waiting[0].runs.append(run)
        else:
            turn.strays.append(run)
