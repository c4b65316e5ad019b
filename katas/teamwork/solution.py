"""The teamwork kata: several specialists work on one task, and share one budget.

Fill in TODO 1 to 4, then run:  python3 -m unittest -v katas/teamwork/test_teamwork.py

These rules apply to all four TODOs:
- Call a specialist only with the function `ask`. It takes one turn from the budgets for each call.
- Do not change the lists and dicts that you receive as arguments.
- Never catch KeyboardInterrupt. Ctrl-C must end the program.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from katas.teamwork.replies import Result  # Import error? Start test_teamwork.py, not this file.

Team = Mapping[str, Callable[[str], Awaitable[str]]]


class Link(NamedTuple):
    """One step of a chain. A chain is a list of calls that run one after another."""

    specialist: str  # The name of the specialist to call.
    prompt: str  # A template for str.format_map, such as "Refund {order}".
    save_as: str  # The name that later prompts use for this specialist's reply.


@dataclass
class Budget:
    left: int  # The number of turns that can still be used.


class OutOfBudget(Exception):
    """One of the active budgets has no turn left."""


# BUDGETS holds the active budgets. These are the budgets that limit the code that is running now.
# A ContextVar is like a global variable, but each asyncio task has its own value:
# - A function that you await sees your value.
# - A task that you create starts with your value.
# - Other tasks do not see your value.
BUDGETS: ContextVar[tuple[Budget, ...]] = ContextVar("budgets", default=())


async def ask(team: Team, name: str, text: str) -> str:
    """Call one specialist and return its reply. This costs one turn from every active budget."""
    if any(budget.left <= 0 for budget in BUDGETS.get()):
        raise OutOfBudget(f"no turn left to ask {name}")
    for budget in BUDGETS.get():
        budget.left -= 1
    return await team[name](text)


async def in_parallel(team: Team, requests: Sequence[tuple[str, str]], limit: int) -> list[Result]:
    """Each request is a pair of a specialist's name and a text, such as ("hr", "Is it signed?")."""
    # TODO 1: run the requests concurrently, and return a list with one Result for each request.
    # - At most `limit` calls may run at the same time. `limit` is always 1 or more.
    # - When a call ends, start the next request immediately.
    # - Return the Results in the order of the requests.
    # - If the specialist replies, the Result is Result(name, text=the reply).
    # - If `ask` raises an Exception, the Result is Result(name, error=the exception).
    #   One failed request must not stop the other requests.
    # - A specialist may raise CancelledError by itself, although your caller was not cancelled.
    #   This is also a failed request. Put that CancelledError in the Result as the error.
    #
    # If your caller (the code that awaits in_parallel) is cancelled:
    # - Cancel the calls that are running, and do not start any more calls.
    # - Let the CancelledError propagate, even if a call raises a different error while it stops.
    # - You do not have to wait until the calls have stopped.
    # BEGIN SOLUTION
    slots = asyncio.Semaphore(limit)

    async def one(name: str, text: str) -> str:
        async with slots:
            return await ask(team, name, text)

    # Without return_exceptions, gather ends at the first error while the other calls continue.
    # `except Exception` around `ask` is not enough, because a specialist can raise CancelledError.
    outcomes = await asyncio.gather(*(one(*pair) for pair in requests), return_exceptions=True)
    return [
        Result(name, error=outcome) if isinstance(outcome, BaseException) else Result(name, outcome)
        for (name, _), outcome in zip(requests, outcomes, strict=True)
    ]
    # END SOLUTION


async def in_sequence(
    team: Team, links: Sequence[Link], inputs: Mapping[str, str]
) -> dict[str, str]:
    # TODO 2: run the links one after another, so that a later prompt can use earlier replies.
    # - For each link, fill in the prompt. Send the filled-in prompt to the link's specialist.
    # - A {name} in a prompt is a key of `inputs`, or the `save_as` of an earlier link.
    # - If a `save_as` is a name that already has a value, the new reply replaces the old value.
    # - Braces inside a value are normal text. Do not fill them in.
    # - Return one dict that has the inputs, and each reply under its `save_as`.
    # - If an exception is raised, stop and let the exception propagate. This includes the
    #   KeyError for a {name} that has no value.
    # Example: `inputs` is {"item": "lamp"}, and the only link is Link("support", "Find {item}",
    # "order"). support gets "Find lamp" and replies "A7". Return {"item": "lamp", "order": "A7"}.
    # BEGIN SOLUTION
    known = dict(inputs)
    for link in links:
        known[link.save_as] = await ask(team, link.specialist, link.prompt.format_map(known))
    return known
    # END SOLUTION


async def by_label(
    team: Team, text: str, classifier: str, branches: Mapping[str, str], default: str
) -> Result:
    """`classifier` and `default` are names of specialists.

    `branches` maps a lower-case label to a specialist's name, such as {"money": "finance"}.
    """
    # TODO 3: ask the classifier for a label, and send `text` to the specialist for that label.
    # - Send `text` to the classifier. To get the label, convert the classifier's reply to lower
    #   case, and remove the white space at its start and end. " Money\n" gives the label "money".
    # - If the label is a key of `branches`, choose the specialist that `branches` has for it.
    #   Otherwise, choose the specialist `default`.
    # - Send `text` to the chosen specialist. Do not call any other specialist.
    # - Return Result(the chosen specialist's name, text=that specialist's reply).
    # - If a call raises an exception, let the exception propagate.
    # BEGIN SOLUTION
    label = await ask(team, classifier, text)
    name = branches.get(label.strip().lower(), default)
    return Result(name, text=await ask(team, name, text))
    # END SOLUTION


@contextmanager
def turn_budget(turns: int) -> Iterator[None]:
    """Every supervisor does its work inside `with turn_budget(n):`."""
    # TODO 4: add a new budget of `turns` turns, and keep the outer budgets active too.
    # A specialist can be a supervisor too, so one `with turn_budget(n):` can run inside another.
    # - Inside the `with` block, the new budget and all outer budgets are active.
    # - After the block, only the outer budgets are active. This must also be true if the block
    #   raises an exception.
    # - The outer budgets do not get back the turns that were used inside the block.
    # Example: the outer budget has 3 turns left, and the new budget has 5 turns. Only 3 calls are
    # possible in the block. If the block makes 2 calls, the outer budget then has 1 turn left.
    #
    # Replace the code below. It forgets the outer budgets.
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
