"""A mock Chat Completions server on loopback, and what real models once replied."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.support import ROOT

RECORDED = json.loads((ROOT / "tests/recordings/smollm2.json").read_text("utf-8"))["runs"]


def says(content, finish_reason="stop"):
    return {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content}}


def calls(*pairs):
    """A choice with a tool call for each (name, text)."""
    tool_calls = [
        {
            "id": f"id-{number}-{name}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps({"text": text})},
        }
        for number, (name, text) in enumerate(pairs)
    ]
    message = {"role": "assistant", "content": None, "tool_calls": tool_calls}
    return {"finish_reason": "tool_calls", "message": message}


def http(status, body="", **headers):
    """A whole response, in place of a choice."""

    def respond(handler):
        handler.send_response(status)
        for name, value in ({"Content-Length": len(body.encode())} | headers).items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(body.encode())

    return respond


def completion(choice):
    return http(200, json.dumps({"choices": [choice]}), **{"Content-Type": "application/json"})


@contextmanager
def model_server(*replies):
    """Gives the replies in order, then the last one again. Each is a choice or a function."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            reply = replies[min(len(requests), len(replies)) - 1]
            (reply if callable(reply) else completion(reply))(self)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield SimpleNamespace(
                url=f"http://127.0.0.1:{server.server_port}/v1", requests=requests
            )
        finally:
            server.shutdown()
            thread.join()
