"""A live run of kata 1."""

from harness import guard
from harness.failure import CheckFailed
from harness.kata import Kata
from harness.live.session import Session
from harness.live.steps import StepModel, describe
from harness.loop import cast, reader, view
from harness.loop.player import Play
from harness.loop.scenario import Move, Scenario, answer
from harness.loop.verdict import failure_of
from harness.scenarios import MOST_BYTES

CUT_SHORT = answer("(The recording ends here.)")


def run(kata: Kata, session: Session) -> CheckFailed | None:
    model = StepModel(session, Move, describe(cast.SPECIALISTS), describe(cast.ACTIONS))
    replies = session.replies.items()
    scenario = Scenario(
        steps=[],
        max_turns=session.max_turns,
        specialists={name: [text] for name, text in replies if name in cast.SPECIALISTS},
        actions={name: [text] for name, text in replies if name in cast.ACTIONS},
        task=session.task,
        title=session.title,
    )

    def next_move(play: Play) -> Move:
        session.recording = lambda: reader.to_toml(_finished(play.scenario), session.client.model)
        session.show(_parts(play)[-3:-2])  # The turn before the one that starts here.
        return model.next_step(play.seen[-1])

    def ask(move: Move) -> bool:
        return session.approves(view.request(move, MOST_BYTES))

    with guard.guarded():
        play = Play(kata.load(), scenario, ask, next_move)
        session.raise_server_error()
        play.scenario = _finished(play.scenario)
        failure = failure_of(play, kata.load)
    session.show(_parts(play)[-2:])
    if failure:
        failure.raised_under = None  # In one loop, the step says more than the line does.
    return failure


def _finished(scenario: Scenario) -> Scenario:
    """The run may have stopped early. A script must let a right supervisor finish."""
    steps = scenario.steps
    if len(steps) < scenario.budget and all(move.kind != "answer" for move in steps):
        return scenario._replace(steps=[*steps, CUT_SHORT])
    return scenario


def _parts(play: Play) -> list[str]:
    """Replay's account of the run so far: a part for each turn, and one for the outcome."""
    return ["\n" + part for part in "\n".join(view.account(play)).strip().split("\n\n")]
