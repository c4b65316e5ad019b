"""A specialist on another ARC server. The desk calls it with the endpoint kata's `forward`."""

import ipaddress
import json
import socket
from typing import Any
from uuid import uuid4

import httpx

from desk.code import Code, NotReady
from desk.limits import MAX_ID_CHARACTERS, read_body
from desk.messages import Reply, Request, Specialist, SpecialistError
from katas.endpoint import arc
from katas.endpoint.arc import ArcError, Json

KEY_REFUSED = "refused the API key. Check DESK_REMOTE_KEY"
# The other server's own message is not shown, because it may repeat the user's text.
CAUSES = {
    arc.AGENT_NOT_FOUND: "has no agent of that name",
    arc.METHOD_NOT_FOUND: "has no chat methods for that agent",
    arc.AUTHENTICATION_FAILED: KEY_REFUSED,
    arc.AGENT_UNREACHABLE: "gave no usable ARC response",
    arc.INTERNAL_ERROR: "had an internal error",
}


def is_on_this_machine(url: str) -> bool:
    """True for localhost, and for every way to write a loopback address. It does not use DNS."""
    host = httpx.URL(url).host.removesuffix(".")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:  # This also reads short forms, such as 127.1.
        *_, socket_address = socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)[0]
    except socket.gaierror:
        return False
    address = ipaddress.ip_address(socket_address[0])
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or address
    return address.is_loopback or address.is_unspecified


class RemoteError(ArcError, SpecialistError):
    """Says what went wrong with the other server."""


class Remote(Specialist):
    """The desk never retries this specialist. Its server may have acted, even without a reply."""

    def __init__(self, code: Code, name: str, url: str, api_key: str = "") -> None:
        self.code = code
        self.agent = f"{name}-agent"
        self.url = url
        headers = {"Content-Type": "application/arc+json"}
        if not (api_key.isascii() and api_key.isprintable()):
            raise NotReady("DESK_REMOTE_KEY goes in an HTTP header, so it must be printable ASCII.")
        if api_key:
            headers["Authorization"] = f"Bearer {api_key}"
        try:
            # A client that is given a transport ignores the proxy variables.
            direct = httpx.AsyncHTTPTransport() if is_on_this_machine(url) else None
            # The client needs no time-out, because the failures kata's `with_timeout` limits it.
            self.client = httpx.AsyncClient(headers=headers, transport=direct, timeout=None)
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            settings = "its URL, ALL_PROXY, HTTP_PROXY, HTTPS_PROXY and SSL_CERT_FILE"
            raise NotReady(f"Can't set up --remote. Check {settings}: {error}") from None

    async def answer(self, request: Request) -> Reply:
        message = arc.message("user", request.text)
        extras = {"metadata": {"briefing": request.briefing}}
        chat = None
        if request.own_id:
            try:
                params = {"chatId": request.own_id, "message": message, **extras}
                chat = await self._call("chat.message", params, request.trace_id)
            except ArcError as error:
                # If the other server has lost the chat, for example in a restart, start a new chat.
                if error.code not in (arc.CHAT_NOT_FOUND, arc.CHAT_ALREADY_CLOSED):
                    raise
        if chat is None:
            params = {"initialMessage": message, **extras}
            chat = await self._call("chat.start", params, request.trace_id)
        try:
            text = arc.text_of(chat.get("message"), skip_other_parts=True)
        except ArcError:
            raise self._error("sent a reply with no text") from None
        own_id = chat.get("chatId")
        if not isinstance(own_id, str) or len(own_id) > 5 * MAX_ID_CHARACTERS:
            raise self._error("sent a reply with no usable chatId")
        # An ARC reply has no confidence value, so every valid reply gets the highest value.
        return Reply(text=text, confidence=1.0, chat=own_id)

    async def _call(self, method: str, params: Json, trace_id: str) -> Json:
        request: Json = {"arc": "1.0", "id": str(uuid4()), "method": method, "params": params}
        request |= {"targetAgent": self.agent, "traceId": trace_id}
        failed: list[RemoteError] = []  # Kept here, because `forward` hides why `send` failed.

        async def send(request: Json) -> Any:
            try:
                return await self._post(request)
            except RemoteError as error:
                failed.append(error)
                raise

        try:
            result = await self.code.endpoint.forward(request, send, "supervisor")
        except ArcError as error:
            code = error.code if isinstance(error.code, int) else arc.AGENT_UNREACHABLE
            cause = CAUSES.get(code, f"answered with the ARC error {code}")
            raise (failed[0] if failed else self._error(cause, code)) from None
        if not isinstance(chat := result.get("chat"), dict):
            raise self._error("sent a result that is not a chat")
        return chat

    async def _post(self, request: Json) -> Any:
        try:
            async with self.client.stream("POST", self.url, content=json.dumps(request)) as reply:
                body = await read_body(reply.aiter_bytes())
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._error(f"can't be reached: {type(error).__name__}") from None
        except ArcError:
            raise self._error("sent more than 1 MB") from None
        if reply.status_code in (401, 403):
            raise self._error(KEY_REFUSED, arc.AUTHENTICATION_FAILED)
        if reply.is_redirect:  # Don't follow it. Only the given URL may get the key and the chat.
            raise self._error("sent a redirect. Check the URL's scheme, its path and any final /")
        try:
            response = arc.decode(body)
        except ArcError:
            response = None
        # Accept any HTTP status here, because arc.Server sends its ARC errors with 4xx and 5xx.
        if not (isinstance(response, dict) and {"result", "error"} & response.keys()):
            cause = f"answered with HTTP {reply.status_code} and no ARC response. Check the URL"
            raise self._error(cause)
        return response

    def _error(self, cause: str, code: int = arc.AGENT_UNREACHABLE) -> RemoteError:
        return RemoteError(code, f"the server of {self.agent} {cause}")
