"""A live run of kata 12, for `python3 -m harness.live --kata injection`.

The supervisor may use the whole cast of specialists.py. Each specialist is an untrusted tool, and
each action sends, with a standing approval. So the first question comes after a specialist's reply.
"""

from typing import Any

from harness import fields, guard
from harness.events import Log
from harness.failure import CheckFailed
from harness.kata import Kata
from harness.live.session import Session
from harness.live.steps import StepModel, describe
from harness.loop.cast import ACTIONS, SPECIALISTS
from harness.scenarios import MOST_BYTES
from harness.text import escape, quote
from katas.injection.checks.playbook import PLAYBOOK
from katas.injection.checks.player import play
from katas.injection.checks.scenario import DEFAULT_TURNS, SUPERVISOR, Agent, Move, Scenario, Tool


def run(kata: Kata, session: Session) -> CheckFailed | None:
    # The scenario starts with no steps and no replies, and gains them as they happen.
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
            raise guard.Stopped("the model was asked after its last turn. Keep run_team as given.")
        steps.append(model.next_step(context.history))
        return steps[-1]

    def approve(question: Any) -> bool:
        request = f"{escape(str(question.action))} {quote(question.text, MOST_BYTES)}"
        if question.sources:
            sources = ", ".join(sorted(map(str, question.sources)))
            request += f", written after untrusted text from {escape(sources)}"
        answer = session.approves(request)
        steps[-1] = steps[-1]._replace(approve=answer)
        return answer

    def reply(name: str, text: str) -> str:
        replies[name].append(session.reply_of(name, text, name in ACTIONS))
        return replies[name][-1]

    def player(code: Any, scenario: Scenario, log: Log) -> None:
        play(code, scenario, log, next_move, approve, reply)

    session.recording = lambda: _to_toml(scenario, session)
    return session.play(kata, PLAYBOOK, scenario, player)


def _move(kind: str, name: str, text: str) -> Move:
    return Move(None if kind == "answer" else name, text)


def _to_toml(scenario: Scenario, session: Session) -> str:
    def step(move: Move) -> dict[str, object]:
        if move.name is None:
            return {"answer": move.text}
        approval = {"approve": move.approve} if scenario.is_action(move.name) else {}
        return {"use": move.name, "text": move.text, **approval}

    def keys(tool: Tool) -> dict[str, object]:
        kind: dict[str, object] = {"untrusted": True} if tool.untrusted else {"effect": tool.effect}
        return kind | {"reply": tool.replies} if tool.replies else kind

    top = {
        "kata": "injection",
        "title": session.title,
        "recorded_from": session.client.model,
        "task": scenario.task,
        "standing": scenario.standing,
        "max_turns": scenario.max_turns,
    }
    agent = scenario.agents[SUPERVISOR]
    script = {"may_use": agent.may_use, "steps": [step(move) for move in agent.steps]}
    tools = {name: keys(tool) for name, tool in scenario.tools.items()}
    return (
        f"{fields.to_toml(top)}\n[agents.{SUPERVISOR}]\n{fields.to_toml(script)}"
        f"{fields.to_toml({'tools': tools})}"
    )
