"""The cap on a body, for requests to the desk and responses from another server alike."""

from collections.abc import AsyncIterable

from katas.endpoint.arc import MESSAGE_TOO_LARGE, ArcError

MOST_BYTES = 1_000_000


async def read_body(chunks: AsyncIterable[bytes]) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MOST_BYTES:
            raise ArcError(MESSAGE_TOO_LARGE, "The body is over the limit of 1 MB.")
    return bytes(body)
