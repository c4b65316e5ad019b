"""Real servers on loopback, for the tests and the benchmark.

Run as a program, it serves an echo agent: python -m tests.servers sdk|desk PORT
"""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from tests.support import ROOT, environment, eventually, need


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(port, *command, cwd=ROOT, **env):
    def listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with TemporaryDirectory() as scratch, (log := Path(scratch, "log")).open("w") as file:
        env = environment(**{"PRACTICE_SOLUTION": "1"} | env)
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=env, stdout=file, stderr=file
        )
        try:
            eventually(listening)
            url = f"http://127.0.0.1:{port}"
            yield SimpleNamespace(url=url, port=port, log=log.read_text, process=process)
        finally:
            process.kill()
            process.wait()


def desk(*options, **env):
    port = free_port()
    return running(port, sys.executable, "-m", "desk", "--serve", "--port", port, *options, **env)


def redis(port, *options):
    need(shutil.which("redis-server"), "redis-server, so the Redis tests did not run")
    command = "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""
    return running(port, *command, *options)


def echo(kind, port):
    return running(port, sys.executable, "-m", "tests.servers", kind, port)


def serve_echo(kind, port):
    import uvicorn

    from katas.endpoint.arc import message

    def result(text, trace_id):
        said = message("agent", f"far: {text['parts'][0]['content']} [{trace_id}]")
        return {"type": "chat", "chat": {"chatId": "far-1", "status": "ACTIVE", "message": said}}

    if kind == "desk":
        from desk.server import app_for
        from katas.endpoint.solution import Endpoint

        async def handle(request):
            return result(request["params"]["initialMessage"], request.get("traceId"))

        endpoint = Endpoint()
        endpoint.register("finance-agent", "chat.start", handle)
        app = app_for(endpoint)
    else:
        import arc
        from arc.exceptions import ChatNotFoundError

        server, chats = arc.Server("far"), set()

        @server.agent_handler("finance-agent", "chat.start")
        async def start(params, context):
            chats.add("far-1")
            return result(params["initialMessage"], context["trace_id"])

        @server.agent_handler("finance-agent", "chat.message")
        async def follow_up(params, context):
            if params["chatId"] not in chats:
                raise ChatNotFoundError(params["chatId"])
            return result(params["message"], "same chat")

        app = server.get_app()
    uvicorn.run(app, host="127.0.0.1", port=int(port), access_log=False)


if __name__ == "__main__":
    serve_echo(*sys.argv[1:])
