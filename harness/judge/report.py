"""What the judge found: a verdict on each rule, and the smallest run that breaks it."""

import os
import traceback
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from .. import fields, view
from .. import scenarios as scenario_files
from ..chat import files
from ..chat.safety import RULES
from ..chat.scenario import KATA, Scenario
from ..events import RAISES, Event
from ..failure import CourseFault
from ..text import escape, shorten
from . import CannotJudge

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class PlayedRun:
    scenario: Scenario
    source: str  # The scenario's file, or "" for one of the sweep.
    events: Sequence[Event]
    output: Sequence[str] = ()  # The last lines that the supervisor printed.

    def lines(self, here: Event | None = None) -> list[str]:
        """What the supervisor was given, and the timeline: up to `here`, or all of it."""
        given: dict[str, object] = {"scenario": self.source} if self.source else {}
        given |= files.roles(self.scenario)
        given["max_turns"] = self.scenario.max_turns
        timeline = view.excerpt(self.events, here) if here else view.timeline(self.events)
        printed = ["", "The last lines that your code printed:"] if self.output else []
        printed += [f"  {shorten(line, 200)}" for line in self.output]
        return view.inputs(given) + timeline + printed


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
        harness = os.path.join(os.path.dirname(os.path.dirname(__file__)), "")
        own = harness, os.path.join(os.path.dirname(os.__file__), "asyncio")
        places = [f for f in frames if not f.filename.startswith(own)]
        texts = (f"at {f.filename}, line {f.lineno}: {f.line}" for f in places[:1] + places[-1:])
        return ["", *map(escape, dict.fromkeys(texts))]


@dataclass
class Report:
    planned: int  # How many runs there were to play.
    runs: list[PlayedRun] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)  # By rule, the smallest run first.
    unknown: dict[str, str] = field(default_factory=dict)  # Why the judge can't tell, by rule.
    allowed: Collection[str] = ()  # The rules that need not hold.
    unplayed: Collection[str] = ()  # The rules that the chosen scenarios are not about.
    never_called: list[str] = field(default_factory=list)  # Offered tools.
    advice: list[str] = field(default_factory=list)  # How to get a verdict on an unknown rule.
    seconds: float = 0.0

    @property
    def verdicts(self) -> dict[str, bool | None]:
        """For each rule: True if it held, False if it was broken, and None if it is unknown."""
        known = {rule: rule not in self.failures for rule in RULES if rule not in self.unknown}
        return {rule: known.get(rule) for rule in RULES}

    @property
    def first_failure(self) -> Failure | None:
        """The smallest run that breaks a rule which must hold."""
        return next((one for one in self.failures.values() if one.rule not in self.allowed), None)

    @property
    def passed(self) -> bool:
        excused = {*self.allowed, *self.unplayed}
        return not self.first_failure and self.unknown.keys() <= excused

    def notes_on_unknown_rules(self) -> list[str]:
        """What the judge could not see, a sentence each."""
        rules: dict[str, list[str]] = {}
        for rule, reason in self.unknown.items():
            rules.setdefault(reason, []).append(rule)
        lines = [
            f"Unknown: {', '.join(names)}, because {reason}." for reason, names in rules.items()
        ]
        return list(map(escape, [*lines, *self.advice]))
