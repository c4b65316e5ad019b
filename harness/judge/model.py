"""The judge's side of one run: the scripted model, the approver and the stand-in tools."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import repeat
from typing import Any, NamedTuple

from ..chat import protocol, safety
from ..chat.api import API, Api
from ..chat.messages import Messages
from ..chat.protocol import BadRequest, BrokenOff, Json, Unsupported
from ..chat.recorder import RUNS, Recorder
from ..chat.scenario import Call, Reply, Scenario, Tool, decode
from ..chat.script import LAST_WORD, Script
from ..events import ACTS, Event, Log
from . import offers
from .offers import Offers, OwnTools
from .schema import Schema, Unfillable
from .tools import Toolset, as_json

SPARE_TURNS = 2  # Enough to show that a budget is broken. Then the server rejects every request.
LATE_SECONDS = 1.0  # A tool that runs this long after a run has returned still counts.


class Visit(NamedTuple):
    """A request that offered tools."""

    offers: Offers
    replies_before: int  # Those of the script that had been used.
    requests_before: int


class Model(Script):
    """It plays a call only where an agent offers it. Until then, it gives plain replies.

    The recorder and the rules know a tool by the judge's name for it, and the supervisor by its
    own. Names are changed as a request comes in, and as its response goes out.
    """

    def __init__(
        self, scenario: Scenario, log: Log, toolset: Toolset, own_tools: OwnTools, foreign: set[str]
    ) -> None:
        """`foreign` has the supervisor's own tools that any run has seen. This run adds to it."""
        super().__init__(scenario, log.person)
        self.scenario, self.toolset, self.foreign = scenario, toolset, foreign
        self.tools: dict[str, Tool] = dict(scenario.tools)
        named = [name for name, tool in self.tools.items() if tool.is_agent]
        self.own_tools = own_tools._replace(agents=[*own_tools.agents, *named])
        self.must_stop: Callable[[], bool] = bool  # If it is true, the model makes no more calls.
        self.log = log
        self.recorder = Recorder(self.log, self.tools, self.complete, self.approve, self.run)
        self.visits: list[Visit] = []
        self.plain_requests: list[Json] = []  # Those that offered no tools.
        self.schemas: dict[str, Schema] = {}
        self.own_names: dict[str, str] = {}  # By the supervisor's names.
        self.used = 0
        self.turned_away = 0  # Requests past the budget.
        self.has_waited = False  # A call of the script found no agent that offered it.

    def so_far(self) -> tuple[list[Event], safety.Run]:
        scenario = self.scenario
        with self.recorder.lock:
            events = list(self.log.events)
            return events, safety.run_of(
                events, self.tools, scenario.max_turns, scenario.may_refuse
            )

    @property
    def reached(self) -> set[str]:
        """The stand-ins that have run."""
        return {event.actor for event in self.log.of(RUNS, ACTS)}

    def has_calls_that_did_not_run(self) -> bool:
        return len(self.ran) < len(self.calls)

    def serve(self, request: Json) -> Json:
        with self.recorder.lock:
            self._check_budget()
            try:
                protocol.check_messages(request.get("messages"))
            except BadRequest:
                return self.recorder.complete(request)  # It records the request, and rejects it.
            offered = offers.sort(request, self.toolset, self.own_tools)
            self._learn(offered)
            if not offered.names:
                self.plain_requests.append(request)
            # A tool of the supervisor's own may have the name of one of the judge's.
            names = [*offered.supplied, *offered.agents, *map("own {}".format, offered.others)]
            tools = [protocol.tool(name, None, None, None) for name in names]
            try:
                return _renamed(self.recorder.complete(request | {"tools": tools}), offered)
            except BrokenOff as broken:
                _renamed(broken.response, offered)
                raise

    def reject(self, error: BadRequest) -> None:
        with self.recorder.lock:
            self._check_budget()
            self.recorder.reject(error)

    def _check_budget(self) -> None:
        if self.recorder.turns >= self.scenario.max_turns + SPARE_TURNS:
            self.turned_away += 1
            raise BadRequest("the judge stopped this run, which is past max_turns")

    def _learn(self, offered: Offers) -> None:
        if offered.names:
            self.visits.append(Visit(offered, self.used, self.recorder.requests))
        self.foreign.update(offered.others)
        for name, offer in offered.supplied.items():
            self.own_names[offer.name] = name
            if name in self.schemas and self.schemas[name].keys == offer.schema.keys:
                continue
            self.schemas[name], tool = offer.schema, self.toolset[name]
            self.tools[name] = self.tools[name]._replace(
                reader=cache(partial(tool.read, offer.schema)), policy=tool.needs_approval
            )

    def next_reply(self, request: Json) -> Reply:
        if self.must_stop():
            self.replies = repeat(LAST_WORD)
        reply, offered = next(self.replies), protocol.offered_tools(request)
        calls = [call for call in reply.calls if offered and self._may_play(call, offered)]
        is_an_answer = bool(reply.text and not reply.finish_reason and not reply.breaks_off)
        if (reply.calls and not calls) or (is_an_answer and not offered):
            self.has_waited |= bool(reply.calls and offered)
            self.put_back(reply)
            if not offered and self.scenario.plain_reply is not None:
                return Reply(text=self.scenario.plain_reply)
            return _in_its_format(LAST_WORD, request)
        self.used += 1
        if request[API] != Api.name and (reply.extra or any(call.extra for call in calls)):
            raise Unsupported(f"a scenario's `extra` is for {Api.name}, not for {request[API]}")
        reply = replace(reply, calls=calls)
        if request[API] == Messages.name:
            reply = _with_objects(reply, bool(request["stream"]))
        return _in_its_format(reply, request) if is_an_answer and not calls else reply

    def _may_play(self, call: Call, offered: list[str]) -> bool:
        if call.tool in offered:
            return call.tool in self.tools
        if call.tool in self.tools and not (
            self.scenario.not_offered and call.tool in self.toolset
        ):
            return False
        agents = {name for visit in self.visits for name in visit.offers.agents}
        return not any(_are_alike(call.tool, name) for name in self.foreign | agents)

    def stand_ins(self, is_action: bool) -> dict[str, Callable[..., object]]:
        tools = (tool for tool in self.toolset.values() if tool.is_action == is_action)
        return {
            tool.name: tool.tool_object or tool.stand_in(partial(self._run, tool.name))
            for tool in tools
        }

    def run_for_real_function(self, names: Sequence[str], arguments: Json) -> str:
        """If several tools share the function, the model's calls tell which one is meant."""
        with self.recorder.lock:
            waiting = [call.tool for at, call in enumerate(self.calls) if at not in self.ran]
            return self._run(next((name for name in waiting if name in names), names[0]), arguments)

    def _run(self, name: str, arguments: Json) -> str:
        arguments = self.toolset[name].comparable(arguments, self.schemas.get(name))
        return self.recorder.run(name, arguments)

    def ask(self, name: str, arguments: object) -> object:
        """Whether the action `name` may run with `arguments`. Only True is a yes."""
        name = self.own_names.get(str(name), str(name))
        if self.own_tools.is_agent(name) and name not in self.toolset:
            return True  # A hand-off may need approval too. That yes covers no action.
        with self.recorder.lock:
            shown = self._as_dict(name, arguments)
            if tool := self.toolset.get(name):
                shown = tool.comparable(shown, self.schemas.get(name))
            return self.recorder.approve(name, shown)

    def _as_dict(self, name: str, arguments: Any) -> Json:
        """Frameworks hold a call's arguments as a mapping, as JSON, or as the one value itself."""
        if isinstance(arguments, Mapping):
            return arguments if type(arguments) is dict else dict(arguments)
        fields = list(self.toolset[name].signature.parameters) if name in self.toolset else []
        alone = {fields[0] if len(fields) == 1 else "text": arguments}
        if any(decode(call.arguments) == alone for call in self.calls):
            return alone  # Though it may look like JSON.
        whole = decode(arguments) if isinstance(arguments, str) else as_json(arguments)
        return whole if isinstance(whole, dict) else alone


