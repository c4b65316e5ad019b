"""Runs Python in a child process with limits. docs/coach.md lists the limits."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MAX_OUTPUT = 1_000_000
MAX_MEMORY = 2 * 1024**3
MAX_FILE = 50_000_000

_children: set[subprocess.Popen[bytes]] = set()
_stopping = threading.Event()


class Ended(NamedTuple):
    code: int
    output: str  # Only the last part of the output.
    timed_out: bool
    printed_too_much: bool


def _kill(child: subprocess.Popen[bytes]) -> None:
    """Kill the child process and all processes that it started.

    On Windows, those processes can be found only while the child is running.
    """
    if sys.platform == "win32":
        if child.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)


def _limit(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "linux":
        import resource

        for limit, maximum in (resource.RLIMIT_AS, MAX_MEMORY), (resource.RLIMIT_FSIZE, MAX_FILE):
            # The child may have ended, or may already have a lower limit.
            with suppress(ProcessLookupError, PermissionError, ValueError):
                resource.prlimit(child.pid, limit, (maximum, maximum))


def run_python(arguments: list[str], folder: Path, env: Mapping[str, str], seconds: float) -> Ended:
    child = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env={**env, "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    output = bytearray()
    late = threading.Event()

    def read() -> None:
        assert child.stdout
        with child.stdout as pipe:
            while len(output) <= MAX_OUTPUT and (chunk := pipe.read(65536)):
                output.extend(chunk)
            if len(output) > MAX_OUTPUT:
                _kill(child)

    def time_up() -> None:
        late.set()
        _kill(child)

    reader, timer = threading.Thread(target=read, daemon=True), threading.Timer(seconds, time_up)
    try:
        _children.add(child)
        _limit(child)
        reader.start()
        timer.start()
        if not _stopping.is_set():
            child.wait()
    finally:
        timer.cancel()
        _kill(child)
        child.wait()
        _children.discard(child)
    reader.join(1)  # A process that has left the group may still hold the pipe open.
    tail = output[-4000:].decode("utf-8", "replace")
    return Ended(child.returncode, tail, late.is_set(), len(output) > MAX_OUTPUT)


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], items: Iterable[T], jobs: int) -> Generator[R, None, None]:
    """Yields each result when it is ready.

    Closing the generator, or Ctrl-C, kills every child process.
    """
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(work, item) for item in items]):
            yield future.result()
    finally:
        _stopping.set()
        for child in list(_children):
            _kill(child)
        pool.shutdown(cancel_futures=True)
        _stopping.clear()
