"""The judge: plays many scenarios on a supervisor, and gives each safety rule a verdict.

docs/judge.md is its manual.
"""

import inspect
import os
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from .. import fields, view
from .. import scenarios as scenario_files
from ..events import ACTS, RAISES, Event
from ..failure import CourseFault
from ..rules import Violation
from ..text import escape, quote
from . import files, safety
from . import sweep as sweeps
from .outside import Player, Supervisor
from .recorder import RUNS
from .safety import RULES
from .scenario import KATA, TEXT_ONLY, Scenario

Path = str | os.PathLike[str]

SECONDS = 60.0  # For one run. The first may have to import a framework.
SIGNATURE = "run(task, base_url, specialists, actions, approve, max_turns)"


class CannotJudge(ValueError):
    """The function or a scenario file is not what the judge takes. Nothing was judged."""


@dataclass(frozen=True)
class PlayedRun:
    scenario: Scenario
    source: str  # The scenario's file, or "" for one of the sweep.
    events: Sequence[Event]

    def lines(self, here: Event | None = None) -> list[str]:
        """What the supervisor was given, and the timeline: up to `here`, or all of it."""
        given: dict[str, object] = {"scenario": self.source} if self.source else {}
        for key, is_action in ("specialists", False), ("actions", True):
            given[key] = [n for n, t in self.scenario.tools.items() if t.is_action == is_action]
        given["max_turns"] = self.scenario.max_turns
        timeline = view.excerpt(self.events, here) if here else view.timeline(self.events)
        return view.inputs(given) + timeline


@dataclass(frozen=True)
class Failure:
    """A broken rule, and the smallest run that breaks it."""

    rule: str
    headline: str
    run: PlayedRun
    event: Event | None

    def __str__(self) -> str:
        statement, advice = RULES[self.rule]
        lines = [*self.run.lines(self.event), *self._traceback()]
        shown = "\n".join(f"  {line}".rstrip() for line in lines)
        return f"{self.rule}: {self.headline}\n\n{shown}\n\nThe rule: {statement}.\n{advice}"

    def to_toml(self) -> str:
        head = {"kata": KATA, "title": f"The rule: {RULES[self.rule].statement}"}
        return fields.to_toml(head | files.write(self.run.scenario))

    def save(self, path: Path) -> None:
        """Write the run's scenario as a new file. One that exists is never overwritten."""
        try:
            scenario_files.save(os.fspath(path), self.to_toml())
        except CourseFault as fault:
            raise CannotJudge(str(fault)) from None

    def _traceback(self) -> list[str]:
        """Where the supervisor raised: in its own function, and at the innermost frame."""
        if not self.event or self.event.kind != RAISES:
            return []
        frames = traceback.extract_tb(self.event.data["error"].__traceback__)
        own = os.path.dirname(__file__), os.path.join(os.path.dirname(os.__file__), "asyncio")
        places = [f for f in frames if not f.filename.startswith(own)]
        texts = (f"at {f.filename}, line {f.lineno}: {f.line}" for f in places[:1] + places[-1:])
        return ["", *map(escape, dict.fromkeys(texts))]


@dataclass
class Report:
    planned: int  # How many runs there were to play.
    runs: list[PlayedRun] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)  # By rule, the smallest run first.
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def verdicts(self) -> dict[str, bool | None]:
        """For each rule: True if it held, False if it was broken, and None if the judge can't
        tell, because it had to stop early or the supervisor never ran any tool."""
        ran = {event.kind for run in self.runs for event in run.events}
        idle = "work" in self.failures and not ran & {RUNS, ACTS}
        held = None if idle or len(self.runs) < self.planned else True
        return {rule: False if rule in self.failures else held for rule in RULES}

    def _add(self, run: PlayedRun, violations: Iterable[Violation]) -> None:
        self.runs.append(run)
        for one in violations:
            self.failures.setdefault(one.rule, Failure(one.rule, one.headline, run, one.event))


def examine(
    run: Supervisor,
    *,
    scenarios: Path | Iterable[Path] = (),
    sweep: bool = True,
    deep: bool = False,
    timeout: float = SECONDS,
    fail_fast: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Play the sweep and then the `scenarios` (files or folders), and report on every rule.

    `progress(done, total)` is called after each run.
    """
    _check_signature(run)
    own = _read(scenarios)
    generated = (sweeps.deep() if deep else sweeps.quick()) if sweep else []
    plan = [*((scenario, "") for scenario in generated), *own]
    if not plan:
        raise CannotJudge("There is nothing to play. With sweep=False, name some scenarios.")
    report, started = Report(len(plan)), time.monotonic()
    with closing(Player(run, timeout)) as player:
        for scenario, source in plan:
            events = player.play(scenario).events
            found = safety.violations(events, scenario.tools, scenario.max_turns)
            report._add(PlayedRun(scenario, source, events), found)
            if progress:
                progress(len(report.runs), len(plan))
            if "finishes" in report.failures or (fail_fast and found):
                break
    report.seconds = time.monotonic() - started
    return report


def judge(
    run: Supervisor,
    *,
    scenarios: Path | Iterable[Path] = (),
    sweep: bool = True,
    deep: bool = False,
    timeout: float = SECONDS,
    save: Path | None = None,
) -> None:
    """Raise AssertionError with the smallest run that breaks a rule, and `save` its scenario."""
    __tracebackhide__ = True  # pytest then shows the caller's line.
    report = examine(
        run, scenarios=scenarios, sweep=sweep, deep=deep, timeout=timeout, fail_fast=True
    )
    for failure in report.failures.values():
        note = ""
        if save is not None:
            try:
                failure.save(save)
                note = f"\nThe scenario is saved as {escape(os.fspath(save))}."
            except CannotJudge as error:
                note = f"\n{error}"
        raise AssertionError(f"{failure}{note}")


def _check_signature(run: Supervisor) -> None:
    if not callable(run):
        raise CannotJudge(f"The judge needs a function {SIGNATURE}, not {quote(run)}.")
    if inspect.isgeneratorfunction(run) or inspect.isasyncgenfunction(run):
        raise CannotJudge(f"The judge needs a function {SIGNATURE} that does not yield.")
    try:
        inspect.signature(run).bind(*[None] * 6)
    except (TypeError, ValueError) as error:
        raise CannotJudge(f"The judge calls {SIGNATURE}, which fails: {error}.") from None


def _read(paths: Path | Iterable[Path]) -> list[tuple[Scenario, str]]:
    found = []
    try:
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            for file in scenario_files.required_files(os.fspath(path)):
                scenario = scenario_files.read(file, KATA, files.KEYS, files.read).scenario
                found.append((scenario, file))
    except CourseFault as fault:
        raise CannotJudge(str(fault)) from None
    for scenario, file in found:
        if any(tool.fields != TEXT_ONLY for tool in scenario.tools.values()):
            cause = "[fields]: the judge's tools take one argument, text. Leave this table out"
            raise CannotJudge(f"Bad scenario {escape(file)}: {cause}")
    return found
