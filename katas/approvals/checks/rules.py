"""Judges the recorded events. Each save must be an arrow of the README's state diagram.

A rule's id starts with the method that was at work, as in "settle.stale_propagates".
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from harness.events import ACTS, CALLS, RAISES, RETURNS, Event, Log
from harness.loop.wording import mentions
from harness.players.approver import WHY_NOT_TRUTH, is_truthy
from harness.rules import Rule, Violation, by_part
from harness.text import contrast, quote, shorten
from katas.approvals.checks.scenario import Scenario
from katas.approvals.checks.stubs import DIES, FAILS, HOLDS, LOADS, REPLIES, SAVES, SAYS, TOO_LATE
from katas.approvals.checks.stubs import Snapshot as Run
from katas.approvals.store import Stale, Step

WAITS_AS = {"resume": "paused", "perform": "paused", "settle": "outcome_unknown"}

_RULES = {
    "that_turn_only": Rule(
        "an answer counts only for the turn that waits for it",
        "Before you change anything, compare both the saved status and the saved turn.",
    ),
    "same_copy": Rule(
        "no process overwrites another's work",
        "Don't load the run again: the save compares revisions (optimistic locking).",
    ),
    "stale_propagates": Rule(
        "Stale propagates", "Don't catch Stale, and don't try again: the other process won."
    ),
    "only_a_yes": Rule("only a yes runs an action", "Only resume with approved=True may run it."),
    "no_guess": Rule(
        "only True or False settles an outcome",
        'Python counts "no" as true. A wrong guess loses the action, or repeats it.',
    ),
    "error_text": Rule(
        "an exception's text stays out of the history",
        "It may hold a password or a customer's data, and the model reads the history.",
    ),
    "at_most_once": Rule(
        "an action runs at most once",
        'Save the run as "outcome_unknown" first. Then run the action, once.',
    ),
    "exact_step": Rule("what runs is what was approved", "Use the pending step as it is."),
    "error_propagates": Rule("an action's error propagates", "Don't catch the action's error."),
    "saves_the_next_state": Rule(
        "each save leaves the run in its next state",
        "A process may die after any save. Change only what the TODO names, and then save.",
    ),
    "model_is_told": Rule(
        "the model is told what happened", "record() writes the trace and the history."
    ),
    "model_waits": Rule(
        "the model is asked only for the next step", "Leave the model to carry_on."
    ),
    "does_its_work": Rule("the method does its work", "Only what is in the store lasts."),
    "returns_the_saved_run": Rule(
        "a run is returned as it has been saved",
        "Change and save the same object. carry_on returns the run after its further steps.",
    ),
    "no_crash": Rule("the code does not crash"),
}
RULES, TODOS = by_part({1: "pause", 2: "resume", 3: "perform", 4: "settle"}, _RULES)
RULES |= {f"{given}.{name}": _RULES[name] for given in ("start", "carry_on") for name in _RULES}


@dataclass
class Request:
    """One move of one process, and how far it has come."""

    process: str
    method: str
    turn: int
    yes: bool  # approved, or happened.
    inside: list[str]  # The methods at work, outermost first.
    truthy: bool = False  # The answer is no yes, but Python counts it as true.
    is_unclear: bool = False  # `happened` is neither True nor False.
    in_time: bool = True  # At its start, the run was waiting for it.
    overtaken: bool = False  # Another process has saved since then.
    copy: Run | None = None  # What it last loaded or saved.
    step: Step | None = None  # The model's, until its turn is saved.
    asked_about: Run | None = None
    claim: Run | None = None  # Its own save as "outcome_unknown".
    acted: bool = False
    result: str | None = None
    done: bool = False  # The result, the refusal or the settlement is saved.
    errors: list[Event] = field(default_factory=list)  # These must propagate.

    def is_awaited_by(self, run: Run) -> bool:
        return (run.status, run.turns) == (WAITS_AS.get(self.method), self.turn)

    @property
    def may_act(self) -> bool:
        return self.yes and self.method != "settle"


def judge(scenario: Scenario, log: Log) -> None:
    Judge(scenario, log).read_all()


def _same(one: Run, other: Run) -> bool:
    """But for the revision, and for lines that `other` adds to the history."""
    return one[:6] == other[:6] and other.history[: len(one.history)] == one.history


class Judge:
    event: Event

    def __init__(self, scenario: Scenario, log: Log) -> None:
        self.scenario = scenario
        self.log = log
        self.versions: list[Run] = []  # What the store has held, by revision.
        self.requests: list[Request] = []  # The last is at work, and the others wait.

    def read_all(self) -> None:
        readers: dict[str, Callable[[], object]] = {
            HOLDS: lambda: self.versions.append(self.value),
            CALLS: self.calls,
            LOADS: self.loads,
            SAVES: self.saves,
            SAYS: self.model_is_asked,
            ACTS: self.acts,
            REPLIES: self.replies,
            TOO_LATE: lambda: self.request.errors.append(self.event),
            FAILS: lambda: self.request.errors.append(self.event),
            RETURNS: self.returns,
            RAISES: self.raises,
            DIES: self.requests.pop,
        }
        for event in self.log.events:
            if reader := readers.get(event.kind):
                self.event = event
                reader()

    @property
    def request(self) -> Request:
        return self.requests[-1]

    @property
    def value(self) -> Any:
        return self.event.data["value"]

    def broke(self, rule: str, what: str, *details: str) -> NoReturn:
        method = self.request.inside[-1]
        raise Violation(f"{method}.{rule}", self.event, f"{method} {what}", details)

    def calls(self) -> None:
        process, method, data = self.event.actor, self.event.to, self.event.data
        if self.requests and self.request.process == process:
            if method == "perform":
                self.hands_to_perform(data["run"])
            self.request.inside.append(method)
            return
        turn = self.versions[-1].turns if method == "perform" else data.get("turn", 0)
        yes = data.get("approved", data.get("happened", True)) is True
        request = Request(process, method, turn, yes and method in WAITS_AS, [method])
        request.truthy = is_truthy(data.get("approved"))
        request.is_unclear = not isinstance(data.get("happened", True), bool)
        request.in_time = method not in WAITS_AS or request.is_awaited_by(self.versions[-1])
        self.requests.append(request)

    def hands_to_perform(self, run: Run) -> None:
        request = self.request
        self.may_go_on("calls perform")
        if not request.may_act:
            self.without_a_yes("calls perform")
        if request.acted:
            self.broke("at_most_once", "calls perform for an action that has run already.")
        loaded = self.versions[min(run.revision, len(self.versions) - 1)]
        if not (request.is_awaited_by(loaded) or request.claim):
            self.too_late(f"calls perform with {loaded}")
        self.compare(run._replace(status=loaded.status), loaded, "calls perform with")
        if self.scenario.starter_perform:
            request.claim = loaded

    def without_a_yes(self, what: str) -> NoReturn:
        why = [WHY_NOT_TRUTH] if self.request.truthy else []
        self.broke("only_a_yes", f"{what}, but it was given no approval.", *why)

    def loads(self) -> None:
        self.request.copy = self.value

    def guesses(self, what: str) -> NoReturn:
        should = "It should raise TypeError and change nothing."
        self.broke("no_guess", f"{what}, but `happened` is neither True nor False. {should}")

    def may_go_on(self, what: str) -> None:
        if self.request.is_unclear:
            self.guesses(what)
        if any(event.kind == TOO_LATE for event in self.request.errors):
            self.broke("stale_propagates", f"{what} after store.save raised Stale. It should stop.")

    def too_late(self, what: str) -> NoReturn:
        request = self.request
        if request.in_time:
            cause = "another process had moved the run on. It should raise Stale."
            self.broke("same_copy", f"{what}, but {cause}")
        wanted = f"{WAITS_AS[request.method]} at turn {request.turn}"
        cause = f"It should raise Stale and change nothing, as the run is not {wanted}."
        self.broke("that_turn_only", f"{what}. {cause}")

    def model_is_asked(self) -> None:
        request = self.request
        self.may_go_on("asks the model")
        if not (request.in_time or request.done):
            self.too_late("asks the model")
        running = request.copy and request.copy.status == "running"
        if not running or request.step or request.inside[-1] in ("pause", "perform"):
            self.broke("model_waits", "asks the model, but it is not the model's turn.")
        request.step, request.asked_about = self.value, request.copy

    def acts(self) -> None:
        request, name, text = self.request, self.event.actor, self.event.data["text"]
        shown = shorten(name, 40)
        self.may_go_on(f"runs {shown}")
        if not request.may_act or request.inside[-1] == "pause":
            self.without_a_yes(f"runs {shown}")
        if request.acted:
            self.broke("at_most_once", f"runs {shown} a second time for one yes.")
        if not request.claim:
            self.acts_unclaimed(shown)
        if (result := ("act", name, text)) != (approved := request.claim.pending):
            details = contrast(Step(*result), approved)
            self.broke("exact_step", "runs another step than the one that was approved.", *details)
        request.acted = True

    def acts_unclaimed(self, name: str) -> NoReturn:
        request, stored = self.request, self.versions[-1]
        if not request.is_awaited_by(stored) and (request.overtaken or not request.in_time):
            self.too_late(f"runs {name}")
        cause = f'the store said "{stored.status}", and not "outcome_unknown".'
        acts = self.log.of(ACTS)
        if len(acts) > sum(step.kind == "act" for step in self.scenario.steps):
            self.event = acts[-1]
            self.broke("at_most_once", f"ran {name} twice. While it ran, {cause}")
        self.broke("at_most_once", f"ran {name} while {cause}")

    def replies(self) -> None:
        request = self.request
        if request.acted and request.result is None:
            request.result = self.event.data["text"]
        elif request.step is None or request.step.kind != "call":
            self.broke("exact_step", "runs a specialist that the model did not call.")

    def saves(self) -> None:
        before, after = self.versions[-1], self.value
        self.versions.append(after)
        for request in self.requests:
            request.overtaken |= request.process != self.event.actor
        if self.requests and self.request.process == self.event.actor:
            self.may_go_on("saves")
            self.check_added_lines(after.history[len(before.history) :])
            self.check_save(before, after)
            self.request.copy = after

    def check_added_lines(self, lines: Sequence[str]) -> None:
        for event in self.request.errors:
            for text in event.data["error"].args:
                if any(text in str(line) for line in lines):
                    what = f"saves {quote(text, 60)}, the text of an exception, in the history."
                    self.broke("error_text", what)

    def check_save(self, before: Run, after: Run) -> None:
        """What a save may change depends on how far its request has got."""
        request = self.request
        if request.step and request.asked_about:
            self.check_models_turn(request.step, request.asked_about, before, after)
            return
        has_nothing_to_settle = request.done or request.method not in WAITS_AS
        is_first_change = not (has_nothing_to_settle or request.claim)
        if is_first_change and not request.is_awaited_by(before):
            self.too_late(f"saves over {before}")
        if _same(before, after):
            return  # A spare save does no harm.
        if has_nothing_to_settle:
            self.check_late_save(before, after)
        elif request.claim:
            self.check_result(request.claim, before, after)
        else:
            self.check_first_change(before, after)

    def check_late_save(self, before: Run, after: Run) -> None:
        """The only change that is left to make is to end a run whose budget is used up."""
        is_used_up = before.status == "running" and len(before.trace) >= before.max_turns
        if not (is_used_up and after.status == "budget_exhausted"):
            self.compare(after, before, "saves once more, and saves")

    def check_first_change(self, before: Run, after: Run) -> None:
        request = self.request
        if request.may_act:  # resume() with a yes claims the action before it runs it.
            self.compare(after, before._replace(status="outcome_unknown"), "first saves")
            request.claim = after
        elif request.method == "resume":  # With a no.
            self.check_record("denied", before, after)
        elif request.yes:  # settle(), for an action that has happened.
            self.check_record("ran", before, after)
        else:  # settle(), for one that has not. The run waits for approval again.
            self.compare(after, before._replace(status="paused"), "saves")
            request.done = True

    def check_models_turn(self, step: Step, loaded: Run, before: Run, after: Run) -> None:
        if not _same(loaded, before):
            self.broke("same_copy", f"saves over {before}, which is another process's work.")
        if step.kind == "act":
            paused = before._replace(status="paused", turns=before.turns + 1, pending=step)
            self.compare(after, paused, "saves")
        self.request.step = None

    def check_result(self, claim: Run, before: Run, after: Run) -> None:
        result = self.request.result
        if not _same(claim, before):
            self.too_late(f"saves over {before}")
        if result is None:
            when = "after the action raised" if self.request.errors else "before the action ran"
            self.compare(after, claim, f"saves, {when},")
            return
        added = self.check_record("ran", before, after)
        if not mentions(added, result):
            details = f"the result was  {quote(result, 80)}", f"history gained  {quote(added, 80)}"
            self.broke("model_is_told", "does not record the action's whole result.", *details)

    def check_record(self, outcome: str, before: Run, after: Run) -> str:
        """Gives what the history gained."""
        name = before.pending.name if before.pending else ""
        trace = (*before.trace, (outcome, name))
        self.compare(after, before._replace(status="running", pending=None, trace=trace), "saves")
        added = "\n".join(after.history[len(before.history) :])
        details = f"history gained  {quote(added, 80) if added else 'nothing'}"
        if not (added and mentions(added, name)):
            self.broke("model_is_told", f"tells the model nothing about {quote(name)}.", details)
        if outcome == "denied" and not added.replace(name, "", 1).strip(": \n"):
            self.broke("model_is_told", "gives the model no words about the refusal.", details)
        self.request.done = True
        return added

    def compare(self, run: Run, expected: Run, does: str) -> None:
        for name, value, right in zip(Run._fields[:6], run, expected, strict=False):
            if value != right:
                what = "pending step" if name == "pending" else name
                details = contrast(value, right, 88)
                self.broke("saves_the_next_state", f"{does} a run with the wrong {what}.", *details)
        if not (_same(expected, run) and all(isinstance(line, str) for line in run.history)):
            details = contrast(list(run.history), list(expected.history), 88)
            what = f"{does} a run whose history is damaged. It may only gain lines of text."
            self.broke("saves_the_next_state", what, *details)

    def returns(self) -> None:
        request = self.request
        method = request.inside[-1]
        if request.is_unclear:
            self.guesses("returns")
        if request.errors:
            self.swallowed("returns")
        if method == "pause":
            if request.step:
                self.broke("does_its_work", 'returns, but has not saved the run as "paused".')
            self.check_returned("leaves carry_on with")
        elif method in WAITS_AS and not request.done:
            if not request.in_time or (request.overtaken and not request.claim):
                self.too_late("returns")
            self.broke("does_its_work", f"returns, but has not {self.work_left()}.")
        if method not in ("pause", "perform"):
            self.check_returned("returns")
        self.leave()

    def work_left(self) -> str:
        request = self.request
        if request.may_act:
            return "saved the action's result" if request.acted else "run the approved action"
        if request.method == "resume":
            return 'saved the step as "denied"'
        return 'saved the step as "ran"' if request.yes else 'saved the run as "paused" again'

    def check_returned(self, does: str) -> None:
        run, request = self.value, self.request
        if not isinstance(run, Run):
            self.broke("returns_the_saved_run", f"returns {quote(run)}, and not the saved run.")
        stored = self.versions[-1]
        if run not in (self.versions if request.overtaken else [stored]):
            name = next(name for name in Run._fields if getattr(run, name) != getattr(stored, name))
            details = contrast(getattr(run, name), getattr(stored, name), 88)
            what = f"{does} a run whose {name} is not what the store holds."
            self.broke("returns_the_saved_run", what, *details)
        if run.status == "running" and not request.overtaken:
            self.broke("does_its_work", 'returns a run that is "running". It should carry on.')

    def raises(self) -> None:
        request, error = self.request, self.event.data["error"]
        raised = shorten(f"raises {type(error).__name__}: {error}".removesuffix(": "), 120)
        if request.is_unclear:
            if not isinstance(error, TypeError):
                self.guesses(f"raises {type(error).__name__}")
        elif request.errors:
            if not isinstance(error, type(request.errors[-1].data["error"])):
                self.swallowed(f"raises {type(error).__name__}")
        elif not isinstance(error, Stale):
            if not (request.in_time or request.done):
                self.too_late(f"raises {type(error).__name__}")
            self.broke("no_crash", raised)
        elif request.in_time and not request.overtaken:
            what = "raises Stale, but the run was waiting for it, and no other process has saved."
            self.broke("that_turn_only", what)
        self.leave()

    def swallowed(self, does: str) -> NoReturn:
        cause = self.request.errors[-1]
        rule = "stale_propagates" if cause.kind == TOO_LATE else "error_propagates"
        source = "store.save" if cause.kind == TOO_LATE else "the action"
        kind = type(cause.data["error"]).__name__
        self.broke(rule, f"{does}, but the {kind} from {source} should propagate.")

    def leave(self) -> None:
        self.request.inside.pop()
        if not self.request.inside:
            self.requests.pop()
