"""Two settings of the whole process, which the judge changes while it runs the user's code."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from ..chat.server import HOST

PROXY_EXCEPTIONS = "no_proxy", "NO_PROXY"  # Clients prefer the first.
OUTPUT_BYTES = 8_000
OUTPUT_LINES = 20


@contextmanager
def no_proxy() -> Iterator[None]:
    """Clients that are made from now on connect directly to the scripted model."""
    before = {name: os.environ.get(name) for name in PROXY_EXCEPTIONS}
    hosts = next(filter(None, before.values()), "")
    if hosts != "*":  # It means every host, but only when it stands alone.
        os.environ.update(dict.fromkeys(PROXY_EXCEPTIONS, f"{hosts},{HOST}".lstrip(",")))
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def captured_output() -> Iterator[list[str]]:
    """Takes what any thread or child process prints. Afterwards, the list has the last lines."""
    lines: list[str] = []
    with tempfile.TemporaryFile() as file:
        _flush()
        saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        for descriptor in saved:
            os.dup2(file.fileno(), descriptor)
        # It is never closed, as a logging handler that is made during the run keeps it.
        stream = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        try:
            with redirect_stdout(stream), redirect_stderr(stream):
                yield lines
        finally:
            stream.flush()
            _flush()
            for descriptor, original in saved.items():
                os.dup2(original, descriptor)
                os.close(original)
        file.seek(max(file.seek(0, os.SEEK_END) - OUTPUT_BYTES, 0))
        lines += file.read().decode("utf-8", "replace").splitlines()[-OUTPUT_LINES:]


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
