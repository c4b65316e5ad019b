"""An HTTPConnection that hands each request straight to a Server in the same process.

A sweep sends hundreds of requests. Over a socket, most of its time goes into threads and headers.
"""

import io
from http import HTTPStatus
from http.client import HTTPConnection, HTTPMessage, IncompleteRead
from typing import Any

from .server import HOST, Response, Server


class DirectResponse(io.BytesIO):
    """The part of HTTPResponse that a client of a JSON API uses."""

    def __init__(self, response: Response) -> None:
        super().__init__(response.body)
        self.status, self.is_whole = response.status, response.is_whole
        self.reason = HTTPStatus.OK.phrase if response.status == HTTPStatus.OK else "Error"
        self.headers = HTTPMessage()
        for name, value in response.headers.items():
            self.headers[name] = value

    def getheader(self, name: str, default: str | None = None) -> str | None:
        return self.headers.get(name, default)

    def getheaders(self) -> list[tuple[str, str]]:
        return self.headers.items()

    def read(self, size: int | None = -1) -> bytes:
        if not self.is_whole:
            raise IncompleteRead(super().read())
        return super().read(size)


def connection_to(server: Server) -> type[HTTPConnection]:
    """Only a POST with its whole body takes the direct way. Any other request uses the socket."""

    class DirectConnection(HTTPConnection):
        response: Response | None = None

        def request(
            self, method: str, url: str, body: Any = None, headers: Any = None, **options: Any
        ) -> None:
            is_for_the_server = (self.host, self.port) == (HOST, server.server_address[1])
            if is_for_the_server and method == "POST" and isinstance(body, bytes):
                named = {name.lower(): value for name, value in (headers or {}).items()}
                text = body.decode(errors="replace")
                self.response = server.respond(url, named.get("authorization"), text)
            else:
                super().request(method, url, body, headers or {}, **options)

        def getresponse(self) -> Any:
            response, self.response = self.response, None
            return DirectResponse(response) if response else super().getresponse()

    return DirectConnection
