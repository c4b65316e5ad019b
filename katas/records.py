"""The type that two katas share: the failures kata records attempts, and evaluation reads them."""

from typing import NamedTuple


class Attempt(NamedTuple):
    """The record of asking one specialist to handle one request."""

    specialist: str  # The specialist's name.
    ok: bool  # True if the specialist replied, and False if it failed.
    seconds: float  # How long the call took.
