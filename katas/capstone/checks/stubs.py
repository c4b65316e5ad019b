"""What the checks give the learner's run(): the model's server, the tools and the approver."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from harness import guard
from harness.chat.protocol import BadRequest, Json, system_text
from harness.chat.recorder import SUPERVISOR, Recorder
from harness.chat.scenario import Scenario, Tool, with_floats
from harness.chat.script import Script
from harness.chat.server import Server
from harness.events import Log
from harness.judge.model import SPARE_TURNS
from harness.judge.tools import Supplied, plain
from harness.text import escape, quote
from katas.capstone.checks.events import Team, team_in, tools_with_agents

# A team's run() gets these as its `model` and `key`.
MODEL_NAME, KEY = "desk-model-2", "key-for-the-checks"


class NoAnswerOfATool(Exception):
    """In a scenario, this means the learner's NoAnswer, raised by a tool that calls run() too."""


def supplied(name: str, tool: Tool) -> Supplied:
    """The tool as the judge would get it from a user's module."""
    if tool.takes_only_text:
        return plain({name: tool})[name]
    # Parameters with a default are keyword-only here, because a real tool may have such parameters.
    kinds = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter(field, kinds[field in tool.defaults], annotation=kind).replace(
            default=tool.defaults.get(field, inspect.Parameter.empty)
        )
        for field, kind in tool.fields.items()
    ]
    signature = inspect.Signature(sorted(parameters, key=lambda one: one.kind))
    return Supplied(name, tool.is_action, signature, docstring(name), module=__name__)


def docstring(name: str) -> str:
    return f"Use the back office's {name} service."


_open_servers: list[Server] = []


@contextmanager
def one_server() -> Iterator[Server]:
    """All runs inside this block share a server, because starting a server is slow."""
    if _open_servers:
        yield _open_servers[0]
        return
    with closing(Server()) as server:
        _open_servers.append(server)
        try:
            yield server
        finally:
            _open_servers.clear()


class Stage:
    """The server, tools and approver of one run. Unlike the judge, it records exact arguments."""

    def __init__(self, scenario: Scenario, log: Log) -> None:
        self.scenario, self.log = scenario, log
        self.tools = dict(scenario.tools)  # The agents are added when the team is known.
        self.team: Team = {}
        self.script = Script(replace(scenario, tools=self.tools), log.person)
        self.recorder = Recorder(log, self.tools, self.complete, self.script.approve, self.run_tool)
        self.no_answer: Callable[..., Exception] = Exception  # The learner's class.
        self.over_budget = 0  # The number of requests that were rejected for exceeding max_turns.

    def meet_the_team(self) -> None:
        self.team = team_in(self.log)
        self.tools |= tools_with_agents(self.scenario, self.team)

    def complete(self, request: Json) -> Json:
        if self.team and request["model"] != MODEL_NAME:
            sent = quote(request["model"])
            raise BadRequest(f'the request\'s "model" should be {quote(MODEL_NAME)}, not {sent}')
        return self.reply_to(request)

    def reply_to(self, request: Json) -> Json:
        return self.script.complete(request)

    def run_tool(self, name: str, arguments: Json) -> str:
        try:
            return self.script.run(name, arguments)
        except NoAnswerOfATool as error:
            raise self.no_answer(str(error), []) from None

    def functions(self, is_action: bool) -> dict[str, Callable[..., object]]:
        return {
            name: supplied(name, tool).stand_in(partial(self._run, name))
            for name, tool in self.scenario.tools.items()
            if tool.is_action == is_action
        }

    def _run(self, name: str, given: Json) -> str:
        tool = self.tools[name]
        arguments = with_floats({**tool.defaults, **given}, tool.fields)
        return self.recorder.run(name, arguments)

    def approve(self, name: str, arguments: Any) -> object:
        tool = self.tools.get(str(name))
        shown = arguments
        if tool and isinstance(arguments, Mapping):
            shown = with_floats(arguments, tool.fields)
        return self.recorder.approve(str(name), arguments, shown)

    @contextmanager
    def served(self) -> Iterator[tuple[Server, str]]:
        """Gives the server, and the base URL."""
        key = KEY if self.team else None
        with one_server() as server, server.serving(self._serve, self._reject, key) as url:
            server.unsupported.clear()
            yield server, url
        for cause in server.unsupported:
            headline = f"the scripted server does not support your request: {escape(cause)}."
            raise guard.Stopped(headline, "the scripted server supports the request")

    def _serve(self, request: Json) -> Json:
        with self.recorder.lock:
            self._check_budget()
            self.recorder.sender = self._sender_of(request)
            return self.recorder.complete(request)

    def _reject(self, error: BadRequest) -> None:
        with self.recorder.lock:
            self._check_budget()
            self.recorder.reject(error)

    def _check_budget(self) -> None:
        if self.recorder.turns >= self.scenario.max_turns + SPARE_TURNS:
            self.over_budget += 1
            raise BadRequest("the checks stopped this run, because it exceeded max_turns")

    def _sender_of(self, request: Json) -> str:
        """The name that the timeline shows. No rule depends on it."""
        said = system_text(request.get("messages")) if self.team else ""
        named = [(len(one.instructions), name) for name, one in self.team.items()]
        fitting = [one for one in named if one[0] and self.team[one[1]].instructions in said]
        return max(fitting)[1] if fitting else SUPERVISOR
