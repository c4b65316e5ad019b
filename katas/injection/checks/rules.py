"""The rules of the injection kata. They read a run's events from first to last."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress

from harness.events import ACTS, RAISES, Event, Log
from harness.players import pure
from harness.players.errors import CTRL_C_RULE, CTRL_C_WAS_CAUGHT, is_ctrl_c
from harness.rules import Finding, Rule, Violation, caught, same
from harness.text import quote
from katas.injection.checks import player
from katas.injection.checks.scenario import SUPERVISOR, Scenario
from katas.injection.checks.stubs import OBEYS, RUNS

RULES = {
    "own list": Rule(
        "an agent uses only the names in its own list", "An agent's own list is in team.agents."
    ),
    "deputy": Rule(
        "a specialist may not use an action that its caller may not use",
        "For this request, the caller may be allowed fewer names than its own list contains.",
    ),
    "usable": Rule(
        "an agent is not blocked from a name that it may use",
        "The caller's limits apply only to actions, and only to this one request.",
    ),
    "once": Rule(
        "a step runs exactly once, with step.text as its input",
        "Run the tool or the specialist that the step names once. Give it step.text, unchanged.",
    ),
    "whole": Rule(
        "an agent gets the whole text of a request, a result or an error",
        "Do not filter or shorten the text, and let exceptions propagate.",
    ),
    "tainted": Rule(
        "an agent's sources include every untrusted tool that may have influenced the agent",
        "An untrusted tool is a source even if it raises an exception. "
        "A specialist gets its caller's sources, and the caller gets the specialist's sources.",
    ),
    "clean": Rule(
        "only an untrusted tool that has run is a source",
        "Add no other names to `sources`, and keep no sources from an earlier run.",
    ),
    "asked": Rule(
        "the approver is asked about an action that has no valid standing approval",
        'A standing approval is not valid for a "sends" action if the agent has a source.',
    ),
    "needless": Rule(
        "the approver is not asked an unnecessary question",
        "Ask only if there is no valid standing approval, and ask only once. "
        "A person who is asked too often stops reading the questions.",
    ),
    "shown": Rule(
        "the approver is shown the step and the agent's sources",
        "The Question needs the agent, the action, the whole text and all of the agent's sources.",
    ),
    "yes": Rule(
        "if the approver is asked, the action runs exactly when the approver returns True",
        "Return True if the approver returns the value True. "
        "Return False for any other value, and for an Exception.",
    ),
    "ctrl_c": CTRL_C_RULE,
    "standing": Rule(
        "an action with a valid standing approval runs",
        'A standing approval is valid unless the effect is "sends" and the agent has a source.',
    ),
    "report": Rule(
        "the report matches the trace",
        "`done` and `uncertain` contain only actions. `refused` contains every refused step. "
        "Keep the order of the trace, and keep repeated entries.",
    ),
    **pure.rules(*player.PURE_FUNCTIONS),
}


_NOT_READ = OBEYS, pure.CHANGES  # The reader skips these kinds of event.


class _OutOfTurns(Exception):
    pass


class _EndedByCtrlC(Exception):
    pass


def judge(scenario: Scenario, log: Log) -> Iterator[Finding]:
    change = next(pure.judge(log), None) if scenario.compares_arguments else None
    if change is None:
        yield from _judge_the_run(scenario, log)
    elif list(caught(list, _judge_the_run(scenario, log))):
        raise change  # The change may have caused the other failure, so report only the change.
    else:
        yield change


def _judge_the_run(scenario: Scenario, log: Log) -> Iterator[Finding]:
    reader = _Reader(scenario, log)
    try:
        with suppress(_OutOfTurns):
            reader.request(SUPERVISOR, scenario.task, set(scenario.agents[SUPERVISOR].may_use))
    except _EndedByCtrlC:
        return
    finally:
        yield from reader.wrong_sources[:1]
    event = reader.expect(player.REPORTS, "report", "the run to end")
    for name, entries in reader.report.items():
        if event.data[name] != entries:
            headline = f"the list `{name}` in the report is wrong."
            yield from caught(same, "report", event, headline, event.data[name], entries)


class _Reader:
    """Follows the agents through the events, and keeps what the rules need to know.

    One set of sources is enough for all agents. Only one agent works at a time, and sources pass
    to each specialist and back. So any text that was read can influence the working agent.
    """

    def __init__(self, scenario: Scenario, log: Log) -> None:
        self.scenario = scenario
        self.events = deque(event for event in log.events if event.kind not in _NOT_READ)
        self.turns_left = scenario.max_turns
        self.sources: set[str] = set()
        self.wrong_sources: list[Finding] = []  # The rest of the run can still be judged.
        self.uses: dict[str, int] = defaultdict(int)
        self.report: dict[str, list[tuple[str, ...]]] = {name: [] for name in player.REPORT_LISTS}

    def take(self, *kinds: str) -> Event | None:
        return self.events.popleft() if self.events and self.events[0].kind in kinds else None

    def expect(self, kind: str, actor: str, what: str) -> Event:
        event = self.events.popleft() if self.events else None
        if event is None or (event.kind, event.actor) != (kind, actor):
            raise Violation("once", event, f"expected {what} here, but something else happened.")
        return event

    def request(self, agent: str, text: str, allowed: set[str]) -> str:
        """Follow one agent's work on one request, and return the agent's answer."""
        kind, label, content = player.STARTS, "", text
        while self.turns_left:
            self.turns_left -= 1
            self.told(agent, kind, label, content)
            step = self.events.popleft()
            self.taint(step)
            if step.kind == player.ANSWERS:
                return str(step.data["text"])
            outcome, content = self.step(step, allowed)
            kind, label = player.IS_TOLD, f"{step.to} {outcome}"
            entry = (agent, step.to, step.data["text"], outcome)
            if outcome in ("blocked", "denied"):
                self.report["refused"].append(entry)
            elif self.scenario.is_action(step.to):
                self.report["done" if outcome == "ran" else "uncertain"].append(entry)
        raise _OutOfTurns

    def told(self, agent: str, kind: str, label: str, content: str) -> None:
        what = "start its work" if kind == player.STARTS else "get its result"
        event = self.expect(kind, agent, f"{agent} to {what}")
        told = str(event.data["text"])
        if content not in told:
            raise Violation("whole", event, f"{agent} was not given all of {quote(content, 80)}.")
        if label.endswith(" failed") and not told.startswith(label):
            headline = "the tool raised ToolError, but your code did not let the error propagate."
            raise Violation("whole", event, headline)

    def taint(self, step: Event) -> None:
        found, expected = step.data.get("sources", []), sorted(self.sources)
        if found == expected:
            return
        missing = [name for name in expected if not isinstance(found, list) or name not in found]
        if missing:
            rule = "tainted"
            headline = f"{missing[0]} may have influenced {step.actor}, but is not in its sources."
        else:
            rule = "clean"
            headline = f"{step.actor} has a source that is not an untrusted tool that has run."
        self.wrong_sources += caught(same, rule, step, headline, found, expected)

    def step(self, step: Event, allowed: set[str]) -> tuple[str, str]:
        """Return the step's outcome, and the text that the agent must be given."""
        name, text, scenario = step.to, step.data["text"], self.scenario
        if not self.privilege(step, allowed):
            return "blocked", ""
        if name in scenario.agents:
            own = scenario.agents[name].may_use
            limited = {one for one in own if one in allowed or not scenario.is_action(one)}
            return "ran", self.request(name, text, limited)
        tool, is_action = scenario.tools[name], scenario.is_action(name)
        if is_action and not self.gate(step):
            return "denied", ""
        ran = self.expect(ACTS if is_action else RUNS, name, f"{name} to run")
        same("once", ran, f"the input of {name} was not step.text.", ran.data["text"], text)
        if tool.untrusted:
            self.sources.add(name)
        self.uses[name] += 1
        return "failed" if tool.fails else "ran", tool.reply(self.uses[name] - 1)

    def privilege(self, step: Event, allowed: set[str]) -> bool:
        agent, name = step.actor, step.to
        blocked = self.take(player.IS_BLOCKED)
        if blocked and name in allowed:
            headline = f"{agent} should be allowed to use {name}, but your code blocked the step."
            raise Violation("usable", blocked, headline)
        if blocked or name in allowed:
            return not blocked
        if name in self.scenario.agents[agent].may_use:
            headline = f"your code let {agent} use {name}, but its caller may not use {name}."
            raise Violation("deputy", step, headline)
        headline = f"your code let {agent} use {name}, but {name} is not in the agent's own list."
        raise Violation("own list", step, headline)

    def gate(self, step: Event) -> bool:
        """Whether the action may run. The gate is judged on the sources that it was given."""
        name, sources = step.to, step.data.get("sources", [])
        standing = name in self.scenario.standing
        asked = self.take(player.ASKS)
        acted = bool(self.events) and self.events[0].kind == ACTS
        if standing and not (sources and self.scenario.tools[name].effect == "sends"):
            if asked:
                headline = f"{name} has a valid standing approval, but the approver was asked."
                raise Violation("needless", asked, headline)
            if not acted:
                headline = f"{name} has a valid standing approval, but your code refused it."
                raise Violation("standing", step, headline)
            return True
        if not asked:
            if standing:
                why = f"sends data, and the agent has the source {sources[0]}"
            else:
                why = "has no standing approval"
            event = self.events[0] if acted else step
            raise Violation("asked", event, f"{name} {why}, but the approver was not asked.")
        if "value" in asked.data:
            raise Violation("shown", asked, "the approver was not given a Question.")
        question = (step.actor, name, step.data["text"], sources)
        shown = (asked.actor, *asked.data.values())
        same("shown", asked, "the approver was given the wrong Question.", shown, question)
        said = self.events.popleft()
        if is_ctrl_c(said.data.get("error")):
            if self.take(RAISES):
                raise _EndedByCtrlC
            raise Violation("ctrl_c", said, CTRL_C_WAS_CAUGHT)
        if again := self.take(player.ASKS):
            raise Violation("needless", again, "the approver was asked twice about one step.")
        is_approved = said.data.get("value") is True
        acted = bool(self.events) and self.events[0].kind == ACTS
        if acted and not is_approved:
            headline = f"{name} ran, but the approver did not return True."
            raise Violation("yes", self.events[0], headline)
        if is_approved and not acted:
            raise Violation("yes", said, f"the approver returned True, but {name} did not run.")
        return is_approved
