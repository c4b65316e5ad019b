"""What the guard needs from the operating system: memory, timers, threads and the way out."""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

# On Linux, asking for more raises MemoryError. It is large because libraries reserve memory that
# they never use.
MAX_MEGABYTES = 4000
KILL_SECONDS = 8.0
TIMED_OUT = 124  # The exit status, as with the `timeout` command.

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    SIGNAL = signal.SIGTERM  # Windows itself never sends this one.

    class _MemoryCounters(ctypes.Structure):
        """Windows calls this PROCESS_MEMORY_COUNTERS."""

        _fields_ = (
            ("cb", wintypes.DWORD),
            ("PageFaultCount", wintypes.DWORD),
            ("PeakWorkingSetSize", ctypes.c_size_t),
            ("WorkingSetSize", ctypes.c_size_t),
            ("others", ctypes.c_size_t * 6),
        )

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.GetCurrentProcess.restype = wintypes.HANDLE
    _kernel.K32GetProcessMemoryInfo.argtypes = wintypes.HANDLE, wintypes.LPVOID, wintypes.DWORD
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
        os.write(_stderr, b"\nYour code could not be interrupted, so the checks end here.\n")
    finally:
        os._exit(TIMED_OUT)


class Interrupter:
    """Lets another thread run `handler` in the main thread, even if that is asleep.

    On Windows, only SIGINT ends a time.sleep. But Ctrl-C is SIGINT too, and so pdb takes that
    signal over. So it is sent only if SIGNAL got no answer, and only while nobody else wants it.
    """

    def __init__(self, handler: Callable[[FrameType | None], None]) -> None:
        self.handler = handler
        self.has_sent_sigint = False

    @contextmanager
    def installed(self) -> Iterator[None]:
        numbers = [SIGNAL, signal.SIGINT] if sys.platform == "win32" else [SIGNAL]
        before = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT:
            if not self.has_sent_sigint:
                raise KeyboardInterrupt
            self.has_sent_sigint = False
        self.handler(frame)

    def send(self) -> None:
        if sys.platform == "win32":
            signal.raise_signal(SIGNAL)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, SIGNAL)

    def insist(self) -> None:
        """For when `send` got no answer."""
        is_ours = signal.getsignal(signal.SIGINT) == self._on_signal
        if is_ours and not self.has_sent_sigint:
            self.has_sent_sigint = True
            signal.raise_signal(signal.SIGINT)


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
    """The memory in use. macOS gives only the peak so far."""
    if sys.platform == "win32":
        counters = _MemoryCounters(cb=ctypes.sizeof(_MemoryCounters))
        process = _kernel.GetCurrentProcess()
        _kernel.K32GetProcessMemoryInfo(process, ctypes.byref(counters), counters.cb)
        used: int = counters.WorkingSetSize
    elif sys.platform == "darwin":
        used = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    else:
        used = _linux_bytes("VmRSS")
    return used / 1e6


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
        wanted = used + MAX_MEGABYTES * 1_000_000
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
