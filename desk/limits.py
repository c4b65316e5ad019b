"""Limits on how much the desk reads and stores. docs/desk-reference.md describes them."""

from collections.abc import AsyncIterable

from katas.endpoint.arc import MESSAGE_TOO_LARGE, ArcError

MAX_BYTES = 1_000_000  # The size of a request to the desk, or of another server's response.
BODY_SECONDS = 30  # How long the server waits for the body of a request.
SHUTDOWN_SECONDS = 3  # How long the server waits for unfinished requests when it shuts down.
LOCK_SECONDS = 3  # A chat's lock expires after this time, unless the desk renews the lock.
MAX_ID_CHARACTERS = 200  # The length of a chat's id.
MAX_METADATA_CHARACTERS = 16_000  # The length of the user's fields, when they are written as JSON.
READ_CHARACTERS = 10_000  # How much of a message the router and the local specialists read.
KEPT_MESSAGES = 10  # How many of its latest messages a chat stores, for later briefings.
KEPT_CHARACTERS = 2000  # How much of each of those messages a chat stores.
KEPT_ORDER_IDS = 20  # How many invoice numbers from earlier messages a chat stores.


async def read_body(chunks: AsyncIterable[bytes]) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MAX_BYTES:
            raise ArcError(MESSAGE_TOO_LARGE, "The body is over the limit of 1 MB.")
    return bytes(body)
