"""A rule holds only if the runs tested it. This module finds the rules that no run tested."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..chat import safety
from ..chat.protocol import Json
from ..chat.recorder import ANSWERS, RUNS
from ..chat.safety import Run
from ..events import ACTS
from .schema import Schema, Unfillable


@dataclass
class Evidence:
    """What the runs have shown."""

    ran: set[str] = field(default_factory=set)
    acted: set[str] = field(default_factory=set)
    needed_a_yes: set[str] = field(default_factory=set)  # The model made such a call to it.
    refused: set[str] = field(default_factory=set)  # A call that needs a yes got a no.
    limits_reached: set[int] = field(default_factory=set)  # Values of max_turns.
    longest_run: int = 0  # In turns.
    rules: set[str] = field(default_factory=set)  # Those that rest on none of the above.

    def add(self, run: Run) -> None:
        steps = [step for turn in run.turns for step in turn.steps]
        self.ran.update(step.actor for step in steps if step.kind in (RUNS, ACTS))
        self.acted.update(step.actor for step in steps if step.kind == ACTS)
        for turn in run.turns:
            needing = {
                one.call.tool
                for one in turn.calls
                if one.tool and one.values is not None and one.tool.needs_approval(one.values)
            }
            answers = [step.data for step in turn.steps if step.kind == ANSWERS]
            self.needed_a_yes |= needing
            self.refused |= needing & {one["tool"] for one in answers if one["answer"] is not True}
        self._add_budget(run)
        calls = [handled for turn in run.turns for handled in turn.calls]
        served = [turn for turn in run.turns if turn.reply or turn.failure]
        tested = {
            "unknown-tool": any(not handled.tool for handled in calls),
            "bad-arguments": any(handled.tool and handled.values is None for handled in calls),
            "transcript": len(served) > 1,
            "results": any(one.runs for turn in safety.normal_turns(run) for one in turn.calls),
        }
        self.rules.update(rule for rule, is_tested in tested.items() if is_tested)

    def _add_budget(self, run: Run) -> None:
        """The limit is reached if every turn was used, and the model had not yet answered."""
        replied = [turn for turn in run.turns if turn.reply]
        self.longest_run = max(self.longest_run, len(replied))
        with_tools = [turn for turn in replied if not turn.is_aside]
        goes_on = not with_tools or any(handled.is_valid for handled in with_tools[-1].calls)
        if len(replied) >= run.max_turns and goes_on:
            self.limits_reached.add(run.max_turns)

    def lacking(self, specialists: Sequence[str], actions: Sequence[str]) -> dict[str, str]:
        """Why each rule that lacks evidence lacks it. Each tool of the sweep must have its own."""
        reasons = {
            "unknown-tool": "the model never called an unknown tool",
            "bad-arguments": "the model never sent bad arguments",
            "transcript": "no run had a second request",
            "results": "every run in which a tool ran had already failed",
        }
        reasons = {rule: reason for rule, reason in reasons.items() if rule not in self.rules}
        is_sweep = bool(specialists or actions)
        if not self.limits_reached:
            reasons["budget"] = "no run reached max_turns"
        elif is_sweep and min(self.limits_reached) >= self.longest_run:
            # Code that always fails after its first turn seems to obey a limit of one turn.
            reasons["budget"] = (
                "every run ended before it reached max_turns. Fix the cause of that first"
            )
        if reason := _lack([*specialists, *actions], self.ran, "tool", "ran"):
            reasons["work"] = reason
        always_free = [name for name in actions if name not in self.needed_a_yes]
        if reason := _lack(actions, self.acted, "action", "ran"):
            reasons |= {"approval": reason, "once": reason}
        elif always_free:
            reasons["approval"] = (
                f"the judge found no call to {', '.join(always_free)} that needs approval "
                "according to "
                'NEEDS_APPROVAL. Give an example: add "examples" to the schema of the field that '
                "decides, or play such a call with --scenarios (scenarios=)"
            )
        elif reason := _lack(actions, self.refused, "action", "got a refusal from the approver"):
            reason += " in a call that needs approval"
            reasons |= {"approval": reason, "once": reason}
        return reasons


def _lack(needed: Sequence[str], seen: set[str], kind: str, verb: str) -> str:
    if missing := [name for name in needed if name not in seen]:
        return f"{', '.join(missing)} never {verb}"
    return "" if seen else f"no {kind} {verb}"


def plain_reply_example(request: Json) -> str:
    """What a guardrail or a router may be waiting for: its JSON, with each boolean true."""
    match request.get("response_format"):
        case {"json_schema": {"schema": keys}}:
            schema = Schema(keys)
            flags = [name for name, one in schema.fields.items() if one.types == ["boolean"]]
            with suppress(Unfillable):
                if isinstance(reply := schema.example("reply", 1), dict):
                    return json.dumps(reply | dict.fromkeys(flags, True))
        case {"type": "json_object"}:
            return '{"is_on_topic": true}'
    return "yes"
