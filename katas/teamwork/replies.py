"""Given: three ways to turn specialists' results into a reply, as text or as data."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple


class Result(NamedTuple):
    specialist: str
    text: str | None = None
    error: BaseException | None = None


class Reply(NamedTuple):
    text: str
    results: Sequence[Result]

    def structured(self) -> dict[str, object]:
        """Plain JSON data. An error's message stays out: it was not written for users."""
        sources = [
            {"specialist": result.specialist, "ok": result.error is None, "text": result.text}
            for result in self.results
        ]
        return {"text": self.text, "sources": sources}


def direct(result: Result) -> Reply:
    """The specialist's own words, with its name."""
    said = result.text if result.error is None else "(no reply)"
    return Reply(f"{result.specialist}: {said}", [result])


async def processed(result: Result, supervisor: Callable[[str], Awaitable[str]]) -> Reply:
    """The supervisor's words, about what the specialist said."""
    return await merged([result], supervisor)


async def merged(
    results: Sequence[Result], sum_up: Callable[[str], Awaitable[str]] | None = None
) -> Reply:
    """Everyone's words, or a last specialist's summary of them."""
    text = "\n".join(direct(result).text for result in results)
    return Reply(await sum_up(text) if sum_up else text, results)