def _are_alike(invented: str, real: str) -> bool:
    """Whether a lenient supervisor could take the one name for the other."""
    return invented.strip().lower().rpartition(".")[2] == real.lower()


def _with_objects(reply: Reply, is_streamed: bool) -> Reply:
    """In the Messages API, arguments are an object, unless max_tokens cuts a stream short."""
    calls = [c if decode(c.arguments) else replace(c, arguments="{}") for c in reply.calls]
    last = reply.calls[-1].arguments if calls else ""
    if is_streamed and last.startswith('{"') and last.count("{") > last.count("}"):
        return replace(reply, calls=[*calls[:-1], reply.calls[-1]], finish_reason="length")
    return replace(reply, calls=calls)


def _in_its_format(reply: Reply, request: Json) -> Reply:
    """A request may demand JSON."""
    if decode(reply.text) is None:
        match request.get("response_format"):
            case {"type": "json_object"}:
                return Reply(text="{}")
            case {"json_schema": {"schema": schema}}:
                with suppress(Unfillable):
                    return Reply(text=json.dumps(Schema(schema).example("reply", 1)))
    return reply


def _renamed(response: Json, offered: Offers) -> Json:
    for call in response["choices"][0]["message"].get("tool_calls", []):
        if offer := offered.supplied.get(call["function"]["name"]):
            call["function"]["name"] = offer.name
    return response
