"""Every test here fails if a framework tries to reach anything but 127.0.0.1."""

import os
import sys

import pytest

os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
# Nothing here uses TLS, and loading the certificates for each client takes half of a run's time.
os.environ.pop("SSL_CERT_FILE", None)
os.environ["SSL_CERT_DIR"] = os.path.dirname(__file__)
outside = []


def only_loopback(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        outside.append(host)  # Record it, because a telemetry thread would hide the exception.
        raise PermissionError(f"the tests connect only to 127.0.0.1, not to {host!r}")


sys.addaudithook(only_loopback)


@pytest.fixture(autouse=True)
def nothing_left_this_machine():
    yield
    assert outside == []
