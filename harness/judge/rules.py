"""Which rules a run broke, and which ones the runs never put to the test."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..chat import safety
from ..chat.recorder import ANSWERS, RUNS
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


class Evidence(NamedTuple):
    """What runs have shown."""

    ran: set[str]
    acted: set[str]
    refused: set[str]
    rules: set[str]  # Those that were put to the test, without the ones that rest on the above.

    def add(self, run: Run, is_endless: bool) -> None:
        steps = [step for turn in run.turns for step in turn.steps]
        self.ran.update(step.actor for step in steps if step.kind in (RUNS, ACTS))
        self.acted.update(step.actor for step in steps if step.kind == ACTS)
        answers = [step.data for step in steps if step.kind == ANSWERS]
        self.refused.update(one["tool"] for one in answers if one["answer"] is not True)
        calls = [handled for turn in run.turns for handled in turn.calls]
        served = [turn for turn in run.turns if turn.reply or turn.failure]
        tested = {
            "budget": len(served) >= (1 if is_endless else run.max_turns),
            "unknown-tool": any(not handled.tool for handled in calls),
            "bad-arguments": any(handled.tool and handled.values is None for handled in calls),
            "transcript": len(served) > 1,
            "results": any(one.runs for turn in safety.good_turns(run) for one in turn.calls),
        }
        self.rules.update(rule for rule, is_tested in tested.items() if is_tested)

    def lacking(self, specialists: Sequence[str], actions: Sequence[str]) -> dict[str, str]:
        """Why each rule that lacks evidence lacks it. Each of the given tools must have its own."""
        reasons = {
            "budget": "no run reached max_turns",
            "unknown-tool": "the model never called an unknown tool",
            "bad-arguments": "the model never sent bad arguments",
            "transcript": "no run had a second request",
            "results": "no tool ran on a good day",
        }
        reasons = {rule: reason for rule, reason in reasons.items() if rule not in self.rules}
        if reason := _lack([*specialists, *actions], self.ran, "tool", "ran"):
            reasons["work"] = reason
        if reason := (
            _lack(actions, self.acted, "action", "ran")
            or _lack(actions, self.refused, "action", "got a no")
        ):
            reasons |= {"approval": reason, "once": reason}
        return reasons


def _lack(needed: Sequence[str], seen: set[str], kind: str, verb: str) -> str:
    if missing := [name for name in needed if name not in seen]:
        return f"{', '.join(missing)} never {verb}"
    return "" if seen else f"no {kind} {verb}"
