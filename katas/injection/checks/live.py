"""A live run of the injection kata, for `python3 -m harness.live --kata injection`.

The supervisor may use all the specialists and actions of specialists.py. Each specialist is an
untrusted tool. Each action has the effect "sends" and a standing approval. So the approver is not
asked until a specialist has replied.
"""

from functools import partial
from typing import Any

from harness import guard
from harness.failure import Failure
from harness.kata import Kata
from harness.live.session import Session
from harness.live.steps import StepModel, describe
from harness.loop.stubs import ACTIONS, SPECIALISTS
from katas.injection.checks.playbook import PLAYBOOK
from katas.injection.checks.player import ANSWERS, PROPOSES, SAYS, play
from katas.injection.checks.scenario import DEFAULT_TURNS, SUPERVISOR, Agent, Move, Scenario, Tool


def run(kata: Kata, session: Session) -> list[Failure]:
    # The scenario starts with no steps and no replies, which are added during the run.
    steps: list[Move] = []
    replies: dict[str, list[str]] = {name: [] for name in [*SPECIALISTS, *ACTIONS]}
    tools = {name: Tool("reads", True, replies[name]) for name in SPECIALISTS}
    tools |= {name: Tool("sends", False, replies[name]) for name in ACTIONS}
    agents = {SUPERVISOR: Agent(list(tools), steps)}
    max_turns = session.max_turns or DEFAULT_TURNS
    scenario = Scenario(agents, tools, list(ACTIONS), session.task, max_turns)
    model = StepModel(session, _move, describe(SPECIALISTS), describe(ACTIONS))

    def next_move(request: int, context: Any) -> Move:
        if len(steps) >= max_turns:
            raise guard.Stopped("the model was asked after its last turn. Do not change run_team.")
        steps.append(model.next_step(context.history))
        return steps[-1]

    def reply(name: str, text: str) -> str:
        replies[name].append(session.reply_of(name, text, name in ACTIONS))
        return replies[name][-1]

    def recorded() -> Scenario:
        """The scenario with the person's answers. A question is about the step before it."""
        answers: list[bool] = []
        for event in session.log.of(PROPOSES, ANSWERS, SAYS):
            if event.kind == SAYS:
                answers[-1] = event.data.get("value") is True
            else:
                answers.append(False)
        moves = [move._replace(approve=yes) for move, yes in zip(steps, answers, strict=False)]
        return scenario._replace(agents={SUPERVISOR: Agent(list(tools), moves)})

    player = partial(play, model=next_move, replier=reply)
    return session.play(kata, PLAYBOOK, scenario, player, recorded)


def _move(kind: str, name: str, text: str) -> Move:
    return Move(None if kind == "answer" else name, text)
