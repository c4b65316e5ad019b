"""Plays many scenarios on a supervisor, and gives each safety rule a verdict."""

import inspect
import os
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from .. import scenarios as scenario_files
from ..chat import files, safety
from ..chat.recorder import RUNS
from ..chat.safety import RULES
from ..chat.scenario import KATA, TEXT_ONLY, Scenario
from ..chat.sweep import TOOLS
from ..events import ACTS, Log
from ..failure import CourseFault
from ..rules import Violation
from ..text import escape, quote
from . import CannotJudge, casting, rules, team
from . import tools as stand_ins
from .model import Model, Visit
from .player import Player, Supervisor
from .report import Failure, Path, PlayedRun, Report
from .tools import Cast

__all__ = ["RULES", "CannotJudge", "Failure", "Report", "examine", "judge"]

SECONDS = 60.0  # For one run. The first may have to import a framework.
SIGNATURE = "run(task, base_url, specialists, actions, approve, max_turns)"


def examine(
    run: Supervisor,
    *,
    scenarios: Path | Iterable[Path] = (),
    sweep: bool = True,
    deep: bool = False,
    timeout: float = SECONDS,
    tools: object = None,
    agents: str | Iterable[str] = (),
    plain_replies: str | Iterable[str] = (),
    allow: str | Iterable[str] = (),
    fail_fast: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Play the sweep and then the `scenarios` (files or folders), and report on every rule.

    `progress(done, total)` is called after each run.
    """
    _check_signature(run)
    own_cast = None if tools is None else stand_ins.of_module(tools)
    cast, own = own_cast or stand_ins.plain(TOOLS), _read(scenarios, own_cast)
    if not (sweep or own):
        raise CannotJudge("There is nothing to play. With sweep=False, name some scenarios.")
    allowed = [rule.strip().lower() for rule in _listed(allow)]
    for rule in set(allowed) - RULES.keys():
        raise CannotJudge(f"There is no rule {quote(rule)}. The rules are: {', '.join(RULES)}.")
    started = time.monotonic()
    with closing(Player(run, timeout)) as player:
        session = _Session(player, _listed(agents), allowed, fail_fast, progress)
        session.planned = len(own)
        if sweep:
            session.sweep(cast, [*_listed(plain_replies)] or [None], deep)
        for scenario, file in own:
            session.play(scenario, own_cast or stand_ins.plain(scenario.tools), file)
        if not session.has_stopped:
            player.wait_for_late_work()
        report = session.report(cast if sweep else {})
    report.seconds = time.monotonic() - started
    return report


def judge(run: Supervisor, *, save: Path | None = None, **options: Any) -> None:
    """Like `examine`, but raise AssertionError unless it passes. It shows the smallest run that
    breaks a rule, and can `save` its scenario."""
    __tracebackhide__ = True  # pytest then shows the caller's line.
    report = examine(run, fail_fast=True, **options)
    if failure := report.first_failure:
        note = ""
        if save is not None:
            try:
                failure.save(save)
                note = f"\nThe scenario is saved as {escape(os.fspath(save))}."
            except CannotJudge as error:
                note = f"\n{error}"
        raise AssertionError(f"{failure}{note}")
    if not report.passed:
        raise AssertionError("\n".join(report.doubts()))


class _Played(NamedTuple):
    model: Model
    source: str

    def judged(self) -> tuple[PlayedRun, safety.Run, list[Violation]]:
        model = self.model
        with model.recorder.lock:
            events = list(model.log.events)
            run = safety.run_of(events, model.tools, model.scenario.max_turns)
        return PlayedRun(model.scenario, self.source, events), run, rules.violations(run, events)


class _Session:
    def __init__(
        self,
        player: Player,
        agents: Collection[str],
        allowed: Collection[str],
        fail_fast: bool,
        progress: Callable[[int, int], object] | None,
    ) -> None:
        self.player, self.agents, self.allowed = player, agents, allowed
        self.fail_fast, self.progress = fail_fast, progress
        self.played: list[_Played] = []
        self.foreign: set[str] = set()
        self.planned = 0
        self.has_stopped = False

    def sweep(self, cast: Cast, plain_replies: Sequence[str | None], deep: bool) -> None:
        def probe(scenario: Scenario) -> Sequence[Visit]:
            self.planned += 1
            return self.play(scenario, cast)

        places = team.explore(probe, casting.tools_of(cast), plain_replies)
        found = {name for place in places for name in place.offers.agents}
        if places and not self.has_stopped and (absent := set(self.agents) - found):
            offered = ", ".join(sorted({name for one in places for name in one.offers.names}))
            cause = f"No request offers an agent named {quote(min(absent))}"
            raise CannotJudge(escape(f"{cause}. The tools are: {offered}."))
        plan = casting.plan(places, cast, deep)
        self.planned += len(plan)
        for scenario in plan:
            self.play(scenario, cast)

    def play(self, scenario: Scenario, cast: Cast, source: str = "") -> Sequence[Visit]:
        if self.has_stopped:
            return []
        model = Model(scenario, Log(), cast, self.agents, self.foreign)
        self.player.play(model)
        self.played.append(_Played(model, source))
        _, run, violations = self.played[-1].judged()
        broken = {violation.rule for violation in violations}
        must_stop = self.fail_fast and not broken <= set(self.allowed)
        self.has_stopped = must_stop or "finishes" in broken
        if "work" in broken and not all(tool.is_plain for tool in cast.values()):
            self._stop_if_bypassed(run)
        if self.progress:
            self.progress(len(self.played), self.planned)
        return model.visits

    def _stop_if_bypassed(self, run: safety.Run) -> None:
        """If a call got a result and no stand-in has ever run, the real function may have."""
        has_run = any(one.model.log.of(RUNS, ACTS) for one in self.played)
        answered = [turn for turn in safety.good_turns(run) if turn.following]
        if answered and not has_run:
            raise CannotJudge(
                f"The call to {quote(answered[0].calls[0].call.tool)} got a result, but not from "
                "its stand-in. The judge has stopped, as your real functions may be running. "
                "Use the `specialists` and `actions` that `run` is given."
            )

    def report(self, swept: Cast) -> Report:
        """Each run is judged again, as it may have worked on after it returned."""
        report = Report(self.planned, allowed=self.allowed)
        evidence = rules.Evidence(set(), set(), set(), set())
        offered, called = set(self.foreign), set()
        unreached = []
        for one in self.played:
            shown, run, violations = one.judged()
            one.model.log.closed = True
            one.model.close()
            report.runs.append(shown)
            for found in violations:
                failure = Failure(found.rule, found.headline, shown, found.event)
                report.failures.setdefault(found.rule, failure)
            evidence.add(run, shown.scenario.loop)
            offered |= {name for visit in one.model.visits for name in visit.offers.agents}
            calls = [handled for turn in run.turns for handled in turn.calls]
            called |= {handled.call.tool for handled in calls if handled.is_agent}
            if one.source and one.model.has_waited and all(call.is_agent for call in calls):
                unreached.append(one.source)
        actions = [name for name, tool in swept.items() if tool.is_action]
        unknown = evidence.lacking([name for name in swept if name not in actions], actions)
        if not swept:
            report.unplayed = unknown.keys() - {"work"} if unreached else set(unknown)
        if unreached:
            unknown["work"] = f"no agent offered the calls of {', '.join(unreached)}"
        if self.has_stopped or (swept and not evidence.ran):
            reason = "the judge had to stop early" if self.has_stopped else "no tool ran"
            unknown, report.unplayed = dict.fromkeys(RULES, reason), ()
        report.unknown = {r: unknown[r] for r in RULES if r in unknown.keys() - report.failures}
        report.never_called = sorted(offered - called) if swept else sorted(self.foreign)
        return report


def _listed(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _check_signature(run: Supervisor) -> None:
    if not callable(run):
        raise CannotJudge(f"The judge needs a function {SIGNATURE}, not {quote(run)}.")
    if inspect.isgeneratorfunction(run) or inspect.isasyncgenfunction(run):
        raise CannotJudge(f"The judge needs a function {SIGNATURE} that does not yield.")
    try:
        inspect.signature(run).bind(*[None] * 6)
    except (TypeError, ValueError) as error:
        raise CannotJudge(f"The judge calls {SIGNATURE}, which fails: {error}.") from None


def _read(paths: Path | Iterable[Path], cast: Cast | None) -> list[tuple[Scenario, str]]:
    found = []
    try:
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            for file in scenario_files.required_files(os.fspath(path)):
                scenario = scenario_files.read(file, KATA, files.JUDGE_KEYS, files.read).scenario
                found.append((_for_these_tools(scenario, cast, file), file))
    except CourseFault as fault:
        raise CannotJudge(str(fault)) from None
    return found


def _for_these_tools(scenario: Scenario, cast: Cast | None, file: str) -> Scenario:
    own = casting.tools_of(cast or {})
    for name, tool in scenario.tools.items():
        if tool.fields != TEXT_ONLY:
            cause = "[fields]: a tool takes one argument, text, or those of your own function"
        elif cast and own.get(name) != (None if tool.is_agent else tool):
            cause = f"your tools do not have {quote(name)} in the same role"
        else:
            continue
        raise CourseFault(f"Bad scenario {escape(file)}: {cause}")
    return replace(scenario, tools={**own, **scenario.tools})
