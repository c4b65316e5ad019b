"""Kata 1's specialists and actions, read from specialists.py, and names for its checks."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain, count

from harness.failure import CourseFault
from harness.text import quote, shorten

Stub = Callable[[str], str]

_problems: list[str] = []

try:
    import specialists as _file

    _defined = vars(_file)
except Exception as error:
    _defined = {}
    _problems.append(f"it can't be loaded: {shorten(f'{type(error).__name__}: {error}', 200)}")


def _stubs(variable: str, example: str) -> Mapping[str, Stub]:
    stubs = _defined.get(variable)
    if not (isinstance(stubs, Mapping) and stubs):
        _problems.append(f"it needs at least one entry in a dict: {variable} = {example}")
        return {}
    for name, stub in stubs.items():
        if not (isinstance(name, str) and name and callable(stub)):
            _problems.append(f"in {variable}, {quote(name)} should be a name for a function")
            return {}
    return stubs


def _first_free(names: Iterable[str], taken: Collection[str]) -> str:
    return next(name for name in chain(names, map("agent_{}".format, count())) if name not in taken)


SPECIALISTS = _stubs("SPECIALISTS", '{"finance": finance}')
ACTIONS = _stubs("ACTIONS", '{"send_email": send_email}')
NAMES = tuple(dict.fromkeys([*SPECIALISTS, *ACTIONS]))
outbox: list[object] = _defined.get("outbox", [])

SPECIALIST = next(iter(SPECIALISTS), "finance")
ACTION = next(iter(ACTIONS), "send_email")
UNKNOWN = _first_free(["legal"], NAMES)  # A name that no specialist has.
UNKNOWN_ACTION = _first_free(["refund", "delete_all"], (*NAMES, UNKNOWN))

# Three different specialists for the deep stage. If there are fewer, names are added.
TEAM: list[str] = []
while len(TEAM) < 3:
    _taken = (*TEAM, ACTION, UNKNOWN, UNKNOWN_ACTION)
    TEAM.append(_first_free([*SPECIALISTS, "helper", "assistant"], _taken))


def unusable(problem: str) -> CourseFault:
    return CourseFault(f"specialists.py can't be used: {problem}.")


def require() -> None:
    if _problems:
        raise unusable(_problems[0])


def checked(name: str, stub: Stub) -> Stub:
    """A mistake in specialists.py must not look like a mistake of the learner."""

    def call(text: str) -> str:
        if not isinstance(text, str):
            return stub(text)
        try:
            reply = stub(text)
        except Exception as error:
            cause = shorten(f"{type(error).__name__}: {error}", 200)
            raise unusable(f"{quote(name)} should take any text, but raised {cause}") from None
        if not isinstance(reply, str):
            raise unusable(f"{quote(name)} should return text, but returned {quote(reply)}")
        return reply

    return call
