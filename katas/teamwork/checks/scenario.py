"""The teamwork kata's scenarios: a team, and the steps that its supervisor takes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.players.spans import Words
from harness.view import show


class Ask(NamedTuple):
    """Repeats a call of `ask` in the learner's file. It stops early if a budget is used up."""

    name: str
    text: str = "More?"
    times: int = 1


class Parallel(NamedTuple):
    requests: Sequence[tuple[str, str]]
    limit: int


class Chain(NamedTuple):
    links: Sequence[tuple[str, str, str]]  # Each link is (specialist, prompt, save_as).
    inputs: Mapping[str, str]


class Branch(NamedTuple):
    text: str
    classifier: str
    branches: Mapping[str, str]
    default: str


class Block(NamedTuple):
    """Steps inside `with turn_budget(turns):`."""

    turns: int
    steps: Sequence["Step"]
    error: str = ""  # The error that is raised in the block, after its steps.


class Together(NamedTuple):
    """Each of these steps runs in a task of its own."""

    steps: Sequence["Step"]


Step = Ask | Parallel | Chain | Branch | Block | Together


class Specialist(NamedTuple):
    seconds: float = 1
    reply: str | None = None  # If None, the reply is "Re: " and the text that was received.
    error: str = ""  # It raises this error in place of a reply.
    stops_in: float = 0  # The seconds that it needs to stop after it is cancelled.
    steps: Sequence[Step] = ()  # It is a supervisor too, and takes these steps before it replies.
    fails_to_stop: bool = False  # If it is cancelled, it raises Down instead of CancelledError.


class Scenario(NamedTuple):
    team: Mapping[str, Specialist]
    steps: Sequence[Step]  # An error ends its step only. The next step is still taken.
    cancel_at: float | None = None
    turns_left: int | None = None  # A budget that is made active without turn_budget.


FUNCTIONS = {Parallel: "in_parallel", Chain: "in_sequence", Branch: "by_label"}


def in_words(step: Step) -> str:
    if isinstance(step, Ask):
        return f"ask {step.name}" if step.times == 1 else f"ask {step.name} {step.times} times"
    if isinstance(step, Block):
        body = in_order(step.steps, f"raise {step.error}" if step.error else "")
        return f"with turn_budget({step.turns}): {body or 'do nothing'}"
    if isinstance(step, Together):
        return "at the same time: " + " and ".join(f"({in_words(inner)})" for inner in step.steps)
    options = ", ".join(f"{key}={show(value, 250)}" for key, value in step._asdict().items())
    return f"{FUNCTIONS[type(step)]}({options})"


def in_order(steps: Sequence[Step], ending: str) -> str:
    """If there are several parts, parentheses show where each group of steps ends."""
    several = len(steps) + bool(ending) > 1
    parts = [
        f"({in_words(step)})" if several and isinstance(step, Block | Together) else in_words(step)
        for step in steps
    ]
    return ", then ".join(filter(None, [*parts, ending]))


def specialist_in_words(specialist: Specialist) -> str:
    if specialist.error:
        ending = f"raises {specialist.error}"
    elif specialist.reply is None:
        ending = "replies"
    else:
        ending = f"replies {show(specialist.reply, 80)}"
    ending += f" after {specialist.seconds:g} s"
    if specialist.stops_in:
        ending += f" (needs {specialist.stops_in:g} s to stop)"
    if specialist.fails_to_stop:
        ending += " (raises Down if it is cancelled)"
    return in_order(specialist.steps, ending)


def given(scenario: Scenario) -> dict[str, object]:
    """The inputs, as a failure shows them."""
    several = len(scenario.steps) > 1
    lines = {
        f"step {number}" if several else "supervisor": in_words(step)
        for number, step in enumerate(scenario.steps, 1)
    }
    if scenario.turns_left is not None:
        lines["turns left"] = str(scenario.turns_left)
    if scenario.cancel_at is not None:
        lines["cancelled at"] = f"{scenario.cancel_at:g} s"
    for name, specialist in scenario.team.items():
        lines[f"{name} " if name in lines else name] = specialist_in_words(specialist)
    return {name: Words(line) for name, line in lines.items()}
