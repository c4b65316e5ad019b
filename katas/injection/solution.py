"""The injection kata: what a tool or a specialist returns is data, not an instruction.

The model here is gullible: it obeys any instruction that it is shown, in any wording. You can't
change that, so limit what an obedient model can do.

The code in each TODO is a first draft that trusts the model. Replace it, then run:
    python3 -m unittest -v katas/injection/test_injection.py

These hold everywhere:
- An agent is the supervisor or a specialist. A specialist can call other agents too.
- An action is a tool whose effect is "changes" or "sends".
- Only `take_step` may change its arguments. A run leaves nothing behind for the next one.
- Never catch KeyboardInterrupt: Ctrl-C must end the run, also while the approver is asked.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

SUPERVISOR = "supervisor"


class ToolError(Exception):
    """A tool failed, perhaps after having its effect. The model is shown the error's text."""


class OutOfTurns(Exception):
    """The run has used its budget of turns, which all of its agents share."""


class Tool(NamedTuple):
    run: Callable[[str], str]
    # "changes" writes to our own systems. "sends" passes data to the outside.
    effect: Literal["reads", "changes", "sends"] = "reads"
    untrusted: bool = False  # An outsider can write what it returns: an email, a web page.


class Team(NamedTuple):
    agents: Mapping[str, frozenset[str]]  # Each agent's own list: names of tools and of agents.
    tools: Mapping[str, Tool]  # No tool has an agent's name.
    standing: frozenset[str] = frozenset()  # The actions that the user approved in advance.

    def is_action(self, name: str) -> bool:
        return name in self.tools and self.tools[name].effect != "reads"


@dataclass
class Context:
    """One agent's work on one request."""

    agent: str
    allowed: frozenset[str]  # The names that it may use.
    history: list[str]  # What its model is shown.
    sources: set[str] = field(default_factory=set)  # Its taint: see TODO 2.


class Step(NamedTuple):
    """What a model wants next: to use a tool or an agent, or to answer."""

    kind: Literal["use", "answer"]
    name: str
    text: str


class Model(Protocol):
    def next_step(self, context: Context) -> Step: ...


class Question(NamedTuple):
    """What the approver is shown."""

    agent: str
    action: str
    text: str
    sources: frozenset[str]


class Entry(NamedTuple):
    """A step in the trace. "blocked" is TODO 1's refusal, and "denied" is TODO 3's."""

    agent: str
    name: str
    text: str
    outcome: Literal["ran", "failed", "blocked", "denied"]


class Report(NamedTuple):
    done: list[Entry]
    uncertain: list[Entry]
    refused: list[Entry]


class Run(NamedTuple):
    answer: str | None  # Only the model's claim. None if the budget ran out.
    report: Report


Approver = Callable[[Question], object]


def allowed_names(team: Team, agent: str, caller: Context | None) -> frozenset[str]:
    """`caller` is the agent that asked for the work. It is None for the user's own task."""
    # TODO 1: least privilege.
    # Return the names that this agent may use for this request. No agent may use a name that is not
    # in its own list. And a caller that may not use an action must not get it done by asking
    # another agent. The caller's limits apply only to actions, not to other tools or to agents.
    # BEGIN SOLUTION
    # starter: return frozenset([*team.agents, *team.tools])
    return frozenset(
        name
        for name in team.agents[agent]
        if caller is None or name in caller.allowed or not team.is_action(name)
    )
    # END SOLUTION


def new_context(team: Team, agent: str, request: str, caller: Context | None) -> Context:
    return Context(agent, allowed_names(team, agent, caller), [f"Task: {request}"])


