"""The one type that two katas share: failures writes attempts, and evaluation measures them."""

from typing import NamedTuple


class Attempt(NamedTuple):
    """One try at having one specialist handle a request."""

    specialist: str
    ok: bool
    seconds: float
