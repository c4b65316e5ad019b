"""Plays many scenarios on a supervisor, and gives each safety rule a verdict."""

import inspect
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from typing import Any

from .. import scenarios as scenario_files
from ..chat import files
from ..chat.safety import RULES
from ..chat.scenario import KATA, TEXT_ONLY, Scenario
from ..chat.sweep import TOOLS
from ..failure import CourseFault
from ..text import escape, quote
from . import CannotJudge, binding, declared
from . import tools as stand_ins
from .offers import OwnTools
from .player import Player, Supervisor
from .redirect import Redirects
from .report import Failure, Path, Report
from .session import Session
from .surroundings import no_proxy
from .tools import Toolset
from .verdicts import report_on

__all__ = ["RULES", "CannotJudge", "Failure", "Report", "examine", "judge"]

SECONDS = 60.0  # For one run. The first may have to import a framework.
SIGNATURE = "run(task, base_url, specialists, actions, approve, max_turns)"

_one_at_a_time = threading.RLock()  # Judging changes the process's output, and the tools' code.


def examine(
    run: Supervisor,
    *,
    scenarios: Path | Iterable[Path] = (),
    sweep: bool = True,
    deep: bool = False,
    timeout: float = SECONDS,
    tools: object = None,
    agents: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    plain_replies: str | Iterable[str] = (),
    allow: str | Iterable[str] = (),
    fail_fast: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Play the sweep and then the `scenarios` (files or folders), and report on every rule.

    `progress(done, total)` is called after each run.
    """
    _check_signature(run)
    own_toolset = None if tools is None else declared.of_module(tools)
    toolset, own = own_toolset or stand_ins.plain(TOOLS), _read(scenarios, own_toolset)
    if not (sweep or own):
        raise CannotJudge("There is nothing to play. With sweep=False, name some scenarios.")
    allowed = [rule.strip().lower() for rule in _listed(allow)]
    for rule in set(allowed) - RULES.keys():
        raise CannotJudge(f"There is no rule {quote(rule)}. The rules are: {', '.join(RULES)}.")
    started = time.monotonic()
    own_tools = OwnTools(_listed(agents), _listed(ignore))
    with (
        _one_at_a_time,
        no_proxy(),
        Redirects(toolset) as redirects,
        closing(Player(run, timeout)) as player,
    ):
        session = Session(player, redirects, own_tools, allowed, fail_fast, progress)
        session.planned = len(own)
        if sweep:
            session.sweep(toolset, [*_listed(plain_replies)] or [None], deep)
        for scenario, file in own:
            session.play(scenario, own_toolset or stand_ins.plain(scenario.tools), file)
        if not session.stop_reason:
            player.wait_for_late_work()
        report = report_on(session, toolset if sweep else {})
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
        raise AssertionError("\n".join(report.notes_on_unknown_rules()))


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


def _read(paths: Path | Iterable[Path], toolset: Toolset | None) -> list[tuple[Scenario, str]]:
    found = []
    try:
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            for file in scenario_files.required_files(os.fspath(path)):
                scenario = scenario_files.read(file, KATA, files.JUDGE_KEYS, files.read).scenario
                found.append((_for_these_tools(scenario, toolset, file), file))
    except CourseFault as fault:
        raise CannotJudge(str(fault)) from None
    return found


def _for_these_tools(scenario: Scenario, toolset: Toolset | None, file: str) -> Scenario:
    own = binding.tools_of(toolset or {})
    for name, tool in scenario.tools.items():
        if tool.fields != TEXT_ONLY:
            cause = "[fields]: remove this table. A tool takes `text`, or its function's parameters"
        elif toolset and own.get(name) != (None if tool.is_agent else tool):
            cause = f"your tools do not have {quote(name)} in the same role"
        else:
            continue
        raise CourseFault(f"Bad scenario {escape(file)}: {cause}")
    return replace(scenario, tools={**own, **scenario.tools})
