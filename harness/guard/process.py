"""What the guard needs from the operating system: memory, timers, threads and the way out."""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

# On Linux, asking for more raises MemoryError. It is large because libraries reserve memory that
# they never use.
MOST_MEGABYTES = 4000
KILL_SECONDS = 8.0
TIMED_OUT = 124  # The exit status, as with the `timeout` command.

if sys.platform == "win32":
    SIGNAL = signal.SIGINT  # The only one that ends a time.sleep there.
else:
    import resource

    SIGNAL = signal.SIGVTALRM

_stderr = 2


def keep_stderr() -> None:
    """Call this before something redirects the standard error, as pytest does."""
    global _stderr
    _stderr = os.dup(2)


def give_up(verdict: str, line: str) -> NoReturn:
    """End the process. Without the learner's `line`, show where each thread is."""
    try:
        text = f"\nFAILED: {verdict}\n\n  {line}\n" if line else f"\nFAILED: {verdict}\n\n"
        os.write(_stderr, text.encode(errors="replace"))
        if not line:
            faulthandler.dump_traceback(_stderr)
        os.write(_stderr, b"\nIt could not be interrupted, so the checks end here.\n")
    finally:
        os._exit(TIMED_OUT)


def send_signal() -> None:
    if sys.platform == "win32":
        signal.raise_signal(SIGNAL)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, SIGNAL)


@contextmanager
def timers() -> Iterator[None]:
    """For a long call into C, during which no other thread runs.

    One timer sends SIGNAL, which ends a regular expression's search. The other prints the stack
    and kills the process, unless `put_off_the_kill` is called. Both count CPU time. Windows has
    only the second, in real time.
    """
    if sys.platform == "win32":
        try:
            put_off_the_kill()
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
    else:
        faulthandler.register(signal.SIGPROF, _stderr, all_threads=False, chain=True)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1, 0.1)
        try:
            put_off_the_kill()
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.setitimer(signal.ITIMER_PROF, 0)
            faulthandler.unregister(signal.SIGPROF)


def put_off_the_kill() -> None:
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(KILL_SECONDS, exit=True, file=_stderr)
    else:
        signal.setitimer(signal.ITIMER_PROF, KILL_SECONDS)


def megabytes() -> float:
    """The memory in use. macOS gives only the peak so far, and Windows gives 0."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return _linux_bytes("VmRSS") / 1e6


def _linux_bytes(name: str) -> int:
    with suppress(OSError), open("/proc/self/status", "rb") as status:
        for line in status:
            if line.startswith(name.encode()):
                return int(line.split()[1]) * 1024
    return 0


@contextmanager
def memory_limit() -> Iterator[None]:
    """For one step that asks for so much that the watchdog would come too late."""
    if sys.platform == "linux" and (used := _linux_bytes("VmData")):
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = used + MOST_MEGABYTES * 1_000_000
        limit = wanted if soft == resource.RLIM_INFINITY else min(wanted, soft)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
    else:
        yield


@contextmanager
def daemon_threads() -> Iterator[list[threading.Thread]]:
    """Gives the threads that the body starts. None of them can keep Python from exiting."""
    start, started = threading.Thread.start, []

    def start_as_daemon(self: threading.Thread) -> None:
        if self.ident is None:
            self.daemon = True
        start(self)
        started.append(self)

    threading.Thread.start = start_as_daemon  # type: ignore[method-assign]
    try:
        yield started
    finally:
        threading.Thread.start = start  # type: ignore[method-assign]
        # Private: at exit, concurrent.futures joins every worker in this table, even a daemon.
        workers = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", {})
        for thread in started:
            workers.pop(thread, None)


def all_end(threads: list[threading.Thread], seconds: float) -> bool:
    """Not by `join`: after one that was interrupted, Python takes the thread to have ended."""
    deadline = time.monotonic() + seconds
    while (left := set(threads) & set(threading.enumerate())) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not left
