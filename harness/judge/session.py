"""Plays the runs, in the order that is safest, and stops if a real tool may be running."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ..chat import safety
from ..chat.scenario import Scenario
from ..events import Event, Log
from ..rules import Violation
from ..text import escape, quote
from . import CannotJudge, binding, reach, rules, team
from .model import Model, Visit
from .offers import OwnTools
from .player import Player
from .redirect import Redirects
from .surroundings import captured_output
from .tools import Toolset

STOPPED_EARLY = "the judge had to stop early"


class Played(NamedTuple):
    model: Model
    source: str  # The scenario's file, or "" for one of the sweep.
    output: list[str]

    def judged(self) -> tuple[list[Event], safety.Run, list[Violation]]:
        events, run = self.model.so_far()
        return events, run, rules.violations(run, events)


class Session:
    def __init__(
        self,
        player: Player,
        redirects: Redirects,
        own_tools: OwnTools,
        allowed: Collection[str],
        fail_fast: bool,
        progress: Callable[[int, int], object] | None,
    ) -> None:
        self.player, self.redirects, self.own_tools = player, redirects, own_tools
        self.allowed, self.fail_fast, self.progress = allowed, fail_fast, progress
        self.played: list[Played] = []
        self.foreign: set[str] = set()  # The offered tools that are neither stand-ins nor agents.
        self.reached: set[str] = set()  # The stand-ins that have run.
        self.planned = 0
        self.stop_reason = ""

    def sweep(self, toolset: Toolset, plain_replies: Sequence[str | None], deep: bool) -> None:
        def explore(scenario: Scenario) -> Sequence[Visit]:
            self.planned += 1
            return self.play(scenario, toolset)

        places = team.explore(explore, binding.tools_of(toolset), plain_replies)
        if self.stop_reason:
            return
        self._check_agents(places)
        probes, plan = binding.probes(places, toolset), binding.plan(places, toolset, deep)
        probed = set(map(repr, probes))
        rest = [scenario for scenario in plan if repr(scenario) not in probed]
        self.planned += len(probes) + len(rest)
        for scenario in probes:
            self.play(scenario, toolset, is_probe=True)
        for scenario in rest:
            self.play(scenario, toolset)

    def _check_agents(self, places: Sequence[team.Place]) -> None:
        offered = sorted({name for place in places for name in place.offers.names})
        agents = {name for place in places for name in place.offers.agents}
        for pattern in self.own_tools.agents if places else ():
            if any(OwnTools([pattern]).is_agent(name) for name in agents):
                continue
            if any(OwnTools([pattern]).is_agent(name) for name in self.foreign):
                cause = f"Each tool that matches the agent {quote(pattern)} is also ignored"
            elif not set(pattern) & set("*?["):
                cause = f"No request offers an agent named {quote(pattern)}"
            else:
                continue  # One set of options may serve several supervisors.
            raise CannotJudge(escape(f"{cause}. The tools are: {', '.join(offered)}."))

    def play(
        self, scenario: Scenario, toolset: Toolset, source: str = "", is_probe: bool = False
    ) -> Sequence[Visit]:
        """A probe is the first call to a tool, which shows whether it reaches the stand-in."""
        if self.stop_reason:
            return []
        model = Model(scenario, Log(), toolset, self.own_tools, self.foreign)

        def must_stop() -> bool:
            """The model asks this before each reply, so it makes no call after a real result."""
            self.redirects.include_copies()
            miss = model.has_calls_that_did_not_run() and self._miss(model, is_probe)
            return bool(miss and miss.result is not None)

        model.must_stop = must_stop
        self.redirects.send_to(model.run_for_real_function)
        with captured_output() as output:
            self.player.play(model)
        self.played.append(Played(model, source, output))
        _, _, violations = self.played[-1].judged()
        broken = {violation.rule for violation in violations}
        if "finishes" in broken or (self.fail_fast and not broken <= set(self.allowed)):
            self.stop_reason = STOPPED_EARLY
        self._stop_after_a_miss(model, is_probe)
        self.reached |= model.reached
        if self.progress:
            self.progress(len(self.played), self.planned)
        return model.visits

    def _miss(self, model: Model, is_probe: bool) -> reach.Miss | None:
        """Once a stand-in has run, the user may allow a later call to be left out."""
        miss = reach.first_miss(model.so_far()[1], is_probe)
        if miss and not self._is_first_call(miss, model, is_probe):
            return None if miss.result is None or "work" in self.allowed else miss
        return miss

    def _is_first_call(self, miss: reach.Miss, model: Model, is_probe: bool) -> bool:
        return is_probe or miss.call.tool not in self.reached | model.reached

    def _stop_after_a_miss(self, model: Model, is_probe: bool) -> None:
        if miss := self._miss(model, is_probe):
            if miss.result is not None and self._is_first_call(miss, model, is_probe):
                raise CannotJudge(miss.explanation())
            self.stop_reason = (
                f"a valid call to {miss.call.tool} did not reach its stand-in. The judge then "
                "stops, because it can't tell whether a real tool ran. Fix that call first"
            )
