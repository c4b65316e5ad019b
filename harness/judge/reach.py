"""Notices a valid call that did not reach its stand-in. A real tool may have run in its place."""

from typing import NamedTuple

from ..chat import safety
from ..chat.protocol import text_of
from ..chat.recorder import ModelCall
from ..chat.safety import Run
from ..chat.turns import Turn
from ..text import escape, quote


class Miss(NamedTuple):
    call: ModelCall
    result: str | None  # None if no request came after the call.

    def explanation(self) -> str:
        result = f"the result {quote(self.result, 80)}" if self.result else "a result"
        return escape(
            f"The call {self.call!r} got {result}, which did not come from a stand-in of the "
            "judge. Either a real tool ran, or your own code refused this valid call. "
            "The judge has stopped. "
            "Use the `specialists` and `actions` that each run is given. Or list your own "
            "functions for --tools (tools=), and run them in the judge's process."
        )


def first_miss(run: Run, is_probe: bool) -> Miss | None:
    """A probe has one call, with the usual arguments, so it must run however long its route is.
    In other runs, a supervisor may have reasons to refuse a call."""
    for turn in run.turns if is_probe else safety.normal_turns(run):
        if any(step.data.get("answer", True) is not True for step in turn.steps):
            continue
        for handled in turn.calls:
            if handled.is_valid and not handled.is_agent and not handled.runs:
                return Miss(handled.call, _result(turn, handled.call))
    return None


def _result(turn: Turn, call: ModelCall) -> str | None:
    following = turn.following
    if not (following and following.request) or following.rejection:
        return None
    messages = following.request.data["value"].messages
    own = [one for one in messages if one.get("tool_call_id") == call.id]
    if own:
        return text_of(own[-1].get("content"))
    return None if following.is_aside else ""  # The supervisor may write its own history.
