"""As much of the Debug Adapter Protocol as an editor needs to stop at a line and go on."""

import json
import socket
from contextlib import contextmanager, suppress
from http.client import parse_headers
from itertools import count

from tests.support import eventually


class Debugger:
    def __init__(self, stream):
        self.stream, self.numbers = stream, count(1)

    def send(self, command, **arguments):
        request = {"seq": next(self.numbers), "type": "request", "command": command}
        body = json.dumps(request | {"arguments": arguments}).encode()
        self.stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.stream.flush()

    def wait_for(self, name):
        """The body of the next event with this name, or of the response to this command."""
        while length := parse_headers(self.stream)["Content-Length"]:
            message = json.loads(self.stream.read(int(length)))
            assert message.get("success", True), message
            if name in (message.get("event"), message.get("command")):
                return message.get("body")
        raise ConnectionError(f"The debugger ended before {name}.")

    def run_to(self, path, line):
        """Start the program. Gives the id of the thread that has stopped at this line."""
        self.send("initialize", adapterID="debugpy", pathFormat="path", linesStartAt1=True)
        self.wait_for("initialize")
        self.send("attach", justMyCode=True)
        self.wait_for("initialized")
        self.send("setBreakpoints", source={"path": path}, breakpoints=[{"line": line}])
        self.wait_for("setBreakpoints")
        self.send("configurationDone")
        return self.wait_for("stopped")["threadId"]


@contextmanager
def attached(port):
    def connect():
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=120)

    with eventually(connect) as connection, connection.makefile("rwb") as stream:
        yield Debugger(stream)
