import signal
from pathlib import Path

import pytest

from tests.support import Course, need

OPTIONAL_PACKAGES = {
    *("agents", "anthropic", "arc", "build", "httpx", "jsonschema", "mcp"),
    *("openai", "pydantic", "redis", "starlette", "uvicorn"),
}


def skip_without_the_package(error):
    if isinstance(error, ModuleNotFoundError) and error.name in OPTIONAL_PACKAGES:
        need(False, f"the package {error.name}")


class Module(pytest.Module):
    """A file of tests that can't import an optional package is skipped. The others still run."""

    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            skip_without_the_package(error.__cause__)
            raise


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except ModuleNotFoundError as error:
        skip_without_the_package(error)
        raise


@pytest.fixture(scope="session", autouse=True)
def children_hear_ctrl_c():
    """A shell starts a background job with SIGINT ignored, which our children would inherit."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path / "course")


@pytest.fixture
def no_certificates(monkeypatch):
    """A new client loads them all, which takes longer than a run of the judge. Nothing uses TLS."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(Path(__file__).parent))