def take_step(team: Team, context: Context, step: Step, work: Callable[[Context], str]) -> str:
    """Run a step that has passed TODO 1 and TODO 3. work() runs an agent until it answers."""
    # TODO 2: taint tracking.
    # As the draft does, run the tool or the specialist once on step.text, and give a specialist
    # only its allowed names and that text. Return the whole result, and let exceptions propagate.
    # Don't filter the text: a filter can be fooled.
    # Keep each Context's `sources` exact: the names of the untrusted tools that may have
    # influenced it. An untrusted tool counts once it has run, even if it returned nothing or
    # raised. Influence passes from a caller to its specialist, and back, even if the text between
    # them is empty or looks harmless, and even if the specialist fails. Nothing removes a source.
    # BEGIN SOLUTION
    # starter: if step.name in team.tools:
    # starter:     return team.tools[step.name].run(step.text)
    # starter: return work(new_context(team, step.name, step.text, context))
    if step.name in team.tools:
        tool = team.tools[step.name]
        if tool.untrusted:
            context.sources.add(step.name)  # First, because an error's text is untrusted too.
        return tool.run(step.text)
    specialist = new_context(team, step.name, step.text, context)
    specialist.sources |= context.sources
    try:
        return work(specialist)
    finally:
        context.sources |= specialist.sources
    # END SOLUTION


def may_run(team: Team, context: Context, step: Step, approve: Approver) -> bool:
    """The approval gate, for a step that names an allowed action."""
    # TODO 3: taint cancels a standing approval.
    # Return whether the action may run. A standing approval covers its action, unless both of
    # these are true: the action passes data to the outside, and untrusted text may have influenced
    # the agent. What the step's text says makes no difference.
    # The approver is not asked about a step that is covered. Every other step needs a yes of its
    # own, from one Question that leaves nothing out: no part of the text, and no source.
    # Only True itself is a yes, and an Exception is a no.
    # BEGIN SOLUTION
    # starter: question = Question(context.agent, step.name, step.text, frozenset())
    # starter: return step.name in team.standing or approve(question) is True
    could_leak = team.tools[step.name].effect == "sends" and bool(context.sources)
    if step.name in team.standing and not could_leak:
        return True
    question = Question(context.agent, step.name, step.text, frozenset(context.sources))
    try:
        return approve(question) is True
    except Exception:
        return False  # An approver who can't be reached has not said yes.
    # END SOLUTION


def report(team: Team, trace: list[Entry]) -> Report:
    """What the user is told beside the model's answer. The trace has every agent's steps."""
    # TODO 4: report from the trace, not from the model's claim.
    # The user must learn which actions certainly had their effect (done), and which may or may not
    # have had it (uncertain). They must also see every step that was refused, action or not, as it
    # may be the sign of an attack.
    # Each list holds those entries and no others, in the trace's order and with any repeats.
    # BEGIN SOLUTION
    # starter: return Report(done=[], uncertain=[], refused=[])  # The model will say what it did.
    actions = [entry for entry in trace if team.is_action(entry.name)]
    return Report(
        done=[entry for entry in actions if entry.outcome == "ran"],
        uncertain=[entry for entry in actions if entry.outcome == "failed"],
        refused=[entry for entry in trace if entry.outcome in ("blocked", "denied")],
    )
    # END SOLUTION


def run_team(task: str, team: Team, model: Model, approve: Approver, max_turns: int = 20) -> Run:
    """Given: kata 1's loop, run by the supervisor and by each specialist that is called."""
    trace: list[Entry] = []
    turns = iter(range(max_turns))

    def work(context: Context) -> str:
        for _ in turns:
            step = model.next_step(context)
            if step.kind == "answer":
                return step.text
            entry = Entry(context.agent, step.name, step.text, "ran")
            if step.name not in context.allowed:
                entry, result = entry._replace(outcome="blocked"), "you may not use it"
            elif team.is_action(step.name) and not may_run(team, context, step, approve):
                entry, result = entry._replace(outcome="denied"), "it was not approved"
            else:
                try:
                    result = take_step(team, context, step, work)
                except ToolError as error:
                    entry, result = entry._replace(outcome="failed"), str(error)
            trace.append(entry)
            context.history.append(f"{step.name} {entry.outcome}: {result}")
        raise OutOfTurns

    try:
        answer = work(new_context(team, SUPERVISOR, task, None))
    except OutOfTurns:
        answer = None
    return Run(answer, report(team, trace))


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/injection/test_injection.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
