"""Three ways to build a reply for the user from specialists' results. This file is finished."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple


class Result(NamedTuple):
    """How one call to a specialist ended: with a reply in `text`, or with an `error`."""

    specialist: str
    text: str | None = None
    error: BaseException | None = None


class Reply(NamedTuple):
    """The text for the user, and the results that the text was built from."""

    text: str
    results: Sequence[Result]

    def structured(self) -> dict[str, object]:
        """The reply as JSON data. It omits error messages, which are not meant for users."""
        sources = [
            {"specialist": result.specialist, "ok": result.error is None, "text": result.text}
            for result in self.results
        ]
        return {"text": self.text, "sources": sources}


def direct(result: Result) -> Reply:
    """Reply with the specialist's name and the specialist's unchanged text."""
    said = result.text if result.error is None else "(no reply)"
    return Reply(f"{result.specialist}: {said}", [result])


async def processed(result: Result, supervisor: Callable[[str], Awaitable[str]]) -> Reply:
    """Give the specialist's text to `supervisor`, and reply with the text that it returns."""
    return await merged([result], supervisor)


async def merged(
    results: Sequence[Result], sum_up: Callable[[str], Awaitable[str]] | None = None
) -> Reply:
    """Join the texts of all results. If `sum_up` is given, reply with its summary of the texts."""
    text = "\n".join(direct(result).text for result in results)
    return Reply(await sum_up(text) if sum_up else text, results)
