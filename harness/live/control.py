"""A live run of kata 1."""

from functools import partial

from harness.failure import Failure
from harness.kata import Kata
from harness.live.session import Session
from harness.live.steps import StepModel, describe
from harness.loop import stubs
from harness.loop.playbook import PLAYBOOK
from harness.loop.player import play
from harness.loop.scenario import Move, Scenario, answer
from harness.loop.turns import turns_of

CUT_SHORT = answer("(The recording ends here.)")


def run(kata: Kata, session: Session) -> list[Failure]:
    model = StepModel(session, Move, describe(stubs.SPECIALISTS), describe(stubs.ACTIONS))
    replies = session.replies.items()
    scenario = Scenario(
        steps=[],
        max_turns=session.max_turns,
        specialists={name: [text] for name, text in replies if name in stubs.SPECIALISTS},
        actions={name: [text] for name, text in replies if name in stubs.ACTIONS},
        task=session.task,
    )

    def recorded() -> Scenario:
        """The run may have stopped early. A script must let a right supervisor finish."""
        turns = turns_of(session.log.events)
        steps = [turn.move._replace(approve=True in turn.answers) for turn in turns if turn.move]
        is_open = len(steps) < scenario.budget and all(move.kind != "answer" for move in steps)
        return scenario._replace(steps=steps + [CUT_SHORT] * is_open)

    player = partial(play, next_move=model.next_step)
    return session.play(kata, PLAYBOOK, scenario, player, recorded)
