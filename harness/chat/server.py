"""Serves a model over HTTP on 127.0.0.1, for any client of the Chat Completions API."""

import json
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from itertools import count

from . import protocol
from .protocol import BadRequest, BrokenOff, Json, Outage

HOST = "127.0.0.1"
MOST_BYTES = 32_000_000
ENDPOINT = "/chat/completions"


class Server(socketserver.ThreadingTCPServer):
    """Each run has a base URL of its own, so a late request can't land in the next run."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Handler)
        self.models: dict[str, Callable[[object], Json]] = {}
        self.wrong_paths: list[str] = []
        self._numbers = count(1)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    @contextmanager
    def serving(self, model: Callable[[object], Json]) -> Iterator[str]:
        """Gives the base URL at which `model` answers each request's JSON body."""
        path = f"/run-{next(self._numbers)}/v1"
        self.models[path + ENDPOINT] = model
        try:
            yield f"http://{HOST}:{self.server_address[1]}{path}"
        finally:
            del self.models[path + ENDPOINT]


class _Handler(BaseHTTPRequestHandler):
    server: Server
    disable_nagle_algorithm = True

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            return  # A client may hang up at any time.

    def log_message(self, *arguments: object) -> None:
        """Keep the user's terminal free of a line for each request."""

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return self._refuse(411, "the request needs a Content-Length header")
        if int(length) > MOST_BYTES:
            return self._refuse(413, f"the request is over the limit of {MOST_BYTES:,} bytes")
        body = self.rfile.read(int(length))
        path = self.path.partition("?")[0]
        if not (model := self.server.models.get(path)):
            self.server.wrong_paths.append(path)
            return self._refuse(404, f"the judge serves only base_url + {ENDPOINT}, during its run")
        try:
            request = json.loads(body)
        except (ValueError, RecursionError):
            request = None
        try:
            response = model(request)
        except BadRequest as error:
            return self._refuse(400, str(error))
        except Outage as outage:
            return self._refuse(outage.status, "the scenario makes this request fail")
        except BrokenOff as broken:
            return self._send(200, *_encoded(broken.response, request), whole=False)
        return self._send(200, *_encoded(response, request))

    def do_GET(self) -> None:
        self._refuse(404, f"the judge serves only POST requests to base_url + {ENDPOINT}")

    def _refuse(self, status: int, message: str) -> None:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        error = {"message": message, "type": kind, "param": None, "code": None}
        self._send(status, "application/json", json.dumps({"error": error}))

    def _send(self, status: int, content_type: str, text: str, whole: bool = True) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        if status == 429 or status >= 500:
            # The openai package ignores a Retry-After of 0, but reads the second header.
            self.send_header("Retry-After", "0")
            self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body if whole else body[: len(body) // 2])


def _encoded(response: Json, request: Json) -> tuple[str, str]:
    """The content type and the body: plain, or as a stream if the request asks for one."""
    if not request.get("stream"):
        return "application/json", json.dumps(response)
    options = request.get("stream_options")
    with_usage = isinstance(options, dict) and bool(options.get("include_usage"))
    lines = [*map(json.dumps, protocol.chunks(response, with_usage)), "[DONE]"]
    return "text/event-stream", "".join(f"data: {line}\n\n" for line in lines)
