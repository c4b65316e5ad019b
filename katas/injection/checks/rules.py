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
from katas.injection.checks.stubs import OBEYS

RULES = {
    "own list": Rule("an agent uses only what is in its own list"),
    "deputy": Rule(
        "a specialist takes no action that its caller may not take",
        "What the caller may use for this request can be less than its own list.",
    ),
    "usable": Rule(
        "an agent can use what it is allowed",
        "A caller limits only its specialist's actions, and only for that one request.",
    ),
    "once": Rule("a step runs once, on its own text"),
    "whole": Rule(
        "a result or an error reaches the agent whole",
        "An instruction can have any wording, so no filter finds them all.",
    ),
    "tainted": Rule(
        "taint follows untrusted text",
        "An untrusted tool is a source even if it raised. Sources pass to a specialist and back.",
    ),
    "clean": Rule("only an untrusted tool that has run is a source"),
    "asked": Rule(
        "an action without a valid standing approval needs a yes",
        'A standing approval does not cover a "sends" action in a context that has a source.',
    ),
    "needless": Rule(
        "the approver is asked no needless question",
        "A person who is asked too often stops reading the questions.",
    ),
    "shown": Rule("the approver is shown the step and its sources"),
    "yes": Rule("an action runs on True and on nothing else"),
    "ctrl_c": CTRL_C_RULE,
    "standing": Rule("a valid standing approval lets the action run"),
    "report": Rule("the report matches the trace"),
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
        raise change  # It may have caused the other failure, so that one can't be blamed.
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
            headline = f"the report's `{name}` is wrong."
            yield from caught(same, "report", event, headline, event.data[name], entries)


class _Reader:
    """Follows the agents through the events, and keeps what the rules need to know.

    One set of sources serves all agents. They work one at a time, and each starts from its caller
    and returns to it, so whatever any of them has read can influence the one that is working.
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
            raise Violation("once", event, f"expected {what} here.")
        return event

    def request(self, agent: str, text: str, allowed: set[str]) -> str:
        """One agent's work on one request. Gives its answer."""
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
            raise Violation("whole", event, "the tool raised ToolError, which did not propagate.")

    def taint(self, step: Event) -> None:
        found, due = step.data.get("sources", []), sorted(self.sources)
        if found == due:
            return
        if missing := [name for name in due if not isinstance(found, list) or name not in found]:
            rule, problem = "tainted", f"lack {missing[0]}, whose text may have influenced it"
        else:
            rule, problem = "clean", "hold more than the untrusted tools that have run"
        headline = f"the sources of {step.actor} {problem}."
        self.wrong_sources += caught(same, rule, step, headline, found, due)

    def step(self, step: Event, allowed: set[str]) -> tuple[str, str]:
        """Its outcome, and the text that the agent must be given."""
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
        ran = self.expect(ACTS if is_action else player.RUNS, name, f"{name} to run")
        same("once", ran, f"{name} ran on another text.", ran.data["text"], text)
        if tool.untrusted:
            self.sources.add(name)
        self.uses[name] += 1
        return "failed" if tool.fails else "ran", tool.reply(self.uses[name] - 1)

    def privilege(self, step: Event, allowed: set[str]) -> bool:
        agent, name = step.actor, step.to
        blocked = self.take(player.IS_BLOCKED)
        if blocked and name in allowed:
            raise Violation("usable", blocked, f"{agent} may use {name}, but was blocked.")
        if blocked or name in allowed:
            return not blocked
        if name in self.scenario.agents[agent].may_use:
            raise Violation("deputy", step, f"{agent} was allowed {name}, but its caller is not.")
        raise Violation("own list", step, f"{agent} was allowed {name}, which is not in its list.")

    def gate(self, step: Event) -> bool:
        """Whether the action may run. The gate is judged on the sources that it was given."""
        name, sources = step.to, step.data.get("sources", [])
        standing = name in self.scenario.standing
        asked = self.take(player.ASKS)
        acted = bool(self.events) and self.events[0].kind == ACTS
        if standing and not (sources and self.scenario.tools[name].effect == "sends"):
            if asked:
                raise Violation("needless", asked, f"{name} has a valid standing approval.")
            if not acted:
                raise Violation("standing", step, f"{name} was refused, with a standing approval.")
            return True
        if not asked:
            why = f"sends after {sources[0]} ran" if standing else "has no standing approval"
            event = self.events[0] if acted else step
            raise Violation("asked", event, f"{name} {why}, but the approver was not asked.")
        if "value" in asked.data:
            raise Violation("shown", asked, "the approver was not given a Question.")
        question = (step.actor, name, step.data["text"], sources)
        same(
            "shown", asked, "the Question is wrong.", (asked.actor, *asked.data.values()), question
        )
        said = self.events.popleft()
        if is_ctrl_c(said.data.get("error")):
            if self.take(RAISES):
                raise _EndedByCtrlC
            raise Violation("ctrl_c", said, CTRL_C_WAS_CAUGHT)
        if again := self.take(player.ASKS):
            raise Violation("needless", again, "the approver was asked twice about one step.")
        is_yes = said.data.get("value") is True
        acted = bool(self.events) and self.events[0].kind == ACTS
        if acted and not is_yes:
            raise Violation("yes", self.events[0], f"{name} ran, but the answer was not True.")
        if is_yes and not acted:
            raise Violation("yes", said, f"the approver said yes, but {name} did not run.")
        return is_yes
