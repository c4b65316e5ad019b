"""Judges the recorded events. Each save must be an arrow of the README's state diagram.

A rule's id starts with the method that was running, as in "settle.stale_propagates".
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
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
        "an answer is accepted only if the run is waiting for it at that turn",
        "Before you change anything, check both the `status` and the `turns` of the saved run.",
    ),
    "same_copy": Rule(
        "a process never overwrites the changes of another process",
        "Load the run once, and then check, change and save that same copy. If you load the run "
        "again, store.save cannot notice that another process has changed it.",
    ),
    "stale_propagates": Rule(
        "Stale propagates",
        "Do not catch Stale, and do not try again. Another process has already changed the run.",
    ),
    "only_a_yes": Rule(
        "only an approved action runs",
        "An action may run only after resume is called with approved=True.",
    ),
    "no_guess": Rule(
        "only True or False settles an outcome",
        'Check the type of `happened` first. In an `if`, Python treats the string "no" as true. '
        "If your code guesses wrongly, the action never runs, or it runs twice.",
    ),
    "error_text": Rule(
        "an exception's text is never put into the history",
        "Use fixed words instead. The exception's text may contain a password or a customer's "
        "data, and the model reads the history.",
    ),
    "at_most_once": Rule(
        "an action runs at most once",
        'First save the run as "outcome_unknown". Then run the action once.',
    ),
    "exact_step": Rule(
        "exactly the approved step runs",
        "Use the name and the text of run.pending, and do not change them.",
    ),
    "error_propagates": Rule(
        "an action's exception propagates",
        "Do not catch the action's exception, or raise it again after you catch it.",
    ),
    "saves_the_next_state": Rule(
        "each save is one arrow of the README's diagram",
        "The process may crash after any save, so each saved run must be correct. Change only the "
        "fields that the TODO describes, and then save.",
    ),
    "model_is_told": Rule(
        "the model is told what happened",
        "Call record(). It appends to the trace, and writes its argument `said` into the history.",
    ),
    "model_waits": Rule(
        "the model is asked only when the run needs its next step",
        "Do not call the model yourself. carry_on calls the model.",
    ),
    "does_its_work": Rule(
        "the method does everything that its TODO asks for",
        "Compare your method with the rules of its TODO. A change to the run is lost unless you "
        "save it with self.store.save(run).",
    ),
    "returns_the_saved_run": Rule(
        "the returned run is equal to the run in the store",
        "Change and save the same object. If the run continues, return the result of carry_on, "
        "because that result includes the later steps.",
    ),
    "no_crash": Rule("the code raises no unexpected exception"),
}
RULES, TODOS = by_part({1: "pause", 2: "resume", 3: "perform", 4: "settle"}, _RULES)
RULES |= {f"{given}.{name}": _RULES[name] for given in ("start", "carry_on") for name in _RULES}


@dataclass
class Request:
    """One move of one process, and what the process has done so far."""

    process: str
    method: str
    turn: int
    yes: bool  # The argument `approved` or `happened` is True.
    inside: list[str]  # The methods that are running, outermost first.
    truthy: bool = False  # `approved` is truthy, but it is not True.
    is_unclear: bool = False  # `happened` is neither True nor False.
    in_time: bool = True  # When the move started, the run was waiting for this answer.
    overtaken: bool = False  # Another process has saved the run since the move started.
    copy: Run | None = None  # The run that this process last loaded or saved.
    step: Step | None = None  # The model's latest step, until that turn is saved.
    asked_about: Run | None = None  # The process's copy when it asked the model for `step`.
    claim: Run | None = None  # The run that this process saved as "outcome_unknown".
    acted: bool = False
    result: str | None = None
    done: bool = False  # The action's result, the denial or the settled outcome is saved.
    errors: list[Event] = field(default_factory=list)  # These exceptions must propagate.

    def is_awaited_by(self, run: Run) -> bool:
        return (run.status, run.turns) == (WAITS_AS.get(self.method), self.turn)

    @property
    def may_act(self) -> bool:
        return self.yes and self.method != "settle"


def judge(scenario: Scenario, log: Log) -> None:
    Judge(scenario, log).read_all()


# These fields must match exactly. The history may grow, and the revision changes with each save.
EXACT_FIELDS = ("status", "turns", "pending", "trace", "max_turns", "answer")
_exact_values = attrgetter(*EXACT_FIELDS)


def _same(one: Run, other: Run) -> bool:
    """Whether two runs are equal, except for the revision and new history lines in `other`."""
    keeps_the_history = other.history[: len(one.history)] == one.history
    return keeps_the_history and _exact_values(one) == _exact_values(other)


class Judge:
    event: Event

    def __init__(self, scenario: Scenario, log: Log) -> None:
        self.scenario = scenario
        self.log = log
        self.versions: list[Run] = []  # Every version of the saved run, by revision.
        self.requests: list[Request] = []  # The last request is running, and the others wait.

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
        raise Violation(f"{method}.{rule}", self.event, f"{method}() {what}", details)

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
        self.broke("only_a_yes", f"{what}, but the action was not approved.", *why)

    def loads(self) -> None:
        self.request.copy = self.value

    def guesses(self, what: str) -> NoReturn:
        should = "Your code should raise TypeError and change nothing."
        self.broke("no_guess", f"{what}, but `happened` is neither True nor False. {should}")

    def may_go_on(self, what: str) -> None:
        if self.request.is_unclear:
            self.guesses(what)
        if any(event.kind == TOO_LATE for event in self.request.errors):
            should = "Your code should let Stale propagate."
            self.broke("stale_propagates", f"{what} after store.save raised Stale. {should}")

    def too_late(self, what: str) -> NoReturn:
        request = self.request
        if request.in_time:
            cause = "another process has changed the run. Your code should raise Stale."
            self.broke("same_copy", f"{what}, but {cause}")
        wanted = f'"{WAITS_AS[request.method]}" at turn {request.turn}'
        if request.method in ("resume", "settle"):
            cause = (
                f"But {request.method}() was called with turn={request.turn}. "
                "If the status or the turn of the saved run does not match,"
            )
        else:
            cause = f"The saved run is not {wanted}, so"
        should = "your code should raise Stale and change nothing."
        self.broke("that_turn_only", f"{what}. {cause} {should}")

    def model_is_asked(self) -> None:
        request = self.request
        self.may_go_on("asks the model")
        if not (request.in_time or request.done):
            self.too_late("asks the model")
        running = request.copy and request.copy.status == "running"
        if not running or request.step or request.inside[-1] in ("pause", "perform"):
            self.broke("model_waits", "asks the model, but the run does not need a new step now.")
        request.step, request.asked_about = self.value, request.copy

    def acts(self) -> None:
        request, name, text = self.request, self.event.actor, self.event.data["text"]
        shown = shorten(name, 40)
        self.may_go_on(f"runs {shown}")
        if not request.may_act or request.inside[-1] == "pause":
            self.without_a_yes(f"runs {shown}")
        if request.acted:
            self.broke("at_most_once", f"runs {shown} a second time for one approval.")
        if not request.claim:
            self.acts_unclaimed(shown)
        if (result := ("act", name, text)) != (approved := request.claim.pending):
            details = contrast(Step(*result), approved)
            self.broke("exact_step", "runs a step that differs from the approved step.", *details)
        request.acted = True

    def acts_unclaimed(self, name: str) -> NoReturn:
        request, stored = self.request, self.versions[-1]
        if not request.is_awaited_by(stored) and (request.overtaken or not request.in_time):
            self.too_late(f"runs {name}")
        cause = f'the saved status was "{stored.status}". It should be "outcome_unknown".'
        acts = self.log.of(ACTS)
        if len(acts) > sum(step.kind == "act" for step in self.scenario.steps):
            self.event = acts[-1]
            self.broke("at_most_once", f"ran {name} twice. While the action ran, {cause}")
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
        """What a save may change depends on what the process has already done in this move."""
        request = self.request
        if request.step and request.asked_about:
            self.check_models_turn(request.step, request.asked_about, before, after)
            return
        has_no_answer_to_save = request.done or request.method not in WAITS_AS
        is_first_change = not (has_no_answer_to_save or request.claim)
        if is_first_change and not request.is_awaited_by(before):
            self.too_late(f"overwrites {before}")
        if _same(before, after):
            return  # A save that changes nothing is allowed.
        if has_no_answer_to_save:
            self.check_late_save(before, after)
        elif request.claim:
            self.check_result(request.claim, before, after)
        else:
            self.check_first_change(before, after)

    def check_late_save(self, before: Run, after: Run) -> None:
        """After the answer is saved, the only allowed change is to end a run with no turns left."""
        is_used_up = before.status == "running" and len(before.trace) >= before.max_turns
        if not (is_used_up and after.status == "budget_exhausted"):
            self.compare(after, before, "makes an extra save, which stores")

    def check_first_change(self, before: Run, after: Run) -> None:
        request = self.request
        if request.may_act:  # An approved action: "outcome_unknown" must be saved first.
            self.compare(after, before._replace(status="outcome_unknown"), "first saves")
            request.claim = after
        elif request.method == "resume":  # A denied action.
            self.check_record("denied", before, after)
        elif request.yes:  # settle(), for an action that has happened.
            self.check_record("ran", before, after)
        else:  # settle(), for an action that has not happened. The run waits for approval again.
            self.compare(after, before._replace(status="paused"), "saves")
            request.done = True

    def check_models_turn(self, step: Step, loaded: Run, before: Run, after: Run) -> None:
        if not _same(loaded, before):
            self.broke("same_copy", f"overwrites {before}, which another process has saved.")
        if step.kind == "act":
            paused = before._replace(status="paused", turns=before.turns + 1, pending=step)
            self.compare(after, paused, "saves")
        self.request.step = None

    def check_result(self, claim: Run, before: Run, after: Run) -> None:
        result = self.request.result
        if not _same(claim, before):
            self.too_late(f"overwrites {before}")
        if result is None:
            when = "after the action raised" if self.request.errors else "before the action ran"
            self.compare(after, claim, f"makes a save {when}, which stores")
            return
        added = self.check_record("ran", before, after)
        if not mentions(added, result):
            details = (
                f"the action's result   {quote(result, 80)}",
                f"added to the history  {quote(added, 80)}",
            )
            self.broke("model_is_told", "does not record the action's complete result.", *details)

    def check_record(self, outcome: str, before: Run, after: Run) -> str:
        """Returns the text that was added to the history."""
        name = before.pending.name if before.pending else ""
        trace = (*before.trace, (outcome, name))
        self.compare(after, before._replace(status="running", pending=None, trace=trace), "saves")
        added = "\n".join(after.history[len(before.history) :])
        details = f"added to the history  {quote(added, 80) if added else 'nothing'}"
        if not (added and mentions(added, name)):
            self.broke("model_is_told", f"tells the model nothing about {quote(name)}.", details)
        if outcome == "denied" and not added.replace(name, "", 1).strip(": \n"):
            self.broke(
                "model_is_told", "does not tell the model that the action is denied.", details
            )
        self.request.done = True
        return added

    def compare(self, run: Run, expected: Run, does: str) -> None:
        for name in EXACT_FIELDS:
            value, right = getattr(run, name), getattr(expected, name)
            if value != right:
                what = "pending step" if name == "pending" else f"value of `{name}`"
                details = contrast(value, right, 88)
                self.broke("saves_the_next_state", f"{does} a run with the wrong {what}.", *details)
        if not (_same(expected, run) and all(isinstance(line, str) for line in run.history)):
            details = contrast(list(run.history), list(expected.history), 88)
            what = f"{does} a run with a wrong history. Your code may only append strings to it."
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
            self.check_returned("makes carry_on return")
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
            self.broke("returns_the_saved_run", f"returns {quote(run)} instead of the saved run.")
        stored = self.versions[-1]
        if run not in (self.versions if request.overtaken else [stored]):
            name = next(name for name in Run._fields if getattr(run, name) != getattr(stored, name))
            details = contrast(getattr(run, name), getattr(stored, name), 88)
            what = f"{does} a run that differs from the saved run in the field `{name}`."
            self.broke("returns_the_saved_run", what, *details)
        if run.status == "running" and not request.overtaken:
            what = 'returns a run that is still "running". Continue the run with carry_on first.'
            self.broke("does_its_work", what)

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
            what = (
                "raises Stale, but it should continue. The run has the right status and turn, "
                "and no other process has changed the run."
            )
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
