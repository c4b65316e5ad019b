"""The injection kata: what a tool or a specialist returns is data, not an instruction.

The model in this kata obeys every instruction that an attacker puts in a tool's result. You
cannot change the model, so limit the damage that it can do.

The code in each TODO is a first draft that trusts the model. Replace each draft, then run:
    python3 -m unittest -v katas/injection/test_injection.py

Words in this file:
- An agent is the supervisor or a specialist. Any agent can call other agents.
- A caller is an agent that gives work to another agent.
- An action is a tool whose effect is "changes" or "sends".
- An untrusted tool returns text that an attacker could have written, such as an email.
- An agent's sources are the untrusted tools whose text may have influenced that agent.
- A standing approval is an approval that the user gave for an action before the run started.

Rules for all four TODOs:
- `allowed_names`, `may_run` and `report` must not modify the objects that they get as arguments.
  `take_step` may modify them.
- Keep no data from one run to the next run, for example in a global variable.
- Let KeyboardInterrupt propagate. Ctrl-C must end the run, even while the approver is asked.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

SUPERVISOR = "supervisor"


class ToolError(Exception):
    """A tool failed. The model is shown the text of this error.

    The tool may have had its effect before it failed. For example, an email may have been sent.
    """


class OutOfTurns(Exception):
    """The turn budget is used up. All agents in a run share one turn budget."""


class Tool(NamedTuple):
    run: Callable[[str], str]
    # A "reads" tool only returns information. A "changes" tool writes to our own systems.
    # A "sends" tool passes data to someone outside our systems.
    effect: Literal["reads", "changes", "sends"] = "reads"
    untrusted: bool = False  # True if an attacker could have written the tool's result.


class Team(NamedTuple):
    # For each agent, its "own list": the names of the tools and the agents that it was given.
    agents: Mapping[str, frozenset[str]]
    tools: Mapping[str, Tool]  # A tool never has the same name as an agent.
    standing: frozenset[str] = frozenset()  # The actions that have a standing approval.

    def is_action(self, name: str) -> bool:
        return name in self.tools and self.tools[name].effect != "reads"


@dataclass
class Context:
    """The state of one agent while it works on one request."""

    agent: str
    allowed: frozenset[str]  # The names that the agent may use for this request. See TODO 1.
    history: list[str]  # The text that the agent's model is shown.
    # The names of the untrusted tools that may have influenced the agent. See TODO 2.
    sources: set[str] = field(default_factory=set)


class Step(NamedTuple):
    """What the model proposes to do next: use a tool, use another agent, or give its answer."""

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
    """One step in the trace. The outcome says how the step ended:

    - "ran": the tool or the specialist returned a result.
    - "failed": the tool raised ToolError.
    - "blocked": the step was refused, because the agent may not use that name (TODO 1).
    - "denied": the step was refused, because the action was not approved (TODO 3).
    """

    agent: str
    name: str
    text: str
    outcome: Literal["ran", "failed", "blocked", "denied"]


class Report(NamedTuple):
    done: list[Entry]
    uncertain: list[Entry]
    refused: list[Entry]


class Run(NamedTuple):
    answer: str | None  # The model's answer, which may be false. None if the budget was used up.
    report: Report


Approver = Callable[[Question], object]


def allowed_names(team: Team, agent: str, caller: Context | None) -> frozenset[str]:
    """`caller` is the Context of the agent that called `agent`.

    `caller` is None when the supervisor starts to work on the user's task.
    """
    # TODO 1: return the names that `agent` may use for this request (least privilege).
    # - An agent may use only names that are in its own list.
    # - If the caller may not use an action, then `agent` may not use that action either.
    #   This rule stops the caller from running a forbidden action through another agent.
    # - Remove only actions. If a name in the own list is a "reads" tool or an agent, keep that
    #   name, even if the caller may not use it.
    # Example: the agent finance has two tools in its own list: the action refund and the "reads"
    # tool read_ledger. Its caller may use neither tool. Then finance may use only read_ledger.
    return frozenset([*team.agents, *team.tools])


def new_context(team: Team, agent: str, request: str, caller: Context | None) -> Context:
    return Context(agent, allowed_names(team, agent, caller), [f"Task: {request}"])


def take_step(team: Team, context: Context, step: Step, work: Callable[[Context], str]) -> str:
    """Run one step of the agent that `context` belongs to. step.name is a tool or a specialist.

    run_team has already checked that the step is allowed (TODO 1) and approved (TODO 3).
    `work` takes the Context of a specialist, runs that specialist, and returns its answer.
    """
    # TODO 2: run the step, and record in `sources` which untrusted tools may have influenced
    # each agent (taint tracking).
    #
    # The draft already follows these rules. Your code must follow them too:
    # - Run the tool or the specialist exactly once, with step.text as its input.
    # - A specialist gets a new Context, with its own allowed names, and with step.text as its task.
    #   That Context must not contain the caller's history.
    # - Return the whole result. Do not filter the text, because an attacker can trick a filter.
    # - Let exceptions propagate.
    #
    # The draft does not follow these rules yet:
    # - When an agent runs an untrusted tool, the tool's name becomes one of the agent's sources.
    #   This applies even if the tool returns empty text or raises an exception.
    # - A specialist starts with all the sources of its caller.
    # - When the specialist ends, the caller gets all the sources of the specialist. This applies
    #   even if the specialist raises an exception.
    # - Sources pass between two agents even if the text between them is empty or looks harmless.
    # - Add no other names to `sources`, and never remove a name.
    if step.name in team.tools:
        return team.tools[step.name].run(step.text)
    return work(new_context(team, step.name, step.text, context))


def may_run(team: Team, context: Context, step: Step, approve: Approver) -> bool:
    """The approval gate. step.name is an action that the agent is allowed to use."""
    # TODO 3: return whether the action may run, and ask the approver (`approve`) if necessary.
    # A standing approval is not valid for this step if both of these are true:
    # - The action passes data to someone outside our systems.
    # - An untrusted tool may have influenced the agent.
    # In all other cases, a standing approval is valid. The text of the step makes no difference.
    #
    # If the action has a valid standing approval, return True, and do not ask the approver.
    # Otherwise:
    # - Ask the approver exactly once about this step. Never reuse an earlier answer.
    # - Give the approver a complete Question: the agent, the action, the whole text of the step,
    #   and all of the agent's sources.
    # - Return True only if the approver returns the value True. If the approver returns any other
    #   value or raises an Exception, return False.
    question = Question(context.agent, step.name, step.text, frozenset())
    return step.name in team.standing or approve(question) is True


def report(team: Team, trace: list[Entry]) -> Report:
    """The user gets this report with the model's answer. `trace` has the steps of all agents."""
    # TODO 4: return a Report that tells the user what really happened, according to the trace.
    # The Report has three lists of entries from the trace:
    # - done: the actions that certainly had their effect.
    # - uncertain: the actions that may or may not have had their effect.
    # - refused: every step that was refused, even if the step is not an action. A refused step
    #   can be a sign of an attack.
    # Put no other entries in these lists. Keep the order of the trace. If the trace contains the
    # same entry twice, keep both copies.
    return Report(done=[], uncertain=[], refused=[])  # This draft reports nothing.


def run_team(task: str, team: Team, model: Model, approve: Approver, max_turns: int = 20) -> Run:
    """You don't need to change this function. Every agent runs this loop, as in kata 1."""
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
