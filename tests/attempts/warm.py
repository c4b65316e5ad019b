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
        status = self._fork("report", kata, hypothesis)
        assert status == 0, (self.path / "output.txt").read_text("utf-8")
        report = json.loads((self.path / "report.json").read_text("utf-8"))
        os.remove(self.path / "report.json")
        return report

    def is_green(self, kata):
        """Much quicker than a report on a red run, as it ends at the first failure."""
        if sys.platform != "linux":
            return self.unittest("--failfast", kata=kata).returncode == 0
        return self._fork("first failure", kata, hypothesis=False) == 0

    def _fork(self, job, kata, hypothesis):
        """Gives the exit status of the fork that did the job."""
        if (kata, hypothesis) not in self.servers:
            self.servers[kata, hypothesis] = self._start(kata, hypothesis)
        server = self.servers[kata, hypothesis]
        print(job, file=server.stdin, flush=True)
        return int(server.stdout.readline())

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
