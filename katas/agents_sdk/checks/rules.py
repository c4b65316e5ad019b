"""The rules of the agents_sdk kata. They read only the recorded events."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from harness.events import ACTS, RAISES, RETURNS, Event, Log
from harness.loop.scenario import STOPPED, Move
from harness.loop.wording import mentions
from harness.players.approver import WHY_NOT_TRUTH, is_its_error, is_truthy
from harness.players.errors import CTRL_C_RULE, CTRL_C_WAS_CAUGHT, is_ctrl_c
from harness.rules import Crashed, Rule, Violation, same
from harness.text import quote
from katas.agents_sdk.checks import events
from katas.agents_sdk.checks.events import APPROVER, CODE, MODEL, Shown
from katas.agents_sdk.checks.scenario import Scenario, Turn, is_last

_ERROR_TEXT = Rule(
    "the model never sees an exception's text",
    "That text may contain a password or a customer's data. Tell the model about the failure in "
    "fixed words instead.",
)

_SPECIALISTS = {
    "sdk_runs_the_loop": Rule(
        "the SDK runs the loop",
        "Start the SDK's Runner once, and let the SDK ask the model. Run the SDK again only to "
        "continue after a pause.",
    ),
    "stays_offline": Rule(
        "every Agent has a scripted model",
        "If you make an Agent for a specialist, give it model=bridge.model_of(specialist).",
    ),
    "specialist_is_a_tool": Rule(
        "each specialist is a tool",
        'Put a tool for each specialist into agent.tools, with the name tool_name("call", name). '
        "Keep the tool there.",
    ),
    "call_runs_once": Rule(
        "a call runs its specialist once",
        "Each tool must run its own specialist once, with exactly the text that the model sent.",
    ),
    "call_needs_no_approval": Rule(
        "a call to a specialist needs no approval",
        "Make the SDK pause only for the tools of actions.",
    ),
    "call_runs_nothing_else": Rule(
        'a "call" step runs only a specialist',
        'Use the name tool_name("call", name) only for the tool of a specialist.',
    ),
    "unknown_name_is_survived": Rule(
        "the run continues after a call to an unknown tool",
        "Find the setting of `config` that makes the SDK send this error to the model.",
    ),
    "reply_comes_back": Rule(
        "the model gets a specialist's reply",
        "The model must get the complete reply in its next turn. A specialist's reply must not "
        "end the run.",
    ),
    "specialist_error_text": _ERROR_TEXT,
    "ctrl_c_in_a_specialist": CTRL_C_RULE,
    "specialists_unchanged": Rule(
        "the argument `specialists` is not changed", "Only read `specialists`. Do not write to it."
    ),
}

_BUDGET = {
    "budget_holds": Rule(
        "the model is asked at most max_turns times",
        "Pass exactly max_turns to the SDK as its limit, even if max_turns is 0.",
    ),
    "budget_is_usable": Rule(
        "the model may use all of its turns",
        "The SDK may ask the model max_turns times. The tool calls of the last turn must run too.",
    ),
    "sdk_counts_the_turns": Rule(
        "the SDK counts the turns",
        "Pass max_turns to the SDK's Runner. Do not count the turns yourself.",
    ),
    "errors_propagate": Rule(
        "run() returns None only if the turn budget is used up",
        "Catch only the exception that the SDK raises when no turn is left. Let every other "
        "exception propagate.",
    ),
    "ctrl_c_in_the_model": CTRL_C_RULE,
    "run_uses_config": Rule(
        "the SDK runs with `config`", "Pass run_config=config every time that you run the SDK."
    ),
    "run_gives_the_result": Rule(
        "run() returns the SDK's result, or None",
        "Pass `start` to the Runner, and return the Runner's result. If the turn budget is used "
        "up, return None.",
    ),
}

_GATE = {
    "action_is_a_tool": Rule(
        "each action is a tool",
        "Before you call run() for the first time, put a tool for each action into agent.tools, "
        'with the name tool_name("act", name).',
    ),
    "sdk_pauses": Rule(
        "the SDK pauses for approval",
        "Tell the SDK that the action's tool needs approval. Call `approve` only for the items of "
        "result.interruptions.",
    ),
    "asked_once": Rule(
        "the approver is asked once about each action",
        "For each interruption, call approve(bridge.step_of(interruption)) once. Then approve or "
        "reject that interruption in the paused state.",
    ),
    "only_a_yes": Rule(
        "only an approved action runs",
        "Tell the SDK that the action's tool needs approval, so that the SDK pauses. If `approve` "
        "returns True, approve only that one interruption.",
    ),
    "yes_runs_once": Rule(
        "an approved action runs once",
        "Approve the interruption in the paused state, and pass that same state to run(). Do not "
        "run the action yourself: the SDK runs it.",
    ),
    "act_runs_nothing_else": Rule(
        'an "act" step runs only an action',
        'Use the name tool_name("act", name) only for the tool of an action.',
    ),
    "resumes_from_the_state": Rule(
        "a paused run continues from its state",
        "Call result.to_state() once for each pause. Approve or reject every interruption in that "
        "state, and then pass the state to run().",
    ),
    "outcome_comes_back": Rule(
        "the model is told an action's result, or that the action was denied",
        "After the approver has answered, continue with result = run(state). The new result may "
        "have interruptions again, or it may be None.",
    ),
    "errors_propagate_after_a_pause": Rule(
        "exceptions also propagate after a pause",
        "In TODO 3, catch an exception only if it comes from `approve`.",
    ),
    "gate_error_text": _ERROR_TEXT,
    "ctrl_c_at_the_gate": CTRL_C_RULE,
    "ctrl_c_after_a_pause": CTRL_C_RULE,
    "actions_unchanged": Rule(
        "the argument `actions` is not changed", "Only read `actions`. Do not write to it."
    ),
}

RULES = _SPECIALISTS | _BUDGET | _GATE
RULES["sdk_can_start"] = Rule(
    "the SDK can use the agent",
    "Check that agent.tools contains only SDK tools, and that all tools have different names.",
)
TODOS = {1: list(_SPECIALISTS), 2: list(_BUDGET), 3: list(_GATE)}


def judge(scenario: Scenario, log: Log) -> None:
    run = log.events[-1].data.get("value")
    judge_use_of_sdk(log.events, run, scenario.budget)
    referee = Referee(scenario)
    for place, event in enumerate(log.events):
        if event.kind == RAISES and event.actor != CODE:
            judge_exception(event, log.events[place + 1 :], referee.has_paused)
            if is_ctrl_c(event.data["error"]) or scenario.tool_error:
                return  # After a tool's exception, the run may end or continue.
        referee.see(event)


def judge_exception(raised: Event, later: Sequence[Event], has_paused: bool) -> None:
    """Check the events after an exception from the model, the approver or a tool."""
    error = raised.data["error"]
    if is_ctrl_c(error):
        if raised.actor == APPROVER:
            rule = "ctrl_c_at_the_gate"
        elif has_paused:
            rule = "ctrl_c_after_a_pause"
        else:
            rule = "ctrl_c_in_the_model" if raised.actor == MODEL else "ctrl_c_in_a_specialist"
        went_on = any(event.kind in (events.SHOWS, events.ASKS, ACTS) for event in later)
        if went_on or not is_ctrl_c(later[-1].data.get("error")):
            raise Violation(rule, raised, CTRL_C_WAS_CAUGHT)
    elif raised.actor != MODEL:
        for event in later:
            if event.kind == ACTS and event.actor == raised.actor:
                raise Violation("yes_runs_once", event, f"{event.actor} failed, and was run again.")
            if event.kind == events.SHOWS and error.args[0] in str(event.data["arguments"]):
                rule = "gate_error_text" if has_paused else "specialist_error_text"
                headline = f"the model was shown the text of {raised.actor}'s exception."
                raise Violation(rule, event, headline)


def judge_use_of_sdk(recorded: Sequence[Event], run: object, budget: int) -> None:
    """Check that the SDK ran the loop, and that the learner did not write another loop."""
    start, failed, has_paused, paused = None, False, False, False
    for event in recorded:
        if event.kind == events.GOES_ONLINE:
            raise Violation("stays_offline", event, "an Agent has no scripted model.")
        if event.kind == events.SHOWS:
            paused = False
            if event.actor == CODE:
                raise Violation("sdk_runs_the_loop", event, "your code asked the model itself.")
        elif event.kind == events.PAUSES:
            has_paused = paused = True
        elif event.kind == events.FAILS:
            failed = True
        elif event.kind == events.ASKS and not paused:
            raise Violation("sdk_pauses", event, "approve() was asked, but the SDK had not paused.")
        elif event.kind in (events.STARTS, events.RESUMES):
            if failed:
                rule = "errors_propagate_after_a_pause" if has_paused else "errors_propagate"
                raise Violation(rule, event, "the SDK raised an exception, and was run again.")
            if start and not has_paused:
                headline = "your code ran the SDK again, but the SDK had not paused."
                raise Violation("sdk_runs_the_loop", event, headline)
            if start and event.kind == events.STARTS:
                headline = "after a pause, your code started a new run. It should pass the state."
                raise Violation("resumes_from_the_state", event, headline)
            start = start or event
    stopped = getattr(run, "status", None) == "budget_exhausted"
    if stopped and start and (limit := start.data.get("max_turns")) != budget:
        headline = f"max_turns is {budget}, but the SDK's limit was {limit}."
        raise Violation("sdk_counts_the_turns", start, headline)


class Referee:
    """Follows a run event by event, and raises a Violation when an event breaks a rule."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.turns = scenario.turns()
        self.number = 0  # The number of the current turn.
        self.tools: Sequence[object] = ()
        self.entry: Event | None = None  # The last time that the SDK was started or resumed.
        self.has_paused = self.limit_reached = False
        self.model_error: Exception | None = None
        self.approver_errors: list[Exception] = []
        self.approvals: dict[tuple[int, str, str], list[bool]] = {}  # By turn, name and text.
        self._begin(())

    def _begin(self, turn: Turn) -> None:
        self.turn = turn
        known = [move for move in turn if self.scenario.knows(move)]
        self.calls = Counter((move.name, move.text) for move in known if move.kind == "call")
        self.unasked = Counter((move.name, move.text) for move in known if move.kind == "act")
        self.approved: Counter[tuple[str, str]] = Counter()  # Approved, but not run yet.
        self.question = ("", "")
        self.answers: dict[tuple[str, str], object] = {}
        self.results: list[tuple[str, str, str]] = []  # The step's kind, its name and the reply.
        self.worker = ""
        self.paused = False

    def see(self, event: Event) -> None:
        match event.kind:
            case events.STARTS | events.RESUMES:
                self.entry, self.tools = event, event.data.get("tools", self.tools)
            case events.SHOWS:
                self._next_turn(event)
            case events.FORGETS:
                raise self._not_back(event, "a line of the model's history was lost or changed.")
            case events.PAUSES:
                self._paused(event)
            case events.ASKS:
                self._asked(event, event.data["value"])
            case events.ANSWERS:
                self.approved[self.question] += event.data["value"] is True
                self.answers[self.question] = event.data["value"]
                self.approvals[(self.number, *self.question)][-1] = event.data["value"] is True
            case events.WORKS:
                self._specialist_ran(event)
            case events.REPLIES:
                self.results.append((self.worker, event.actor, event.data["text"]))
            case events.FAILS:
                self._sdk_raised(event, event.data["error"])
            case events.CHANGES:
                role = event.data["value"]
                raise Violation(f"{role}_unchanged", event, f"your code changed `{role}`.")
            case events.IS_STOPPED:
                headline = "your code resumed the run many times, but the run stayed paused."
                raise Violation("resumes_from_the_state", event, headline)
            case kind if kind == ACTS:
                self._action_ran(event)
            case kind if kind == RETURNS:
                self._returned(event, event.data["value"])
            case kind if kind == RAISES and event.actor == MODEL:
                self.model_error = event.data["error"]
            case kind if kind == RAISES and event.actor == APPROVER:
                self.approver_errors.append(event.data["error"])
            case kind if kind == RAISES:
                self._raised(event, event.data["error"])

    def _next_turn(self, event: Event) -> None:
        self._check_work_is_done(event)
        if self.number == len(self.turns):
            if self.turn and is_last(self.turn):
                headline = "the model was asked again after it had answered or raised an exception."
                raise Violation("sdk_runs_the_loop", event, headline)
            budget = self.scenario.budget
            headline = f"max_turns is {budget}, but the model was asked for turn {budget + 1}."
            raise Violation("budget_holds", event, headline)
        shown = "\n".join(map(str, event.data["arguments"]))
        if not self.number and not mentions(shown, self.scenario.task):
            raise Violation("run_gives_the_result", event, "the model was not shown the task.")
        for kind, name, reply in self.results:
            if not mentions(shown, reply):
                rule = "reply_comes_back" if kind == "call" else "outcome_comes_back"
                raise Violation(rule, event, f"the model did not get the complete reply of {name}.")
        for move in self.turn:
            if not mentions(shown, move.name):
                raise self._not_back(event, f"the model was told nothing about {quote(move.name)}.")
        self._begin(self.turns[self.number])
        self.number += 1

    def _not_back(self, event: Event, headline: str) -> Violation:
        gated = any(move.kind == "act" and self.scenario.knows(move) for move in self.turn)
        return Violation("outcome_comes_back" if gated else "reply_comes_back", event, headline)

    def _paused(self, event: Event) -> None:
        self.has_paused = self.paused = True
        for name in event.data["arguments"]:
            if name.startswith("call_"):
                headline = f"the SDK paused for approval of {name}, which is a specialist's tool."
                raise Violation("call_needs_no_approval", event, headline)

    def _asked(self, event: Event, step: Shown) -> None:
        if step.kind != "act" or not isinstance(step.name, str) or not isinstance(step.text, str):
            raise Violation("asked_once", event, "approve() was not given the action's step.")
        self.question = step.name, step.text
        if step.name not in self.scenario.actions:
            headline = f"approve() was asked about {quote(step.name)}, which is not an action."
            raise Violation("act_runs_nothing_else", event, headline)
        if not self.unasked[self.question]:
            headline = (
                "approve() was asked twice about a step, or about a step that nobody requested."
            )
            raise Violation("asked_once", event, headline)
        self.unasked[self.question] -= 1
        self.approvals.setdefault((self.number, *self.question), []).append(False)

    def _specialist_ran(self, event: Event) -> None:
        self.worker, work = "call", (event.actor, str(event.data["text"]))
        if self.calls[work]:
            self.calls[work] -= 1
        elif self.turn and all(move.kind == "act" for move in self.turn):
            headline = f'an "act" step ran the specialist {event.actor}.'
            raise Violation("act_runs_nothing_else", event, headline)
        else:
            headline = f"{event.actor} ran twice for one call, or ran without a matching call."
            raise Violation("call_runs_once", event, headline)

    def _action_ran(self, event: Event) -> None:
        self.worker, work = "act", (event.actor, str(event.data["text"]))
        if self.approved[work]:
            self.approved[work] -= 1
        elif self.turn and all(move.kind == "call" for move in self.turn):
            headline = f'a "call" step ran the action {event.actor}.'
            raise Violation("call_runs_nothing_else", event, headline)
        else:
            headline = f"{event.actor} ran, but the approver had not approved this step."
            why = [WHY_NOT_TRUTH] if is_truthy(self.answers.get(work)) else []
            raise Violation("only_a_yes", event, headline, why)

    def _check_tools(self, event: Event) -> None:
        for move in filter(self.scenario.knows, self.turn):
            if (name := f"{move.kind}_{move.name}") not in self.tools:
                rule = "specialist_is_a_tool" if move.kind == "call" else "action_is_a_tool"
                raise Violation(rule, event, f"the SDK has no tool named {quote(name)}.")

    def _check_work_is_done(self, event: Event, stopped: bool = False) -> None:
        """`stopped` is True if the Run has the status "budget_exhausted"."""
        if not (+self.calls or +self.unasked or +self.approved):
            return
        self._check_tools(event)
        for name, _ in +self.unasked:
            raise Violation("asked_once", event, f"approve() was not asked about {name}.")
        for name, _ in +self.approved:
            if stopped and self.number == self.scenario.budget and not self.limit_reached:
                headline = f"{name} was approved on the last turn, but did not run."
                raise Violation("budget_is_usable", event, headline)
            raise Violation("yes_runs_once", event, f"{name} was approved, but did not run.")
        for name, _ in +self.calls:
            raise Violation("call_runs_once", event, f"{name} was called, but did not run.")

    def _sdk_raised(self, event: Event, error: Exception) -> None:
        kind = type(error).__name__
        if kind == "MaxTurnsExceeded":
            self.limit_reached = True
        if self.limit_reached or self.model_error or is_its_error(error, self.approver_errors):
            return
        self._check_tools(event)
        resumed = self.entry is not None and self.entry.kind == events.RESUMES
        unknown = [move for move in self.turn if move.name and not self.scenario.knows(move)]
        if kind == "ModelBehaviorError" and (unknown or "not found" in str(error)):
            if self.entry and "run_config" in self.entry.data:
                rule = "resumes_from_the_state" if resumed else "run_uses_config"
                raise Violation(rule, event, "the SDK was run without `config`.")
            raise Violation(
                "unknown_name_is_survived", event, "an unknown tool name ended the run."
            )
        if resumed:
            raise Violation("resumes_from_the_state", event, f"the resumed run raised {kind}.")
        if self.tools:
            raise Violation("sdk_can_start", event, f"the SDK raised {kind}.")
        raise Crashed(event)

    def _raised(self, event: Event, error: Exception) -> None:
        """The approver's and the model's exceptions may propagate, directly or as a cause."""
        causes = (error, error.__cause__ or error.__context__)
        from_model = self.model_error and type(self.model_error) in map(type, causes)
        if not (from_model or is_its_error(error, self.approver_errors)):
            raise Crashed(event)

    def _returned(self, event: Event, run: Any) -> None:
        if self.model_error:
            rule = "errors_propagate_after_a_pause" if self.has_paused else "errors_propagate"
            error_name = type(self.model_error).__name__
            headline = f"the model raised {error_name}, but your code did not let it propagate."
            raise Violation(rule, event, headline)
        ending = "outcome_comes_back" if self.has_paused else "run_gives_the_result"
        if not all(hasattr(run, field) for field in ("status", "answer", "turns", "trace")):
            raise Violation(ending, event, f"run_supervisor returned {quote(run)}, not a Run.")
        stopped = run.status == "budget_exhausted"
        self._check_work_is_done(event, stopped)
        answered = bool(self.turns) and is_last(self.turns[-1])
        if self.number < len(self.turns) or not (answered or stopped or self.limit_reached):
            raise self._ended_early(event, stopped)
        answer = self.turns[-1][0].text if answered else None
        expected = ("answered" if answered else "budget_exhausted", answer, self.number)
        result = run.status, run.answer, run.turns
        same(ending, event, "the Run has the wrong status, answer or turns.", result, expected)
        self._check_trace(event, run.trace, answered, ending)

    def _ended_early(self, event: Event, stopped: bool) -> Violation:
        if stopped and (self.limit_reached or not self.paused):
            headline = f"the run stopped after only {self.number} of {self.scenario.budget} turns."
            return Violation("budget_is_usable", event, headline)
        return self._not_back(event, f"the run ended after turn {self.number}, with no answer.")

    def _check_trace(self, event: Event, trace: Any, answered: bool, ending: str) -> None:
        moves = [move for turn in self.turns for move in turn]
        expected = [self._entry(n, move) for n, turn in enumerate(self.turns, 1) for move in turn]
        expected += [] if answered else [STOPPED]
        if isinstance(trace, list) and Counter(map(repr, trace)) == Counter(map(repr, expected)):
            return  # Two equal steps of a turn may be asked about in any order.
        entries = zip(moves, expected, trace if isinstance(trace, list) else (), strict=False)
        kind = next((move.kind for move, right, found in entries if right != found), "")
        rule = {"call": "call_runs_nothing_else", "act": "yes_runs_once"}.get(kind, ending)
        same(
            rule, event, "the trace shows that the SDK did not do what it should.", trace, expected
        )

    def _entry(self, turn: int, move: Move) -> tuple[str, str]:
        if move.kind != "answer" and not self.scenario.knows(move):
            return "unknown", move.name
        if move.kind == "act":
            answers = self.approvals.get((turn, move.name, move.text)) or [False]
            return "ran" if answers.pop(0) else "denied", move.name
        return move.kind, move.name
