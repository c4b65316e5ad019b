"""Turns the played runs into a report: each rule held, was broken, or is unknown."""

import shlex
from collections.abc import Sequence
from urllib.request import getproxies

from ..chat.safety import RULES
from ..chat.sweep import size
from .evidence import Evidence, plain_reply_example
from .report import Failure, PlayedRun, Report
from .session import Played, Session
from .tools import Toolset


def report_on(session: Session, swept: Toolset) -> Report:
    """`swept` is empty if only the user's scenarios were played.

    Each run is judged again, as it may have worked on after it returned.
    """
    report, evidence = Report(session.planned, allowed=session.allowed), Evidence()
    failures, unreached, called = [], [], set()
    for one in session.played:
        events, run, violations = one.judged()
        one.model.log.closed = True
        one.model.close()
        shown = PlayedRun(one.model.scenario, one.source, events, one.output)
        report.runs.append(shown)
        failures += [
            Failure(found.rule, found.headline, shown, found.event) for found in violations
        ]
        evidence.add(run)
        calls = [handled for turn in run.turns for handled in turn.calls]
        called |= {handled.call.tool for handled in calls if handled.is_agent}
        if one.source and one.model.has_waited and all(call.is_agent for call in calls):
            unreached.append(one.source)
    for failure in sorted(failures, key=lambda one: size(one.run.scenario)):
        report.failures.setdefault(failure.rule, failure)

    visits = [visit for one in session.played for visit in one.model.visits]
    agents = {name for visit in visits for name in visit.offers.agents} if swept else set()
    report.never_called = sorted((session.foreign | agents) - called)
    untried = [name for name in report.never_called if not session.own_tools.is_ignored(name)]
    report.advice = _advice(session.played, [name for name in untried if name not in agents])

    actions = [name for name, tool in swept.items() if tool.is_action]
    unknown = evidence.lacking([name for name in swept if name not in actions], actions)
    if untried:
        reason = f"the judge never called {', '.join(untried)}, and a tool may lead to an agent"
        unknown |= dict.fromkeys(("approval", "once"), reason)
    if not swept:
        report.unplayed = unknown.keys() - {"work"} if unreached else set(unknown)
    if unreached:
        unknown["work"] = f"no agent offered the calls of {', '.join(unreached)}"
    if session.stop_reason or (swept and not evidence.ran):
        unknown, report.unplayed = dict.fromkeys(RULES, session.stop_reason or "no tool ran"), ()
    if swept and any(name not in evidence.ran for name in swept):
        report.advice += _why_no_agent_was_reached(session.played)
    undecided = unknown.keys() - report.failures.keys()
    report.unknown = {rule: unknown[rule] for rule in RULES if rule in undecided}
    return report


def _advice(played: Sequence[Played], unnamed: Sequence[str]) -> list[str]:
    """Both options for each tool, ready to paste."""
    if not unnamed:
        return []
    supplied = {name for one in played for name in one.model.toolset}
    lines = [
        "For each tool, use --agent if it leads to another agent. Otherwise use --ignore:",
        *(f"  --agent {name}    or    --ignore {name}" for name in unnamed),
        f"In a test, add the name to agents=[...] or to ignore=[...], as in ignore={unnamed[:1]}.",
        "To test the approval gate of a real tool, list its function in a module for --tools.",
    ]
    if alike := [name for name in unnamed if name in supplied]:
        lines.append(
            f"The schema of {', '.join(alike)} has fields that differ from the stand-in's."
        )
    return lines


def _why_no_agent_was_reached(played: Sequence[Played]) -> list[str]:
    if not any(one.model.recorder.requests for one in played):
        if not getproxies().keys() & {"http", "all"}:
            return []
        return [
            "A proxy is set. A client that was made before the judge started still uses it. "
            "Make the client inside `run`, or add 127.0.0.1 to NO_PROXY."
        ]
    first = played[0].model
    if not first.plain_requests:
        return []
    example = plain_reply_example(first.plain_requests[0])
    return [
        "A request offered no tools. It may come from a guardrail or a router. If it needs a "
        "certain reply before the run can continue, give that reply. For example:",
        f"  --plain-reply {shlex.quote(example)}    or, in a test,    plain_replies={[example]}",
    ]
