"""Gets the report on an attempt from a warm process, which has the slow imports behind it."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.support import Course, bare, environment, manifest

SERVER = Path(__file__).with_name("fork_server.py")


class WarmCourse(Course):
    """One copy of the course for many attempts. Without fork, each report is a new process."""

    def __init__(self, path):
        super().__init__(path)
        self.servers = {}
        self.running = ExitStack()

    def report(self, kata="control", hypothesis=False):
        if sys.platform != "linux":  # On macOS, a fork is not safe after some system calls.
            return super().report(kata, hypothesis)
        if (kata, hypothesis) not in self.servers:
            self.servers[kata, hypothesis] = self._start(kata, hypothesis)
        server = self.servers[kata, hypothesis]
        print(file=server.stdin, flush=True)
        assert server.stdout.readline() == "0\n", (self.path / "output.txt").read_text("utf-8")
        report = json.loads((self.path / "report.json").read_text("utf-8"))
        os.remove(self.path / "report.json")
        return report

    def _start(self, kata, hypothesis):
        flags = [] if hypothesis else bare(kata)
        imports = [manifest.layout(kata).module, "harness.players.clock"]
        imports += [] if flags else ["harness.runner.properties"]
        imports += ["katas.agents_sdk.bridge"] if kata == "agents_sdk" else []
        server = subprocess.Popen(
            [sys.executable, *flags, SERVER, *imports],
            cwd=self.path,
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self.running.enter_context(server)

    def close(self):
        self.running.close()
