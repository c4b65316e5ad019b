"""The teamwork kata: several specialists on one task.

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/teamwork/test_teamwork.py

Reach specialists only through `ask`, which takes a turn from the budgets for each call.
Don't change the lists and dicts that you are passed.
Never catch KeyboardInterrupt: Ctrl-C must end the program.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from katas.teamwork.replies import Result  # Not found? Run the test file.

Team = Mapping[str, Callable[[str], Awaitable[str]]]


class Link(NamedTuple):
    """One step of a chain."""

    specialist: str
    prompt: str  # Such as "Refund {order}", for str.format_map.
    save_as: str


@dataclass
class Budget:
    left: int


class OutOfBudget(Exception):
    """One of the active budgets has no turn left."""


# The active budgets: those that limit the code that is running now. A ContextVar's value follows
# a call into all that it awaits and into the tasks that it starts, but never into unrelated tasks.
BUDGETS: ContextVar[tuple[Budget, ...]] = ContextVar("budgets", default=())


async def ask(team: Team, name: str, text: str) -> str:
    """Ask one specialist. It costs a turn from every active budget."""
    if any(budget.left <= 0 for budget in BUDGETS.get()):
        raise OutOfBudget(f"no turn left to ask {name}")
    for budget in BUDGETS.get():
        budget.left -= 1
    return await team[name](text)


async def in_parallel(team: Team, requests: Sequence[tuple[str, str]], limit: int) -> list[Result]:
    """Each request is a specialist's name and a text."""
    # TODO 1: a concurrent fan-out.
    # Ask them concurrently, at most `limit` (1 or more) at a time. As soon as one is done,
    # start the next. Return a Result for each request, in the order of the requests:
    # Result(name, text=its reply), or Result(name, error=the Exception that asking raised).
    # One failure stops no other. A specialist may raise CancelledError although the caller was not
    # cancelled. That is a failure too, and becomes the error in its Result.
    # If the caller is cancelled, so is all of the work: cancel the calls that are running, start no
    # more, and let CancelledError propagate. Do so even if a call raises another error as it stops.
    # You need not wait until the calls have stopped.
    # BEGIN SOLUTION
    slots = asyncio.Semaphore(limit)

    async def one(name: str, text: str) -> str:
        async with slots:
            return await ask(team, name, text)

    # Without return_exceptions, gather ends at the first error and the other calls run on. An
    # `except Exception` in `one` would not be enough: a specialist can raise CancelledError too.
    outcomes = await asyncio.gather(*(one(*pair) for pair in requests), return_exceptions=True)
    return [
        Result(name, error=outcome) if isinstance(outcome, BaseException) else Result(name, outcome)
        for (name, _), outcome in zip(requests, outcomes, strict=True)
    ]
    # END SOLUTION


async def in_sequence(
    team: Team, links: Sequence[Link], inputs: Mapping[str, str]
) -> dict[str, str]:
    # TODO 2: a chain.
    # The links work one after another: each specialist gets its link's prompt, filled in.
    # A prompt can name any input, and any earlier reply by its link's save_as. If a name is used
    # again, the newest value wins. Braces inside a value are only text.
    # Return every name with its value, in one dict. An error ends the chain, and propagates. That
    # includes the KeyError for a name that has no value.
    # BEGIN SOLUTION
    known = dict(inputs)
    for link in links:
        known[link.save_as] = await ask(team, link.specialist, link.prompt.format_map(known))
    return known
    # END SOLUTION


async def by_label(
    team: Team, text: str, classifier: str, branches: Mapping[str, str], default: str
) -> Result:
    """`branches` maps a lower-case label to a specialist's name."""
    # TODO 3: a conditional chain.
    # The label is the classifier's reply to the text, in lower case and without white space around
    # it. Only that label's specialist gets the text next, or `default` if there is no such label.
    # Return Result(its name, text=its reply). Let an error propagate.
    # BEGIN SOLUTION
    label = await ask(team, classifier, text)
    name = branches.get(label.strip().lower(), default)
    return Result(name, text=await ask(team, name, text))
    # END SOLUTION


@contextmanager
def turn_budget(turns: int) -> Iterator[None]:
    """Every supervisor does its work inside `with turn_budget(n):`."""
    # TODO 4: one budget for all levels.
    # A specialist may itself be a supervisor, and open a budget of its own. Inside the block, the
    # new budget and every budget around it are active. After the block, even if it raised, only the
    # budgets from before are active. The turns that were spent inside it stay spent.
    # Replace the code below: it forgets the budgets around the new one.
    # BEGIN SOLUTION
    # starter: BUDGETS.set((Budget(turns),))
    # starter: yield
    token = BUDGETS.set((*BUDGETS.get(), Budget(turns)))
    try:
        yield
    finally:
        BUDGETS.reset(token)
    # END SOLUTION


def load_tests(*_: object) -> None:
    """Not part of the kata. It tells you what to run if you start this file by mistake."""
    command = "python3 -m unittest -v katas/teamwork/test_teamwork.py"
    raise SystemExit(f"This file has no checks. In the top folder, run:  {command}")


if __name__ == "__main__":
    load_tests()
