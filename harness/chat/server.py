"""Serves a model over HTTP on 127.0.0.1, through Chat Completions, Responses and Messages."""

import json
import re
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from itertools import count
from typing import NamedTuple

from .api import API, Api, check_model
from .messages import Messages
from .protocol import BadRequest, BrokenOff, HttpError, Json, Unsupported
from .responses import Responses
from .scenario import decode

HOST = "127.0.0.1"
MAX_BYTES = 32_000_000
SERVED = "The judge serves POST to base_url + /chat/completions, /responses and /v1/messages"
ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
}

Model = Callable[[Json], Json]


class _Run(NamedTuple):
    model: Model
    on_rejection: Callable[[BadRequest], object]
    apis: dict[str, Api]  # By path.
    key: str | None


class Response(NamedTuple):
    status: int
    text: str
    content_type: str = "application/json"
    is_whole: bool = True  # If not, the connection is lost after half of the text.

    @property
    def headers(self) -> dict[str, str]:
        length = len(self.text.encode())
        headers = {"Content-Type": self.content_type, "Content-Length": str(length)}
        if HttpError(self.status).is_retryable:
            # The openai package ignores a Retry-After of 0, but reads the second header.
            headers |= {"Retry-After": "0", "Retry-After-Ms": "1"}
        return headers

    @property
    def body(self) -> bytes:
        body = self.text.encode()
        return body if self.is_whole else body[: len(body) // 2]


def _refusal(status: int, message: str, code: str | None = None) -> Response:
    """In a form that the clients of all three APIs read."""
    kind = "api_error" if status >= 500 else ERROR_TYPES.get(status, "invalid_request_error")
    error = {"message": message, "type": kind, "param": None, "code": code}
    return Response(status, json.dumps({"type": "error", "error": error}))


class Server(socketserver.ThreadingTCPServer):
    """Each run has a base URL of its own, so a late request can't land in the next run."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Handler)
        self.runs: dict[str, _Run] = {}
        self.unsupported: list[str] = []  # Why each such request could not be served.
        self.lookups: list[str] = []  # The same for GET. A client may go on without an answer.
        self._numbers = count(1)
        self._is_open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        while self._is_open:
            self.handle_request()

    def verify_request(self, request: object, client_address: object) -> bool:
        return self._is_open  # The connection that `close` makes needs no handler.

    def close(self) -> None:
        self._is_open = False
        socket.create_connection((HOST, self.server_address[1])).close()  # Ends the thread's wait.
        self._thread.join()
        self.server_close()

    @contextmanager
    def serving(
        self,
        model: Model,
        on_rejection: Callable[[BadRequest], object] = str,
        key: str | None = None,
    ) -> Iterator[str]:
        """Gives the base URL at which `model` answers. `on_rejection` hears of each bad request
        that never reached it. With a `key`, each request must have that API key."""
        name, messages = f"/run-{next(self._numbers)}", Messages()
        apis = {"/v1/chat/completions": Api(), "/v1/responses": Responses()}
        # Anthropic's client adds /v1 itself.
        apis |= {"/v1/messages": messages, "/v1/v1/messages": messages}
        self.runs[name] = _Run(model, on_rejection, apis, key)
        try:
            yield f"http://{HOST}:{self.server_address[1]}{name}/v1"
        finally:
            del self.runs[name]

    def respond(self, path: str, authorization: str | None, body: str) -> Response:
        """The response to a POST request."""
        try:
            return self._respond(path.partition("?")[0], authorization, body)
        except Unsupported as cause:
            return self.cannot_serve(cause)
        except BadRequest as error:
            return _refusal(400, str(error))

    def cannot_serve(self, cause: Unsupported) -> Response:
        self.unsupported.append(str(cause))
        return _refusal(400, str(cause))

    def _respond(self, path: str, authorization: str | None, body: str) -> Response:
        name = found[0] if (found := re.match(r"/run-\d+", path)) else ""
        run = self.runs.get(name)
        if name and not run:
            return _refusal(404, "this base_url was for a run that has ended")
        if not run or not (api := run.apis.get(path.removeprefix(name))):
            self.unsupported.append(f"POST {path}. {SERVED}")
            return _refusal(404, SERVED)
        try:
            if (request := decode(body)) is None:
                raise BadRequest("the request must be a JSON object")
            translated = api.read(request) | {API: api.name}
            check_model(request)
            if run.key and authorization != f"Bearer {run.key}":
                raise BadRequest("the request does not have the key that run() was given")
        except BadRequest as error:
            run.on_rejection(error)
            raise
        try:
            response, is_whole = run.model(translated), True
        except BrokenOff as broken:
            response, is_whole = broken.response, False
        except HttpError as error:
            if error.status == 400:
                return _refusal(400, api.context_too_long, "context_length_exceeded")
            return _refusal(error.status, "the scenario makes this request fail")
        answer = api.write(response, request)
        if request.get("stream"):
            events = "".join(api.stream(answer, request))
            return Response(200, events, "text/event-stream", is_whole)
        return Response(200, json.dumps(answer), is_whole=is_whole)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    disable_nagle_algorithm = True
    wbufsize = -1  # The head and the body go out together.

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            return  # A client may hang up at any time.

    def finish(self) -> None:
        with suppress(ConnectionError):
            super().finish()

    def log_message(self, *arguments: object) -> None:
        """Keep the user's terminal free of a line for each request."""

    def do_GET(self) -> None:
        self.server.lookups.append(f"GET {self.path}. {SERVED}")
        self._send(_refusal(404, SERVED))

    def do_POST(self) -> None:
        try:
            body = self._body()
        except Unsupported as cause:
            self._send(self.server.cannot_serve(cause))
        else:
            self._send(self.server.respond(self.path, self.headers.get("Authorization"), body))

    def _body(self) -> str:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            raise Unsupported("it has no Content-Length header. A chunked request is not served")
        if int(length) > MAX_BYTES:
            raise Unsupported(f"it is over the limit of {MAX_BYTES:,} bytes")
        body = self.rfile.read(int(length))
        if (encoding := self.headers.get("Content-Encoding", "identity")) != "identity":
            raise Unsupported(f"its body is compressed with {encoding}")
        return body.decode(errors="replace")

    def _send(self, response: Response) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)
