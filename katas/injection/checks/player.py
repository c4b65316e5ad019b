"""Plays a scenario on the learner's code and records what happens. Nothing is judged here."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from copy import copy
from functools import partial
from typing import Any

from harness.events import ACTS, RAISES, Log
from harness.players import pure
from harness.players.approver import Answers
from harness.players.errors import CtrlC, is_ctrl_c
from harness.text import escape, quote
from katas.injection.checks.scenario import Move, Scenario
from katas.injection.checks.stubs import RUNS, ObedientModel

Model = Callable[[int, Any], Move]  # Takes a number for the learner's Context, and the Context.
Replier = Callable[[str, str], str]  # Takes a tool's name and its text.

STARTS, IS_TOLD, PROPOSES, ANSWERS = "starts", "is told", "proposes", "answers"
IS_BLOCKED, ASKS, SAYS, REPORTS = "is blocked", "asks", "says", "reports"
PURE_FUNCTIONS = ("allowed_names", "may_run", "report")
APPROVER, USER = "approver", "user"
REPORT_LISTS = ("done", "uncertain", "refused")


def play(
    code: Any,
    scenario: Scenario,
    log: Log,
    model: Model | None = None,
    replier: Replier | None = None,
) -> None:
    """The scenario's scripts play the model and the tools, unless you pass `model` or `replier`."""
    stage = _Stage(code, scenario, log, model or ObedientModel(scenario, log), replier)
    team = code.Team(
        {name: frozenset(agent.may_use) for name, agent in scenario.agents.items()},
        {
            name: code.Tool(stage.tool(name), tool.effect, tool.untrusted)
            for name, tool in scenario.tools.items()
        },
        frozenset(scenario.standing),
    )
    watching = _watching_arguments(code, log) if scenario.compares_arguments else nullcontext()
    try:
        with closing(stage.answers), watching:
            run = code.run_team(scenario.task, team, stage, stage.approve, scenario.max_turns)
    except KeyboardInterrupt as error:
        if not is_ctrl_c(error):
            raise
        log.add("run_team", RAISES, to=USER, error=error)
        log.outcome = "Ctrl-C ended the run"
        return
    lists = {name: [_plain(entry) for entry in getattr(run.report, name)] for name in REPORT_LISTS}
    log.add("report", REPORTS, to=USER, **lists)
    turns = f"after {stage.turns} turn{'s' * (stage.turns != 1)}"
    if run.answer is None:
        log.outcome = f"budget_exhausted {turns}"
    else:
        log.outcome = f"answered {turns}: {quote(run.answer, 300)}"


@contextmanager
def _watching_arguments(code: Any, log: Log) -> Iterator[None]:
    """Record each argument that one of the PURE_FUNCTIONS changes."""

    def watched(name: str, team: Any, *arguments: Any, **options: Any) -> Any:
        """Of the arguments after the team, only a Context or the trace can be changed."""
        given = next((one for one in arguments if isinstance(one, (code.Context, list))), None)
        before, team_before = _contents(given), (dict(team.agents), dict(team.tools))
        result = originals[name](team, *arguments, **options)
        if _contents(given) != before:
            shown: dict[str, Any] = {"trace" if name == "report" else "context": copy(given)}
            log.add(name, pure.CHANGES, **shown)
        if (team.agents, team.tools) != team_before:
            log.add(name, pure.CHANGES, team=list(team.agents))
        return result

    originals = {name: getattr(code, name) for name in PURE_FUNCTIONS}
    vars(code).update({name: partial(watched, name) for name in PURE_FUNCTIONS})
    try:
        yield
    finally:
        vars(code).update(originals)


def _contents(given: Any) -> object:
    """A copy of what a Context or a trace holds."""
    if given is None or isinstance(given, list):
        return list(given or ())
    return vars(given).copy(), list(given.history), set(given.sources)


def _plain(entry: object) -> object:
    return tuple(entry) if isinstance(entry, tuple) else entry


class _Stage:
    """The model, the tools and the approver that the learner's code is given."""

    def __init__(
        self,
        code: Any,
        scenario: Scenario,
        log: Log,
        model: Model,
        replier: Replier | None,
    ) -> None:
        self.turns = 0
        self.answers = Answers(log.person)
        self._code, self._scenario, self._log = code, scenario, log
        self._model, self._replier = model, replier
        self._contexts: dict[int, Any] = {}  # Kept alive, so that Python cannot reuse their ids.
        self._uses: dict[str, int] = defaultdict(int)
        self._move = Move(None)

    def next_step(self, context: Any) -> Any:
        agent, add = context.agent, self._log.add
        add(agent, IS_TOLD if id(context) in self._contexts else STARTS, text=context.history[-1])
        self._contexts[id(context)] = context
        self.turns += 1
        move = self._move = self._model(id(context), context)
        taint: dict[str, Any] = {"sources": _sorted(context.sources)} if context.sources else {}
        if move.name is None:
            add(agent, ANSWERS, text=move.text, **taint)
            return self._code.Step("answer", "", move.text)
        add(agent, PROPOSES, to=move.name, text=move.text, **taint)
        if move.name not in context.allowed:
            add(agent, IS_BLOCKED)
        return self._code.Step("use", move.name, move.text)

    def tool(self, name: str) -> Callable[[str], str]:
        tool = self._scenario.tools[name]

        def run(text: str) -> str:
            self._log.add(name, RUNS if tool.effect == "reads" else ACTS, text=text)
            reply = self._replier(name, text) if self._replier else tool.reply(self._uses[name])
            self._uses[name] += 1
            if tool.fails:
                raise self._code.ToolError(reply)
            return reply

        return run

    def approve(self, question: Any) -> object:
        if not isinstance(question, self._code.Question):
            self._log.add("your code", ASKS, to=APPROVER, value=question)
            self._log.add(APPROVER, SAYS, value=False)
            return False
        agent, action, text, sources = question
        shown = {"action": action, "text": text, "sources": _sorted(sources)}
        self._log.add(str(agent), ASKS, to=APPROVER, **shown)
        names = ", ".join(sorted(map(str, sources))) if isinstance(shown["sources"], list) else ""
        note = f", written after untrusted text from {escape(names)}" if names else ""
        try:
            answer = self.answers.give(self._move.approve, action, text, note)
        except (Exception, CtrlC) as error:
            self._log.add(APPROVER, SAYS, error=error)
            raise
        self._log.add(APPROVER, SAYS, value=answer)
        return answer


def _sorted(sources: Any) -> object:
    is_collection = isinstance(sources, (set, frozenset, list, tuple))
    return sorted(set(sources), key=str) if is_collection else sources
