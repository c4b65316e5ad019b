"""Plays a scenario on the learner's run(), and records how it ends."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any

from harness.chat.direct import connection_to
from harness.chat.recorder import SUPERVISOR
from harness.chat.scenario import Member, Scenario
from harness.chat.turns import HANGS
from harness.events import RAISES, RETURNS, Log, refuse_async
from harness.judge.model import LATE_SECONDS
from harness.players.errors import is_real_ctrl_c
from harness.text import quote
from katas.capstone.checks.clock import Clock, replaced
from katas.capstone.checks.events import BAD_TEAM, CHANGES, GIVES_UP, JOINS, MY_AGENTS, GaveUp
from katas.capstone.checks.stubs import KEY, MODEL_NAME, Stage

MAX_OVER_BUDGET = 10

Functions = dict[str, Callable[..., object]]


class _Endless(BaseException):
    """Stops a run that would never end. The learner's `except Exception` does not catch it."""


class _BadTeam(Exception):
    """The learner's file has no team that could be played."""


def play(code: Any, scenario: Scenario, log: Log, stage: Stage | None = None) -> None:
    stage = stage or Stage(scenario, log)
    specialists, actions = stage.functions(is_action=False), stage.functions(is_action=True)
    stage.no_answer = code.NoAnswer
    options: dict[str, Any] = {}
    if scenario.team:
        try:
            supervisor = _supervisor(code, scenario, specialists, actions)
        except _BadTeam as why:
            log.add(SUPERVISOR, BAD_TEAM, text=str(why))
            return
        for name, member in dict(_members(supervisor)).items():
            log.add(name, JOINS, **member._asdict())
        stage.meet_the_team()
        specialists, actions = supervisor.specialists, supervisor.actions
        options = {"model": MODEL_NAME, "key": KEY}
        options |= {"instructions": supervisor.instructions, "agents": supervisor.agents}
    as_given = dict(specialists), dict(actions)
    threads, clock = threading.enumerate(), Clock(log)
    post = _watched(code.post, code.ServerError, stage, clock)
    with closing(stage.script), stage.served() as (server, base_url):
        given = scenario.task, base_url, specialists, actions, stage.approve, scenario.max_turns
        with clock.used_by(code), replaced(code, post=post, HTTPConnection=connection_to(server)):
            _record_the_ending(code, log, lambda: code.run(*given, **options))
    if (specialists, actions) != as_given:
        log.add(SUPERVISOR, CHANGES)
    deadline = time.monotonic() + LATE_SECONDS
    for thread in set(threading.enumerate()).difference(threads):  # It may still run a tool.
        if thread.is_alive():
            thread.join(max(deadline - time.monotonic(), 0))


def _record_the_ending(code: Any, log: Log, run: Callable[[], object]) -> None:
    try:
        answer = run()
    except _Endless:
        log.add(SUPERVISOR, HANGS, text="it sent a rejected request again and again")
        log.outcome = "stopped by the checks, because the run exceeded max_turns"
    except code.NoAnswer as error:
        log.add(SUPERVISOR, GIVES_UP, value=GaveUp(str(error), error.messages))
        log.outcome = f"no answer: {error}"
    except (Exception, KeyboardInterrupt) as error:
        if is_real_ctrl_c(error):
            raise
        log.add(SUPERVISOR, RAISES, error=error)
        log.outcome = f"raised {type(error).__name__}"
    else:
        refuse_async(answer, "run")
        log.add(SUPERVISOR, RETURNS, value=answer)
        log.outcome = f"returned {quote(answer, 300)}"


def _watched(
    post: Callable[..., object], server_error: type[Any], stage: Stage, clock: Clock
) -> Callable[..., object]:
    """The given post(), with the pauses that the clock chooses."""

    def watched(*values: Any, **options: Any) -> object:
        if stage.over_budget > MAX_OVER_BUDGET:
            raise _Endless
        clock.before_a_request()
        try:
            return post(*values, **options)
        except server_error as error:
            error.pause = clock.next_pause()
            raise

    return watched


def _supervisor(code: Any, scenario: Scenario, specialists: Functions, actions: Functions) -> Any:
    """The team's supervisor, as an instance of the learner's class Agent."""
    for name in "Agent", "my_team", "INSTRUCTIONS":
        if not hasattr(code, name):
            raise _BadTeam(
                f"your file does not define {name}. Copy it from an unchanged capstone.py"
            )
    if not isinstance(team := scenario.team, Mapping):
        agents = code.my_team(dict(specialists), dict(actions))
        _check_own_team(code, agents, specialists, actions)
        return code.Agent(SUPERVISOR, "", code.INSTRUCTIONS, {}, {}, agents)

    def agent(name: str) -> Any:
        description, instructions, tools = team[name]
        own_specialists = {one: specialists[one] for one in tools if one in specialists}
        own_actions = {one: actions[one] for one in tools if one in actions}
        agents = [agent(one) for one in tools if one in team]
        return code.Agent(name, description, instructions, own_specialists, own_actions, agents)

    return agent(SUPERVISOR)


def _members(agent: Any) -> Iterator[tuple[str, Member]]:
    tools = *agent.specialists, *agent.actions, *(other.name for other in agent.agents)
    yield agent.name, Member(agent.description, agent.instructions, tools)
    for other in agent.agents:
        yield from _members(other)


def _check_own_team(code: Any, agents: Any, specialists: Functions, actions: Functions) -> None:
    if not (isinstance(agents, list | tuple) and all(type(one) is code.Agent for one in agents)):
        raise _BadTeam(f"my_team() should return a list of Agent objects, not {quote(agents)}")
    names = [agent.name for agent in agents]
    if sorted(names, key=str) != sorted(MY_AGENTS):
        raise _BadTeam(f"my_team() should return the agents {list(MY_AGENTS)}, not {names}")
    researcher, clerk = (agents[names.index(name)] for name in MY_AGENTS)
    if (researcher.specialists, researcher.actions) != (specialists, {}) or researcher.agents:
        raise _BadTeam("the researcher should have all the specialists, and nothing else")
    if (clerk.specialists, clerk.actions) != ({}, actions) or clerk.agents:
        raise _BadTeam("the clerk should have all the actions as `actions`, and nothing else")
    texts = {"INSTRUCTIONS": code.INSTRUCTIONS}
    for agent in agents:
        texts[f"the {agent.name}'s description"] = agent.description
        texts[f"the {agent.name}'s instructions"] = agent.instructions
    seen: dict[str, str] = {}
    for name, text in texts.items():
        if not (isinstance(text, str) and text.strip()):
            raise _BadTeam(f"{name} should be a text that is not empty, but it is {quote(text)}")
        if (earlier := seen.setdefault(text.strip(), name)) != name:
            raise _BadTeam(f"{earlier} and {name} should be different texts")
