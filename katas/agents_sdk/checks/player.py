"""Plays a scenario on the learner's supervisor and the real SDK. Nothing is judged here."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from importlib import import_module
from typing import Any

from fake_model import Runaway
from harness.crashes import open_todo
from harness.events import ACTS, RAISES, RETURNS, Log
from harness.loop.player import replying
from harness.loop.scenario import Move
from harness.players.approver import Answers
from harness.players.errors import COMMON, CtrlC, is_real_ctrl_c
from katas.agents_sdk.checks import events
from katas.agents_sdk.checks.events import CODE
from katas.agents_sdk.checks.scenario import Scenario
from katas.agents_sdk.checks.stubs import Witness, require_sdk

SPARE_TURNS = 3  # A run that ignores the budget is stopped this many turns later.


class Script:
    """The model and the approver."""

    def __init__(self, scenario: Scenario, log: Log) -> None:
        self.scenario = scenario
        self.turn = 0
        self.unasked: list[tuple[Any, Move]] = []  # This turn's steps.
        self.answers = Answers(log.person)

    def next_step(self, history: list[str]) -> Any:
        self.turn += 1
        moves = self.scenario.turn(self.turn)
        if not moves or self.turn > self.scenario.budget + SPARE_TURNS:
            raise Runaway("the model was asked too often")
        if moves[0].kind == "raises":
            raise _error(moves[0].name, moves[0].text)
        step = import_module("katas.agents_sdk.bridge").Step
        steps = [step(kind, name, text) for kind, name, text, _ in moves]
        self.unasked = list(zip(steps, moves, strict=True))
        return steps[0] if len(steps) == 1 else steps

    def approve(self, step: Any) -> object:
        """Two equal steps in a turn may get different answers, so match by identity first."""
        places = [at for at, (one, _) in enumerate(self.unasked) if one is step]
        places += [at for at, (one, _) in enumerate(self.unasked) if one == step]
        if not places:
            return False
        _, name, text, answer = self.unasked.pop(places[0])[1]
        return self.answers.give(answer, name, text)


def _error(name: str, text: str) -> BaseException:
    if name == "KeyboardInterrupt":
        return CtrlC()
    kind = COMMON.get(name) or getattr(require_sdk().exceptions, name)
    error: Exception = kind(30 if name == "ModelTimeoutError" else text)
    return error


def _functions(
    replies: Mapping[str, Sequence[str]], kind: str, log: Log, fails: type[BaseException] | None
) -> dict[str, Callable[[str], str]]:
    def member(name: str) -> Callable[[str], str]:
        reply_to = replying(replies[name])

        def work(text: str) -> str:
            log.add(name, kind, text=text)
            if fails:
                log.add(name, RAISES, error=(error := fails("the password hunter2 was refused")))
                raise error
            log.add(name, events.REPLIES, text=(reply := reply_to(text)))
            return reply

        return work

    return {name: member(name) for name in replies}


def play(code: Any, scenario: Scenario, log: Log) -> None:
    script = Script(scenario, log)
    witness = Witness(script, script.approve, log)
    witness.lend_setting = scenario.lend_setting
    tools = {
        "specialists": _functions(scenario.specialists, events.WORKS, log, scenario.tool_error),
        "actions": _functions(scenario.actions, ACTS, log, scenario.tool_error),
    }
    before = {role: members.copy() for role, members in tools.items()}
    options = {} if scenario.max_turns is None else {"max_turns": scenario.max_turns}
    supervise = code.run_supervisor
    try:
        with witness.watching(), closing(script.answers):
            run = supervise(scenario.task, witness, *tools.values(), witness.approve, **options)
    except Runaway:
        log.add(CODE, events.IS_STOPPED)
        log.outcome = "the run did not end"
    except (Exception, KeyboardInterrupt) as error:
        if open_todo(error) or is_real_ctrl_c(error):
            raise
        log.add(CODE, RAISES, error=error)
        log.outcome = f"run_supervisor raised {type(error).__name__}"
    else:
        for role in tools:
            if tools[role] != before[role]:
                log.add(CODE, events.CHANGES, value=role)
        log.add(CODE, RETURNS, value=run)
        with suppress(AttributeError):  # The rules report what is not a Run.
            log.outcome = f"{run.status} after {run.turns} turn{'s' * (run.turns != 1)}"
