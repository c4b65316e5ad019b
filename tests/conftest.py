import signal

import pytest

from tests.support import Course


@pytest.fixture(scope="session", autouse=True)
def children_hear_ctrl_c():
    """A shell starts a background job with SIGINT ignored, which our children would inherit."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path / "course")
