"""How much the desk reads and keeps. docs/desk.md lists these limits."""

from collections.abc import AsyncIterable

from katas.endpoint.arc import MESSAGE_TOO_LARGE, ArcError

MAX_BYTES = 1_000_000  # Of a request to the desk, or a response from another server.
BODY_SECONDS = 30  # For a request's body to arrive.
SHUTDOWN_SECONDS = 3  # For the requests under way, after a signal to stop.
LOCK_SECONDS = 3  # For which a dead desk still holds a chat's lock. A live one renews it.
LONGEST_ID = 200
LONGEST_METADATA = 16_000  # Characters, as the JSON that is stored.
READ_CHARACTERS = 10_000  # Of a message, by the router and the local specialists.
KEPT_MESSAGES = 10
KEPT_CHARACTERS = 2000  # Of each kept message, for later briefings.
KEPT_ORDER_IDS = 20  # From earlier messages.


async def read_body(chunks: AsyncIterable[bytes]) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MAX_BYTES:
            raise ArcError(MESSAGE_TOO_LARGE, "The body is over the limit of 1 MB.")
    return bytes(body)
