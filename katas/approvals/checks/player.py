"""Plays a scenario's moves on the learner's Supervisor. Nothing is judged here."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from harness.events import ACTS, RAISES, Log
from harness.players.approver import Answers, Returns
from katas.approvals.checks.scenario import AS_IT_WAS, CARRY_ON, Move, Scenario, resume, settle
from katas.approvals.checks.stubs import HOLDS, RUN, SAVES, Crash, Snapshot, World, snapshot
from katas.approvals.store import SavedRun, Step

WAITS = "waits, while another process works"
ANSWER_NAMES = {"resume": "approved", "settle": "happened"}


def play(code: Any, scenario: Scenario, log: Log) -> None:
    world, answers = World(scenario.steps, log), Answers(log.person)
    try:
        world.replies = {**world.replies, **scenario.replies}
        if scenario.saved_as:
            world.create(_at_first_action(scenario))
        player = Player(code, scenario, world, answers)
        for move in scenario.moves:
            player.make(move)
        for _ in range(2 * len(scenario.steps) if scenario.finish else 0):
            if not (next_move := _needed(saved(log))):
                break
            player.make(next_move)
    finally:
        answers.close()
        world.release()
    if log.of(HOLDS):
        log.outcome = f"the store contains {saved(log)}"


def saved(log: Log) -> Snapshot:
    """The run that is in the store now."""
    last: Snapshot = next(e.data["value"] for e in reversed(log.events) if e.kind in (HOLDS, SAVES))
    return last


def _needed(run: Snapshot) -> Move | None:
    if run.status == "paused":
        return resume(run.turns, True)
    if run.status == "outcome_unknown":
        return settle(run.turns)
    return CARRY_ON if run.status == "running" else None


def _at_first_action(scenario: Scenario) -> SavedRun:
    run = SavedRun(RUN, scenario.max_turns, [f"Task: {scenario.task}"], scenario.saved_as)
    for step in scenario.steps:
        run.turns += 1
        if step.kind == "act":
            run.pending = step
            break
        run.trace.append(("call", step.name))
        run.history.append(f"{step.name}: {scenario.replies.get(step.name, 'Nothing new')}")
    return run


class Player:
    def __init__(self, code: Any, scenario: Scenario, world: World, answers: Answers) -> None:
        self.code = code
        self.answers = answers
        self.scenario = scenario
        self.world = world
        self.log = world.log
        self.numbers = count(1)
        self.kept: tuple[str, Any] | None = None  # A reused process, and its Supervisor.

    def make(self, move: Move) -> None:
        world = self.world
        if move.method == "save":
            world.overtake()
            return
        process, supervisor = self.kept or (f"process {next(self.numbers)}", self._supervisor())
        self.kept = None
        world.process, world.points, world.at, world.error = process, 0, move.at, move.error
        world.then = (lambda: self._rivals(move)) if move.rivals else world.crash
        with suppress(Crash):
            self._call_method(supervisor, move)
            self.kept = (process, supervisor) if self.scenario.one_process else None
        world.dead = False

    def _rivals(self, move: Move) -> None:
        world, process = self.world, self.world.process
        self.log.add(process, WAITS)
        for rival in move.rivals:
            self.make(rival)
        world.process, world.at, world.error, self.kept = process, 0, move.error, None

    def _call_method(self, supervisor: Any, move: Move) -> None:
        method, turn, answer = move[:3]
        shown: dict[str, object] = {}
        if method in ANSWER_NAMES:
            value: object = self._happened() if answer == AS_IT_WAS else answer
            if method == "resume":
                _, name, text = self.scenario.steps[min(turn, len(self.scenario.steps)) - 1]
                value = self.answers.give(answer, name, text)
            elif isinstance(answer, Returns):
                value = answer.value
            shown = {"turn": turn, ANSWER_NAMES[method]: value}
        elif method == "perform":
            shown = {"run": saved(self.log)}  # `call` loads a copy of this run for perform.
        arguments = (self.scenario.task, self.scenario.max_turns) if method == "start" else ()

        def call() -> object:
            if method == "perform":
                return self.code.Supervisor.perform(supervisor, self.world.load(RUN))
            run = getattr(supervisor, method)(RUN, *arguments, *shown.values())
            return snapshot(run) if isinstance(run, SavedRun) else run

        self._recorded(method, call, **shown)

    def _happened(self) -> bool:
        """Whether an action has had its effect since the run was last paused."""
        for event in reversed(self.log.events):
            if event.kind == ACTS:
                return True
            if event.kind in (HOLDS, SAVES) and event.data["value"].status == "paused":
                return False
        return self.scenario.saved_as == "outcome_unknown"

    def _recorded(self, name: str, call: Callable[[], object], **shown: object) -> Any:
        """Record a call and how it ends. Returns the exception that the call raised, if any."""
        world, process = self.world, self.world.process

        def while_alive(**_: object) -> object:
            try:
                return call()
            finally:
                world.stop_if_dead()

        world.stop_if_dead()
        try:
            event = self.log.call(process, name, while_alive, **shown)
        except KeyboardInterrupt as error:
            if error is not world.error:
                raise
            event = self.log.add(name, RAISES, to=process, error=error)
        return event.data.get("error")

    def _supervisor(self) -> Any:
        """A Supervisor whose own calls of `pause` and `perform` are recorded too."""
        supervisor = self.world.supervisor(self.code)
        own_pause, own_perform = supervisor.pause, supervisor.perform

        def starter_perform(run: Any) -> None:
            _, name, text = run.pending
            self.code.record(run, "ran", name, supervisor.actions[name](text))
            self.world.save(run)

        def pause(run: SavedRun, step: Step) -> None:
            def call() -> object:
                returned = own_pause(run, step)
                return returned if hasattr(returned, "__await__") else snapshot(run)

            if not any(step is given for given in self.scenario.steps):
                own_pause(run, step)  # Not the model's new step: settle uses pause as a helper.
            elif error := self._recorded("pause", call):
                raise error

        def perform(run: SavedRun) -> None:
            method = starter_perform if self.scenario.starter_perform else own_perform
            if error := self._recorded("perform", lambda: method(run), run=snapshot(run)):
                raise error

        supervisor.pause, supervisor.perform = pause, perform
        return supervisor
