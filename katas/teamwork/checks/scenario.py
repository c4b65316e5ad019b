"""The teamwork kata's scenarios: a team, and the steps that its supervisor takes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.players.spans import Words
from harness.view import show


class Ask(NamedTuple):
    """Calls the given `ask`, `times` times or until a budget refuses."""

    name: str
    text: str = "More?"
    times: int = 1


class Parallel(NamedTuple):
    requests: Sequence[tuple[str, str]]
    limit: int


class Chain(NamedTuple):
    links: Sequence[tuple[str, str, str]]  # Each is a specialist, a prompt and a name to save as.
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
    reply: str | None = None  # With None, "Re: " and the text that it was asked.
    error: str = ""  # It raises this error in place of a reply.
    stops_in: float = 0  # The seconds that it needs to stop after a cancel.
    steps: Sequence[Step] = ()  # It is a supervisor too, and takes these steps before it replies.
    fails_to_stop: bool = False  # After a cancel it raises an Exception, and not CancelledError.


class Scenario(NamedTuple):
    team: Mapping[str, Specialist]
    steps: Sequence[Step]  # An error ends its step only. The next step is still taken.
    cancel_at: float | None = None
    turns_left: int | None = None  # A budget that is made active without turn_budget.


FUNCTIONS = {Parallel: "in_parallel", Chain: "in_sequence", Branch: "by_label"}


def in_words(step: Step) -> str:
    if isinstance(step, Ask):
        return f"ask {step.name}" + f" {step.times} times" * (step.times != 1)
    if isinstance(step, Block):
        body = [*map(in_words, step.steps), *[f"raise {step.error}"] * bool(step.error)]
        return f"turn_budget({step.turns}) [{'; '.join(body)}]"
    if isinstance(step, Together):
        return f"at the same time [{' | '.join(map(in_words, step.steps))}]"
    options = ", ".join(f"{key}={show(value, 250)}" for key, value in step._asdict().items())
    return f"{FUNCTIONS[type(step)]}({options})"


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
    for name, one in scenario.team.items():
        reply = "replies" if one.reply is None else f"replies {show(one.reply, 80)}"
        last = f"{f'raises {one.error}' if one.error else reply} after {one.seconds:g} s"
        last += f" (needs {one.stops_in:g} s to stop)" * bool(one.stops_in)
        last += " (raises Down if it is cancelled)" * one.fails_to_stop
        lines[f"{name} " if name in lines else name] = "; ".join([*map(in_words, one.steps), last])
    return {name: Words(line) for name, line in lines.items()}
